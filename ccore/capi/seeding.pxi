# Starts for the centers, from the rows of a batch handle.

cdef double* uniform_draws(Call* call, uint64_t seed, Py_ssize_t count) noexcept nogil:
    """By SplitMix64 (Steele, Lea and Flood 2014)."""
    cdef double* draws = <double*>room(call, count, sizeof(double))
    cdef Py_ssize_t at
    if draws != NULL:
        for at in range(count):
            seed += 0x9E3779B97F4A7C15ULL
            draws[at] = scrambled(seed)
    return draws


cdef void round_if_it_pays(Call* call, Table* table, Py_ssize_t n_units) noexcept nogil:
    if not call.kernels.rounding_pays(table, n_units, True):
        return
    cdef Py_ssize_t n_codes = table.n_rows * round_up(table.n_features, 2)
    table.origin = <double*>room(call, table.n_features, sizeof(double))
    table.roundings = <Rounding*>room(call, table.n_rows, sizeof(Rounding))
    table.codes = <int16_t*>room(call, n_codes, sizeof(int16_t))
    if call.status == INSTAR_OK:
        succeeded(call, call.kernels.round_rows(&call.team, table))


cdef void copy_row(
    const Call* call, const Table* table, Py_ssize_t row, char* point
) noexcept nogil:
    cdef Py_ssize_t feature, size = call.real_bytes
    cdef Py_ssize_t row_stride = table.n_features * size, cell_stride = size
    if table.storage.form == STRIDED:
        row_stride, cell_stride = table.storage.row_stride, table.storage.cell_stride
    cdef const char* cells = <const char*>table.values + row * row_stride
    for feature in range(table.n_features):
        memcpy(point + feature * size, cells + feature * cell_stride, size)


cdef void seed_greedily(Call* call, Batch* batch, Table* table, uint64_t seed) noexcept nogil:
    cdef Py_ssize_t unit, n_units = batch.n_units, n_trials = trials_per_seed(n_units)
    cdef Py_ssize_t point_bytes = table.n_features * call.real_bytes
    cdef const double* draws = uniform_draws(call, seed, n_units * n_trials)
    cdef Py_ssize_t* chosen = <Py_ssize_t*>room(call, n_units, sizeof(Py_ssize_t))
    round_if_it_pays(call, table, n_units)
    if call.status == INSTAR_OK and succeeded(call, call.kernels.kmeans_plus_plus(
        &call.team, table, draws, n_units, n_trials, NULL, chosen
    )):
        for unit in range(n_units):
            copy_row(call, table, chosen[unit], <char*>batch.centers + unit * point_bytes)


cdef void seed_by_tree(Call* call, Batch* batch, const Table* table, uint64_t seed) noexcept nogil:
    cdef Py_ssize_t* order = <Py_ssize_t*>room(call, table.n_rows, sizeof(Py_ssize_t))
    cdef Py_ssize_t* ends = <Py_ssize_t*>room(call, batch.n_units, sizeof(Py_ssize_t))
    if call.status == INSTAR_OK:
        succeeded(call, call.kernels.split_rows(
            &call.team, table, NULL, seed, batch.n_units, batch.centers, order, ends
        ))


cdef int seed_centers(
    Py_ssize_t real_bytes, void* handle, int init, Py_ssize_t seed, void* centers
) noexcept nogil:
    cdef Call call
    cdef Batch* batch = begin_on_batch(&call, real_bytes, handle)
    if batch == NULL:
        return INSTAR_BAD_ARGUMENT
    require(&call, centers != NULL and 0 <= init <= INSTAR_TREE)
    if not check_trainable(&call, batch):
        return end(&call)
    cdef Table table = batch.table
    if table.metric != COSINE:  # the kernels screen for squared distances
        table.metric = EUCLIDEAN
    if init == INSTAR_TREE:
        seed_by_tree(&call, batch, &table, <uint64_t>seed)
    else:
        seed_greedily(&call, batch, &table, <uint64_t>seed)
    normalize_centers(&call, batch)
    if call.status == INSTAR_OK:
        memcpy(centers, batch.centers, center_bytes(batch))
    return end(&call)
