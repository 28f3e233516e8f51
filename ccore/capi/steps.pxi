# Batch steps in two halves. The first gives sums that add cell by cell, so that callers can add up
# those of several handles or processes. The second moves the centers by the total.

cdef inline Py_ssize_t hard_size(const Batch* batch) noexcept nogil:
    return additive_size(batch.n_units, batch.table.n_features, False)


cdef inline Py_ssize_t fuzzy_size(const Batch* batch) noexcept nogil:
    return fuzzy_height(&batch.table) * round_up(batch.n_units, SUMS_ALIGN)


cdef inline Py_ssize_t sums_size(const Batch* batch) noexcept nogil:
    """One length serves all rules."""
    return max(hard_size(batch), fuzzy_size(batch))


cdef int count_sums(const void* handle, Py_ssize_t* n_sums) noexcept nogil:
    if handle == NULL or (<const Handle*>handle).close != close_batch or n_sums == NULL:
        return INSTAR_BAD_ARGUMENT
    n_sums[0] = sums_size(<const Batch*>handle)
    return INSTAR_OK


cdef int winner_sums_of(
    Call* call, Batch* batch, const void* centers, bint measures, Py_ssize_t* labels, double* sums
) noexcept nogil:
    require(call, sums != NULL)
    cdef bint has_rows = batch.table.n_rows > 0
    if take_centers(call, batch, centers) and has_rows:
        find_winners(call, batch, measures)
    if call.status != INSTAR_OK:
        return end(call)
    memset(sums, 0, sums_size(batch) * sizeof(double))
    if has_rows:
        call.kernels.to_additive(
            &batch.summary, batch.centers, batch.n_units, batch.table.n_features, sums
        )
    give_labels(batch, batch.labels, labels)
    return end(call)


cdef int kmeans_sums(
    Py_ssize_t real_bytes, void* handle, const void* centers, Py_ssize_t* labels, double* sums
) noexcept nogil:
    cdef Call call
    cdef Batch* batch = begin_on_batch(&call, real_bytes, handle)
    if batch == NULL:
        return INSTAR_BAD_ARGUMENT
    check_kmeans(&call, batch)
    return winner_sums_of(&call, batch, centers, False, labels, sums)


cdef int map_sums(
    Py_ssize_t real_bytes, void* handle, const void* centers, Py_ssize_t* labels, double* sums
) noexcept nogil:
    cdef Call call
    cdef Batch* batch = begin_on_batch(&call, real_bytes, handle)
    if batch == NULL:
        return INSTAR_BAD_ARGUMENT
    return winner_sums_of(&call, batch, centers, True, labels, sums)


# The fuzzy kernels find both or neither. The handle's own labels are for its steps alone to write.
cdef struct Nearest:
    Py_ssize_t* winners
    double* distances


cdef Nearest take_nearest(Call* call, const Batch* batch, bint is_wanted) noexcept nogil:
    cdef Nearest nearest = Nearest(NULL, NULL)
    if is_wanted:
        nearest.winners = <Py_ssize_t*>room(call, batch.table.n_rows, sizeof(Py_ssize_t))
        nearest.distances = <double*>room(call, batch.table.n_rows, sizeof(double))
    return nearest


cdef double* fuzzy_sums_of(
    Call* call, const Batch* batch, double m, Nearest nearest
) noexcept nogil:
    cdef double* sums = <double*>zeros(call, sums_size(batch), sizeof(double))
    if sums != NULL and batch.table.n_rows > 0:
        succeeded(call, call.kernels.fuzzy_tally(
            &call.team, &batch.table, batch.centers, batch.n_units, m, True, sums, nearest.winners,
            nearest.distances,
        ))
    return sums


cdef inline const double* fuzzy_weights_in(const Batch* batch, const double* sums) noexcept nogil:
    return sums + batch.table.n_features * round_up(batch.n_units, SUMS_ALIGN)


cdef inline double objective_in(const Batch* batch, const double* sums) noexcept nogil:
    return fuzzy_weights_in(batch, sums)[round_up(batch.n_units, SUMS_ALIGN)]


cdef int fuzzy_sums(
    Py_ssize_t real_bytes, void* handle, const void* centers, double m, Py_ssize_t* labels,
    double* sums,
) noexcept nogil:
    cdef Call call
    cdef Batch* batch = begin_on_batch(&call, real_bytes, handle)
    if batch == NULL:
        return INSTAR_BAD_ARGUMENT
    require(&call, sums != NULL)
    check_fuzzy(&call, batch, m)
    take_centers(&call, batch, centers)
    cdef Nearest nearest = take_nearest(&call, batch, labels != NULL)
    cdef const double* found = fuzzy_sums_of(&call, batch, m, nearest)
    if call.status == INSTAR_OK:
        memcpy(sums, found, sums_size(batch) * sizeof(double))
        give_labels(batch, nearest.winners, labels)
    return end(&call)


