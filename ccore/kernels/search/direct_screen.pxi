# The direct screen: differences in the data's own precision, for every metric.
#
# A score is the squared distance (EUCLIDEAN), the squared chord between unit vectors (COSINE),
# or the distance itself.

cdef extern from *:
    const double MOST_RELATIVE_ERROR "0.25"  # past which errors no longer just add up


cdef void take_panel(Codebook* book, Arena* arena) noexcept nogil:
    book.panel = <real*>take(arena, round_up(book.n_units, LANES) * book.n_features, sizeof(real))
    book.bias = <real*>take(arena, book.n_padded, sizeof(real))


cdef inline void set_bias(Codebook* book, Py_ssize_t unit) noexcept nogil:
    cdef double square = 0
    if book.metric == COSINE or book.metric == DOT:
        square = square_of(book.exact + unit * book.n_features, book.n_features)
    if book.metric == DOT:
        book.longest = max(book.longest, sqrt(square + SQUARES_FADE))
    # A unit of zeros is at right angles to everything: a squared chord of 2, not 1.
    book.bias[unit] = book.metric == COSINE and square == 0


cdef inline void transpose_units(
    bint packs, int n_units, const Codebook* book, Py_ssize_t first
) noexcept nogil:
    """Copy units of one strip from `exact` to the panel, or back."""
    cdef Py_ssize_t feature, start = 0, n_features = book.n_features
    cdef double* exact = book.exact + first * n_features
    cdef real* panel = book.panel + panel_index(first, n_features)
    cdef real square[LANES][LANES]  # by way of which compilers transpose in registers
    cdef int unit, at
    while n_units == LANES and start + LANES <= n_features:
        if packs:
            for unit in range(LANES):
                for at in range(LANES):
                    square[unit][at] = <real>exact[unit * n_features + start + at]
            for at in range(LANES):
                for unit in range(LANES):
                    panel[(start + at) * LANES + unit] = square[unit][at]
        else:
            for at in range(LANES):
                for unit in range(LANES):
                    square[unit][at] = panel[(start + at) * LANES + unit]
            for unit in range(LANES):
                for at in range(LANES):
                    exact[unit * n_features + start + at] = square[unit][at]
        start += LANES
    for feature in range(start, n_features):
        for unit in range(n_units):
            if packs:
                panel[feature * LANES + unit] = <real>exact[unit * n_features + feature]
            else:
                exact[unit * n_features + feature] = panel[feature * LANES + unit]


