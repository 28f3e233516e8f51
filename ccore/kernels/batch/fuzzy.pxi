# The batch step of fuzzy c-means, in one pass that stores no memberships. See memberships.pxi.

cdef extern from *:
    # The vector power is cut off at 2^-100. S is at most the count of units, so for m up to 4 that
    # is not reached under 2^25 of them.
    const double LEAST_EXPONENT "-100.0"
    const double MOST_M_FOR_VECTORS "4.0"


cdef struct FuzzyTally:
    const Table* table
    Codebook book
    Block** blocks
    double m
    bint pulls  # whether the features' sums are wanted
    Py_ssize_t* winners  # or null
    double* distances  # from those


cdef inline void pull_tile(
    int n_features, int n_vecs, const FuzzyTally* job, const Block* block, Run rows,
    Py_ssize_t feature, double* sums,
) noexcept nogil:
    """Add u^m x over a block, for a few features and vectors of units."""
    cdef wide totals[TILE_ROWS][TILE_VECS]
    cdef wide pulls[TILE_VECS]
    cdef Py_ssize_t r, width = round_up(job.book.n_units, SUMS_ALIGN)
    cdef const real* cells = rows.cells + feature
    cdef int f, v
    sums += feature * width
    for f in range(n_features):
        for v in range(n_vecs):
            totals[f][v] = w_load(sums + f * width + v * WIDE_LANES)
    for r in range(block.n_rows):
        for v in range(n_vecs):
            pulls[v] = w_load(block.pulls + (r * n_vecs + v) * WIDE_LANES)
        prefetch_next_run(&rows, cells)  # this block is in cache, so the next can come
        prefetch(sums + n_features * width + r * SUMS_ALIGN)  # the next tile's
        for f in range(n_features):
            for v in range(n_vecs):
                totals[f][v] = w_fma(w_set(cells[f]), pulls[v], totals[f][v])
        cells += rows.stride
    for f in range(n_features):
        for v in range(n_vecs):
            w_store(sums + f * width + v * WIDE_LANES, totals[f][v])


cdef inline void pull_cells(
    int n_vecs, const FuzzyTally* job, const Block* block, double* sums
) noexcept nogil:
    """The same for sparse rows, and all their features."""
    cdef Py_ssize_t r, at, width = round_up(job.book.n_units, SUMS_ALIGN)
    cdef wide pulls[TILE_VECS]
    cdef double* totals
    cdef wide cell
    cdef Cells cells
    cdef int v
    for r in range(block.n_rows):
        cells = cells_of(job.table, block.rows[r])
        for v in range(n_vecs):
            pulls[v] = w_load(block.pulls + (r * n_vecs + v) * WIDE_LANES)
        for at in range(cells.count):
            cell = w_set(cells.numbers[at])
            totals = sums + cells.features[at] * width
            for v in range(n_vecs):
                w_store(totals, w_fma(cell, pulls[v], w_load(totals)))
                totals += WIDE_LANES


cdef inline void weigh_cells(
    int n_vecs, const FuzzyTally* job, const Block* block, double* sums
) noexcept nogil:
    """Add u^m over a block: to `sums` for whole rows, and after it for others' observed cells."""
    cdef Py_ssize_t r, feature, n_features = job.book.n_features
    cdef Py_ssize_t at, n_gapped = 0, width = round_up(job.book.n_units, SUMS_ALIGN)
    cdef Py_ssize_t gapped[MOST_BLOCK_ROWS]
    cdef wide totals[TILE_VECS]
    cdef wide share
    cdef int v
    for v in range(n_vecs):
        totals[v] = w_load(sums + v * WIDE_LANES)
    for r in range(block.n_rows):
        gapped[n_gapped] = r
        n_gapped += has_gaps(job.table, block.rows[r])
        share = w_set(not has_gaps(job.table, block.rows[r]))
        for v in range(n_vecs):
            totals[v] = w_fma(share, w_load(block.pulls + (r * n_vecs + v) * WIDE_LANES), totals[v])
    for v in range(n_vecs):
        w_store(sums + v * WIDE_LANES, totals[v])
    for feature in range(n_features):
        sums += width
        for v in range(n_vecs):
            totals[v] = w_load(sums + v * WIDE_LANES)
        for at in range(n_gapped):
            r = gapped[at]
            share = w_set(block.staged[(2 * r + 1) * n_features + feature])
            for v in range(n_vecs):
                totals[v] = w_fma(
                    share, w_load(block.pulls + (r * n_vecs + v) * WIDE_LANES), totals[v]
                )
        for v in range(n_vecs):
            w_store(sums + v * WIDE_LANES, totals[v])


