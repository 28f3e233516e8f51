# What the baseline module shows to other compiled code.

from cpython.pycapsule cimport PyCapsule_New

from engine cimport *

CELL_LIMITS = {4: GREATEST_FLOAT32, 8: GREATEST_FLOAT64}
WEIGHT_LIMIT = GREATEST_WEIGHT
CELL_FLOOR = LEAST_CELL
WEIGHT_FLOOR = LEAST_WEIGHT
LOST_DIGITS_LIMIT = MOST_LOST_DIGITS
IN_PLACE_FLOOR = LEAST_FEATURES_IN_PLACE


def count_trials(Py_ssize_t n_units):
    """For each center of k-means++."""
    return trials_per_seed(n_units)


cdef extern from *:
    """
    /* By which threadpoolctl tells this file from the other libraries named _core. */
    Py_EXPORTED_SYMBOL void instar_core(void) {}
    """


cdef Engine shared = Engine(
    float32_kernels=&float32_kernels,
    float64_kernels=&float64_kernels,
    max_threads=POOL_MAX_THREADS,
    team=Team(1, run_on_pool, never, run_lockstep, agree),
)
engine = PyCapsule_New(&shared, "instar.engine", NULL)
