/* Which targets this processor and its operating system can run, of those that were built. */
#ifndef INSTAR_CPU_H
#define INSTAR_CPU_H

#if (defined(BUILT_AVX2) || defined(BUILT_AVX512)) && (defined(__x86_64__) || defined(_M_X64))
#ifdef _MSC_VER
#include <intrin.h>
#define read_cpuid(leaf, r) __cpuidex((int *)(r), leaf, 0)
#define saved_registers() ((unsigned)_xgetbv(0))
#else
#include <cpuid.h>
#define read_cpuid(leaf, r) __cpuid_count(leaf, 0, (r)[0], (r)[1], (r)[2], (r)[3])
static unsigned saved_registers(void) {
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#endif

static int has_all(unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; }

static int cpu_has_avx2(void) {
    const unsigned fma = 1u << 12, popcnt = 1u << 23, osxsave = 1u << 27, avx = 1u << 28;
    const unsigned f16c = 1u << 29;
    const unsigned bmi1 = 1u << 3, avx2 = 1u << 5, bmi2 = 1u << 8, xmm_and_ymm = 0x06;
    unsigned r[4];
    read_cpuid(0, r);
    if (r[0] < 7) return 0;
    read_cpuid(1, r);
    if (!has_all(r[2], fma | popcnt | osxsave | avx | f16c)) return 0;
    read_cpuid(7, r);
    return has_all(r[1], bmi1 | avx2 | bmi2) && has_all(saved_registers(), xmm_and_ymm);
}

static int cpu_has_avx512(void) {
    const unsigned f = 1u << 16, dq = 1u << 17, bw = 1u << 30, vl = 1u << 31;
    const unsigned vnni = 1u << 11, masks_and_zmm = 0xe0;
    unsigned r[4];
    if (!cpu_has_avx2()) return 0;
    read_cpuid(7, r);
    return has_all(r[1], f | dq | bw | vl) && has_all(r[2], vnni) &&
           has_all(saved_registers(), masks_and_zmm);
}
#else
#define cpu_has_avx2() 0
#define cpu_has_avx512() 0
#endif

#if defined(BUILT_NEON) && (defined(__aarch64__) || defined(_M_ARM64))
#define cpu_has_neon() 1
#else
#define cpu_has_neon() 0
#endif

#ifdef BUILT_AVX512
#define cpu_runs_avx512() cpu_has_avx512()
#else
#define cpu_runs_avx512() 0
#endif

#endif
