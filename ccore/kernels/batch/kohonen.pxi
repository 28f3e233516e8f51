# Kohonen's batch rule: each unit moves to the mean of all rows, weighted by its nearness to their
# winners. The Mexican hat has none.

cdef Smoother take_map_smoother(
    Arena* arena, const Move* move, const Summary* summary, const MapRule* rule
) noexcept nogil:
    cdef Py_ssize_t n_weights = 1 if summary.cell_weights == NULL else move.n_features
    return take_smoother(arena, rule, move.n_units, move.n_features, n_weights)


cdef Status move_smoothly(
    Team* team, Smoother* smoother, Move* move, const Summary* summary, double sigma
) noexcept nogil:
    cdef bint has_gaps = summary.cell_weights != NULL
    cdef const double* weights = summary.cell_weights if has_gaps else summary.weights
    cdef Status status = smooth_with(team, smoother, sigma, summary.means, weights)
    if status != DONE:
        return status
    cdef double* shares = smoothed_shares(smoother)
    cdef Summary smoothed = Summary(smoother.spare, NULL, shares, NULL, NULL, 0)
    if has_gaps:
        smoothed.cell_weights = shares
    return move_to_means(team, move, &smoothed, 1)


cdef Status move_map(
    Team* team, Move* move, const Summary* summary, const MapRule* rule, double sigma
) noexcept nogil:
    cdef Arena arena = Arena(NULL, False)
    cdef Smoother smoother = take_map_smoother(&arena, move, summary, rule)
    if arena.failed:
        return release(&arena, NO_MEMORY)
    return release(&arena, move_smoothly(team, &smoother, move, summary, sigma))


cdef Status run_map(
    Team* team, void* handle, void* centers, Summary* summary, const MapRule* rule,
    const double* sigmas, const Settling* settling, Rounds* rounds,
) noexcept nogil:
    """Update `centers` and their `summary`. The history is of the rows' total distance."""
    cdef Arena arena = Arena(NULL, False)
    cdef Batch* batch = <Batch*>handle
    cdef Move move = move_in_place(&batch.table, centers, batch.n_units)
    cdef Smoother smoother = take_map_smoother(&arena, &move, summary, rule)
    cdef Status status = NO_MEMORY if arena.failed else DONE
    cdef double mean_distance
    cdef Route route
    rounds.count, rounds.has_settled = 0, False
    while status == DONE and goes_on(rounds):
        status = move_smoothly(team, &smoother, &move, summary, sigmas[rounds.count])
        if status == DONE:  # the pass that measures one epoch gathers the sums of the next
            status = step_batch(team, batch, centers, True, summary, &route)
        if status == DONE:
            record_round(rounds, summary.distance)
            mean_distance = summary.distance / total_of(summary.weights, batch.n_units)
            status = epoch_has_settled(
                settling, &move, summary.weights, mean_distance, &rounds.has_settled
            )
    return release(&arena, status)
