"""The C interface as libinstar exports it, on a pool and a target of its own."""

from engine cimport *
from interface cimport *

include "without_python.pxi"

cdef extern from "instar.h":  # which makes its functions visible, and holds them to their types
    pass

cdef extern from "pool.h" nogil:
    enum: POOL_MAX_THREADS
    ctypedef void* pool_task
    bint pool_run(pool_task, void* job, Py_ssize_t n_tasks, int n_threads, void* check, void*)

cdef const Kernels* float32_kernels
cdef const Kernels* float64_kernels
cdef Engine engine


cdef bint run_on_pool(
    Team* team, Task task, void* job, Py_ssize_t n_tasks, int n_threads
) noexcept nogil:
    return pool_run(<pool_task>task, job, n_tasks, n_threads, NULL, NULL)


cdef public void start_engine(const void* narrow, const void* wide) noexcept nogil:
    """start.c calls this as the library is loaded. Without a target, both are null."""
    global engine, float32_kernels, float64_kernels
    float32_kernels, float64_kernels = <const Kernels*>narrow, <const Kernels*>wide
    engine = Engine(
        &float32_kernels, &float64_kernels, POOL_MAX_THREADS,
        Team(1, run_on_pool, never, NULL, NULL),
    )


include "functions.pxi"
include "exports.pxi"
