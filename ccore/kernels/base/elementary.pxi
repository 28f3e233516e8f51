# Functions of vectors. Powers and logarithms are good to a few units in the last place.

cdef extern from *:
    const double LN_2 "0.6931471805599453"
    const double SQRT_2 "1.4142135623730951"


cdef enum:
    ABREAST = 4  # each is a long chain of operations, so several vectors may go side by side


cdef inline void exp2_abreast(int n, vec* x) noexcept nogil:
    """2^x, for x in [-126, 126], or [-1022, 1022] in float64."""
    cdef vec wholes[ABREAST]
    cdef vec squares[ABREAST]
    cdef vec evens[ABREAST]
    cdef vec odds[ABREAST]
    cdef vec shift = v_set(1.5 / REAL_EPSILON)  # adding it rounds the fraction away
    # Taylor's series of exp(f ln 2), even and odd terms apart for a shorter chain.
    cdef int i, term, n_terms = 8 if REAL_BITS == 32 else 14
    cdef double coefficients[14]
    coefficients[0] = 1
    for term in range(1, n_terms):
        coefficients[term] = coefficients[term - 1] * LN_2 / term
    for i in range(n):
        wholes[i] = v_sub(v_add(x[i], shift), shift)
        x[i] = v_sub(x[i], wholes[i])
        squares[i] = v_mul(x[i], x[i])
        evens[i], odds[i] = v_set(coefficients[n_terms - 2]), v_set(coefficients[n_terms - 1])
    for term in range(n_terms - 4, -1, -2):
        for i in range(n):
            evens[i] = v_fma(evens[i], squares[i], v_set(coefficients[term]))
            odds[i] = v_fma(odds[i], squares[i], v_set(coefficients[term + 1]))
    for i in range(n):
        x[i] = v_ldexp(v_fma(odds[i], x[i], evens[i]), wholes[i])


cdef inline void log2_abreast(int n, vec* x) noexcept nogil:
    """log2(x), for normal x up to a quarter of the greatest."""
    cdef vec wholes[ABREAST]
    cdef vec squares[ABREAST]
    cdef vec series[ABREAST]
    cdef vec near_one, one = v_set(1)
    cdef int i, term, n_terms = 5 if REAL_BITS == 32 else 10
    # ln(m) = 2 (s + s^3/3 + s^5/5 + ...), where s = (m - 1) / (m + 1)
    for i in range(n):
        wholes[i] = v_logb(v_mul(x[i], v_set(SQRT_2)))
        near_one = v_ldexp(x[i], v_sub(v_set(0), wholes[i]))
        x[i] = v_div(v_sub(near_one, one), v_add(near_one, one))
        squares[i] = v_mul(x[i], x[i])
        series[i] = v_set(2 / (LN_2 * (2 * n_terms - 1)))
    for term in range(n_terms - 1, 0, -1):
        for i in range(n):
            series[i] = v_fma(series[i], squares[i], v_set(2 / (LN_2 * (2 * term - 1))))
    for i in range(n):
        x[i] = v_fma(series[i], x[i], wholes[i])


cdef inline vec v_exp2(vec x) noexcept nogil:
    exp2_abreast(1, &x)
    return x


cdef inline vec v_log2(vec x) noexcept nogil:
    log2_abreast(1, &x)
    return x


cdef inline real v_greatest(vec x) noexcept nogil:
    return -v_least(v_sub(v_set(0), x))


cdef inline vec v_reduce_each(bint adds, const real* vectors) noexcept nogil:
    """Lane i gets the total of vector i, or else its least. Far quicker than one at a time."""
    cdef vec tree[2 * LANES]
    cdef vec evens, odds
    cdef int i
    for i in range(LANES):
        tree[i] = v_load(vectors + i * LANES)
    for i in range(LANES - 1):
        evens, odds = v_evens(tree[2 * i], tree[2 * i + 1]), v_odds(tree[2 * i], tree[2 * i + 1])
        tree[LANES + i] = v_add(evens, odds) if adds else v_min(evens, odds)
    return tree[2 * LANES - 2]


cdef inline wide w_total_each(const double* vectors) noexcept nogil:
    cdef wide tree[2 * WIDE_LANES]
    cdef int i
    for i in range(WIDE_LANES):
        tree[i] = w_load(vectors + i * WIDE_LANES)
    for i in range(WIDE_LANES - 1):
        tree[WIDE_LANES + i] = w_add(
            w_evens(tree[2 * i], tree[2 * i + 1]), w_odds(tree[2 * i], tree[2 * i + 1])
        )
    return tree[2 * WIDE_LANES - 2]


cdef inline wide widen(const real* cells, Py_ssize_t n_left) noexcept nogil:
    if REAL_BITS == 32:
        return w_widen_some(<const float*>cells, n_left)
    return w_load_some(<const double*>cells, n_left)


cdef inline wide if_observed(wide cells, wide value) noexcept nogil:
    """`value`, with zeros where `cells` are NaN."""
    return w_if_less(w_abs(cells), w_set(INFINITY), value, w_set(0))