cdef inline void pull_units(
    int n_vecs, const FuzzyTally* job, const Block* block, Run rows, const real* terms,
    Py_ssize_t first_unit, double* sums,
) noexcept nogil:
    """Past the last unit, the lanes hold the next row's, and add up to nothing of use."""
    cdef Py_ssize_t r, at, feature = 0, n_features = job.book.n_features, n_units = job.book.n_units
    cdef const real* ratios = block.ratios + first_unit
    terms += first_unit
    sums += first_unit
    cdef double* weights = sums + n_features * round_up(n_units, SUMS_ALIGN)
    cdef double* pulls = block.pulls
    cdef wide totals[TILE_VECS]
    cdef wide pull
    cdef int v
    for v in range(n_vecs):
        totals[v] = w_load(weights + v * WIDE_LANES)
    for r in range(block.n_rows):
        for v in range(n_vecs):
            at = r * n_units + v * WIDE_LANES
            pull = w_mul(widen(terms + at, WIDE_LANES), widen(ratios + at, WIDE_LANES))
            pull = w_mul(pull, w_set(block.scales[r]))
            w_store(pulls + (r * n_vecs + v) * WIDE_LANES, pull)
            totals[v] = w_add(totals[v], pull)
    for v in range(n_vecs):
        w_store(weights + v * WIDE_LANES, totals[v])
    if not job.pulls:
        return
    if job.book.has_gaps:
        weigh_cells(n_vecs, job, block, weights + 2 * round_up(n_units, SUMS_ALIGN))
    if job.book.is_sparse:
        pull_cells(n_vecs, job, block, sums)
        return
    while feature + TILE_ROWS <= n_features:
        pull_tile(TILE_ROWS, n_vecs, job, block, rows, feature, sums)
        feature += TILE_ROWS
    if feature + 3 <= n_features:
        pull_tile(3, n_vecs, job, block, rows, feature, sums)
        feature += 3
    if feature + 2 == n_features:
        pull_tile(2, n_vecs, job, block, rows, feature, sums)
    elif feature < n_features:
        pull_tile(1, n_vecs, job, block, rows, feature, sums)


cdef inline double weigh_rows(
    const FuzzyTally* job, Block* block, const double* squares, real* totals
) noexcept nogil:
    """Leave weight / S^m in the block's scales, and return its objective."""
    cdef real powers[MOST_BLOCK_ROWS + LANES]
    cdef Py_ssize_t r, n_rows = block.n_rows
    cdef wide objective = w_set(0), scale
    cdef vec total, power
    v_store(totals + n_rows, v_set(1))
    for r from 0 <= r < n_rows by LANES:
        total = v_load(totals + r)
        if job.m == 2:
            power = v_div(v_set(1), v_mul(total, total))
        else:
            power = v_exp2(v_max(v_mul(v_log2(total), v_set(-job.m)), v_set(LEAST_EXPONENT)))
        v_store(powers + r, power)
    if job.m > MOST_M_FOR_VECTORS:
        for r in range(n_rows):
            block.scales[r] = pow(totals[r], -job.m)
    else:
        for r in range(n_rows):
            block.scales[r] = powers[r]
    for r from 0 <= r < n_rows by WIDE_LANES:
        scale = w_load_some(block.scales + r, n_rows - r)
        if job.table.weights != NULL:
            scale = w_mul(scale, w_load_some(job.table.weights + block.rows[r], n_rows - r))
        w_store(block.scales + r, scale)
        scale = w_mul(scale, widen(totals + r, WIDE_LANES))
        objective = w_fma(scale, w_load_some(squares + r, n_rows - r), objective)
    return w_total(objective)


cdef void tally_fuzzily(
    void* context, Py_ssize_t start, Py_ssize_t stop, int worker, double* sums
) noexcept nogil:
    cdef FuzzyTally job = (<FuzzyTally*>context)[0]
    job.table = reader_of(job.table, worker)
    cdef Block* block = job.blocks[worker]
    cdef Py_ssize_t unit, n_left, n_units = job.book.n_units
    cdef double* objective = sums + (job.book.n_features + 1) * round_up(n_units, SUMS_ALIGN)
    cdef double squares[MOST_BLOCK_ROWS]
    cdef real totals[MOST_BLOCK_ROWS + LANES]
    cdef const real* terms
    cdef Run rows = Run(NULL, 0, 0)
    cdef Search nearest = Search(job.table, job.book, NULL, 1, job.winners, job.distances)
    while start < stop:
        start = fill_block(block, start, stop)
        screen_direct(&job.book, job.table, block)
        if job.winners != NULL:
            resolve_block(&nearest, block)
            measure_pairs(&job.book, job.table, block.rows[0], start, job.winners, job.distances)
        terms = block_terms(&job.book, job.table, block, job.m, squares, totals)
        objective[0] += weigh_rows(&job, block, squares, totals)
        if job.book.has_gaps:  # the screen has staged them, with zeros for the gaps
            rows = Run(block.staged, block.n_rows, 2 * job.book.n_features)
        elif not job.book.is_sparse:
            rows = load_run(job.table, block.rows[0], start)
        for unit from 0 <= unit < n_units by TILE_VECS * WIDE_LANES:
            n_left = n_units - unit
            if n_left > (TILE_VECS - 1) * WIDE_LANES:
                pull_units(TILE_VECS, &job, block, rows, terms, unit, sums)
            elif n_left <= WIDE_LANES:
                pull_units(1, &job, block, rows, terms, unit, sums)
            elif TILE_VECS > 2 and n_left <= 2 * WIDE_LANES:
                pull_units(2, &job, block, rows, terms, unit, sums)
            elif TILE_VECS > 3:
                pull_units(3, &job, block, rows, terms, unit, sums)


cdef Status fuzzy_tally(
    Team* team, const Table* table, const void* centers, Py_ssize_t n_units, double m, bint pulls,
    double* sums, Py_ssize_t* winners, double* distances,
) noexcept nogil:
    """Add to `sums`, (fuzzy_height, n_units padded to SUMS_ALIGN)."""
    cdef Arena arena = Arena(NULL, False)
    cdef FuzzyTally job
    job.table = table
    job.m = m
    job.pulls = pulls
    job.winners, job.distances = winners, distances
    job.blocks = open_direct(&job.book, &arena, table, centers, n_units, MEMBERSHIPS, team)
    if arena.failed:
        return release(&arena, NO_MEMORY)
    return release(&arena, add_up(
        team, tally_fuzzily, &job, table.n_rows, row_cost(&job.book),
        sums, fuzzy_height(table) * round_up(n_units, SUMS_ALIGN),
    ))
