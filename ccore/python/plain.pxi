# The short way in, for a small table on which Python's checks would outweigh the arithmetic.
#
# It takes only what the long way in `_data/` would take without remark, and gives the same cells.

from libc.math cimport fabs

from numpy import dtype, empty, float32, float64, intp, ndarray

cdef object INDEX_TYPE = dtype(intp)
cdef object SINGLE_TYPE = dtype(float32)
cdef object DOUBLE_TYPE = dtype(float64)
cdef dict METRIC_NUMBERS = {name: number for number, name in enumerate(METRICS)}
cdef double PLAIN_CELL = 1e30  # well within the long way's limits, which judge the larger ones
cdef Py_ssize_t MOST_PLAIN_CELLS = 8192  # beyond which the long way's vectors make up for it


cdef void* data_of(array) except NULL:
    """The data of an array that was made here, and so needs no check."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, 0)
    cdef void* data = view.buf
    PyBuffer_Release(&view)
    return data


cdef inline double cell_at(const void* cells, Py_ssize_t size, Py_ssize_t at) noexcept:
    return (<const float*>cells)[at] if size == 4 else (<const double*>cells)[at]


cdef inline void set_cell(void* cells, Py_ssize_t size, Py_ssize_t at, double cell) noexcept:
    if size == 4:
        (<float*>cells)[at] = <float>cell
    else:
        (<double*>cells)[at] = cell


cdef struct Cells:
    void* values
    Py_ssize_t size  # of one, in bytes
    Py_ssize_t n_rows
    Py_ssize_t n_features


cdef array_of_lists(list rows, Py_ssize_t n_features):
    """In float64, which NumPy takes longer to find and fill; or None."""
    if n_features == 0 or not rows:
        return None
    for row in rows:
        if type(row) is not list or len(<list>row) != n_features:
            return None
    array = empty((len(rows), n_features))
    cdef double* values = <double*>data_of(array)
    cdef Py_ssize_t at = 0, n_cells = array.size  # another thread may change the lists
    try:
        for row in rows:
            for cell in <list?>row:
                if at == n_cells or not (type(cell) is float or isinstance(cell, (float, int))):
                    return None
                values[at] = cell
                at += 1
    except OverflowError:
        return None
    return array if at == n_cells else None


def floats_of_lists(X):
    """Nested lists of numbers that begin with a float, as NumPy would read them; or None."""
    if type(X) is list and X and type(X[0]) is list and X[0] and type(X[0][0]) is float:
        return array_of_lists(X, len(X[0]))
    return None


cdef small_array(Cells* cells, X, Py_ssize_t n_features, Py_ssize_t most_rows):
    """X as an aligned array of floats in C order, which `cells` then describes; or None."""
    if type(X) is list and len(<list>X) <= most_rows:
        X = array_of_lists(X, n_features)
    if type(X) is not ndarray:
        return None
    cell_type = X.dtype
    cdef bint is_ready = cell_type is DOUBLE_TYPE or cell_type is SINGLE_TYPE
    if not is_ready and (cell_type.kind not in "biuf" or cell_type.itemsize > 8):
        return None
    cdef Py_buffer view
    PyObject_GetBuffer(X, &view, PyBUF_STRIDES)
    cdef bint fits = (
        view.ndim == 2 and 1 <= view.shape[0] <= most_rows and view.shape[1] == n_features
    )
    cells[0] = Cells(view.buf, view.itemsize, view.shape[0] if fits else 0, n_features)
    is_ready = is_ready and PyBuffer_IsContiguous(&view, b"C")
    PyBuffer_Release(&view)
    if not fits:
        return None
    if is_ready and <size_t>cells.values % cells.size == 0:
        return X
    cells.size = 4 if cell_type.char == "f" else 8
    X = X.astype(SINGLE_TYPE if cells.size == 4 else DOUBLE_TYPE, "C")
    cells.values = data_of(X)
    return X


cdef bint are_plain(const Cells* cells, bint must_be_bits) noexcept:
    cdef Py_ssize_t at
    cdef double cell
    for at in range(cells.n_rows * cells.n_features):
        cell = cell_at(cells.values, cells.size, at)
        if not fabs(cell) < PLAIN_CELL or (must_be_bits and cell != 0 and cell != 1):
            return False
    return True


cdef converted(Cells* cells, Py_ssize_t size, scaling, weights):
    """A copy in floats of this size. A column of weight 0 plays no part, however far it lies."""
    cdef Py_ssize_t row, feature, at, n_features = cells.n_features
    cdef const double* offsets = NULL if scaling is None else doubles(scaling[0], n_features)
    cdef const double* spreads = NULL if scaling is None else doubles(scaling[1], n_features)
    cdef const double* says = doubles(weights, n_features)
    cdef double cell
    copy = empty((cells.n_rows, n_features), SINGLE_TYPE if size == 4 else DOUBLE_TYPE)
    cdef void* values = data_of(copy)
    for row in range(cells.n_rows):
        for feature in range(n_features):
            at = row * n_features + feature
            cell = cell_at(cells.values, cells.size, at)
            if offsets != NULL:
                cell = (cell - offsets[feature]) / spreads[feature]
            if says != NULL and says[feature] == 0:
                cell *= 0
            set_cell(values, size, at, cell)
    cells.values = values
    cells.size = size
    return copy


cdef plain_cells(Cells* cells, X, features, bint learns, bint is_one_row):
    """An array of the cells as kernels see them under a model's `Features`, or None.

    Rows to learn from take the model's width, and others one that rounds neither.
    """
    if features.encoding is not None:
        return None
    cdef Py_ssize_t n_features = features.n_features
    X = small_array(cells, X, n_features, 1 if is_one_row else MOST_PLAIN_CELLS // n_features + 1)
    if X is None:
        return None
    cdef Py_ssize_t size = features.dtype.itemsize
    if not learns:
        size = max(size, cells.size)
    scaling = features.scaling
    if scaling is not None or size != cells.size:
        X = converted(cells, size, scaling, None if learns else features.weights)
    return X if are_plain(cells, features.accepts == "bits") else None


cdef inline bint is_plain_count(n_threads) noexcept:
    return n_threads is None or (type(n_threads) is int and n_threads > 0)


cdef const Kernels* describe_cells(Table* table, const Cells* cells, metric) except NULL:
    memset(table, 0, sizeof(Table))
    table.values = cells.values
    table.n_rows = cells.n_rows
    table.n_features = cells.n_features
    table.metric = METRIC_NUMBERS[metric]
    return float32_kernels if cells.size == 4 else float64_kernels


cdef Rows rows_of(rows_class, array, const Cells* cells, metric, int n_threads):
    """An instance of that subclass of Rows, made without its constructor."""
    cdef Rows rows = Rows.__new__(rows_class)
    rows.kernels = describe_cells(&rows.table, cells, metric)
    rows.stored = array
    rows.metric = metric
    rows.n_threads = n_threads
    rows.width = cells.size
    rows.kind = FLOAT32 if cells.size == 4 else FLOAT64
    return rows


def plain_rows(rows_class, X, features, bint learns, n_threads, thread_count):
    """X as rows of that class, or None. A single row gets one thread."""
    cdef Cells cells
    array = plain_cells(&cells, X, features, learns, False)
    if array is None:
        return None
    cdef int count = 1
    if cells.n_rows > 1 or not is_plain_count(n_threads):
        count = thread_count(n_threads)
    return rows_of(rows_class, array, &cells, features.metric, count)


def is_plain_row(X, features):
    cdef Cells cells
    return plain_cells(&cells, X, features, True, True) is not None
