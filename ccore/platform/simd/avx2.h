/* AVX2 and FMA. Read twice by simd.h. */
#ifdef FIRST_READING
#include <immintrin.h>
#define VECTOR_BYTES 32
#define TILE_ROWS 5
#define TILE_VECS 2
#define FAST_PAIRS 1

INTEGER_VECTOR(__m256i);
INLINE ivec i_zero(void) { return AS(ivec, _mm256_setzero_si256()); }
INLINE ivec i_load(const int16_t *p) { return AS(ivec, _mm256_loadu_si256((const __m256i *)p)); }
INLINE ivec i_set_pair(const int16_t *p) { return AS(ivec, _mm256_set1_epi32(read_pair(p))); }
INLINE void i_store(int32_t *p, ivec a) { memcpy(p, &a, sizeof a); }
INLINE int32_t i_total(ivec a) {
    __m256i all = AS(__m256i, a);
    __m128i sum = _mm_add_epi32(_mm256_castsi256_si128(all), _mm256_extracti128_si256(all, 1));
    sum = _mm_add_epi32(sum, _mm_unpackhi_epi64(sum, sum));
    return _mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_srli_epi64(sum, 32)));
}
INLINE ivec i_where_observed(ivec cells, ivec a) {
    __m256i missing = _mm256_cmpeq_epi16(AS(__m256i, cells), _mm256_set1_epi16(INT16_MIN));
    return AS(ivec, _mm256_andnot_si256(missing, AS(__m256i, a)));
}
INLINE ivec i_dot_pairs(ivec a, ivec b, ivec sum) {
    __m256i products = _mm256_madd_epi16(AS(__m256i, a), AS(__m256i, b));
    return AS(ivec, _mm256_add_epi32(AS(__m256i, sum), products));
}
INLINE __m128i first_lanes(ptrdiff_t n) {
    return _mm_cmpgt_epi32(_mm_set1_epi32((int)n), _mm_setr_epi32(0, 1, 2, 3));
}
#endif

#if BITS == 32
typedef __m256 V;
#define X(name) _mm256_##name##_ps
#define FOLD(op, a) \
    (a = op(a, _mm256_permute2f128_ps(a, a, 1)), a = op(a, X(permute)(a, 0x4e)), \
     _mm256_cvtss_f32(op(a, X(permute)(a, 0xb1))))
#define SHIFT(way, a) _mm256_castsi256_ps(_mm256_##way##_epi32(_mm256_castps_si256(a), 23))
#define WHOLE 8388608.0f /* 2^23: added to a small whole number, leaves it in the low bits */
#define BIAS 127
#define ALTERNATE(n, a, b) \
    _mm256_castpd_ps( \
        _mm256_permute4x64_pd(_mm256_castps_pd(X(shuffle)(a, b, 0x88 + n * 0x55)), 0xd8))
INLINE V OP(from_ints)(const int32_t *p) {
    return _mm256_cvtepi32_ps(_mm256_loadu_si256((const __m256i *)p));
}
#else
typedef __m256d V;
#define X(name) _mm256_##name##_pd
#define FOLD(op, a) \
    (a = op(a, _mm256_permute2f128_pd(a, a, 1)), _mm256_cvtsd_f64(op(a, X(permute)(a, 5))))
#define SHIFT(way, a) _mm256_castsi256_pd(_mm256_##way##_epi64(_mm256_castpd_si256(a), 52))
#define WHOLE 4503599627370496.0
#define BIAS 1023
#define ALTERNATE(n, a, b) X(permute4x64)(X(shuffle)(a, b, n * 0xf), 0xd8)
INLINE V OP(from_ints)(const int32_t *p) {
    return _mm256_cvtepi32_pd(_mm_loadu_si128((const __m128i *)p));
}
INLINE V OP(load_some)(const double *p, ptrdiff_t n) {
    return n >= 4 ? X(loadu)(p) : X(maskload)(p, _mm256_cvtepi32_epi64(first_lanes(n)));
}
INLINE V OP(widen_some)(const float *p, ptrdiff_t n) {
    return _mm256_cvtps_pd(n >= 4 ? _mm_loadu_ps(p) : _mm_maskload_ps(p, first_lanes(n)));
}
#endif

INLINE V OP(set)(T a) { return X(set1)(a); }
INLINE V OP(load)(const T *p) { return X(loadu)(p); }
INLINE void OP(store)(T *p, V a) { X(storeu)(p, a); }
INLINE V OP(add)(V a, V b) { return X(add)(a, b); }
INLINE V OP(sub)(V a, V b) { return X(sub)(a, b); }
INLINE V OP(mul)(V a, V b) { return X(mul)(a, b); }
INLINE V OP(div)(V a, V b) { return X(div)(a, b); }
INLINE V OP(quotient)(V a, V b) { return OP(div)(a, b); }
INLINE V OP(fma)(V a, V b, V c) { return X(fmadd)(a, b, c); }
INLINE V OP(fnma)(V a, V b, V c) { return X(fnmadd)(a, b, c); }
INLINE V OP(min)(V a, V b) { return X(min)(a, b); }
INLINE V OP(max)(V a, V b) { return X(max)(a, b); }
INLINE V OP(abs)(V a) { return X(andnot)(X(set1)((T)-0.0), a); }
INLINE V OP(sqrt)(V a) { return X(sqrt)(a); }
INLINE V OP(if_less)(V a, V b, V yes, V no) {
    return X(blendv)(no, yes, X(cmp)(a, b, _CMP_LT_OQ));
}
INLINE uint64_t OP(not_above)(V a, V b) {
    return (unsigned)X(movemask)(X(cmp)(a, b, _CMP_NGT_UQ));
}
INLINE T OP(least)(V a) { return FOLD(X(min), a); }
INLINE T OP(total)(V a) { return FOLD(X(add), a); }
INLINE V OP(evens)(V a, V b) { return ALTERNATE(0, a, b); }
INLINE V OP(odds)(V a, V b) { return ALTERNATE(1, a, b); }
INLINE V OP(ldexp)(V a, V n) {
    return X(mul)(a, SHIFT(slli, X(add)(n, X(set1)(WHOLE + BIAS))));
}
INLINE V OP(logb)(V a) {
    return X(sub)(X(or)(SHIFT(srli, a), X(set1)(WHOLE)), X(set1)(WHOLE + BIAS));
}

#undef X
#undef FOLD
#undef SHIFT
#undef WHOLE
#undef BIAS
#undef ALTERNATE
