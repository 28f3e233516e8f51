# The heart of an online step: one sweep over the panel both moves the units for this row and
# scores them for the next.
#
# Rows are as `staged_row` gives them: in a table with gaps, each is followed by its mask. A unit
# goes through the same arithmetic whichever loop takes it.

cdef enum:
    # The strips of a tile, whose sums hide each other's latency. One that moves has a single band,
    # as its fractions need registers too.
    SCORING_VECS = 2 * BAND_VECS
    MOST_NARROW_FEATURES = 4  # of two rows, which then stay in the registers


cdef struct Sweep:
    Metric metric
    bint is_rowwise
    bint is_masked
    bint is_backward  # every other sweep starts with the units that the last one left in the cache
    Py_ssize_t n_features
    Py_ssize_t start  # the first unit, which begins a band
    Py_ssize_t stop
    const real* row  # to move towards, or null
    const real* next_row
    real* panel
    const real* bias
    const real* fractions
    real* scores
    real* lows


cdef inline Py_ssize_t strips_in(size_t n_units) noexcept nogil:
    return (n_units + LANES - 1) // LANES


cdef inline vec moved(vec cells, vec goal, vec fraction) noexcept nogil:
    return v_fma(v_sub(goal, cells), fraction, cells)


cdef inline vec moved_cells(
    bint masked, const Sweep* job, Py_ssize_t feature, vec cells, vec fraction
) noexcept nogil:
    if masked:
        fraction = v_mul(fraction, v_set(job.row[job.n_features + feature]))
    return moved(cells, v_set(job.row[feature]), fraction)


