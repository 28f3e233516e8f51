# The sketch: a few numbers for each point, whose distances bound the true ones from below.
#
# With x taken from the origin and P a few orthonormal axes, the sketch of x is Px and then
# N(x) = sqrt(|x|^2 - |Px|^2 + c |x|^2). N is a norm, so |N(x) - N(w)| <= N(x - w), and two
# sketches are at most sqrt(1 + c) |x - w| apart. The term in c keeps the root from magnifying
# the rounding errors: if Px errs by e |x|, N(x) errs by under 2.1 e |x|^2 / (N + sqrt(c) |x|).
#
# Where the axes hold most of the variance, few units' sketches are as near as a good guess is.

cdef extern from *:
    const double SKETCH_CUSHION "0.004"  # c
    const double LEAST_SKETCHED_STEP "1e-25"  # above which underflow is no part of the error
    const double LEEWAY "1.015"  # beyond the guess, where leads are wanted


cdef struct Sketching:
    const Table* table
    const double* origin
    Codebook axes
    Block** blocks
    real* sketch


cdef inline double sketch_error(
    Py_ssize_t n_features, Py_ssize_t n_axes, double length, double last
) noexcept nogil:
    """How far off a sketch can be, given its length and its last number."""
    cdef double error = (n_features + 8) * (REAL_EPSILON / 2 + DBL_EPSILON) * sqrt(<double>n_axes)
    return error * length * (1 + 2.1 * length / (last + sqrt(SKETCH_CUSHION) * length + DBL_MIN))


cdef double worst_sketch_error(const Codebook* sketches, Py_ssize_t n_features) noexcept nogil:
    cdef Py_ssize_t unit, width = sketches.n_features
    cdef const double* sketch
    cdef double length, worst = 0
    for unit in range(sketches.n_units):
        sketch = sketches.exact + unit * width
        length = sqrt(square_of(sketch, width))
        worst = max(worst, sketch_error(n_features, width, length, sketch[width - 1]))
    return worst


cdef void sketch_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Sketching* job = <Sketching*>context
    cdef Block* block = job.blocks[worker]
    cdef const real* rows[MOST_BLOCK_ROWS]
    cdef double lengths[MOST_BLOCK_ROWS]
    cdef Py_ssize_t r, feature, n_features = job.table.n_features, n_axes = job.axes.n_units
    cdef const real* cells
    cdef real* out
    cdef double factor, along
    while start < stop:
        start = fill_block(block, start, stop)
        for r in range(block.n_rows):
            cells, factor = row_of(job.table, block.rows[r]), factor_of(job.table, block.rows[r])
            rows[r] = out = block.staged + r * n_features
            for feature in range(n_features):
                out[feature] = <real>(factor * cells[feature] - job.origin[feature])
            lengths[r] = squared_gap(cells, factor, job.origin, n_features)
        for r in range(block.n_rows, round_up(block.n_rows, TILE_ROWS)):
            rows[r] = rows[0]
        direct_metrics(False, &job.axes, rows, block)
        for r in range(block.n_rows):
            out = job.sketch + block.rows[r] * (n_axes + 1)
            memcpy(out, block.scores + r * job.axes.n_padded, n_axes * sizeof(real))
            along = length_of(out, n_axes)
            out[n_axes] = <real>sqrt(max(0.0, (1 + SKETCH_CUSHION) * lengths[r] - along * along))


cdef Status sketch_rows(
    Team* team, const Table* table, const double* origin, const void* axes, Py_ssize_t n_axes,
    void* sketch,
) noexcept nogil:
    """Fill `sketch`, (n_rows, n_axes + 1). The origin must be that of the table's rounding."""
    cdef Arena arena = Arena(NULL, False)
    cdef Sketching job
    cdef Table products = table[0]
    cdef int worker
    products.metric = DOT
    job.table, job.origin, job.sketch = table, origin, <real*>sketch
    job.blocks = open_direct(&job.axes, &arena, &products, axes, n_axes, team)
    cdef Py_ssize_t cost = row_cost(&job.axes)
    for worker in range(0 if arena.failed else threads_for(team, table.n_rows, cost)):
        job.blocks[worker].staged = <real*>take(
            &arena, job.blocks[0].capacity * table.n_features + APART, sizeof(real)
        )
    if arena.failed:
        return release(&arena, NO_MEMORY)
    return release(
        &arena, for_spans(team, sketch_span, &job, table.n_rows, cost, job.blocks[0].capacity)
    )


cdef inline double rounded_score(
    const Codebook* book, Py_ssize_t unit, const int16_t* row, double slope
) noexcept nogil:
    """One pair's score in the rounded screen. Reads past the row, where the unit has zeros."""
    cdef Py_ssize_t at = 0, n_cells = padded_cells(book)
    cdef const int16_t* cells = book.cells + unit * n_cells
    cdef ivec products[2]
    cdef int32_t spilled[2 * INT_LANES]
    cdef int32_t total = 0
    cdef int chain, lane
    products[0] = products[1] = i_zero()
    while at + 4 * INT_LANES <= n_cells:
        for chain in range(2):
            products[chain] = i_dot_pairs(i_load(row + at), i_load(cells + at), products[chain])
            at += 2 * INT_LANES
    if at < n_cells:
        products[0] = i_dot_pairs(i_load(row + at), i_load(cells + at), products[0])
    i_store(spilled, products[0])
    i_store(spilled + INT_LANES, products[1])
    for lane in range(2 * INT_LANES):
        total += spilled[lane]
    return book.rounded_bias[unit] + slope * total


