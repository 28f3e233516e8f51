"""The baseline module: checks the processor, loads kernels, and hands them Python's arrays.

Callers own every array. Each is checked here for type, layout and size, but indices
inside them are trusted.
"""

from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS,
    PyBUF_FORMAT,
    PyBUF_STRIDES,
    PyBUF_WRITABLE,
    PyBuffer_IsContiguous,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport UINT32_MAX, int16_t, int32_t, int64_t, uint32_t, uint64_t
from libc.stdlib cimport getenv
from libc.string cimport memcpy, memset, strchr

from interface cimport *

from importlib import import_module


cdef extern from "Python.h":
    int PyErr_CheckSignals()  # declared without `except`: the error is left for `finish`
    void* PyEval_SaveThread()
    void PyEval_RestoreThread(void* state)
    object raise_pending "(PyObject *)"(void* null)

cdef extern from "cpu.h":
    bint cpu_has_avx2()
    bint cpu_runs_avx512()
    bint cpu_has_neon()

cdef extern from "pool.h" nogil:
    enum: POOL_MAX_THREADS
    ctypedef void* pool_task
    ctypedef void* pool_check
    bint pool_run(pool_task, void* job, Py_ssize_t n_tasks, int n_threads, pool_check, void*)
    ctypedef void* pool_member
    ctypedef struct pool_lockstep:
        pass
    void pool_run_lockstep(pool_member, void* job, int n_threads)
    bint pool_agree(pool_lockstep*, int member, double* value, ptrdiff_t* index)
    void pool_set_patience(int to_join, int to_stall)
    double pool_clock()


METRICS = ("euclidean", "manhattan", "chebyshev", "cosine", "dot")
NEIGHBORHOODS = ("gaussian", "bubble", "epanechnikov", "mexican_hat")
BALANCES = ("conscience", "frequency", "rival")
CELL_TYPES = "biuef"  # NumPy's kinds, and its letter for float16
SORTS = ("never", "if it pays", "always")
ROUTES = ("screens", "sorted", "cohorts", "sketched cohorts")
MAX_THREADS = POOL_MAX_THREADS
SCATTER_DIRECTIONS = N_DIRECTIONS

cdef int n_cpus = 1
cdef const Kernels* float32_kernels = NULL
cdef const Kernels* float64_kernels = NULL


def runnable_targets():
    """The targets that this processor can run, slowest first."""
    runs = {"avx2": cpu_has_avx2(), "avx512": cpu_runs_avx512(), "neon": cpu_has_neon()}
    return ["generic"] + [target for target in runs if runs[target]]


cdef const Kernels* load_kernels(name) except NULL:
    module = import_module(f"instar._kernels.{name}")
    return <const Kernels*>PyCapsule_GetPointer(module.capsule, "instar.kernels")


def use_target(target):
    """Load a runnable target's kernels, for all rows made from now on."""
    global float32_kernels, float64_kernels
    float32_kernels, float64_kernels = load_kernels(f"{target}_32"), load_kernels(f"{target}_64")


def allocators():
    """The addresses of the loaded kernels' two Allocators, for tests of failed allocations."""
    return <size_t>float32_kernels.allocator, <size_t>float64_kernels.allocator


def set_cpu_count(int count):
    """Threads that wait for each other at every step must each have a CPU."""
    global n_cpus
    n_cpus = count


def set_patience(int to_join, int to_stall):
    """For tests of lockstep: see pool.h."""
    pool_set_patience(to_join, to_stall)


def environment(const char* name):
    """A variable's value or "", in a twentieth of the time of `os.environ`."""
    cdef const char* value = getenv(name)
    return "" if value == NULL else value.decode("utf-8", "replace")


def padded_width(Py_ssize_t n_columns):
    return round_up(n_columns, SUMS_ALIGN)


include "team.pxi"
include "arguments.pxi"
include "rows.pxi"
include "search.pxi"
include "batch.pxi"
include "rules.pxi"
include "handle.pxi"
include "units.pxi"
include "online.pxi"
include "art.pxi"
include "schedule.pxi"
include "shuffle.pxi"
include "engine.pxi"
include "plain.pxi"
include "one_row.pxi"
include "codebook.pxi"
include "feeder.pxi"