cdef inline vec sweep_tile(
    Metric metric, bint masked, bint moves, int n_vecs, const Sweep* job, Py_ssize_t strip, vec low
) noexcept nogil:
    cdef vec fractions[SCORING_VECS]
    cdef vec scores[SCORING_VECS]
    cdef vec units[SCORING_VECS]
    cdef vec next_cell, next_mask, band_low = low
    cdef Py_ssize_t feature, n_features = job.n_features, first = strip * LANES
    cdef real* panel = job.panel + first * n_features
    cdef int v
    for v in range(n_vecs):
        scores[v] = v_load(job.bias + first + v * LANES)
        fractions[v] = v_load(job.fractions + first + v * LANES) if moves else v_set(0)

    for feature in range(n_features):
        next_cell = v_set(job.next_row[feature])
        next_mask = v_set(job.next_row[n_features + feature] if masked else 1)
        for v in range(n_vecs):
            units[v] = v_load(panel + (v * n_features + feature) * LANES)
            if moves:
                units[v] = moved_cells(masked, job, feature, units[v], fractions[v])
        for v in range(n_vecs):
            if moves:
                v_store(panel + (v * n_features + feature) * LANES, units[v])
            if masked:
                units[v] = v_mul(units[v], next_mask)
            scores[v] = add_feature(metric, scores[v], next_cell, units[v])

    for v in range(n_vecs):
        v_store(job.scores + first + v * LANES, scores[v])
        band_low = scores[v] if v % BAND_VECS == 0 else v_min(band_low, scores[v])
        if (v + 1) % BAND_VECS == 0 or v + 1 == n_vecs:  # the band ends here
            v_store(job.lows + (<size_t>strip // BAND_VECS + v // BAND_VECS) * LANES, band_low)
            low = v_min(low, band_low)
    return low


cdef inline vec sweep_strips(
    Metric metric, bint masked, bint moves, const Sweep* job, Py_ssize_t start, Py_ssize_t stop,
    vec low,
) noexcept nogil:
    """A band at a time."""
    while stop - start >= BAND_VECS:
        low = sweep_tile(metric, masked, moves, BAND_VECS, job, start, low)
        start += BAND_VECS
    if stop - start == 3:
        return sweep_tile(metric, masked, moves, 3, job, start, low)
    if stop - start == 2:
        return sweep_tile(metric, masked, moves, 2, job, start, low)
    if stop - start == 1:
        return sweep_tile(metric, masked, moves, 1, job, start, low)
    return low


cdef inline vec score_strips(
    Metric metric, bint masked, const Sweep* job, Py_ssize_t start, Py_ssize_t stop, vec low
) noexcept nogil:
    """Up to SCORING_VECS of them. Wide tiles are compiled for the usual metric alone."""
    if metric != EUCLIDEAN or masked or stop - start <= BAND_VECS:
        return sweep_strips(metric, masked, False, job, start, stop, low)
    if stop - start == 5:
        return sweep_tile(metric, masked, False, 5, job, start, low)
    if stop - start == 6:
        return sweep_tile(metric, masked, False, 6, job, start, low)
    if stop - start == 7:
        return sweep_tile(metric, masked, False, 7, job, start, low)
    return sweep_tile(metric, masked, False, SCORING_VECS, job, start, low)


cdef inline bint any_moves(const real* fractions) noexcept nogil:
    """Whether any unit of a strip does."""
    return v_not_above(v_abs(v_load(fractions)), v_set(0)) != (<uint64_t>1 << LANES) - 1


cdef inline void move_strip(
    bint masked, const Sweep* job, Py_ssize_t strip, vec fraction
) noexcept nogil:
    cdef real* panel = job.panel + strip * LANES * job.n_features
    cdef vec cells
    cdef Py_ssize_t feature
    for feature in range(job.n_features):
        cells = v_load(panel + feature * LANES)
        v_store(panel + feature * LANES, moved_cells(masked, job, feature, cells, fraction))


cdef inline bint settle_moves(
    bint masked, const Sweep* job, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """If few of these strips move, move them apart from their scoring. True if none is left to."""
    cdef uint64_t moving = 0
    cdef Py_ssize_t strip
    if job.row == NULL:
        return True
    if job.n_features < LEAST_FEATURES_TO_SKIP_MOVES:
        return False
    for strip in range(start, stop):
        moving |= <uint64_t>any_moves(job.fractions + strip * LANES) << (strip - start)
    if 2 * count_bits(moving) > stop - start:
        return False
    while moving:
        strip = start + lowest_bit(moving)
        move_strip(masked, job, strip, v_load(job.fractions + strip * LANES))
        moving &= moving - 1
    return True


cdef inline real sweep_panel(Metric metric, bint masked, const Sweep* given) noexcept nogil:
    cdef Sweep job = given[0]  # which no store can be thought to change
    cdef vec low = v_set(INFINITY)
    cdef Py_ssize_t tile, start, stop, first = strips_in(job.start), end = strips_in(job.stop)
    cdef Py_ssize_t n_tiles = (end - first + SCORING_VECS - 1) // SCORING_VECS
    for tile in range(n_tiles):
        start = first + (n_tiles - 1 - tile if job.is_backward else tile) * SCORING_VECS
        stop = min(start + SCORING_VECS, end)
        if settle_moves(masked, &job, start, stop):
            low = score_strips(metric, masked, &job, start, stop, low)
        else:
            low = sweep_strips(metric, masked, True, &job, start, stop, low)
    return v_least(low)


cdef inline real sweep_narrow(int n_features, bint moves, const Sweep* given) noexcept nogil:
    """For a constant count of features, with no loop over them."""
    cdef Sweep job = given[0]
    cdef real row[MOST_NARROW_FEATURES]
    cdef real next_row[MOST_NARROW_FEATURES]
    cdef int feature
    for feature in range(n_features):
        row[feature] = job.row[feature] if moves else 0
        next_row[feature] = job.next_row[feature]
    job.n_features = n_features
    job.row, job.next_row = row, next_row
    cdef vec low = v_set(INFINITY)
    cdef Py_ssize_t start = strips_in(job.start), stop = strips_in(job.stop)
    return v_least(sweep_strips(EUCLIDEAN, False, moves, &job, start, stop, low))


cdef inline real sweep_widths(bint moves, const Sweep* job) noexcept nogil:
    if job.n_features == 1:
        return sweep_narrow(1, moves, job)
    if job.n_features == 2:
        return sweep_narrow(2, moves, job)
    if job.n_features == 3:
        return sweep_narrow(3, moves, job)
    return sweep_narrow(4, moves, job)


cdef inline real sweep_metrics(bint masked, const Sweep* job) noexcept nogil:
    if job.metric == MANHATTAN:
        return sweep_panel(MANHATTAN, masked, job)
    if job.metric == CHEBYSHEV:
        return sweep_panel(CHEBYSHEV, masked, job)
    if job.metric == DOT:
        return sweep_panel(DOT, masked, job)
    if masked or job.n_features > MOST_NARROW_FEATURES:
        return sweep_panel(EUCLIDEAN, masked, job)
    return sweep_widths(True, job) if job.row != NULL else sweep_widths(False, job)


cdef real sweep_in_strips(const Sweep* job) noexcept nogil:
    return sweep_metrics(True, job) if job.is_masked else sweep_metrics(False, job)


cdef inline Sweep sweep_of(
    Metric metric, const Learner* learner, const real* row, const real* next_row
) noexcept nogil:
    return Sweep(
        metric=metric,
        is_rowwise=learner.is_rowwise,
        is_masked=learner.book.has_gaps,
        is_backward=learner.next_step & 1,
        n_features=learner.book.n_features,
        start=0,
        stop=learner.book.n_units,
        row=row,
        next_row=next_row,
        panel=learner.book.panel,
        bias=learner.book.bias,
        fractions=learner.fractions,
        scores=learner.scores,
        lows=learner.lows,
    )
