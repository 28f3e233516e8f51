# The rounded screen: Euclidean distances between points rounded to int16, at twice the rate
# of float32 and four times that of float64.
#
# A row becomes origin + s q and a unit origin + t p, with quanta s and t, and whole codes q and p.
# In multiples of t, and with ratio = s / t, their squared distance is
# ratio^2 |q|^2 + (|p|^2 - 2 ratio q.p); the bracket is the score. Rounding moves a point by at most
# half a quantum along each axis, so by the triangle inequality the true distance is within
# sqrt(d) (1 + ratio) / 2 of that between the rounded points.

cdef enum:
    RADIUS = 32000  # the length of a rounded point: codes fit in int16, and products in int32
    MOST_ROUNDED_FEATURES = 1 << 20  # so that rounding adds at most 512 to that length

cdef extern from *:
    const double LEAST_RADIUS "1e-130"  # squares of more than this do not underflow
    const double SLACK_ROUNDED_UP "1.01"  # for the rounding in float64 on the way to a code
    const double MOST_RATIO "1e20"  # past which a score may overflow float32


cdef inline bint is_roundable(const Table* table) noexcept nogil:
    if is_sparse(table):
        return False
    return table.metric in (EUCLIDEAN, COSINE) and table.n_features <= MOST_ROUNDED_FEATURES


cdef bint rounding_pays(const Table* table, Py_ssize_t n_units, bint repeated) noexcept nogil:
    """Whether to use this screen; `repeated` if the rows are rounded once for many searches."""
    cdef Py_ssize_t n_features = table.n_features
    if not FAST_PAIRS or not is_roundable(table):
        return False
    if table.n_rows < LEAST_ROWS_TO_ROUND or n_features < LEAST_FEATURES_TO_ROUND:
        return False
    cdef double saved = <double>round_up(n_units, LANES) / LANES * (n_features - ROUNDED_STRIP_COST)
    if repeated:
        return saved >= ROUNDED_ROW_COST
    return saved >= ROUNDING_ROW_COST + ROUNDING_VECTOR_COST // WIDE_LANES * n_features


cdef inline int16_t nearest_whole(double value) noexcept nogil:
    """Zero for NaN, which puts a missing cell at the origin."""
    return <int16_t>(<int32_t>((value if value == value else 0) + 32768.5) - 32768)


cdef inline int32_t round_point(
    const real* values, double factor, const double* origin, double per_quantum,
    Py_ssize_t n_features, int16_t* codes,
) noexcept nogil:
    """Fill an even count of `codes`, and return the sum of their squares."""
    cdef Py_ssize_t feature
    cdef int32_t square = 0
    for feature in range(n_features):
        codes[feature] = nearest_whole((factor * values[feature] - origin[feature]) * per_quantum)
        square += codes[feature] * codes[feature]
    if n_features % 2:
        codes[n_features] = 0
    return square


cdef Rounding round_row(
    const Table* table, Py_ssize_t row, const double* origin, int16_t* codes
) noexcept nogil:
    cdef double radius = LEAST_RADIUS + sqrt(squared_radius(table, row, origin))
    cdef int32_t square = round_point(
        load_row(table, row), inverse_length_of(table, row), origin, RADIUS / radius,
        table.n_features, codes,
    )
    return Rounding(radius * (1.0 / RADIUS), square)


cdef void round_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Table* table = reader_of(<const Table*>context, worker)
    cdef Py_ssize_t row, n_codes = round_up(table.n_features, 2)
    for row in range(start, stop):
        table.roundings[row] = round_row(table, row, table.origin, table.codes + row * n_codes)


cdef Status round_rows(Team* team, const Table* table) noexcept nogil:
    """Fill the table's `origin`, `roundings` and `codes`."""
    cdef Status status = find_middle(table, table.origin)
    if status != DONE:
        return status
    return for_spans(team, round_span, <void*>table, table.n_rows, 16 * table.n_features, 1)


cdef void take_rounded_panel(Codebook* book, Arena* arena) noexcept nogil:
    cdef Py_ssize_t n_codes = round_up(book.n_features, 2)
    book.origin = <double*>take(arena, book.n_features, sizeof(double))
    book.codes = <int16_t*>take(arena, book.n_units * n_codes, sizeof(int16_t))
    book.rounded_panel = <int16_t*>take(
        arena, round_up(book.n_units, INT_LANES) * n_codes, sizeof(int16_t)
    )
    book.rounded_bias = <real*>take(arena, book.n_padded, sizeof(real))
    if book.has_gaps:
        book.rounded_squares = <real*>take(arena, book.n_features * book.n_padded, sizeof(real))
    if book.has_gaps and not arena.failed:
        memset(book.rounded_squares, 0, book.n_features * book.n_padded * sizeof(real))


