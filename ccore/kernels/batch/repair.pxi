# Rows for the units that have none.

cdef inline bint teaches(const Table* table, Py_ssize_t row) noexcept nogil:
    return weight_of(table, row) > 0 and not is_blank(table, row)


cdef Py_ssize_t count_empty(const double* weights, Py_ssize_t n_units) noexcept nogil:
    cdef Py_ssize_t unit, count = 0
    for unit in range(n_units):
        count += weights[unit] == 0
    return count


cdef void row_as_unit(
    const Table* table, Py_ssize_t row, const real* filler, real* point
) noexcept nogil:
    """At unit length under COSINE, and with the cells of `filler` in its gaps."""
    cdef Py_ssize_t feature, n_features = table.n_features
    cdef const real* cells = load_row(table, row)
    cdef double factor = inverse_length_of(table, row)
    for feature in range(n_features):
        point[feature] = <real>(factor * cells[feature])
        if isnan(cells[feature]):
            point[feature] = filler[feature]
    if table.metric == COSINE and has_gaps(table, row):
        factor = inverse_length(point, n_features)
        for feature in range(n_features):
            point[feature] = <real>(factor * point[feature])


cdef Py_ssize_t place_of_greatest(const double* values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t at, best = 0
    for at in range(count):
        if values[at] > values[best]:
            best = at
    return best


cdef struct Picking:
    double* left  # each row's distance from its own center, or from a nearer pick
    const double* bounds
    Py_ssize_t* farthest  # of each span


cdef void lower_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Picking job = (<Picking*>context)[0]
    cdef Py_ssize_t row
    for row in range(start, stop):
        job.left[row] = job.bounds[row] if job.bounds[row] < job.left[row] else job.left[row]
    job.farthest[start // LISTING_SPAN] = start + place_of_greatest(job.left + start, stop - start)


cdef Status pick_farthest(
    Team* team, const Table* table, const double* distances, const Py_ssize_t* labels,
    const real* centers, Misfits* misfits,
) noexcept nogil:
    """Each row picked is the farthest from its own center and from those picked before it.

    `labels` and `centers` fill the gaps, and may be null for a table without any.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t row, n_rows = table.n_rows, n_features = table.n_features
    cdef double* left = <double*>take(&arena, n_rows, sizeof(double))
    cdef double* from_pick = <double*>take(&arena, n_rows, sizeof(double))
    cdef Py_ssize_t* zeros = <Py_ssize_t*>take(&arena, n_rows, sizeof(Py_ssize_t))
    cdef Py_ssize_t span, n_spans = (n_rows + LISTING_SPAN - 1) // LISTING_SPAN
    cdef Picking job = Picking(left, distances, NULL)
    job.farthest = <Py_ssize_t*>take(&arena, n_spans, sizeof(Py_ssize_t))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    memcpy(left, distances, n_rows * sizeof(double))
    memset(zeros, 0, n_rows * sizeof(Py_ssize_t))
    # A unit vector, rounded, is not quite on the row that it came from.
    cdef double on_center = 16 * REAL_EPSILON * REAL_EPSILON if table.metric == COSINE else 0
    cdef Status status = DONE
    cdef const real* filler = NULL
    cdef real* point
    misfits.count = 0
    while status == DONE and misfits.count < min(misfits.most, n_rows):
        status = for_spans_of(LISTING_SPAN, team, lower_span, &job, n_rows, 32)
        if status != DONE:
            break
        row = job.farthest[0]
        for span in range(n_spans):
            row = job.farthest[span] if left[job.farthest[span]] > left[row] else row
        if not left[row] > on_center:
            break
        point = <real*>misfits.points + misfits.count * n_features
        if labels != NULL:
            filler = centers + labels[row] * n_features
        row_as_unit(table, row, filler, point)
        misfits.distances[misfits.count] = distances[row]
        misfits.count += 1
        if misfits.count == misfits.most:
            break
        status = paired_distances(team, table, point, 1, zeros, from_pick)
        job.bounds = from_pick
    return release(&arena, status)


cdef Status find_misfits(
    Team* team, const Table* table, const Py_ssize_t* labels, const void* centers,
    Py_ssize_t n_units, Misfits* misfits,
) noexcept nogil:
    """The rows that their centers fit worst. A row that lies on a center is never among them."""
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t row, n_rows = table.n_rows
    cdef double* distances = <double*>take(&arena, n_rows, sizeof(double))
    cdef Py_ssize_t* units = <Py_ssize_t*>take(&arena, n_rows, sizeof(Py_ssize_t))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    for row in range(n_rows):
        units[row] = max(labels[row], 0)  # a blank row has -1
    cdef Status status = paired_distances(team, table, centers, n_units, units, distances)
    if status != DONE:
        return release(&arena, status)
    for row in range(n_rows):
        if not teaches(table, row):
            distances[row] = 0
    return release(
        &arena, pick_farthest(team, table, distances, units, <const real*>centers, misfits)
    )


cdef Status pick_misfits(
    Team* team, const Table* pooled, const double* distances, Misfits* misfits
) noexcept nogil:
    """The worst among the misfits of several tables."""
    return pick_farthest(team, pooled, distances, NULL, NULL, misfits)


cdef void put_unit(Move* move, Py_ssize_t unit, const real* point) noexcept nogil:
    """Add to a move, for a unit that it has left where it was."""
    cdef real* center = <real*>move.after + unit * move.n_features
    cdef Py_ssize_t feature
    cdef double step
    for feature in range(move.n_features):
        step = <double>point[feature] - center[feature]
        note_distance(move, Distance(step * step, fabs(step)))
        center[feature] = point[feature]


cdef bint refill(Move* move, const double* weights, const Misfits* misfits) noexcept nogil:
    """Put the units of no weight on the misfits, in order. False if those are too few."""
    cdef Py_ssize_t unit, n_taken = 0
    for unit in range(move.n_units):
        if weights[unit] != 0:
            continue
        if n_taken == misfits.count:
            return False
        put_unit(move, unit, <const real*>misfits.points + n_taken * move.n_features)
        n_taken += 1
    return True


cdef Status find_keenest(
    Team* team, const Table* table, const void* centers, Py_ssize_t n_units, Py_ssize_t unit,
    void* point, double* ratio,
) noexcept nogil:
    """The row with the greatest ratio of its least distance to that from `unit`.

    It outweighs the rest, in a fuzzy cluster whose memberships are too faint to count. If all
    ratios are 0, `point` is the unit itself.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t row, n_rows = table.n_rows
    cdef const real* center = <const real*>centers + unit * table.n_features
    cdef double* ratios = <double*>take(&arena, n_rows, sizeof(double))
    cdef double* distances = <double*>take(&arena, n_rows, sizeof(double))
    cdef Py_ssize_t* units = <Py_ssize_t*>take(&arena, n_rows, sizeof(Py_ssize_t))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    cdef Status status = search(team, table, centers, n_units, 1, units, ratios)
    memset(units, 0, n_rows * sizeof(Py_ssize_t))
    if status == DONE:
        status = paired_distances(team, table, center, 1, units, distances)
    if status != DONE:
        return release(&arena, status)
    for row in range(n_rows):
        ratios[row] = ratios[row] / distances[row] if distances[row] > 0 else 0
        if not teaches(table, row):
            ratios[row] = 0
    row = place_of_greatest(ratios, n_rows)
    ratio[0] = ratios[row] if n_rows > 0 else 0
    if ratio[0] > 0:
        row_as_unit(table, row, center, <real*>point)
    else:
        memcpy(point, center, table.n_features * sizeof(real))
    return release(&arena, DONE)
