from interface cimport Kernels, Team

# Differences of float32, and weighted sums of squares of float64, must not overflow.
cdef extern from *:
    const double GREATEST_FLOAT32 "1e37"
    const double GREATEST_FLOAT64 "1e100"
    const double GREATEST_WEIGHT "1e50"


# What the C interface runs on: one pool and one target. In Python, they are the baseline module's.
cdef struct Engine:
    const Kernels** float32_kernels
    const Kernels** float64_kernels
    int max_threads
    Team team  # of one thread, and never stopped


cdef inline bint never(Team* team) noexcept nogil:
    return False
