# The C interface. Whoever includes this supplies `engine`, and exports the functions.

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport NAN, fabs, log10
from libc.stdint cimport int16_t, uint64_t
from libc.string cimport memcpy, memset

include "texts.pxi"
include "call.pxi"
include "tables.pxi"
include "handles.pxi"
include "search.pxi"
include "online.pxi"
include "art.pxi"
include "batch.pxi"
include "seeding.pxi"
include "steps.pxi"
include "fits.pxi"
