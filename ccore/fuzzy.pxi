# Fuzzy memberships, and the batch step of fuzzy c-means in one pass that stores none of them.
#
# With ratio_j = (nearest distance / distance_j)^2, t_j = ratio_j^(1 / (m - 1)) and S = sum t_j:
#     u_j = t_j / S,    u_j^m = t_j ratio_j / S^m,    sum_j u_j^m distance_j^2 = nearest^2 S / S^m.
# No ratio exceeds 1, so nothing overflows as m nears 1.

cdef struct FuzzyTally:
    const Table* table
    Codebook book
    Block** blocks
    double m
    bint pulls  # whether the features' sums are wanted


cdef inline bint is_sound(real least) noexcept nogil:
    """Whether the scores that matter, those near the least, have all their digits."""
    return REAL_MIN / REAL_EPSILON <= least <= REAL_MAX * REAL_EPSILON


cdef double remeasure_scores(
    const Codebook* book, const Table* table, Py_ssize_t row, real* scores, real* least
) noexcept nogil:
    """Make the scores anew, as multiples of the least. Returns the least squared distance."""
    cdef double gap, nearest = INFINITY
    cdef Py_ssize_t unit
    for unit in range(book.n_units):
        nearest = min(nearest, distance_to(book, unit, table, row))
    for unit in range(book.n_units):
        gap = distance_to(book, unit, table, row)
        scores[unit] = <real>(gap / nearest * (gap / nearest) if gap > nearest else 1)
    least[0] = 1
    return nearest * nearest


cdef inline void fuzzy_terms(
    const Codebook* book, real* scores, Py_ssize_t n_rows, const real* leasts, double m,
    bint to_power_m, double* totals,
) noexcept nogil:
    """Turn each squared distance of some rows into t, or into t^m, and find each row's S."""
    cdef vec ratios[MOST_BLOCK_ROWS]
    cdef vec powers[MOST_BLOCK_ROWS]
    cdef vec sums[MOST_BLOCK_ROWS]
    cdef vec term, zero = v_set(0), exponent = v_set(1 / (m - 1))
    # Terms too faint to count are zero, as denormals would be slow.
    cdef vec faintest = v_set(-50 if REAL_BITS == 32 else -400), least_ratio = v_set(4 * REAL_MIN)
    cdef Py_ssize_t r, unit, n_padded = book.n_padded
    for r in range(n_rows):
        sums[r] = zero
    # Short loops over the rows keep many of these long chains of operations in flight.
    for unit from 0 <= unit < book.n_units by LANES:
        for r in range(n_rows):
            ratios[r] = v_div(v_set(leasts[r]), v_load(scores + r * n_padded + unit))
        for r in range(n_rows if m != 2 else 0):
            powers[r] = v_mul(v_log2(v_max(ratios[r], least_ratio)), exponent)
        for r in range(n_rows):
            term = ratios[r]
            if m != 2:
                term = v_if_less(powers[r], faintest, zero, v_exp2(v_max(powers[r], faintest)))
                term = v_if_less(ratios[r], least_ratio, zero, term)
            sums[r] = v_add(sums[r], term)
            v_store(scores + r * n_padded + unit, v_mul(term, ratios[r]) if to_power_m else term)
    for r in range(n_rows):
        totals[r] = v_total(sums[r])


cdef inline double inverse_power(double total, double m) noexcept nogil:
    return 1 / (total * total) if m == 2 else pow(total, -m)