cdef void choose_origin(Codebook* book, const Table* table, const real* centers) noexcept nogil:
    """The table's origin, or else the units' mean."""
    cdef Py_ssize_t unit, feature, n_features = book.n_features
    cdef double share = 1.0 / book.n_units
    if table.origin != NULL:
        memcpy(book.origin, table.origin, n_features * sizeof(double))
        return
    memset(book.origin, 0, n_features * sizeof(double))
    for unit in range(book.n_units):
        if book.metric == COSINE:
            share = inverse_length(centers + unit * n_features, n_features) / book.n_units
        for feature in range(n_features):
            book.origin[feature] += share * centers[unit * n_features + feature]


cdef void choose_quantum(Codebook* book, const double* squares) noexcept nogil:
    """Given the units' squared distances from the origin. Follows `pack_units`."""
    cdef Py_ssize_t unit, strip = INT_LANES * round_up(book.n_features, 2)
    cdef double most = 0
    cdef bint is_euclidean = True
    for unit in range(book.n_units):
        most = max(most, squares[unit])
        is_euclidean &= book.bias[unit] == 0  # not so for a unit of zeros under COSINE
    book.quantum = (sqrt(most) + LEAST_RADIUS) / RADIUS if is_euclidean else 0
    memset(book.rounded_panel + (book.n_units - 1) // INT_LANES * strip, 0, 2 * strip)
    for unit in range(book.n_units, book.n_padded):
        book.rounded_bias[unit] = INFINITY


cdef void round_unit(const Codebook* book, Py_ssize_t unit, const real* center) noexcept nogil:
    cdef Py_ssize_t feature, n_features = book.n_features, n_codes = round_up(n_features, 2)
    cdef int16_t* codes = book.codes + unit * n_codes
    cdef int16_t* column = book.rounded_panel + (unit - unit % INT_LANES) * n_codes
    book.rounded_bias[unit] = <real>round_point(
        center, center_factor(book, center), book.origin, 1 / book.quantum, n_features, codes
    )
    for feature in range(0, n_codes, 2):
        memcpy(column + feature * INT_LANES + unit % INT_LANES * 2, codes + feature, 4)
    if book.has_gaps:
        for feature in range(n_features):
            book.rounded_squares[feature * book.n_padded + unit] = codes[feature] * codes[feature]


cdef inline void rounded_tiles(
    int height, int n_vecs, const Codebook* book, Py_ssize_t first_unit, const int16_t** rows,
    const double* slopes, Block* block,
) noexcept nogil:
    cdef ivec products[TILE_ROWS][TILE_VECS]
    cdef ivec units[TILE_VECS]
    cdef int32_t spilled[INT_LANES]
    cdef ivec pair
    cdef vec score, slope, low = v_set(0)
    cdef Py_ssize_t top, code, n_codes = round_up(book.n_features, 2), n_padded = book.n_padded
    cdef const int16_t* panel = book.rounded_panel + first_unit * n_codes
    cdef const real* bias = book.rounded_bias + first_unit
    cdef real* out = block.scores + first_unit
    cdef real* lows = block.lows + first_unit // TILE_VECS
    cdef const char* ahead
    cdef int r, v, part, at, pace
    for top from 0 <= top < block.n_rows by height:
        for r in range(height):
            for v in range(n_vecs):
                products[r][v] = i_zero()
        ahead = block.upcoming.start
        pace = 8 * TILE_ROWS if ahead < block.upcoming.stop else 0
        for code in range(0, n_codes, 2):
            prefetch(ahead)
            ahead += pace
            for v in range(n_vecs):
                units[v] = i_load(panel + (v * n_codes + code) * INT_LANES)
            for r in range(height):
                pair = i_set_pair(rows[top + r] + code)
                for v in range(n_vecs):
                    products[r][v] = i_dot_pairs(pair, units[v], products[r][v])
        block.upcoming.start = ahead
        for r in range(height):
            slope = v_set(slopes[top + r])
            for v in range(n_vecs):
                i_store(spilled, products[r][v])
                for part in range(INT_LANES // LANES):
                    at = v * INT_LANES + part * LANES
                    score = v_fma(v_from_ints(spilled + part * LANES), slope, v_load(bias + at))
                    v_store(out + at, score)
                    low = v_min(low, score) if at % TILE_LANES else score
                    if (at + LANES) % TILE_LANES == 0 or at + LANES == n_vecs * INT_LANES:
                        v_store(lows + at // TILE_LANES * LANES, low)
            out += n_padded
            lows += n_padded // TILE_VECS


cdef inline void bound_rounding(
    const Codebook* book, const double* quanta, const double* squares, Block* block, double* slopes
) noexcept nogil:
    """From the rows' Roundings, find each -2 ratio, and say by how much the scores may err."""
    cdef double per_quantum = 1 / book.quantum, root = sqrt(<double>book.n_features)
    # A score's four roundings each err by eps / 2 of |p|^2 + 2 ratio |q| |p|, at most.
    cdef double noise = 3 * REAL_EPSILON * (RADIUS + root) * (RADIUS + root), least_noise = noise
    # Twice the distance's error, once for each of two rivals.
    cdef wide ratio, noises, slack = w_set(SLACK_ROUNDED_UP * root)
    cdef Py_ssize_t r
    if book.metric == COSINE:
        least_noise += cosine_noise(book.n_features) * per_quantum * per_quantum
    block.growth = 1
    block.has_slack = True
    for r from 0 <= r < block.n_rows by WIDE_LANES:
        ratio = w_mul(w_load(quanta + r), w_set(per_quantum))
        noises = w_fma(ratio, w_set(2 * noise), w_set(least_noise))
        w_store(slopes + r, w_mul(ratio, w_set(-2)))
        w_store(block.offsets + r, w_mul(w_mul(ratio, ratio), w_load(squares + r)))
        w_store(block.slacks + r, w_fma(ratio, slack, slack))
        w_store(block.noises + r, w_if_less(ratio, w_set(MOST_RATIO), noises, w_set(INFINITY)))


cdef void discount_gaps(
    const Codebook* book, Py_ssize_t n_gaps, Py_ssize_t r, Block* block
) noexcept nogil:
    """Take the listed gaps' share of |p|^2 out of row r's scores."""
    cdef Py_ssize_t first, gap
    cdef real* scores = block.scores + r * book.n_padded
    cdef const real* squares
    cdef vec totals[TILE_VECS]
    cdef int v
    for first from 0 <= first < book.n_units by TILE_LANES:
        for v in range(TILE_VECS):
            totals[v] = v_set(0)
        for gap in range(n_gaps):
            squares = book.rounded_squares + block.gaps[gap] * book.n_padded + first
            for v in range(TILE_VECS):
                totals[v] = v_add(totals[v], v_load(squares + v * LANES))
        for v in range(TILE_VECS):
            totals[v] = v_sub(v_load(scores + first + v * LANES), totals[v])
            v_store(scores + first + v * LANES, totals[v])
            totals[0] = v_min(totals[0], totals[v])
        v_store(block.lows + (r * book.n_padded + first) // TILE_VECS, totals[0])
    block.noises[r] *= 2 + n_gaps / 4.0  # each term is rounded, and then the difference


cdef inline void round_block(
    const Codebook* book, const Table* table, Block* block, const int16_t** rows, double* slopes
) noexcept nogil:
    """Find or make the block's rounded rows, with their slopes and margins."""
    cdef Py_ssize_t r, n_codes = round_up(book.n_features, 2)
    cdef double quanta[MOST_BLOCK_ROWS]
    cdef double squares[MOST_BLOCK_ROWS]
    cdef Rounding rounding
    for r in range(block.n_rows):
        if table.codes != NULL:
            rows[r] = table.codes + (block.rows[r] - table.first_rounded) * n_codes
            rounding = table.roundings[block.rows[r] - table.first_rounded]
        else:
            rows[r] = block.codes + r * n_codes
            rounding = round_row(table, block.rows[r], book.origin, block.codes + r * n_codes)
        quanta[r], squares[r] = rounding.quantum, rounding.square
    cdef Py_ssize_t n_padded = max(
        round_up(block.n_rows, TILE_ROWS), round_up(block.n_rows, WIDE_LANES)
    )
    for r in range(block.n_rows, n_padded):
        rows[r] = rows[0]
        quanta[r] = squares[r] = slopes[r] = 0
    bound_rounding(book, quanta, squares, block, slopes)


cdef inline void rounded_strips(
    int height, const Codebook* book, const int16_t** rows, const double* slopes, Block* block
) noexcept nogil:
    cdef Py_ssize_t unit, n_left
    for unit from 0 <= unit < book.n_units by INT_TILE_LANES:
        n_left = book.n_units - unit
        if n_left > INT_TILE_LANES - INT_LANES:
            rounded_tiles(height, TILE_VECS, book, unit, rows, slopes, block)
        elif n_left <= INT_LANES:
            rounded_tiles(height, 1, book, unit, rows, slopes, block)
        elif TILE_VECS > 2 and n_left <= 2 * INT_LANES:
            rounded_tiles(height, 2, book, unit, rows, slopes, block)
        elif TILE_VECS > 3:
            rounded_tiles(height, 3, book, unit, rows, slopes, block)


cdef void screen_rounded(const Codebook* book, const Table* table, Block* block) noexcept nogil:
    cdef const int16_t* rows[MOST_BLOCK_ROWS]
    cdef double slopes[MOST_BLOCK_ROWS]
    cdef Py_ssize_t r, n_gaps
    round_block(book, table, block, rows, slopes)
    if 2 * block.n_rows < TILE_ROWS:
        rounded_strips(1, book, rows, slopes, block)
    else:
        rounded_strips(TILE_ROWS, book, rows, slopes, block)
    if book.has_gaps:
        clear_doubts(block)
        for r in range(block.n_rows):
            if has_gaps(table, block.rows[r]):
                n_gaps = list_gaps(table, block.rows[r], block.gaps)
                discount_gaps(book, n_gaps, r, block)
                if goes_by_chord(book):
                    bound_chords(book, table, block, r, n_gaps, book.quantum, 0)
    block.n_rounded += block.n_rows
