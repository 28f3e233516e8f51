/* The kernels need the default floating-point mode: they make and handle infinities and NaN, and
 * their bounds count on rounding to nearest and on gradual underflow. A host program may trap, or
 * flush to zero. So a call sets that mode aside, and puts it back with its flags as they were. */
#ifndef INSTAR_FLOAT_MODE_H
#define INSTAR_FLOAT_MODE_H

#if defined(__x86_64__) || defined(_M_X64)
/* fenv.h would also save the x87 unit, in about the time of a search for one row. */
#include <xmmintrin.h>

typedef struct { unsigned saved; } float_mode;

static void enter_default_mode(float_mode *mode) {
    const unsigned flags = 0x3f, no_traps = 0x1f80;
    mode->saved = _mm_getcsr();
    if ((mode->saved & ~flags) != no_traps) _mm_setcsr(no_traps);
}

static void restore_mode(const float_mode *mode) {
    if (_mm_getcsr() != mode->saved) _mm_setcsr(mode->saved);
}
#else
#include <fenv.h>

typedef struct { fenv_t saved; } float_mode;

static void enter_default_mode(float_mode *mode) {
    fegetenv(&mode->saved);
    fesetenv(FE_DFL_ENV);
}

static void restore_mode(const float_mode *mode) { fesetenv(&mode->saved); }
#endif

#endif
