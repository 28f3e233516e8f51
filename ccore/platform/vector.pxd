# The vector operations of simd.h. No load or store needs alignment.

from libc.stdint cimport int16_t, int32_t, uint16_t, uint64_t


cdef extern from "simd.h" nogil:
    ctypedef double real  # float or double, as the module is compiled
    ctypedef struct vec:  # LANES reals
        pass
    ctypedef struct wide:  # WIDE_LANES doubles
        pass
    ctypedef struct ivec:  # INT_LANES int32, or as many pairs of int16
        pass

    enum:
        REAL_BITS
        LANES
        WIDE_LANES
        INT_LANES
        TILE_ROWS  # a tile of TILE_ROWS x TILE_VECS sums fits in the registers
        TILE_VECS
        FAST_PAIRS  # whether i_dot_pairs is faster than two v_fma
        MAY_HAVE_SPARE_ADDERS  # whether there are `i_add_codes` and `i_sub_from`
        FAST_HALVES  # whether there is a `widen_halves`

    const double REAL_EPSILON, REAL_MIN, REAL_MAX

    int lowest_bit(uint64_t bits)
    int count_bits(uint64_t bits)
    void prefetch(const void* address)
    void prefetch_to_write(void* address)

    void widen_halves(const uint16_t* halves, double* out)  # four float16

    vec v_set(real a)
    vec v_load(const real* p)
    vec v_from_ints(const int32_t* p)
    void v_store(real* p, vec a)
    vec v_add(vec a, vec b)
    vec v_sub(vec a, vec b)
    vec v_mul(vec a, vec b)
    vec v_div(vec a, vec b)
    vec v_quotient(vec a, vec b)  # faster, but an ulp off at times; needs a normal 1 / b
    vec v_fma(vec a, vec b, vec c)  # a * b + c
    vec v_fnma(vec a, vec b, vec c)  # c - a * b
    vec v_min(vec a, vec b)
    vec v_max(vec a, vec b)
    vec v_abs(vec a)
    vec v_sqrt(vec a)
    vec v_if_less(vec a, vec b, vec yes, vec no)
    vec v_ldexp(vec a, vec n)  # a * 2^n, for whole n such that 2^n is normal
    vec v_logb(vec a)  # floor(log2(a)), for positive normal a
    uint64_t v_not_above(vec a, vec b)  # a bit for each lane; set for NaN too
    real v_least(vec a)
    real v_total(vec a)
    vec v_evens(vec a, vec b)  # lanes 0, 2, ... of a, and then of b
    vec v_odds(vec a, vec b)

    wide w_set(double a)
    wide w_load(const double* p)
    wide w_load_some(const double* p, Py_ssize_t n)  # reads at most n; the rest are 0
    wide w_widen_some(const float* p, Py_ssize_t n)
    void w_store(double* p, wide a)
    wide w_add(wide a, wide b)
    wide w_sub(wide a, wide b)
    wide w_mul(wide a, wide b)
    wide w_div(wide a, wide b)
    wide w_fma(wide a, wide b, wide c)
    wide w_max(wide a, wide b)
    wide w_abs(wide a)
    wide w_sqrt(wide a)
    wide w_if_less(wide a, wide b, wide yes, wide no)
    double w_least(wide a)
    double w_total(wide a)
    wide w_evens(wide a, wide b)
    wide w_odds(wide a, wide b)

    ivec i_zero()
    ivec i_load(const int16_t* p)
    ivec i_set_pair(const int16_t* p)
    void i_store(int32_t* p, ivec a)
    int32_t i_total(ivec a)
    ivec i_dot_pairs(ivec a, ivec b, ivec total)  # total + a.first * b.first + a.second * b.second
    bint find_spare_adders()  # whether i_add_codes runs beside i_dot_pairs at no cost; slow to ask
    ivec i_add_codes(ivec a, ivec b)  # each int16
    ivec i_sub_from(int32_t a, ivec b)  # each int32
    ivec i_where_observed(ivec cells, ivec a)  # each int16 of a, or 0 where the cell is INT16_MIN
