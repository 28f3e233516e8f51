# Rows as the kernels read them.

cdef class Readers:
    """The scratch into which workers expand rows that are not plain: see rows/access.pxi."""

    cdef void* handle
    cdef const Kernels* kernels

    def __dealloc__(self):
        if self.handle != NULL:
            self.kernels.close_readers(self.handle)


cdef class Rows:
    """A table of rows under a metric.

    `stored` is any array of numbers, or a `SparseTable` in the kernels' own width.
    Kernels see it in floats of `width` bytes, after `scaling`.
    """

    cdef Table table
    cdef Kind kind
    cdef const Kernels* kernels
    cdef readonly object stored, scaling, metric, weights
    cdef readonly int n_threads, width
    cdef readonly Readers readers  # None if the rows are read in place
    cdef readonly object observed, factors
    cdef object rounded
    cdef bint is_fed  # a feeder's row, whose step no signal may cut short

    def __init__(self, stored, metric, int n_threads, int width=0, scaling=None):
        self.stored = stored
        self.scaling = scaling
        self.width = width or stored.itemsize
        self.metric = metric
        self.n_threads = n_threads
        self.kind = FLOAT32 if self.width == 4 else FLOAT64
        self.kernels = float32_kernels if self.kind == FLOAT32 else float64_kernels
        self.table.n_rows, self.table.n_features = stored.shape
        self.table.metric = METRICS.index(metric)
        if hasattr(stored, "starts"):
            self.describe_sparse_table()
        else:
            self.describe_array()
        if self.table.storage.form != PLAIN:
            self.open_readers()

    cdef describe_array(self):
        cdef Storage* storage = &self.table.storage
        cdef Py_buffer view
        PyObject_GetBuffer(self.stored, &view, PyBUF_STRIDES | PyBUF_FORMAT)
        self.table.values = view.buf
        storage.cell_bytes = view.itemsize
        storage.row_stride, storage.cell_stride = view.strides[0], view.strides[1]
        cdef bint is_plain = (
            view.itemsize == self.width
            and is_native(view.format, self.kind)
            and PyBuffer_IsContiguous(&view, b"C")
            and <size_t>view.buf % self.width == 0
        )
        PyBuffer_Release(&view)
        if is_plain and self.scaling is None:
            return
        dtype = self.stored.dtype
        if dtype.kind not in "biuf" or dtype.itemsize > 8:
            raise ValueError(f"a kernel cannot read cells of {dtype}")
        storage.form = STRIDED
        storage.cell_type = CELL_TYPES.index("e" if dtype.char == "e" else dtype.kind)
        storage.is_swapped = not dtype.isnative
        self.describe_scaling()

    cdef describe_sparse_table(self):
        cdef Storage* storage = &self.table.storage
        storage.form = SPARSE
        storage.cell_type = FLOATING
        storage.cell_bytes = self.width
        storage.starts = indices(self.stored.starts, self.table.n_rows + 1)
        cdef Py_ssize_t n_cells = storage.starts[self.table.n_rows]
        storage.features = <const int32_t*>address(self.stored.features, INT32, n_cells)
        self.table.values = address(self.stored.cells, self.kind, n_cells)
        self.describe_scaling()

    cdef describe_scaling(self):
        cdef Storage* storage = &self.table.storage
        if self.scaling is not None:
            storage.offsets = doubles(self.scaling.offsets, self.table.n_features)
            storage.spreads = doubles(self.scaling.spreads, self.table.n_features)

    cdef open_readers(self):
        self.readers = Readers()
        self.readers.kernels = self.kernels
        self.readers.handle = self.kernels.open_readers(&self.table, self.n_threads)
        if self.readers.handle == NULL:
            finish(NO_MEMORY)
        self.table.storage.reader = self.readers.handle

    cdef const void* like_rows(self, array) except? NULL:
        return address(array, self.kind, len(array) * self.table.n_features)

    def set_weights(self, weights):
        self.table.weights = doubles(weights, self.table.n_rows)
        self.weights = weights

    def set_observed(self, counts):
        self.table.observed = doubles(counts, self.table.n_rows)
        self.observed = counts

    def keep_observed(self, double limit, counts):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef double* out = doubles(counts, self.table.n_rows, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.count_observed(&caller.team, &self.table, limit, out)
        finish(status)
        self.table.observed, self.observed = out, counts

    def keep_unit_factors(self, factors):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef double* out = doubles(factors, self.table.n_rows, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.find_inverse_lengths(&caller.team, &self.table, out)
        finish(status)
        self.table.inverse_lengths, self.factors = out, factors

    def keep_rounded(self, origin, roundings, codes):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Table table = self.table
        cdef Py_ssize_t n_codes = table.n_rows * round_up(table.n_features, 2)
        table.origin = doubles(origin, table.n_features, PyBUF_WRITABLE)
        table.roundings = <Rounding*>doubles(roundings, 2 * table.n_rows, PyBUF_WRITABLE)
        table.codes = <int16_t*>address(codes, INT16, n_codes, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.round_rows(&caller.team, &table)
        finish(status)
        self.table, self.rounded = table, (origin, roundings, codes)


def expand_rows(Rows rows not None, cells):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t count = rows.table.n_rows * rows.table.n_features
    cdef void* out = address(cells, rows.kind, count, PyBUF_WRITABLE)
    if rows.table.storage.form != STRIDED:
        finish(REFUSED)
    with nogil:
        status = rows.kernels.expand_rows(&caller.team, &rows.table, out)
    finish(status)


def group_moments(Rows rows not None, groups, moments):
    cdef Py_ssize_t n_groups = moments.shape[1]
    cdef const Py_ssize_t* given = indices(groups, rows.table.n_rows)
    cdef double* out = doubles(moments, 3 * n_groups * rows.table.n_features, PyBUF_WRITABLE)
    with nogil:
        status = rows.kernels.group_moments(&rows.table, given, n_groups, out)
    finish(status)


def transpose_rows(Rows rows not None, copy, long long least):
    """Returns whether all cells fit in the type of `copy`, whose integers start at `least`."""
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t size = copy.itemsize, stored_size = rows.table.storage.cell_bytes
    cdef bint can_hold = size == stored_size or (stored_size == 8 and size < 8)
    if rows.table.storage.form != STRIDED or copy.shape != rows.stored.shape or not can_hold:
        finish(REFUSED)
    cdef Py_buffer view
    PyObject_GetBuffer(copy, &view, PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE)
    with nogil:
        status = rows.kernels.transpose_rows(&caller.team, &rows.table, view.buf, size, least)
    PyBuffer_Release(&view)
    if status != REFUSED:
        finish(status)
    return status == DONE


def find_bad_row(Rows rows not None, double limit):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t row = 0
    cdef void* python = leave_python(rows.table.n_rows, rows.table.n_features, 1)
    status = rows.kernels.find_bad_row(&caller.team, &rows.table, limit, &row)
    enter_python(python)
    finish(status)
    return row if row < rows.table.n_rows else None


def has_repeats(features, starts, last_rows):
    """Whether a sparse row has a feature twice. `last_rows` has a -1 for each feature."""
    cdef Py_ssize_t row, at, n_rows = len(starts) - 1
    cdef const Py_ssize_t* edges = indices(starts, n_rows + 1)
    cdef const int32_t* stored = <const int32_t*>address(features, INT32, edges[n_rows])
    cdef Py_ssize_t* seen_in = indices(last_rows, len(last_rows), PyBUF_WRITABLE)
    for row in range(n_rows):
        for at in range(edges[row], edges[row + 1]):
            if seen_in[stored[at]] == row:
                return True
            seen_in[stored[at]] = row
    return False