cdef inline void transpose_span(
    bint packs, const Codebook* book, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    while start % LANES == 0 and start + LANES <= stop:
        transpose_units(packs, LANES, book, start)
        start += LANES
    for start in range(start, stop):
        transpose_units(packs, 1, book, start)


cdef void pack_units(Codebook* book, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t unit
    transpose_span(True, book, start, stop)
    for unit in range(start, stop):
        set_bias(book, unit)


cdef void unpack_units(const Codebook* book, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    transpose_span(False, book, start, stop)


cdef void pad_panel(Codebook* book) noexcept nogil:
    cdef Py_ssize_t unit, strip = LANES * book.n_features
    memset(book.panel + (book.n_units - 1) // LANES * strip, 0, strip * sizeof(real))
    for unit in range(book.n_units, book.n_padded):
        book.bias[unit] = INFINITY


cdef void pack_panel(Codebook* book) noexcept nogil:
    pad_panel(book)
    pack_units(book, 0, book.n_units)


cdef inline vec add_feature(Metric metric, vec score, vec cell, vec units) noexcept nogil:
    if metric == DOT:
        return v_fnma(cell, units, score)
    cdef vec difference = v_sub(cell, units)
    if metric == MANHATTAN:
        return v_add(score, v_abs(difference))
    if metric == CHEBYSHEV:
        return v_max(score, v_abs(difference))
    return v_fma(difference, difference, score)


cdef inline void direct_tiles(
    Metric metric, bint masked, int n_vecs, const Codebook* book, Py_ssize_t first_unit,
    const real** rows, Block* block,
) noexcept nogil:
    """Score a block's rows against `n_vecs` strips, a register tile at a time."""
    cdef vec scores[TILE_ROWS][TILE_VECS]
    cdef vec units[TILE_VECS]
    cdef vec cell, mask, low
    cdef Py_ssize_t top, feature, n_features = book.n_features, n_padded = book.n_padded
    cdef const real* panel = book.panel + first_unit * n_features
    cdef const real* bias = book.bias + first_unit
    cdef real* out = block.scores + first_unit
    cdef real* lows = block.lows + first_unit // TILE_VECS
    cdef int r, v
    for top from 0 <= top < block.n_rows by TILE_ROWS:
        for r in range(TILE_ROWS):
            for v in range(n_vecs):
                scores[r][v] = v_load(bias + v * LANES)
        for feature in range(n_features):
            for v in range(n_vecs):
                units[v] = v_load(panel + (v * n_features + feature) * LANES)
            for r in range(TILE_ROWS):
                cell = v_set(rows[top + r][feature])
                mask = v_set(rows[top + r][n_features + feature] if masked else 1)
                for v in range(n_vecs):
                    scores[r][v] = add_feature(
                        metric, scores[r][v], cell, v_mul(units[v], mask) if masked else units[v]
                    )
        for r in range(TILE_ROWS):
            low = scores[r][0]
            for v in range(n_vecs):
                v_store(out + v * LANES, scores[r][v])
                if v > 0:
                    low = v_min(low, scores[r][v])
            v_store(lows, low)
            out += n_padded
            lows += n_padded // TILE_VECS


cdef inline void direct_strips(
    Metric metric, bint masked, const Codebook* book, const real** rows, Block* block
) noexcept nogil:
    cdef Py_ssize_t unit, n_left
    for unit from 0 <= unit < book.n_units by TILE_LANES:
        n_left = book.n_units - unit
        if n_left > TILE_LANES - LANES:
            direct_tiles(metric, masked, TILE_VECS, book, unit, rows, block)
        elif n_left <= LANES:
            direct_tiles(metric, masked, 1, book, unit, rows, block)
        elif TILE_VECS > 2 and n_left <= 2 * LANES:
            direct_tiles(metric, masked, 2, book, unit, rows, block)
        elif TILE_VECS > 3:
            direct_tiles(metric, masked, 3, book, unit, rows, block)


cdef inline void direct_metrics(
    bint masked, const Codebook* book, const real** rows, Block* block
) noexcept nogil:
    if book.metric == MANHATTAN:
        direct_strips(MANHATTAN, masked, book, rows, block)
    elif book.metric == CHEBYSHEV:
        direct_strips(CHEBYSHEV, masked, book, rows, block)
    elif book.metric == DOT:
        direct_strips(DOT, masked, book, rows, block)
    else:
        direct_strips(EUCLIDEAN, masked, book, rows, block)


cdef inline void bound_direct(const Codebook* book, const real** rows, Block* block) noexcept nogil:
    """Say by how much the block's scores may err."""
    cdef Py_ssize_t r, n_features = book.n_features
    cdef double product
    # A sum of d terms of one sign errs by under (d + 2) eps / 2 of itself, plus what underflows.
    # Two scores and two float64 distances are compared.
    cdef double relative = (n_features + 4) * (REAL_EPSILON + DBL_EPSILON)
    cdef double noise = 2 * n_features * REAL_MIN if relative < MOST_RELATIVE_ERROR else INFINITY
    block.growth = 1 + 2 * relative
    block.has_slack = book.metric == COSINE
    for r from 0 <= r < block.n_rows by WIDE_LANES:
        w_store(block.offsets + r, w_set(0))
        w_store(block.noises + r, w_set(noise))
    if book.metric == COSINE:
        for r in range(block.n_rows):
            block.noises[r] += cosine_noise(n_features)
            block.slacks[r] = 4 * REAL_EPSILON  # both unit vectors are rounded
    elif book.metric == DOT:  # terms of both signs: the error follows the lengths
        block.growth = 1
        for r in range(block.n_rows):
            product = length_of(rows[r], n_features) * book.longest
            block.noises[r] += relative * product if product < REAL_MAX / 2 else INFINITY


cdef void screen_direct(const Codebook* book, const Table* table, Block* block) noexcept nogil:
    cdef const real* rows[MOST_BLOCK_ROWS]
    cdef Py_ssize_t r
    if book.is_sparse:
        screen_sparse(book, table, block)
        return
    if block.staged == NULL:
        load_rows(table, block.rows, block.n_rows, rows)
    else:
        for r in range(block.n_rows):
            rows[r] = staged_row(table, block.rows[r], block.staged + 2 * r * book.n_features)
    for r in range(block.n_rows, round_up(block.n_rows, TILE_ROWS)):
        rows[r] = rows[0]
    bound_direct(book, rows, block)
    if book.has_gaps:
        direct_metrics(True, book, rows, block)
    else:
        direct_metrics(False, book, rows, block)
    if not goes_by_chord(book):
        return
    cdef double relative = (block.growth - 1) / 2
    clear_doubts(block)
    for r in range(block.n_rows):
        if has_gaps(table, block.rows[r]):
            bound_chords(
                book, table, block, r, list_gaps(table, block.rows[r], block.gaps), 1, relative
            )


cdef Block** open_direct(
    Codebook* book, Arena* arena, const Table* table, const void* centers, Py_ssize_t n_units,
    Purpose purpose, const Team* team,
) noexcept nogil:
    """Prepare for this screen alone. Returns a block for each worker."""
    open_codebook(book, table, n_units)
    book.purpose = purpose
    if suits_sparse_screen(table):
        take_sparse_book(book, arena, table, centers, True)
        if not arena.failed:
            pack_sparse_book(team, book, centers)
        return take_blocks(arena, book, table.n_rows, team)
    take_exact(book, arena, <const real*>centers)
    take_panel(book, arena)
    if not arena.failed:
        pack_panel(book)
    return take_blocks(arena, book, table.n_rows, team)
