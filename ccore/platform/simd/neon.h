/* 64-bit Arm NEON. Read twice by simd.h. */
#ifdef FIRST_READING
#include <arm_neon.h>
#define VECTOR_BYTES 16
#define TILE_ROWS 5
#define TILE_VECS 4
#define FAST_PAIRS 1

typedef int32x4_t ivec;
INLINE ivec i_zero(void) { return vdupq_n_s32(0); }
INLINE ivec i_load(const int16_t *p) { return vreinterpretq_s32_s16(vld1q_s16(p)); }
INLINE ivec i_set_pair(const int16_t *p) { return vdupq_n_s32(read_pair(p)); }
INLINE void i_store(int32_t *p, ivec a) { vst1q_s32(p, a); }
INLINE int32_t i_total(ivec a) { return vaddvq_s32(a); }
INLINE ivec i_where_observed(ivec cells, ivec a) {
    uint16x8_t missing = vceqq_s16(vreinterpretq_s16_s32(cells), vdupq_n_s16(INT16_MIN));
    return vbicq_s32(a, vreinterpretq_s32_u16(missing));
}
INLINE ivec i_dot_pairs(ivec a, ivec b, ivec sum) {
    int16x8_t x = vreinterpretq_s16_s32(a), y = vreinterpretq_s16_s32(b);
    ivec low = vmull_s16(vget_low_s16(x), vget_low_s16(y));
    return vaddq_s32(sum, vpaddq_s32(low, vmull_high_s16(x, y)));
}
#endif

#if BITS == 32
typedef float32x4_t V;
#define X(name) name##_f32
INLINE V OP(from_ints)(const int32_t *p) { return vcvtq_f32_s32(vld1q_s32(p)); }
INLINE uint64_t OP(not_above)(V a, V b) {
    static const uint32_t bits[4] = {1, 2, 4, 8};
    return vaddvq_u32(vbicq_u32(vld1q_u32(bits), vcgtq_f32(a, b)));
}
INLINE V OP(ldexp)(V a, V n) {
    int32x4_t field = vaddq_s32(vcvtq_s32_f32(n), vdupq_n_s32(127));
    return vmulq_f32(a, vreinterpretq_f32_s32(vshlq_n_s32(field, 23)));
}
INLINE V OP(logb)(V a) {
    return vsubq_f32(vcvtq_f32_u32(vshrq_n_u32(vreinterpretq_u32_f32(a), 23)), vdupq_n_f32(127));
}
#else
typedef float64x2_t V;
#define X(name) name##_f64
INLINE V OP(from_ints)(const int32_t *p) { return vcvtq_f64_s64(vmovl_s32(vld1_s32(p))); }
INLINE uint64_t OP(not_above)(V a, V b) {
    static const uint64_t bits[2] = {1, 2};
    return vaddvq_u64(vbicq_u64(vld1q_u64(bits), vcgtq_f64(a, b)));
}
INLINE V OP(ldexp)(V a, V n) {
    int64x2_t field = vaddq_s64(vcvtq_s64_f64(n), vdupq_n_s64(1023));
    return vmulq_f64(a, vreinterpretq_f64_s64(vshlq_n_s64(field, 52)));
}
INLINE V OP(logb)(V a) {
    return vsubq_f64(vcvtq_f64_u64(vshrq_n_u64(vreinterpretq_u64_f64(a), 52)), vdupq_n_f64(1023));
}
INLINE V OP(load_some)(const double *p, ptrdiff_t n) {
    return n >= 2 ? vld1q_f64(p) : vsetq_lane_f64(p[0], vdupq_n_f64(0), 0);
}
INLINE V OP(widen_some)(const float *p, ptrdiff_t n) {
    return vcvt_f64_f32(n >= 2 ? vld1_f32(p) : vset_lane_f32(p[0], vdup_n_f32(0), 0));
}
#endif

INLINE V OP(set)(T a) { return X(vdupq_n)(a); }
INLINE V OP(load)(const T *p) { return X(vld1q)(p); }
INLINE void OP(store)(T *p, V a) { X(vst1q)(p, a); }
INLINE V OP(add)(V a, V b) { return X(vaddq)(a, b); }
INLINE V OP(sub)(V a, V b) { return X(vsubq)(a, b); }
INLINE V OP(mul)(V a, V b) { return X(vmulq)(a, b); }
INLINE V OP(div)(V a, V b) { return X(vdivq)(a, b); }
INLINE V OP(quotient)(V a, V b) { return OP(div)(a, b); }
INLINE V OP(fma)(V a, V b, V c) { return X(vfmaq)(c, a, b); }
INLINE V OP(fnma)(V a, V b, V c) { return X(vfmsq)(c, a, b); }
INLINE V OP(min)(V a, V b) { return X(vminq)(a, b); }
INLINE V OP(max)(V a, V b) { return X(vmaxq)(a, b); }
INLINE V OP(abs)(V a) { return X(vabsq)(a); }
INLINE V OP(sqrt)(V a) { return X(vsqrtq)(a); }
INLINE V OP(if_less)(V a, V b, V yes, V no) { return X(vbslq)(X(vcltq)(a, b), yes, no); }
INLINE T OP(least)(V a) { return X(vminvq)(a); }
INLINE T OP(total)(V a) { return X(vaddvq)(a); }
INLINE V OP(evens)(V a, V b) { return X(vuzp1q)(a, b); }
INLINE V OP(odds)(V a, V b) { return X(vuzp2q)(a, b); }

#undef X
