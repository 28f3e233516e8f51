# The sparse screen: |x|^2 + |c|^2 - 2 x.c in the data's own precision, in time with the stored
# cells. Its scores mean what the direct screen's do. Its panel holds all the units' values of one
# feature side by side, so that each stored cell reads one short run.
#
# The bound. With n stored cells, and the two squares summed over d features in float64, a score
# errs by under r (|x| + |c|)^2 / 2, where r = (n + 4) eps + (d + 4) eps64. A unit at distance D
# has |c| <= |x| + D, so that (|x| + |c|)^2 <= 8 |x|^2 + 2 D^2. The error is thus under
#     r (4 |x|^2 + D^2),
# and no far unit widens it. The float64 distance that defines the winner errs by under r D^2.
# Under COSINE both lengths are 1, and under DOT the error is under r |x| |c|.
#
# The time goes into fetching the runs. So scores that only shortlist take a panel of float32 even
# for float64 rows. That adds eps32 to r, and what underflows in float32 times the row's cells.

cdef extern from *:
    const double ERROR_PER_ROW_SQUARE "5.0"  # the 4 above, grown by a rival's relative error
    const double MOST_SPARSE_ERROR "0.03125"  # of r, up to which that holds
    # A result under this share of |x|^2 has cancelled too far to be handed out.
    const double LEAST_SOUND_SHARE "0.125"

cdef enum:
    MOST_SPARSE_VECS = 8  # of sums, in registers
    PACKED_FEATURES = 64  # at a time, whose runs stay in a cache while every unit adds to them


cdef inline Py_ssize_t run_length(const Codebook* book) noexcept nogil:
    return round_up(book.n_units, LANES)


cdef struct Scoring:  # a score is the unit's start, plus this one, plus slope x.c
    Cells cells
    double slope
    real start
    real* scores


cdef struct SparsePacking:
    Codebook* book
    const real* centers


cdef inline bint has_narrow_panel(const Codebook* book) noexcept nogil:
    return REAL_BITS == 64 and book.purpose == WINNERS


cdef inline bint suits_sparse_screen(const Table* table) noexcept nogil:
    return is_sparse(table) and table.metric != MANHATTAN and table.metric != CHEBYSHEV


cdef void take_sparse_book(
    Codebook* book, Arena* arena, const Table* table, const void* lasting, bint screens
) noexcept nogil:
    """Room in an open book. Any `lasting` centres outlast it, and may need no copy."""
    cdef size_t item_size
    book.is_sparse = True
    book.n_cells = cells_per_row(table)
    book.squares = <double*>take(arena, book.n_units, sizeof(double))
    if REAL_BITS == 64 and book.metric != COSINE and lasting != NULL:
        book.exact = <double*>lasting
    else:
        take_exact(book, arena, NULL)
    if screens:
        item_size = sizeof(float) if has_narrow_panel(book) else sizeof(real)
        book.panel = <real*>take(arena, run_length(book) * book.n_features, item_size)
        book.bias = <real*>take(arena, book.n_padded, sizeof(real))
        book.starts = <real*>take(arena, book.n_padded, sizeof(real))


