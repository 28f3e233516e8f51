# Cosine scores for a step whose row has gaps: each unit's length counts the observed cells alone.
#
# A rule may weigh these against each other, so bounds, as in search/chords.pxi, would not do.

cdef inline double angle_noise(Py_ssize_t n_features) noexcept nogil:
    """How far off two of these scores can be, together with their float64 distances."""
    return 4 * (n_features + 8) * (REAL_EPSILON + DBL_EPSILON)


cdef bint score_angles(
    const Codebook* book, const Table* table, Py_ssize_t row, const real* staged, real* scores
) noexcept nogil:
    """Score each unit by 2 - 2 cos. False if a length was too short to have all its digits."""
    cdef vec products[TILE_VECS]
    cdef vec squares[TILE_VECS]
    cdef const real* strips[TILE_VECS]
    cdef Py_ssize_t first, unit, feature, n_features = book.n_features
    cdef vec units, mask, bias, along, score, zero = v_set(0), two = v_set(2), shortest = two
    cdef vec slope = v_set(-2 * sqrt(stretch_of(table, row)))
    cdef int v
    for first from 0 <= first < book.n_units by TILE_LANES:
        for v in range(TILE_VECS):
            unit = min(first + v * LANES, (book.n_units - 1) // LANES * LANES)
            strips[v] = book.panel + unit * n_features
            products[v], squares[v] = zero, zero
        for feature in range(n_features):
            mask = v_set(staged[n_features + feature])
            for v in range(TILE_VECS):
                units = v_load(strips[v] + feature * LANES)
                products[v] = v_fma(units, v_set(staged[feature]), products[v])
                squares[v] = v_fma(v_mul(units, mask), units, squares[v])
        for v in range(TILE_VECS):
            # The bias is 1 for a unit of zeros, and infinite for padding.
            bias = v_load(book.bias + first + v * LANES)
            squares[v] = v_add(squares[v], v_min(bias, two))
            shortest = v_min(shortest, squares[v])
            along = v_div(products[v], v_sqrt(v_max(squares[v], v_set(REAL_MIN))))
            score = v_if_less(two, bias, bias, v_fma(along, slope, two))
            v_store(scores + first + v * LANES, score)
    return v_least(shortest) > n_features * REAL_MIN / REAL_EPSILON
