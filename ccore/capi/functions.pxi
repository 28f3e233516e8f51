# The C interface. Whoever includes this supplies `engine`, and exports the functions.

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.float cimport DBL_MAX
from libc.math cimport NAN, fabs
from libc.stdlib cimport calloc, free
from libc.string cimport memset

include "texts.pxi"
include "call.pxi"
include "tables.pxi"
include "handles.pxi"
include "search.pxi"
include "online.pxi"
include "art.pxi"
