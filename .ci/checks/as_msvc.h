/* Read first in a MinGW build, so that it takes the branches of ccore/ that are meant for MSVC. */
#include <float.h>
#include <intrin.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#pragma push_macro("__forceinline")
#undef __forceinline
#define __forceinline inline __attribute__((always_inline))
#define _MSC_VER 1930
#ifdef TARGET_HEADER
#include "simd.h"
#else
#pragma GCC target("xsave")
#include "cpu.h"
#endif
#undef _MSC_VER
#pragma pop_macro("__forceinline")
