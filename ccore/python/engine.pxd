# What the Python bindings and the C interface share: their limits, their policy and their engine.

from libc.math cimport log

from interface cimport Kernels, Team

# Differences of float32, and weighted sums of squares of float64, must not overflow.
cdef extern from *:
    const double GREATEST_FLOAT32 "1e37"
    const double GREATEST_FLOAT64 "1e100"
    const double GREATEST_WEIGHT "1e50"

# To train on, some cell and the sum of the weights must reach these, or sums lose their digits.
cdef extern from *:
    const double LEAST_CELL "1e-100"
    const double LEAST_WEIGHT "1e-50"

cdef enum:
    MOST_LOST_DIGITS = 250  # of a membership to the power m, short of underflow
    MOST_TRIALS = 32  # for each center of k-means++
    # Expanding a strided row has a fixed cost, which shows beside the work on fewer features.
    LEAST_FEATURES_IN_PLACE = 32


# What the C interface runs on: one pool and one target. In Python, they are the baseline module's.
cdef struct Engine:
    const Kernels** float32_kernels
    const Kernels** float64_kernels
    int max_threads
    Team team  # of one thread, and never stopped


cdef inline bint never(Team* team) noexcept nogil:
    return False


cdef inline Py_ssize_t trials_per_seed(Py_ssize_t n_units) noexcept nogil:
    return min(2 + <Py_ssize_t>log(n_units), <Py_ssize_t>MOST_TRIALS)
