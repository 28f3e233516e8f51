# The caller's arrays as checked tables.

cdef inline double cell_of(const Call* call, const void* cells, Py_ssize_t at) noexcept nogil:
    return (<const float*>cells)[at] if call.real_bytes == 4 else (<const double*>cells)[at]


cdef inline void set_cell(
    const Call* call, void* cells, Py_ssize_t at, double value
) noexcept nogil:
    if call.real_bytes == 4:
        (<float*>cells)[at] = <float>value
    else:
        (<double*>cells)[at] = value


cdef Table empty_table(Call* call, Py_ssize_t n_features, int metric) noexcept nogil:
    cdef Table table
    memset(&table, 0, sizeof(Table))
    if require(call, 0 <= metric <= INSTAR_DOT and 0 < n_features < MOST_CELLS):
        table.n_features = n_features
        table.metric = <Metric>metric
    return table


cdef Table table_of(
    Call* call, const void* values, Py_ssize_t n_rows, Py_ssize_t n_features, int metric
) noexcept nogil:
    cdef Table table = empty_table(call, n_features, metric)
    require(call, values != NULL)
    if check_shape(call, n_rows, n_features):
        table.values = values
        table.n_rows = n_rows
    return table


cdef void set_strides(
    Call* call, Table* table, Py_ssize_t row_stride, Py_ssize_t feature_stride
) noexcept nogil:
    """Both count cells. A table that they do not leave in C order gets the call's readers."""
    cdef double span = fabs(<double>row_stride) * table.n_rows
    span += fabs(<double>feature_stride) * table.n_features
    if not require(call, span < MOST_CELLS):
        return
    if feature_stride == 1 and (row_stride == table.n_features or table.n_rows == 1):
        return
    cdef Storage* storage = &table.storage
    storage.form = STRIDED
    storage.cell_type = FLOATING
    storage.cell_bytes = call.real_bytes
    storage.row_stride = row_stride * call.real_bytes
    storage.cell_stride = feature_stride * call.real_bytes
    call.readers = call.kernels.open_readers(table, call.team.n_threads)
    storage.reader = call.readers
    require_or(call, call.readers != NULL, INSTAR_NO_MEMORY)


cdef bint check_cells(Call* call, const Kernels* kernels, const Table* table) noexcept nogil:
    """Refuse what the Python gate refuses. `kernels` are those of the table's own width."""
    cdef Py_ssize_t bad_row = 0
    cdef double limit = GREATEST_FLOAT32 if call.real_bytes == 4 else GREATEST_FLOAT64
    if call.status == INSTAR_OK:
        succeeded(call, kernels.find_bad_row(&call.team, table, limit, &bad_row))
    return require_value(call, bad_row == table.n_rows)


cdef bint check_centers(
    Call* call, const void* centers, Py_ssize_t n_units, Py_ssize_t n_features
) noexcept nogil:
    cdef Table units = table_of(call, centers, n_units, n_features, INSTAR_EUCLIDEAN)
    return check_cells(call, call.kernels, &units)


cdef bint add_inverse_lengths(Call* call, const Kernels* kernels, Table* table) noexcept nogil:
    cdef double* results
    if table.metric == COSINE:
        results = <double*>zeros(call, table.n_rows, sizeof(double))
        if results != NULL:
            succeeded(call, kernels.find_inverse_lengths(&call.team, table, results))
        table.inverse_lengths = results
    return call.status == INSTAR_OK


cdef bint admit_table(Call* call, Table* table, const double* weights) noexcept nogil:
    """Check the rows, and make them ready for the kernels."""
    check_cells(call, call.kernels, table)
    check_range(call, weights, table.n_rows, GREATEST_WEIGHT)
    table.weights = weights
    return add_inverse_lengths(call, call.kernels, table)


cdef Table admit(
    Call* call, const void* rows, Py_ssize_t n_rows, Py_ssize_t n_features, int metric,
    const double* weights,
) noexcept nogil:
    """`admit_table`, for rows in C order."""
    cdef Table table = table_of(call, rows, n_rows, n_features, metric)
    admit_table(call, &table, weights)
    return table


cdef inline bint teaches(const Table* table, Py_ssize_t row) noexcept nogil:
    """Whether a row has weight, and under COSINE a direction."""
    return (
        (table.weights == NULL or table.weights[row] > 0)
        and (table.inverse_lengths == NULL or table.inverse_lengths[row] > 0)
    )