cdef void square_units(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const SparsePacking* job = <SparsePacking*>context
    cdef Codebook* book = job.book
    cdef Py_ssize_t unit, n_features = book.n_features
    cdef const real* center
    cdef const double* exact
    cdef double square
    for unit in range(start, stop):
        center = job.centers + unit * n_features
        exact = book.exact + unit * n_features
        if <const void*>exact != <const void*>center:
            copy_exact(book, unit, center)
        # As the distance from a row of zeros is summed.
        square = squared_distance(center, 0, exact, n_features)
        book.squares[unit] = unfaded(square, exact, n_features)


cdef inline void put_in_panel(
    bint is_narrow, real* panel, Py_ssize_t at, double value
) noexcept nogil:
    if is_narrow:
        (<float*>panel)[at] = <float>value
    else:
        panel[at] = <real>value


cdef inline vec get_from_panel(bint is_narrow, const real* panel, Py_ssize_t at) noexcept nogil:
    if not is_narrow:
        return v_load(panel + at)
    cdef wide widened = w_widen_some(<const float*>panel + at, WIDE_LANES)
    cdef vec units
    memcpy(&units, &widened, sizeof(vec))
    return units


cdef inline void transpose_runs(
    bint is_narrow, const Codebook* book, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Py_ssize_t first, last, unit, feature, lane
    cdef Py_ssize_t n_features = book.n_features, length = run_length(book)
    cdef Py_ssize_t n_whole = book.n_units // LANES * LANES
    cdef const double* exact = book.exact
    cdef real* panel = book.panel
    cdef double value
    for first from start <= first < stop by PACKED_FEATURES:
        last = min(first + PACKED_FEATURES, stop)
        for unit from 0 <= unit < n_whole by LANES:
            for feature in range(first, last):
                for lane in range(unit, unit + LANES):
                    value = exact[lane * n_features + feature]
                    put_in_panel(is_narrow, panel, feature * length + lane, value)
        for unit in range(n_whole, book.n_units):
            for feature in range(first, last):
                value = exact[unit * n_features + feature]
                put_in_panel(is_narrow, panel, feature * length + unit, value)
        for unit in range(book.n_units, length):
            for feature in range(first, last):
                put_in_panel(is_narrow, panel, feature * length + unit, 0)


cdef void pack_runs(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Codebook* book = (<SparsePacking*>context).book
    if has_narrow_panel(book):
        transpose_runs(True, book, start, stop)
    else:
        transpose_runs(False, book, start, stop)


cdef void set_sparse_bias(Codebook* book) noexcept nogil:
    cdef Py_ssize_t unit
    book.longest = 0
    for unit in range(book.n_units):
        book.longest = max(book.longest, sqrt(book.squares[unit] + SQUARES_FADE))
        book.bias[unit] = 0
        book.starts[unit] = <real>book.squares[unit] if book.metric == EUCLIDEAN else 0
    for unit in range(book.n_units, book.n_padded):
        book.bias[unit] = INFINITY
        book.starts[unit] = INFINITY


cdef void pack_sparse_book(const Team* team, Codebook* book, const void* centers) noexcept nogil:
    """`team` may be null."""
    cdef SparsePacking job = SparsePacking(book, <const real*>centers)
    for_short_spans(team, square_units, &job, book.n_units, 8 * book.n_features, 1)
    if book.panel != NULL:
        for_short_spans(team, pack_runs, &job, book.n_features, 16 * book.n_units, PACKED_FEATURES)
        set_sparse_bias(book)


cdef inline void score_run(
    bint is_narrow, int n_vecs, const Codebook* book, const Scoring* row, Py_ssize_t first_unit
) noexcept nogil:
    cdef vec sums[MOST_SPARSE_VECS]
    cdef vec cell
    cdef Py_ssize_t at, place, length = run_length(book)
    cdef int v
    for v in range(n_vecs):
        sums[v] = v_add(v_load(book.starts + first_unit + v * LANES), v_set(row.start))
    for at in range(row.cells.count):
        cell = v_set(<real>(row.slope * row.cells.numbers[at]))
        place = row.cells.features[at] * length + first_unit
        for v in range(n_vecs):
            sums[v] = v_fma(cell, get_from_panel(is_narrow, book.panel, place + v * LANES), sums[v])
    for v in range(n_vecs):
        v_store(row.scores + first_unit + v * LANES, sums[v])


cdef inline void score_runs(
    bint is_narrow, const Codebook* book, const Scoring* row
) noexcept nogil:
    cdef Py_ssize_t unit = 0, length = run_length(book)
    while unit + MOST_SPARSE_VECS * LANES <= length:
        score_run(is_narrow, MOST_SPARSE_VECS, book, row, unit)
        unit += MOST_SPARSE_VECS * LANES
    cdef Py_ssize_t n_left = (length - unit) // LANES
    if n_left == 1:
        score_run(is_narrow, 1, book, row, unit)
    elif n_left == 2:
        score_run(is_narrow, 2, book, row, unit)
    elif n_left == 3:
        score_run(is_narrow, 3, book, row, unit)
    elif n_left == 4:
        score_run(is_narrow, 4, book, row, unit)
    elif n_left == 5:
        score_run(is_narrow, 5, book, row, unit)
    elif n_left == 6:
        score_run(is_narrow, 6, book, row, unit)
    elif n_left == 7:
        score_run(is_narrow, 7, book, row, unit)


cdef void score_sparse_row(const Codebook* book, Scoring row) noexcept nogil:
    if has_narrow_panel(book):
        score_runs(True, book, &row)
    else:
        score_runs(False, book, &row)


cdef void remeasure_cancelled(
    const Codebook* book, const Table* table, Py_ssize_t row, double least, real* scores
) noexcept nogil:
    """For scores that are results, and do not only shortlist."""
    cdef Py_ssize_t unit
    cdef double measured
    for unit in range(book.n_units):
        if not least <= scores[unit] < INFINITY:
            measured = quick_distance_to(book, unit, table, row)
            scores[unit] = <real>(2 * measured if book.metric == COSINE else measured * measured)


cdef void find_group_lows(const Codebook* book, const real* scores, real* lows) noexcept nogil:
    cdef Py_ssize_t tile
    cdef vec low
    cdef int v
    for tile in range(book.n_tiles):
        low = v_load(scores + tile * TILE_LANES)
        for v in range(1, TILE_VECS):
            if tile * TILE_LANES + v * LANES < book.n_units:
                low = v_min(low, v_load(scores + tile * TILE_LANES + v * LANES))
        v_store(lows + tile * LANES, low)


cdef inline double relative_error(
    const Codebook* book, Py_ssize_t n_cells, double epsilon
) noexcept nogil:
    """The r of the bound."""
    return (n_cells + 4) * epsilon + (book.n_features + 4) * DBL_EPSILON


cdef inline double absolute_error(
    const Codebook* book, double relative, double row_square
) noexcept nogil:
    """The part of the bound that does not grow with the distance, but for underflow."""
    if book.metric == DOT:
        return relative * sqrt(row_square + SQUARES_FADE) * book.longest
    return ERROR_PER_ROW_SQUARE * relative * row_square


cdef void screen_sparse(const Codebook* book, const Table* table, Block* block) noexcept nogil:
    cdef Py_ssize_t r, row, unit, most_cells = 0
    cdef double row_square, relative, reach, underflow = 4 * (book.n_features + 4) * REAL_MIN
    cdef double narrowing = FLT_EPSILON if has_narrow_panel(book) else 0
    cdef bint fits_panel = not has_narrow_panel(book) or book.longest < FLT_MAX
    cdef real* scores
    cdef Cells cells
    for r in range(block.n_rows):
        row = block.rows[r]
        cells = cells_of(table, row)
        scores = block.scores + r * book.n_padded
        row_square = 1 if book.metric == COSINE else sparse_square(cells)
        if book.metric == COSINE:
            score_sparse_row(book, Scoring(cells, -2 * inverse_length_of(table, row), 2, scores))
        elif book.metric == DOT:
            score_sparse_row(book, Scoring(cells, -1, 0, scores))
        else:
            score_sparse_row(book, Scoring(cells, -2, <real>row_square, scores))

        relative = relative_error(book, cells.count, REAL_EPSILON) + narrowing
        block.offsets[r] = 0
        block.noises[r] = absolute_error(book, relative, row_square) + underflow
        if has_narrow_panel(book):
            block.noises[r] += 2 * FLT_MIN * sqrt(cells.count * (row_square + SQUARES_FADE))
        reach = sqrt(row_square) + book.longest
        if reach * reach < REAL_MAX / 2 and fits_panel and relative <= MOST_SPARSE_ERROR:
            most_cells = max(most_cells, cells.count)
        else:  # the bound does not hold, so every unit is let through
            block.noises[r] = INFINITY
            for unit in range(book.n_units):
                scores[unit] = INFINITY
        if book.purpose != WINNERS and book.metric != DOT:
            remeasure_cancelled(book, table, row, LEAST_SOUND_SHARE * row_square, scores)
        find_group_lows(book, scores, block.lows + r * book.n_padded // TILE_VECS)
    block.has_slack = False
    block.growth = 1
    if book.metric != DOT:  # two scores and two float64 distances are compared
        block.growth += 6 * (relative_error(book, most_cells, REAL_EPSILON) + narrowing)


cdef inline double estimate_score(
    const Codebook* book, Py_ssize_t unit, Cells cells, double factor
) noexcept nogil:
    """A score in float64, within the same bound."""
    cdef const double* center = book.exact + unit * book.n_features
    if book.metric == EUCLIDEAN:
        return estimate_square(cells, 1, center, book.squares[unit])
    if book.metric == COSINE:
        return 2 - 2 * sparse_product(cells, factor, center)
    return 0 - sparse_product(cells, 1, center)


cdef inline bint are_apart(
    const Codebook* book, Cells cells, double nearer, double farther
) noexcept nogil:
    """Whether two of a row's `estimate_score` are sure to be in the order of the distances."""
    cdef double relative = relative_error(book, cells.count, DBL_EPSILON)
    cdef double row_square = 1 if book.metric == COSINE else sparse_square(cells)
    cdef double error = absolute_error(book, relative, row_square) + SQUARES_FADE
    if book.metric != DOT:
        error += 3 * relative * fabs(farther)
    return farther - nearer > 2 * error