cdef void write_memberships(const Transform* job, Py_ssize_t row, real* scores) noexcept nogil:
    cdef Py_ssize_t unit, n_units = job.book.n_units
    cdef real least = v_least(lane_lows(scores, (n_units + LANES - 1) // LANES))
    if not is_sound(least):
        remeasure_scores(&job.book, job.table, row, scores, &least)
    cdef double total
    fuzzy_terms(&job.book, scores, 1, &least, job.m, False, &total)
    cdef real share = <real>(1 / total)
    for unit in range(n_units):
        (<real*>job.results)[row * n_units + unit] = share * scores[unit]


cdef Status memberships(
    Team* team, const Table* table, const void* centers, Py_ssize_t n_units, double m, void* shares
) noexcept nogil:
    """Fill `shares`, (n_rows, n_units), in the table's own precision."""
    cdef Transform job
    job.table, job.write_row, job.m, job.results = table, write_memberships, m, shares
    return transform(team, &job, centers, n_units)


cdef inline void pull_tile(
    int n_features, int n_vecs, const FuzzyTally* job, const Block* block, const real* cells,
    Py_ssize_t unit, double* sums,
) noexcept nogil:
    """Add u^m x over a block, for a few features and vectors of units. Null cells are ones."""
    cdef wide totals[TILE_ROWS][TILE_VECS]
    cdef wide pulls[TILE_VECS]
    cdef wide cell
    cdef Py_ssize_t r, width = round_up(job.book.n_units, SUMS_ALIGN)
    cdef int f, v
    for f in range(n_features):
        for v in range(n_vecs):
            totals[f][v] = w_load(sums + f * width + unit + v * WIDE_LANES)
    for r in range(block.n_rows):
        for v in range(n_vecs):
            pulls[v] = w_mul(
                widen(block.scores + r * job.book.n_padded + unit + v * WIDE_LANES, WIDE_LANES),
                w_set(block.limits[r]),
            )
        if cells != NULL:  # this is all in cache, so the next block can be on its way
            prefetch(cells + (r + block.n_rows) * job.book.n_features)
        for f in range(n_features):
            cell = w_set(1 if cells == NULL else cells[r * job.book.n_features + f])
            for v in range(n_vecs):
                totals[f][v] = w_fma(cell, pulls[v], totals[f][v])
    for f in range(n_features):
        for v in range(n_vecs):
            w_store(sums + f * width + unit + v * WIDE_LANES, totals[f][v])


cdef inline void pull_units(
    int n_vecs, const FuzzyTally* job, const Block* block, Py_ssize_t first_row, Py_ssize_t unit,
    double* sums,
) noexcept nogil:
    cdef Py_ssize_t feature = 0, n_features = job.book.n_features
    cdef Py_ssize_t width = round_up(job.book.n_units, SUMS_ALIGN)
    cdef const real* cells = row_of(job.table, first_row)
    if not job.pulls:
        feature = n_features
    while feature + TILE_ROWS <= n_features:
        pull_tile(TILE_ROWS, n_vecs, job, block, cells + feature, unit, sums + feature * width)
        feature += TILE_ROWS
    while feature + 2 <= n_features:
        pull_tile(2, n_vecs, job, block, cells + feature, unit, sums + feature * width)
        feature += 2
    if feature < n_features:
        pull_tile(1, n_vecs, job, block, cells + feature, unit, sums + feature * width)
    pull_tile(1, n_vecs, job, block, NULL, unit, sums + n_features * width)


cdef double weigh_block(const FuzzyTally* job, Py_ssize_t first_row, Block* block) noexcept nogil:
    """Leave t^m in the scores, and weight / S^m in the limits. Returns the block's objective."""
    cdef const Codebook* book = &job.book
    cdef Py_ssize_t r
    cdef real leasts[MOST_BLOCK_ROWS]
    cdef double squares[MOST_BLOCK_ROWS]
    cdef double totals[MOST_BLOCK_ROWS]
    cdef double objective = 0
    for r in range(block.n_rows):
        leasts[r] = v_least(lane_lows(block.lows + r * book.n_padded // TILE_VECS, book.n_groups))
        squares[r] = leasts[r]
        if not is_sound(leasts[r]):
            squares[r] = remeasure_scores(
                book, job.table, first_row + r, block.scores + r * book.n_padded, leasts + r
            )
    fuzzy_terms(book, block.scores, block.n_rows, leasts, job.m, True, totals)
    for r in range(block.n_rows):
        block.limits[r] = weight_of(job.table, first_row + r) * inverse_power(totals[r], job.m)
        objective += block.limits[r] * totals[r] * squares[r]
    return objective


cdef void tally_fuzzily(
    void* context, Py_ssize_t start, Py_ssize_t stop, int worker, double* sums
) noexcept nogil:
    cdef const FuzzyTally* job = <FuzzyTally*>context
    cdef Block* block = job.blocks[worker]
    cdef Py_ssize_t unit, n_left, n_units = job.book.n_units
    cdef double* objective = sums + (job.book.n_features + 1) * round_up(n_units, SUMS_ALIGN)
    while start < stop:
        fill_block(block, start, stop)
        screen_direct(&job.book, job.table, block)
        objective[0] += weigh_block(job, start, block)
        for unit from 0 <= unit < n_units by TILE_VECS * WIDE_LANES:
            n_left = n_units - unit
            if n_left > (TILE_VECS - 1) * WIDE_LANES:
                pull_units(TILE_VECS, job, block, start, unit, sums)
            elif n_left <= WIDE_LANES:
                pull_units(1, job, block, start, unit, sums)
            elif TILE_VECS > 2 and n_left <= 2 * WIDE_LANES:
                pull_units(2, job, block, start, unit, sums)
            elif TILE_VECS > 3:
                pull_units(3, job, block, start, unit, sums)
        start += block.n_rows


cdef Status fuzzy_tally(
    Team* team, const Table* table, const void* centers, Py_ssize_t n_units, double m, bint pulls,
    double* sums,
) noexcept nogil:
    """Add to `sums`, (n_features + 2, n_units padded to SUMS_ALIGN): a row for each feature's
    sums of weight u^m x, one for the sums of weight u^m, and one that starts with the objective.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef FuzzyTally job
    job.table, job.m, job.pulls = table, m, pulls
    job.blocks = open_direct(&job.book, &arena, table, centers, n_units, team)
    if arena.failed:
        return release(&arena, NO_MEMORY)
    return release(&arena, add_up(
        team, tally_fuzzily, &job, table.n_rows, row_cost(&job.book),
        sums, (table.n_features + 2) * round_up(n_units, SUMS_ALIGN),
    ))
