/* Plain C, for any processor. Compilers vectorize much of it. Read twice by simd.h. */
#ifdef FIRST_READING
#define VECTOR_BYTES 16
#define TILE_ROWS 4
#define TILE_VECS 2
#define FAST_PAIRS 0

typedef struct { int32_t lane[4]; } ivec;
INLINE ivec i_zero(void) { ivec a = {{0}}; return a; }
INLINE ivec i_load(const int16_t *p) { ivec a; memcpy(&a, p, sizeof a); return a; }
INLINE ivec i_set_pair(const int16_t *p) {
    int32_t pair = read_pair(p);
    ivec a = {{pair, pair, pair, pair}};
    return a;
}
INLINE void i_store(int32_t *p, ivec a) { memcpy(p, &a, sizeof a); }
INLINE int32_t i_total(ivec a) {
    int32_t lanes[4];
    i_store(lanes, a);
    return lanes[0] + lanes[1] + lanes[2] + lanes[3];
}
INLINE ivec i_where_observed(ivec cells, ivec a) {
    int16_t x[8], y[8];
    memcpy(x, &cells, sizeof x);
    memcpy(y, &a, sizeof y);
    for (int i = 0; i < 8; i++) y[i] = x[i] == INT16_MIN ? 0 : y[i];
    return i_load(y);
}
INLINE ivec i_dot_pairs(ivec a, ivec b, ivec sum) {
    int16_t x[8], y[8];
    memcpy(x, &a, sizeof x);
    memcpy(y, &b, sizeof y);
    for (int i = 0; i < 4; i++) sum.lane[i] += x[2 * i] * y[2 * i] + x[2 * i + 1] * y[2 * i + 1];
    return sum;
}
#endif

#define N (VECTOR_BYTES * 8 / BITS)
#define EACH(value) { V out; for (int i = 0; i < N; i++) out.at[i] = (T)(value); return out; }

typedef struct { T at[N]; } V;

#if BITS == 64
INLINE V OP(load_some)(const double *p, ptrdiff_t n) EACH(i < n ? p[i] : 0)
INLINE V OP(widen_some)(const float *p, ptrdiff_t n) EACH(i < n ? p[i] : 0)
#endif
INLINE V OP(from_ints)(const int32_t *p) EACH(p[i])
INLINE V OP(set)(T a) EACH(a)
INLINE V OP(load)(const T *p) EACH(p[i])
INLINE void OP(store)(T *p, V a) { for (int i = 0; i < N; i++) p[i] = a.at[i]; }
INLINE V OP(add)(V a, V b) EACH(a.at[i] + b.at[i])
INLINE V OP(sub)(V a, V b) EACH(a.at[i] - b.at[i])
INLINE V OP(mul)(V a, V b) EACH(a.at[i] * b.at[i])
INLINE V OP(div)(V a, V b) EACH(a.at[i] / b.at[i])
INLINE V OP(quotient)(V a, V b) { return OP(div)(a, b); }
INLINE V OP(fma)(V a, V b, V c) EACH(a.at[i] * b.at[i] + c.at[i])
INLINE V OP(fnma)(V a, V b, V c) EACH(c.at[i] - a.at[i] * b.at[i])
INLINE V OP(min)(V a, V b) EACH(a.at[i] < b.at[i] ? a.at[i] : b.at[i])
INLINE V OP(max)(V a, V b) EACH(a.at[i] > b.at[i] ? a.at[i] : b.at[i])
INLINE V OP(abs)(V a) EACH(fabs(a.at[i]))
INLINE V OP(sqrt)(V a) EACH(sqrt(a.at[i]))
INLINE V OP(if_less)(V a, V b, V yes, V no) EACH(a.at[i] < b.at[i] ? yes.at[i] : no.at[i])
INLINE V OP(evens)(V a, V b) EACH((2 * i < N ? a : b).at[2 * i % N])
INLINE V OP(odds)(V a, V b) EACH((2 * i < N ? a : b).at[2 * i % N + 1])
INLINE V OP(ldexp)(V a, V n) EACH(ldexp(a.at[i], (int)n.at[i]))
INLINE V OP(logb)(V a) EACH(logb(a.at[i]))
INLINE uint64_t OP(not_above)(V a, V b) {
    uint64_t bits = 0;
    for (int i = 0; i < N; i++) bits |= (uint64_t)!(a.at[i] > b.at[i]) << i;
    return bits;
}
INLINE T OP(least)(V a) {
    T least = a.at[0];
    for (int i = 1; i < N; i++) least = a.at[i] < least ? a.at[i] : least;
    return least;
}
INLINE T OP(total)(V a) {
    T total = a.at[0];
    for (int i = 1; i < N; i++) total += a.at[i];
    return total;
}

#undef N
#undef EACH
