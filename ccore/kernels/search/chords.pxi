# Under COSINE, from a screen's scores for a row with gaps to bounds on its squared chords.
#
# Over the observed cells, let the row have the length r, a unit the length q, and let E be their
# squared distance, which is what the screens score. With t = r - q, the squared chord between the
# two at unit length is, by the law of cosines,
#
#     c^2 = (E - t^2) / (r q).
#
# A unit has length 1, so q^2 takes only a sum over the gaps. If that errs by k, then t errs by at
# most e = k / q, and a few roundings. Say that a screen errs by s in the root of E, and by a share
# `relative` and a `noise` in E. As sqrt(E) <= |t| + sqrt(r q) c and |t| <= 1, E - t^2 errs by
#
#     |t| (2 s + relative + 2 e)  +  (s + e)^2 + noise  +  2 s sqrt(r q) c + relative r q c^2.
#
# The first term is small for just those units that are near. So it is taken off each unit's own
# score, and a rival gets it back twice: that is the block's doubt. The others are bounded for the
# least q, and become the row's noise and slack, and the block's growth.

cdef extern from *:
    # A unit whose q^2 is under either is always measured, and so spoils no other's bound.
    const double LEAST_SHARE_OF_ROW "(1.0 / 256)"  # of r^2
    const double LEAST_MULTIPLE_OF_ERROR "256.0"  # of k


cdef struct Chords:  # for one row
    double length  # r
    double square_error  # k
    double least_square  # of the units that are not always measured
    double to_square  # E = (score + offset) * to_square
    double slope  # the first term over |t|, but for k's part


cdef inline bint goes_by_chord(const Codebook* book) noexcept nogil:
    return book.has_gaps and book.metric == COSINE and book.purpose == WINNERS


cdef inline double score_chords(
    const Codebook* book, Block* block, Py_ssize_t r, Py_ssize_t n_gaps, const Chords* chords
) noexcept nogil:
    """Replace row r's scores, and set its doubts. Returns the least q^2 that the bounds rest on."""
    cdef real* scores = block.scores + r * book.n_padded
    cdef real* lows = block.lows + r * book.n_padded // TILE_VECS
    cdef const Py_ssize_t* gaps = block.gaps
    cdef const real* strips[TILE_VECS]
    cdef vec lost[TILE_VECS]
    cdef vec one = v_set(1), beyond = v_set(INFINITY), length = v_set(chords.length)
    cdef vec to_square = v_set(chords.to_square), least_square = v_set(chords.least_square)
    cdef vec offset = v_set(block.offsets[r] * chords.to_square), slope = v_set(chords.slope)
    cdef vec square_slope = v_set(2 * chords.square_error * chords.length)
    cdef vec cells, bias, square, shortfall, inverse, chord, doubt, low
    cdef vec shortest = one, least_upper = beyond, least_lower = beyond, widest = v_set(0)
    cdef Py_ssize_t first, unit, gap, last_strip = (book.n_units - 1) // LANES * LANES
    cdef int v
    for first from 0 <= first < book.n_units by TILE_LANES:
        for v in range(TILE_VECS):
            strips[v] = book.panel + min(first + v * LANES, last_strip) * book.n_features
            lost[v] = v_set(0)
        for gap in range(n_gaps):
            for v in range(TILE_VECS):
                cells = v_load(strips[v] + gaps[gap] * LANES)
                lost[v] = v_fma(cells, cells, lost[v])
        low = beyond
        for v in range(TILE_VECS):
            unit = first + v * LANES
            # The bias is 1 for a unit of zeros, and infinite for padding: a lower bound for both.
            bias = v_load(book.bias + unit)
            square = v_sub(v_sub(one, bias), lost[v])
            shortest = v_min(shortest, v_if_less(one, bias, one, square))
            shortfall = v_sqrt(v_max(square, least_square))
            inverse = v_div(one, v_mul(shortfall, length))
            shortfall = v_abs(v_sub(length, shortfall))
            chord = v_fma(v_load(scores + unit), to_square, offset)
            chord = v_mul(v_fnma(shortfall, shortfall, chord), inverse)
            doubt = v_mul(v_mul(shortfall, inverse), v_fma(square_slope, inverse, slope))
            widest = v_max(widest, v_if_less(square, least_square, widest, doubt))
            least_upper = v_min(
                least_upper, v_if_less(square, least_square, beyond, v_add(chord, doubt))
            )
            chord = v_if_less(square, least_square, bias, v_sub(chord, doubt))
            v_store(scores + unit, chord)
            low = v_min(low, chord)
        v_store(lows + first // TILE_VECS, low)
        least_lower = v_min(least_lower, low)
    block.least_doubts[r] = <double>v_least(least_upper) - v_least(least_lower)
    block.any_doubts[r] = -2 * v_least(v_sub(v_set(0), widest))
    return v_least(v_max(shortest, least_square))


cdef void bound_chords(
    const Codebook* book, const Table* table, Block* block, Py_ssize_t r, Py_ssize_t n_gaps,
    double quantum, double relative,
) noexcept nogil:
    """`quantum` is the length in which the screen has scored row r, whose gaps are listed."""
    cdef Py_ssize_t row = block.rows[r]
    cdef double square = 1 / stretch_of(table, row)
    if inverse_length_of(table, row) == 0 or square < REAL_EPSILON or block.noises[r] == INFINITY:
        block.noises[r] = INFINITY
        return
    cdef double length_error = (book.n_features + 4) * DBL_EPSILON  # of a normalised vector
    cdef double error = 2 * REAL_EPSILON + length_error, slack = block.slacks[r] * quantum / 2
    cdef Chords chords
    chords.length = sqrt(square)
    chords.square_error = (n_gaps + 4) * REAL_EPSILON / 2 + length_error
    chords.least_square = max(
        LEAST_SHARE_OF_ROW * square, LEAST_MULTIPLE_OF_ERROR * chords.square_error
    )
    chords.to_square = quantum * quantum
    relative += 4 * REAL_EPSILON  # for the operations on a score here
    chords.slope = 2 * (slack + error) * (1 + relative) + relative
    cdef double shortest = score_chords(book, block, r, n_gaps, &chords)
    if shortest <= <real>chords.least_square:
        block.any_doubts[r] = INFINITY

    cdef double growth = 1 + 2 * (relative + chords.square_error / shortest)
    cdef double product = chords.length * sqrt(shortest)
    cdef double noise = (block.noises[r] + 2 * REAL_EPSILON * block.offsets[r]) * chords.to_square
    error += slack + chords.square_error / sqrt(shortest)
    block.growth = max(block.growth, growth * growth)
    block.noises[r] = growth * growth * (noise + 2 * error * error) / product
    block.slacks[r] = 2 * growth * slack / sqrt(product)
    block.offsets[r] = 0


cdef inline void clear_doubts(Block* block) noexcept nogil:
    memset(block.least_doubts, 0, block.n_rows * sizeof(double))
    memset(block.any_doubts, 0, block.n_rows * sizeof(double))
