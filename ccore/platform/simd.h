/* The vector vocabulary that every kernel is written in.
 *
 * The build defines TARGET_HEADER and REAL_BITS. The target's header is read twice:
 * for `vec`, lanes of `real` (v_add, ...), and for `wide`, lanes of double (w_add, ...).
 * vector.pxd says what each operation means.
 */
#ifndef INSTAR_SIMD_H
#define INSTAR_SIMD_H

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#pragma fp_contract(off) /* before Visual Studio 2022, the default was to fuse */
#define INLINE static __forceinline
#ifdef _M_ARM64
#define prefetch(address) __prefetch(address)
#else
#define prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#endif
#define prefetch_to_write(address) prefetch(address)
#define INTEGER_VECTOR(native) typedef native ivec
#define AS(type, value) (value)
INLINE int lowest_bit(uint64_t bits) {
    unsigned long index;
    _BitScanForward64(&index, bits);
    return (int)index;
}
INLINE int count_bits(uint64_t bits) {
#if defined(__AVX2__)
    return (int)__popcnt64(bits);
#else
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return (int)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
#endif
}
#else
#define INLINE static inline __attribute__((always_inline))
#define prefetch(address) __builtin_prefetch(address)
#define prefetch_to_write(address) __builtin_prefetch(address, 1)
#define lowest_bit(bits) __builtin_ctzll(bits)
#define count_bits(bits) __builtin_popcountll(bits)
/* x86's own integer vectors have 64-bit lanes, and GCC spills sums that keep changing type. */
#define INTEGER_VECTOR(native) typedef int32_t ivec __attribute__((vector_size(sizeof(native))))
#define AS(type, value) ((type)(value))
#endif

#if REAL_BITS == 32
typedef float real;
#define REAL_EPSILON FLT_EPSILON
#define REAL_MIN FLT_MIN
#define REAL_MAX FLT_MAX
#else
typedef double real;
#define REAL_EPSILON DBL_EPSILON
#define REAL_MIN DBL_MIN
#define REAL_MAX DBL_MAX
#endif

#define LANES (VECTOR_BYTES * 8 / REAL_BITS)
#define WIDE_LANES (VECTOR_BYTES / 8)
#define INT_LANES (VECTOR_BYTES / 4)

INLINE int32_t read_pair(const int16_t *cells) {
    int32_t pair;
    memcpy(&pair, cells, sizeof pair);
    return pair;
}

#define FIRST_READING
#define BITS REAL_BITS
#define T real
#define V vec
#define OP(name) v_##name
#include TARGET_HEADER
#undef FIRST_READING
#undef BITS
#undef T
#undef V
#undef OP

#define BITS 64
#define T double
#define V wide
#define OP(name) w_##name
#include TARGET_HEADER
#undef BITS
#undef T
#undef V
#undef OP

#ifndef MAY_HAVE_SPARE_ADDERS
#define MAY_HAVE_SPARE_ADDERS 0
#define find_spare_adders() 0
#define i_add_codes(a, b) (b)
#define i_sub_from(a, b) (b)
#endif

#ifdef __F16C__
#define FAST_HALVES 1
INLINE void widen_halves(const uint16_t *halves, double *out) {
    _mm256_storeu_pd(out, _mm256_cvtps_pd(_mm_cvtph_ps(_mm_loadl_epi64((const __m128i *)halves))));
}
#else
#define FAST_HALVES 0
#define widen_halves(halves, out) ((void)0)
#endif

#endif
