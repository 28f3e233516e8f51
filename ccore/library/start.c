/* Picks the target as libinstar is loaded, so that callers need no call to start it. */
#include <stdlib.h>
#include <string.h>

#include "cpu.h"

void start_engine(const void *narrow, const void *wide);

static int is_wanted(const char *target) {
    const char *forced = getenv("INSTAR_SIMD");
    return forced == NULL || *forced == '\0' || strcmp(forced, target) == 0;
}

#define TRY(target, can_run)                                                 \
    const void *start_##target##_32(void), *start_##target##_64(void);       \
    if (can_run && is_wanted(#target)) {                                     \
        start_engine(start_##target##_32(), start_##target##_64());          \
        return;                                                              \
    }

__attribute__((constructor)) static void start(void) {
#ifdef BUILT_AVX512
    TRY(avx512, cpu_runs_avx512())
#endif
#ifdef BUILT_AVX2
    TRY(avx2, cpu_has_avx2())
#endif
#ifdef BUILT_NEON
    TRY(neon, cpu_has_neon())
#endif
#ifdef BUILT_GENERIC
    TRY(generic, 1)
#endif
    start_engine(NULL, NULL);
}
