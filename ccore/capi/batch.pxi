# The batch handle as callers hold it: checked rows, and all that the fits and steps over them keep.
#
# A call works on the handle's copy of the centers, and writes the caller's arrays last of all. So
# one that fails has written nothing.

cdef struct Batch:
    Handle handle
    Call opening  # the call that opened it, whose scratch and readers it keeps
    Table table
    Py_ssize_t n_teaching  # rows
    double weight  # of those
    Py_ssize_t n_units
    void* stepper  # the kernels' own handle; null if there are no rows
    Py_ssize_t* labels
    void* centers
    Summary summary


cdef void close_batch(void* handle) noexcept nogil:
    cdef Batch* batch = <Batch*>handle
    if batch.stepper != NULL:
        batch.handle.kernels.close_batch(batch.stepper)
    free_scratch(&batch.opening)


cdef void copy_if_slow_to_read(Call* call, Table* table) noexcept nogil:
    """A fit reads each row many times, and in any order."""
    cdef const Storage* storage = &table.storage
    if call.status != INSTAR_OK or storage.form == PLAIN:
        return
    cdef double row_stride = storage.row_stride, cell_stride = storage.cell_stride
    cdef bint is_column_major = 0 < fabs(row_stride) < fabs(cell_stride)
    if table.n_features >= LEAST_FEATURES_IN_PLACE and not is_column_major:
        return
    cdef void* cells = room(call, table.n_rows * table.n_features, call.real_bytes)
    if cells == NULL:
        return
    if table.n_features < LEAST_FEATURES_IN_PLACE:
        succeeded(call, call.kernels.expand_rows(&call.team, table, cells))
    else:
        succeeded(call, call.kernels.transpose_rows(&call.team, table, cells, call.real_bytes, 0))
    table[0] = table_of(call, cells, table.n_rows, table.n_features, table.metric)


cdef void weigh_rows(Call* call, Batch* batch) noexcept nogil:
    """Give the table weights of its own, with none for a row that does not teach."""
    cdef Table* table = &batch.table
    if table.weights == NULL and table.inverse_lengths == NULL:
        batch.n_teaching = table.n_rows
        batch.weight = table.n_rows
        return
    cdef double* weights = <double*>zeros(call, table.n_rows, sizeof(double))
    cdef Py_ssize_t row
    cdef bint are_ones = True
    if weights == NULL:
        return
    for row in range(table.n_rows):
        if teaches(table, row):
            weights[row] = 1 if table.weights == NULL else table.weights[row]
            batch.n_teaching += 1
        batch.weight += weights[row]
        are_ones &= weights[row] == 1
    table.weights = NULL if are_ones else weights


cdef Summary take_summary(Call* call, Py_ssize_t n_units, Py_ssize_t n_features) noexcept nogil:
    cdef double* means = <double*>room(call, n_units * (n_features + 3), sizeof(double))
    if means == NULL:
        return Summary(NULL, NULL, NULL, NULL, NULL, 0)
    cdef double* weights = means + n_units * n_features
    return Summary(means, NULL, weights, weights + n_units, weights + 2 * n_units, 0)


cdef void open_rows(Call* call, Batch* batch, const double* weights) noexcept nogil:
    cdef Table* table = &batch.table
    cdef Shortcuts shortcuts = Shortcuts(SORT_IF_IT_PAYS, 0, NULL)
    copy_if_slow_to_read(call, table)
    if not admit_table(call, table, weights):
        return
    weigh_rows(call, batch)
    batch.labels = <Py_ssize_t*>room(call, table.n_rows, sizeof(Py_ssize_t))
    if call.status == INSTAR_OK:
        batch.stepper = call.kernels.open_batch(table, batch.n_units, &shortcuts, batch.labels)
        require_or(call, batch.stepper != NULL, INSTAR_NO_MEMORY)


cdef int open_batch(
    Py_ssize_t real_bytes, const void* rows, Py_ssize_t n_rows, Py_ssize_t n_features,
    Py_ssize_t row_stride, Py_ssize_t feature_stride, const double* weights, Py_ssize_t n_units,
    int metric, int n_threads, void** handle,
) noexcept nogil:
    if handle == NULL:
        return INSTAR_BAD_ARGUMENT
    handle[0] = NULL
    cdef Call call
    cdef Table table
    begin(&call, real_bytes, n_threads)
    check_shape(&call, n_units, n_features)
    if n_rows != 0:
        table = table_of(&call, rows, n_rows, n_features, metric)
        set_strides(&call, &table, row_stride, feature_stride)
    else:  # one of several processes may have none
        table = empty_table(&call, n_features, metric)
    cdef Batch* batch = <Batch*>new_handle(&call, sizeof(Batch), close_batch)
    if batch == NULL:
        return end(&call)
    batch.table = table
    batch.n_units = n_units
    batch.centers = room(&call, n_units * n_features, real_bytes)
    batch.summary = take_summary(&call, n_units, n_features)
    if n_rows != 0:
        open_rows(&call, batch, weights)
    batch.opening = call
    call.readers, call.n_scratch = NULL, 0  # which are now the handle's
    if call.status == INSTAR_OK:
        handle[0] = batch
    else:
        discard(batch)
    return end(&call)


