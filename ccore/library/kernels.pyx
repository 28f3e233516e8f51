"""A kernel module as libinstar holds it. The build defines START as a name for each copy."""

include "without_python.pxi"
include "module.pxi"


cdef public const void* start "START"() noexcept nogil:
    return start_kernels()
