# Bounds on a true squared distance, from a score in the data's precision.
#
# A score errs by under (d + 2) eps / 2 of itself, plus what underflows. A Margin is over twice
# that. The rest pays for a few more roundings, and for those of `distance_to`.

cdef struct Margin:
    real share
    real amount  # for underflow, and under COSINE for the rounding of unit vectors


cdef Margin margin_for(const Table* like) noexcept nogil:
    cdef double share = 2 * (like.n_features + 8) * (REAL_EPSILON + DBL_EPSILON)
    cdef double amount = 4 * like.n_features * REAL_MIN
    if like.metric == COSINE:  # a chord is at most 2, and each end is off by half an epsilon
        amount += 16 * REAL_EPSILON + cosine_noise(like.n_features)
    return Margin(<real>share, <real>(amount if share < MOST_RELATIVE_ERROR else INFINITY))


cdef inline vec at_least(vec squares, Margin margin) noexcept nogil:
    """An infinite score shows only that the square is large."""
    squares = v_min(squares, v_set(<real>(REAL_MAX / 2)))
    return v_fma(squares, v_set(1 - margin.share), v_set(-margin.amount))


cdef inline real at_most(double value, Margin margin) noexcept nogil:
    return <real>(value * (1 + margin.share) + margin.amount)
