/* AVX-512 F, BW, DQ, VL and VNNI. Read twice by simd.h. */
#ifdef FIRST_READING
#include <immintrin.h>
#define VECTOR_BYTES 64
#define TILE_ROWS 6
#define TILE_VECS 4
#define FAST_PAIRS 1

INTEGER_VECTOR(__m512i);
INLINE ivec i_zero(void) { return AS(ivec, _mm512_setzero_si512()); }
INLINE ivec i_load(const int16_t *p) { return AS(ivec, _mm512_loadu_si512(p)); }
INLINE ivec i_set_pair(const int16_t *p) { return AS(ivec, _mm512_set1_epi32(read_pair(p))); }
INLINE void i_store(int32_t *p, ivec a) { memcpy(p, &a, sizeof a); }
INLINE int32_t i_total(ivec a) { return _mm512_reduce_add_epi32(AS(__m512i, a)); }
INLINE ivec i_where_observed(ivec cells, ivec a) {
    __mmask32 observed = _mm512_cmpneq_epi16_mask(AS(__m512i, cells), _mm512_set1_epi16(INT16_MIN));
    return AS(ivec, _mm512_maskz_mov_epi16(observed, AS(__m512i, a)));
}
INLINE ivec i_dot_pairs(ivec a, ivec b, ivec sum) {
    return AS(ivec, _mm512_dpwssd_epi32(AS(__m512i, sum), AS(__m512i, a), AS(__m512i, b)));
}

/* AMD's cores have two vector adders beside their two multipliers. Intel's share two ports. */
#ifndef _MSC_VER
#include <cpuid.h>
#define MAY_HAVE_SPARE_ADDERS 1
static inline int find_spare_adders(void) {
    unsigned vendor = 0;
    return __get_cpuid_max(0, &vendor) && vendor == signature_AMD_ebx;
}
INLINE ivec i_add_codes(ivec a, ivec b) {
    return AS(ivec, _mm512_add_epi16(AS(__m512i, a), AS(__m512i, b)));
}
INLINE ivec i_sub_from(int32_t a, ivec b) {
    return AS(ivec, _mm512_sub_epi32(_mm512_set1_epi32(a), AS(__m512i, b)));
}
#endif
#endif

#if BITS == 32
typedef __m512 V;
#define X(name) _mm512_##name##_ps
#define COMPARE _mm512_cmp_ps_mask
#define ALTERNATE(n) \
    _mm512_add_epi32(_mm512_set1_epi32(n), _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, \
                                                             20, 22, 24, 26, 28, 30))
INLINE V OP(from_ints)(const int32_t *p) { return _mm512_cvtepi32_ps(_mm512_loadu_si512(p)); }
#else
typedef __m512d V;
#define X(name) _mm512_##name##_pd
#define COMPARE _mm512_cmp_pd_mask
#define ALTERNATE(n) \
    _mm512_add_epi64(_mm512_set1_epi64(n), _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14))
INLINE V OP(from_ints)(const int32_t *p) {
    return _mm512_cvtepi32_pd(_mm256_loadu_si256((const __m256i *)p));
}
INLINE V OP(load_some)(const double *p, ptrdiff_t n) {
    return n >= 8 ? X(loadu)(p) : X(maskz_loadu)((__mmask8)((1u << n) - 1), p);
}
INLINE V OP(widen_some)(const float *p, ptrdiff_t n) {
    return _mm512_cvtps_pd(n >= 8 ? _mm256_loadu_ps(p)
                                  : _mm256_maskz_loadu_ps((__mmask8)((1u << n) - 1), p));
}
#endif

INLINE V OP(set)(T a) { return X(set1)(a); }
INLINE V OP(load)(const T *p) { return X(loadu)(p); }
INLINE void OP(store)(T *p, V a) { X(storeu)(p, a); }
INLINE V OP(add)(V a, V b) { return X(add)(a, b); }
INLINE V OP(sub)(V a, V b) { return X(sub)(a, b); }
INLINE V OP(mul)(V a, V b) { return X(mul)(a, b); }
INLINE V OP(div)(V a, V b) { return X(div)(a, b); }
INLINE V OP(quotient)(V a, V b) { /* by Newton's steps, which leave a / a exactly 1 */
    V inverse = X(rcp14)(b);
    if (BITS == 64) inverse = X(fmadd)(X(fnmadd)(b, inverse, X(set1)(1)), inverse, inverse);
    V guess = X(mul)(a, inverse);
    return X(fmadd)(X(fnmadd)(b, guess, a), inverse, guess);
}
INLINE V OP(fma)(V a, V b, V c) { return X(fmadd)(a, b, c); }
INLINE V OP(fnma)(V a, V b, V c) { return X(fnmadd)(a, b, c); }
INLINE V OP(min)(V a, V b) { return X(min)(a, b); }
INLINE V OP(max)(V a, V b) { return X(max)(a, b); }
INLINE V OP(abs)(V a) { return X(abs)(a); }
INLINE V OP(sqrt)(V a) { return X(sqrt)(a); }
INLINE V OP(if_less)(V a, V b, V yes, V no) {
    return X(mask_blend)(COMPARE(a, b, _CMP_LT_OQ), no, yes);
}
INLINE uint64_t OP(not_above)(V a, V b) { return COMPARE(a, b, _CMP_NGT_UQ); }
INLINE T OP(least)(V a) { return X(reduce_min)(a); }
INLINE T OP(total)(V a) { return X(reduce_add)(a); }
INLINE V OP(evens)(V a, V b) { return X(permutex2var)(a, ALTERNATE(0), b); }
INLINE V OP(odds)(V a, V b) { return X(permutex2var)(a, ALTERNATE(1), b); }
INLINE V OP(ldexp)(V a, V n) { return X(scalef)(a, n); }
INLINE V OP(logb)(V a) { return X(getexp)(a); }

#undef X
#undef COMPARE
#undef ALTERNATE
