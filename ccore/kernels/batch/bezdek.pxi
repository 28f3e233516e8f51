# Bezdek's rule for fuzzy c-means: each center moves to the mean of all rows, weighted by their
# memberships to the power m. See `fuzzy_height` for the layout of the sums.

cdef Status move_fuzzily(Team* team, Move* move, const double* sums, bint has_gaps) noexcept nogil:
    """A unit of no weight stays, until it is given its keenest row."""
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t unit, feature, n_units = move.n_units, n_features = move.n_features
    cdef Py_ssize_t cell, width = round_up(n_units, SUMS_ALIGN)
    cdef const double* weights = sums + n_features * width
    cdef const double* of_whole_rows = weights + 2 * width
    cdef Summary summary = Summary(NULL, NULL, <double*>weights, NULL, NULL, 0)
    cdef double weight
    summary.means = <double*>take(&arena, n_units * n_features, sizeof(double))
    if has_gaps:
        summary.cell_weights = <double*>take(&arena, n_units * n_features, sizeof(double))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    for feature in range(n_features):
        for unit in range(n_units):
            cell, weight = unit * n_features + feature, weights[unit]
            if has_gaps:
                weight = of_whole_rows[unit] + of_whole_rows[(feature + 1) * width + unit]
                summary.cell_weights[cell] = weight
            summary.means[cell] = sums[feature * width + unit] / weight if weight > 0 else 0
    return release(&arena, move_to_means(team, move, &summary, 1))


cdef Status iterate_bezdek(
    Team* team, const Table* table, Move* move, const double* sums, real* point
) noexcept nogil:
    cdef Py_ssize_t unit, n_units = move.n_units
    cdef const double* weights = sums + move.n_features * round_up(n_units, SUMS_ALIGN)
    cdef double ratio
    cdef Status status = move_fuzzily(team, move, sums, table.observed != NULL)
    for unit in range(n_units):
        if status == DONE and weights[unit] == 0:
            status = find_keenest(team, table, move.before, n_units, unit, point, &ratio)
            if status == DONE:
                put_unit(move, unit, point)
    return status


cdef Status run_bezdek(
    Team* team, const Table* table, void* centers, Py_ssize_t n_units, double m, double* sums,
    const Settling* settling, Rounds* rounds, Py_ssize_t* winners, double* distances,
) noexcept nogil:
    """Update `centers` and their `sums`, from `fuzzy_tally`. The history is of the objective.

    The fit's last pass finds `winners` and their `distances`, unless those are null. It leaves out
    the features' sums, unless cells may be missing.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t n_features = table.n_features, width = round_up(n_units, SUMS_ALIGN)
    cdef const double* objective = sums + (n_features + 1) * width
    cdef real* before = <real*>take(&arena, n_units * n_features, sizeof(real))
    cdef real* point = <real*>take(&arena, n_features, sizeof(real))
    cdef Move move = Move(table.metric, n_units, n_features, before, centers, 0, 0)
    cdef Status status = NO_MEMORY if arena.failed else DONE
    cdef bint is_last
    rounds.count, rounds.has_settled = 0, False
    while status == DONE and goes_on(rounds):
        memcpy(before, centers, n_units * n_features * sizeof(real))
        status = iterate_bezdek(team, table, &move, sums, point)
        if status != DONE:
            break
        rounds.has_settled = fuzzy_has_settled(settling, &move, objective[0])
        is_last = rounds.has_settled or (rounds.count + 1 == rounds.most and not rounds.more_follow)
        memset(sums, 0, fuzzy_height(table) * width * sizeof(double))
        status = fuzzy_tally(
            team, table, centers, n_units, m, not is_last or table.observed != NULL, sums,
            winners if is_last else NULL, distances,
        )
        record_round(rounds, objective[0])
    return release(&arena, status)