cdef Move begin_move(
    Call* call, Batch* batch, const double* sums, const void* centers
) noexcept nogil:
    cdef Py_ssize_t at
    cdef bint are_finite = True
    if require(call, sums != NULL and centers != NULL):
        for at in range(sums_size(batch)):
            are_finite &= fabs(sums[at]) <= DBL_MAX
    require_value(call, are_finite)
    take_centers(call, batch, centers)
    cdef const Table* table = &batch.table
    return Move(table.metric, batch.n_units, table.n_features, batch.centers, batch.centers, 0, 0)


cdef double check_totals(Call* call, const Batch* batch, const double* weights) noexcept nogil:
    """Returns the weight of all rows, of which there must be some."""
    cdef Py_ssize_t unit
    cdef double weight = 0
    if check_range(call, weights, batch.n_units, DBL_MAX):
        for unit in range(batch.n_units):
            weight += weights[unit]
    require_value(call, 0 < weight <= DBL_MAX)
    return weight


cdef double read_winner_sums(Call* call, Batch* batch, const double* sums) noexcept nogil:
    """Fill the handle's summary. Returns the weight of all rows."""
    if call.status == INSTAR_OK:
        call.kernels.from_additive(
            sums, batch.centers, batch.n_units, batch.table.n_features, &batch.summary
        )
    return check_totals(call, batch, batch.summary.weights)


cdef bint give_move(
    Call* call, const Batch* batch, const Move* move, const double* weights, void* centers,
    double* totals, double* shift,
) noexcept nogil:
    """Sums that no rows could give may have thrown the centers out of range."""
    if not check_centers(call, batch.centers, batch.n_units, batch.table.n_features):
        return False
    memcpy(centers, batch.centers, center_bytes(batch))
    if totals != NULL:
        memcpy(totals, weights, batch.n_units * sizeof(double))
    give(shift, move.shift)
    return True


cdef int kmeans_move(
    Py_ssize_t real_bytes, void* handle, const double* sums, void* centers, double* totals,
    double* error, double* shift,
) noexcept nogil:
    cdef Call call
    cdef Batch* batch = begin_on_batch(&call, real_bytes, handle)
    if batch == NULL:
        return INSTAR_BAD_ARGUMENT
    check_kmeans(&call, batch)
    cdef Move move = begin_move(&call, batch, sums, centers)
    read_winner_sums(&call, batch, sums)
    if call.status == INSTAR_OK:
        succeeded(&call, call.kernels.move_to_means(&call.team, &move, &batch.summary, 1))
    if give_move(&call, batch, &move, batch.summary.weights, centers, totals, shift):
        give(error, inertia_of(batch))
    return end(&call)


cdef int fuzzy_move(
    Py_ssize_t real_bytes, void* handle, const double* sums, void* centers, double* totals,
    double* error, double* shift,
) noexcept nogil:
    cdef Call call
    cdef Batch* batch = begin_on_batch(&call, real_bytes, handle)
    if batch == NULL:
        return INSTAR_BAD_ARGUMENT
    require(&call, batch.table.metric == EUCLIDEAN)
    cdef Move move = begin_move(&call, batch, sums, centers)
    if call.status != INSTAR_OK:
        return end(&call)
    cdef const double* weights = fuzzy_weights_in(batch, sums)
    check_totals(&call, batch, weights)
    if call.status == INSTAR_OK:
        succeeded(&call, call.kernels.move_fuzzily(&call.team, &move, sums, False))
    if give_move(&call, batch, &move, weights, centers, totals, shift):
        give(error, objective_in(batch, sums))
    return end(&call)


cdef int map_move(
    Py_ssize_t real_bytes, void* handle, const double* sums, void* centers,
    const Py_ssize_t* shape, int n_axes, int lattice, int wraps, int neighborhood, double sigma,
    double* totals, double* error, double* shift,
) noexcept nogil:
    cdef Call call
    cdef Batch* batch = begin_on_batch(&call, real_bytes, handle)
    if batch == NULL:
        return INSTAR_BAD_ARGUMENT
    cdef MapRule rule = map_rule_of(&call, batch, shape, n_axes, lattice, wraps, neighborhood)
    require(&call, 0 <= sigma <= DBL_MAX)
    cdef Move move = begin_move(&call, batch, sums, centers)
    cdef double weight = read_winner_sums(&call, batch, sums)
    if call.status == INSTAR_OK:
        succeeded(&call, call.kernels.move_map(&call.team, &move, &batch.summary, &rule, sigma))
    if give_move(&call, batch, &move, batch.summary.weights, centers, totals, shift):
        give(error, batch.summary.distance / weight)
    return end(&call)