cdef Batch* begin_on_batch(Call* call, Py_ssize_t real_bytes, void* handle) noexcept nogil:
    """Null, and no call is begun, if the handle is not a batch of this width."""
    if not is_handle(handle, close_batch, real_bytes):
        return NULL
    cdef Batch* batch = <Batch*>handle
    begin(call, real_bytes, batch.opening.team.n_threads)
    call.kernels = batch.handle.kernels
    return batch


cdef inline size_t center_bytes(const Batch* batch) noexcept nogil:
    return batch.n_units * batch.table.n_features * batch.handle.real_bytes


cdef void normalize_centers(Call* call, Batch* batch) noexcept nogil:
    """Under COSINE, take them to unit length."""
    cdef Py_ssize_t at, n_features = batch.table.n_features
    cdef Table units = table_of(call, batch.centers, batch.n_units, n_features, batch.table.metric)
    cdef double cell
    if not add_inverse_lengths(call, call.kernels, &units) or units.metric != COSINE:
        return
    for at in range(batch.n_units * n_features):
        cell = cell_of(call, batch.centers, at)
        set_cell(call, batch.centers, at, cell * units.inverse_lengths[at // n_features])


cdef bint take_centers(Call* call, Batch* batch, const void* centers) noexcept nogil:
    if check_centers(call, centers, batch.n_units, batch.table.n_features):
        memcpy(batch.centers, centers, center_bytes(batch))
        normalize_centers(call, batch)
    return call.status == INSTAR_OK


cdef void give_labels(
    const Batch* batch, const Py_ssize_t* found, Py_ssize_t* labels
) noexcept nogil:
    if labels != NULL and batch.table.n_rows > 0:
        memcpy(labels, found, batch.table.n_rows * sizeof(Py_ssize_t))


cdef inline void give(double* wanted, double value) noexcept nogil:
    if wanted != NULL:
        wanted[0] = value


cdef bint find_winners(Call* call, Batch* batch, bint measures) noexcept nogil:
    """Bring the labels and the summary up to date with the centers."""
    cdef Route route
    return call.status == INSTAR_OK and succeeded(call, call.kernels.step_batch(
        &call.team, batch.stepper, batch.centers, measures, &batch.summary, &route
    ))


cdef double inertia_of(const Batch* batch) noexcept nogil:
    cdef Py_ssize_t unit
    cdef double inertia = 0
    for unit in range(batch.n_units):
        inertia += batch.summary.errors[unit]
    return inertia


cdef bint check_trainable(Call* call, const Batch* batch) noexcept nogil:
    """Refuse rows whose sums would lose their digits."""
    cdef const Table* table = &batch.table
    cdef Py_ssize_t large_row = 0, nonzero_row = 0
    if not require_value(call, batch.weight >= LEAST_WEIGHT):
        return False
    if call.real_bytes == 4 or table.metric == COSINE:
        return True
    succeeded(call, call.kernels.find_bad_row(&call.team, table, LEAST_CELL, &large_row))
    if call.status == INSTAR_OK and large_row == table.n_rows:
        succeeded(call, call.kernels.find_bad_row(&call.team, table, DBL_MIN, &nonzero_row))
        require_value(call, nonzero_row == table.n_rows)
    return call.status == INSTAR_OK


cdef bint check_kmeans(Call* call, const Batch* batch) noexcept nogil:
    return require(call, batch.table.metric == EUCLIDEAN or batch.table.metric == COSINE)


cdef bint check_fuzzy(Call* call, const Batch* batch, double m) noexcept nogil:
    require(call, batch.table.metric == EUCLIDEAN)
    return require(call, 1 < m <= DBL_MAX and m * log10(batch.n_units) <= MOST_LOST_DIGITS)


cdef MapRule map_rule_of(
    Call* call, const Batch* batch, const Py_ssize_t* shape, int n_axes, int lattice, int wraps,
    int neighborhood,
) noexcept nogil:
    cdef MapRule rule
    memset(&rule, 0, sizeof(MapRule))
    if require(call, 0 <= neighborhood < INSTAR_MEXICAN_HAT):  # which has no batch rule
        rule.neighborhood = <Neighborhood>neighborhood
    require(call, lay_grid(call, &rule.grid, shape, n_axes, lattice, wraps) == batch.n_units)
    return rule
