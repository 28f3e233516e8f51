# The winner search, and the batch step that follows it.

cdef struct Prepared:
    Handle handle
    void* codebook
    Py_ssize_t n_units
    Py_ssize_t n_features
    int metric


cdef void check_results(
    Call* call, Py_ssize_t n_rows, Py_ssize_t n_units, Py_ssize_t n_nearest,
    const Py_ssize_t* winners, const double* distances,
) noexcept nogil:
    check_shape(call, n_rows, n_nearest)
    require(call, n_nearest <= n_units and winners != NULL)
    require(call, distances != NULL or n_nearest == 1)


cdef int search(
    Py_ssize_t real_bytes, const void* rows, Py_ssize_t n_rows, Py_ssize_t n_features,
    const void* centers, Py_ssize_t n_units, int metric, Py_ssize_t n_nearest,
    Py_ssize_t* winners, double* distances, int n_threads,
) noexcept nogil:
    cdef Call call
    begin(&call, real_bytes, n_threads)
    check_results(&call, n_rows, n_units, n_nearest, winners, distances)
    cdef Table table = admit(&call, rows, n_rows, n_features, metric, NULL)
    if check_centers(&call, centers, n_units, n_features):
        succeeded(&call, call.kernels.search(
            &call.team, &table, centers, n_units, n_nearest, winners, distances
        ))
    return end(&call)


cdef void close_prepared(void* handle) noexcept nogil:
    cdef Prepared* made = <Prepared*>handle
    if made.codebook != NULL:
        made.handle.kernels.discard(made.codebook)


cdef int prepare(
    Py_ssize_t real_bytes, const void* centers, Py_ssize_t n_units, Py_ssize_t n_features,
    int metric, Py_ssize_t usual_n_rows, void** handle,
) noexcept nogil:
    if handle == NULL:
        return INSTAR_BAD_ARGUMENT
    handle[0] = NULL
    cdef Call call
    begin(&call, real_bytes, 1)
    cdef Table like = table_of(&call, centers, usual_n_rows, n_features, metric)
    if not check_centers(&call, centers, n_units, n_features):
        return end(&call)
    cdef Prepared* made = <Prepared*>new_handle(&call, sizeof(Prepared), close_prepared)
    if made == NULL:
        return end(&call)
    made.codebook = call.kernels.prepare(&like, centers, n_units)
    made.n_units, made.n_features = n_units, n_features
    made.metric = metric
    if require_or(&call, made.codebook != NULL, INSTAR_NO_MEMORY):
        handle[0] = made
    else:
        discard(made)
    return end(&call)


cdef int search_strided(
    Py_ssize_t real_bytes, const void* handle, const void* rows, Py_ssize_t n_rows,
    Py_ssize_t row_stride, Py_ssize_t feature_stride, Py_ssize_t n_nearest, Py_ssize_t* winners,
    double* distances, int n_threads,
) noexcept nogil:
    if not is_handle(handle, close_prepared, real_bytes):
        return INSTAR_BAD_ARGUMENT
    cdef const Prepared* made = <const Prepared*>handle
    cdef Call call
    begin(&call, real_bytes, n_threads)
    call.kernels = made.handle.kernels
    check_results(&call, n_rows, made.n_units, n_nearest, winners, distances)
    cdef Table table = table_of(&call, rows, n_rows, made.n_features, made.metric)
    set_strides(&call, &table, row_stride, feature_stride)
    if admit_table(&call, &table, NULL):
        succeeded(&call, call.kernels.search_prepared(
            &call.team, &table, made.codebook, n_nearest, winners, distances
        ))
    return end(&call)


cdef int search_prepared(
    Py_ssize_t real_bytes, const void* handle, const void* rows, Py_ssize_t n_rows,
    Py_ssize_t n_nearest, Py_ssize_t* winners, double* distances, int n_threads,
) noexcept nogil:
    if not is_handle(handle, close_prepared, real_bytes):
        return INSTAR_BAD_ARGUMENT
    cdef Py_ssize_t row_stride = (<const Prepared*>handle).n_features
    return search_strided(
        real_bytes, handle, rows, n_rows, row_stride, 1, n_nearest, winners, distances, n_threads
    )


cdef int fuzzy_memberships(
    Py_ssize_t real_bytes, const void* rows, Py_ssize_t n_rows, Py_ssize_t n_features,
    const void* centers, Py_ssize_t n_units, double m, void* memberships, int n_threads,
) noexcept nogil:
    cdef Call call
    begin(&call, real_bytes, n_threads)
    require(&call, memberships != NULL and 1 < m <= DBL_MAX)
    check_shape(&call, n_rows, n_units)
    cdef Table table = admit(&call, rows, n_rows, n_features, INSTAR_EUCLIDEAN, NULL)
    if check_centers(&call, centers, n_units, n_features):
        succeeded(&call, call.kernels.memberships(
            &call.team, &table, centers, n_units, m, memberships
        ))
    return end(&call)


cdef void add_sums(
    Call* call, const Table* table, const Py_ssize_t* winners, Py_ssize_t n_units, double* sums,
    double* totals,
) noexcept nogil:
    cdef Py_ssize_t row, unit, feature, n_features = table.n_features
    cdef Py_ssize_t width = tally_width(table)
    cdef Py_ssize_t* labels = <Py_ssize_t*>zeros(call, table.n_rows, sizeof(Py_ssize_t))
    cdef double* anchors = <double*>zeros(call, n_units, n_features * sizeof(double))
    cdef double* tally = <double*>zeros(call, n_units, width * sizeof(double))
    if call.status != INSTAR_OK:
        return
    for row in range(table.n_rows):
        labels[row] = winners[row] if teaches(table, row) else -1
    if succeeded(call, call.kernels.tally(
        &call.team, table, labels, labels, anchors, n_units, AFRESH, tally
    )):
        for unit in range(n_units):
            for feature in range(n_features):
                sums[unit * n_features + feature] += tally[unit * width + feature]
            totals[unit] += tally[unit * width + width - 1]


cdef int batch_step(
    Py_ssize_t real_bytes, const void* rows, Py_ssize_t n_rows, Py_ssize_t n_features,
    const double* weights, const void* centers, Py_ssize_t n_units, int metric,
    Py_ssize_t* winners, double* distances, double* sums, double* totals, int n_threads,
) noexcept nogil:
    cdef Call call
    begin(&call, real_bytes, n_threads)
    require(&call, winners != NULL and sums != NULL and totals != NULL)
    cdef Table table = admit(&call, rows, n_rows, n_features, metric, weights)
    if check_centers(&call, centers, n_units, n_features) and succeeded(
        &call, call.kernels.search(&call.team, &table, centers, n_units, 1, winners, distances)
    ):
        add_sums(&call, &table, winners, n_units, sums, totals)
    return end(&call)