cdef inline Py_ssize_t best_guess(const Codebook* book, Block* block, Py_ssize_t r) noexcept nogil:
    cdef const real* scores = block.scores + r * book.n_padded
    cdef const real* lows = block.lows + r * book.n_padded // TILE_VECS
    cdef real least = v_least(lane_lows(lows, book.n_groups))
    cdef Py_ssize_t unit = lone_unit(scores, lows, book.n_groups, TILE_VECS, least)
    if unit < 0:
        make_shortlist(scores, lows, book.n_units, least, block.shortlist)
        unit = block.shortlist[0]
    return unit


cdef Py_ssize_t search_by_sketch(const Search* job, Block* block, Block* sketches) noexcept nogil:
    """Find a block's winners. Returns how many pairs had to be scored in full."""
    cdef const Codebook* book = &job.book
    cdef const Codebook* sketch_book = &job.sketch_book
    cdef const int16_t* rows[MOST_BLOCK_ROWS]
    cdef double slopes[MOST_BLOCK_ROWS]
    cdef double reaches[MOST_BLOCK_ROWS]  # in steps; every unit within it gets on the shortlist
    cdef Py_ssize_t guesses[MOST_BLOCK_ROWS]
    cdef Py_ssize_t r, at, count, n_scored = 0
    cdef double reach, leeway = 1 if job.hints.leads == NULL else LEEWAY
    cdef const Table* sketch = job.hints.sketch
    cdef Py_ssize_t last, width = sketch.n_features
    cdef Rounding rounding
    cdef double error

    sketches.n_rows = block.n_rows
    memcpy(sketches.rows, block.rows, block.n_rows * sizeof(Py_ssize_t))
    round_block(book, job.table, block, rows, slopes)
    screen_rounded(sketch_book, job.hints.sketch, sketches)
    for r in range(block.n_rows):
        guesses[r] = best_guess(sketch_book, sketches, r)
    for r in range(block.n_rows):  # the block's limits take the guesses' scores
        for at in range(0, book.n_features, 32):
            prefetch(rows[min(r + 2, block.n_rows - 1)] + at)
        prefetch(row_of(sketch, block.rows[r]) + width - 1)
        block.limits[r] = rounded_score(book, guesses[r], rows[r], slopes[r])
        last = job.winners[block.rows[r]] if job.hints.has_winners else guesses[r]
        if last != guesses[r]:
            reach = rounded_score(book, last, rows[r], slopes[r])
            if reach < block.limits[r]:
                block.limits[r], guesses[r] = reach, last
    for r in range(block.n_rows):
        reach = sqrt(block.limits[r] + block.offsets[r] + block.noises[r]) + block.slacks[r]
        reaches[r], rounding = leeway * reach, sketch.roundings[block.rows[r]]
        error = job.unit_sketch_error + sketch_error(
            book.n_features, width, rounding.step * RADIUS, row_of(sketch, block.rows[r])[width - 1]
        )
        reach = (sqrt(1 + SKETCH_CUSHION) * reaches[r] * book.step + error) / sketch_book.step
        sketches.limits[r] = reach * reach
    widen_limits(sketches)

    for r in range(block.n_rows):
        count = make_shortlist(
            sketches.scores + r * book.n_padded, sketches.lows + r * book.n_padded // TILE_VECS,
            book.n_units, sketches.limits[r], block.shortlist,
        )
        for at in range(count):
            block.ranked[at] = (
                block.limits[r] if block.shortlist[at] == guesses[r]
                else rounded_score(book, block.shortlist[at], rows[r], slopes[r])
            )
        settle_scored(job, block, r, count, reaches[r])
        n_scored += count
    return n_scored


cdef inline void settle_scored(
    const Search* job, Block* block, Py_ssize_t r, Py_ssize_t count, double reach
) noexcept nogil:
    """Find row r's winner in a shortlist that has its rounded scores in `ranked`."""
    cdef Py_ssize_t at, n_left = 0, row = block.rows[r]
    cdef double least = INFINITY, second = INFINITY
    for at in range(count):
        second = min(second, max(least, block.ranked[at]))
        least = min(least, block.ranked[at])
    cdef double near = sqrt(least + block.offsets[r] + block.noises[r]) + block.slacks[r]
    cdef double limit = near * near + block.noises[r] - block.offsets[r]
    for at in range(count):
        block.shortlist[n_left] = block.shortlist[at]
        n_left += not block.ranked[at] > limit
    if n_left == 1:
        job.winners[row] = block.shortlist[0]
    else:
        rank_shortlist(job, row, block.shortlist, n_left)
    if job.hints.leads != NULL:
        reach = min(reach, sqrt(max(0.0, second + block.offsets[r] - block.noises[r])))
        job.hints.leads[row] = (reach - near) * job.book.step if n_left == 1 else 0
