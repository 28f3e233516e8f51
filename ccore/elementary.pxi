# Powers and logarithms of vectors, good to a few units in the last place.

cdef extern from *:
    const double LN_2 "0.6931471805599453"
    const double SQRT_2 "1.4142135623730951"


cdef inline vec v_exp2(vec x) noexcept nogil:
    """2^x, for x in [-126, 126], or [-1022, 1022] in float64."""
    cdef vec shift = v_set(1.5 / REAL_EPSILON)  # adding it rounds the fraction away
    cdef vec whole = v_sub(v_add(x, shift), shift)
    cdef vec fraction = v_sub(x, whole)
    # Taylor's series of exp(f ln 2), even and odd terms apart for a shorter chain.
    cdef int term, n_terms = 8 if REAL_BITS == 32 else 14
    cdef double coefficients[14]
    coefficients[0] = 1
    for term in range(1, n_terms):
        coefficients[term] = coefficients[term - 1] * LN_2 / term
    cdef vec square = v_mul(fraction, fraction)
    cdef vec even = v_set(coefficients[n_terms - 2]), odd = v_set(coefficients[n_terms - 1])
    for term in range(n_terms - 4, -1, -2):
        even = v_fma(even, square, v_set(coefficients[term]))
        odd = v_fma(odd, square, v_set(coefficients[term + 1]))
    return v_ldexp(v_fma(odd, fraction, even), whole)


cdef inline vec v_log2(vec x) noexcept nogil:
    """log2(x), for normal x up to a quarter of the greatest."""
    cdef vec one = v_set(1)
    cdef vec whole = v_logb(v_mul(x, v_set(SQRT_2)))
    cdef vec near_one = v_ldexp(x, v_sub(v_set(0), whole))
    # ln(m) = 2 (s + s^3/3 + s^5/5 + ...), where s = (m - 1) / (m + 1)
    cdef vec s = v_div(v_sub(near_one, one), v_add(near_one, one))
    cdef vec square = v_mul(s, s)
    cdef int term, n_terms = 5 if REAL_BITS == 32 else 10
    cdef vec series = v_set(2 / (LN_2 * (2 * n_terms - 1)))
    for term in range(n_terms - 1, 0, -1):
        series = v_fma(series, square, v_set(2 / (LN_2 * (2 * term - 1))))
    return v_fma(series, s, whole)


cdef inline real v_greatest(vec x) noexcept nogil:
    return -v_least(v_sub(v_set(0), x))
