# Lloyd's rule for k-means, over the rows of one batch handle.

cdef Status refill_from(
    Team* team, const Batch* batch, Move* move, const double* weights, bint* can_repair
) noexcept nogil:
    """The handle's labels must be those from before the move."""
    cdef Arena arena = Arena(NULL, False)
    cdef Misfits misfits = Misfits(count_empty(weights, move.n_units), NULL, NULL, 0)
    if misfits.most == 0:
        return DONE
    misfits.points = take(&arena, misfits.most * move.n_features, sizeof(real))
    misfits.distances = <double*>take(&arena, misfits.most, sizeof(double))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    cdef Status status = find_misfits(
        team, &batch.table, batch.labels, move.after, move.n_units, &misfits
    )
    if status == DONE:
        can_repair[0] = refill(move, weights, &misfits)
    return release(&arena, status)


cdef Status iterate_lloyd(
    Team* team, Batch* batch, Move* move, Summary* summary, double stride, bint* can_repair
) noexcept nogil:
    cdef Route route
    cdef Status status = move_to_means(team, move, summary, stride)
    if status == DONE:
        status = refill_from(team, batch, move, summary.weights, can_repair)
    if status == DONE and move.widest > 0:
        status = step_batch(team, batch, move.after, False, summary, &route)
    return status


cdef Status run_lloyd(
    Team* team, void* handle, void* centers, Summary* summary, const Settling* settling,
    bint* can_repair, Rounds* rounds,
) noexcept nogil:
    """Update `centers` and their `summary`, which the handle's last step must have been for.

    The history is of the inertia. `can_repair` turns false once all rows lie on centers, yet a
    cluster is empty.
    """
    cdef Batch* batch = <Batch*>handle
    cdef Move move = move_in_place(&batch.table, centers, batch.n_units)
    cdef Status status = DONE
    rounds.count, rounds.has_settled = 0, False
    while status == DONE and goes_on(rounds):
        status = iterate_lloyd(team, batch, &move, summary, 1, can_repair)
        if status == DONE:
            record_round(rounds, total_of(summary.errors, batch.n_units))
            status = lloyd_has_settled(settling, &move, summary, can_repair[0], &rounds.has_settled)
    return status
