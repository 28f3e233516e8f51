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
from libc.stdint cimport int16_t
from libc.stdlib cimport getenv
from libc.string cimport memset, strchr

from interface cimport *

from importlib import import_module


cdef extern from "Python.h":
    int PyErr_CheckSignals()  # declared without `except`: the error is left for `finish`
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
    ctypedef struct pool_gang:
        pass
    void pool_run_gang(pool_member, void* job, int n_threads)
    bint pool_agree(pool_gang*, int member, double* value, ptrdiff_t* index)
    double pool_clock()


METRICS = ("euclidean", "manhattan", "chebyshev", "cosine", "dot")
NEIGHBORHOODS = ("gaussian", "bubble", "epanechnikov", "mexican_hat")
BALANCES = ("conscience", "frequency", "rival")
GEOMETRIES = ("templates", "sphere", "boxes")
MAX_THREADS = POOL_MAX_THREADS
N_SPARE_CELLS = SPARE_CELLS
SCATTER_DIRECTIONS = N_DIRECTIONS

cdef int n_cpus = 1
cdef const Kernels* float32_kernels = NULL
cdef const Kernels* float64_kernels = NULL

include "engine.pxi"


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


def set_cpu_count(int count):
    """Threads that wait for each other at every step must each have a CPU."""
    global n_cpus
    n_cpus = count


def environment(const char* name):
    """A variable's value or "", in a twentieth of the time of `os.environ`."""
    cdef const char* value = getenv(name)
    return "" if value == NULL else value.decode("utf-8", "replace")


def padded_width(Py_ssize_t n_columns):
    return round_up(n_columns, SUMS_ALIGN)


# A team that lets Python's signal handlers run, twenty times a second.
cdef struct PythonTeam:
    Team team
    double next_check


cdef bint signal_raised(Team* team) noexcept nogil:
    cdef PythonTeam* caller = <PythonTeam*>team
    if pool_clock() < caller.next_check:
        return False
    caller.next_check = pool_clock() + 0.05
    with gil:
        return PyErr_CheckSignals() != 0


cdef bint run_on_pool(
    Team* team, Task task, void* job, Py_ssize_t n_tasks, int n_threads
) noexcept nogil:
    return pool_run(<pool_task>task, job, n_tasks, n_threads, <pool_check>team.should_stop, team)


cdef void run_gang(Member member, void* job, int n_threads) noexcept nogil:
    pool_run_gang(<pool_member>member, job, min(n_threads, n_cpus))


cdef bint agree(void* gang, int member, double* value, Py_ssize_t* index) noexcept nogil:
    return pool_agree(<pool_gang*>gang, member, value, <ptrdiff_t*>index)


cdef PythonTeam team_of(int n_threads) noexcept:
    cdef Team team = Team(n_threads, run_on_pool, signal_raised, run_gang, agree)
    return PythonTeam(team, pool_clock() + 0.05)


cdef finish(Status status):
    if status == INTERRUPTED:
        raise_pending(NULL)
    if status == NO_MEMORY:
        raise MemoryError("instar could not allocate its working memory")


cdef enum Kind:
    FLOAT32
    FLOAT64
    INDEX
    INT16
    WORD


cdef void* address(array, Kind kind, Py_ssize_t count, int flags=0) except? NULL:
    """The data of a contiguous array of `count` items, or null for None."""
    cdef Py_buffer view
    if array is None:
        return NULL
    cdef Py_ssize_t size = (
        sizeof(Py_ssize_t) if kind == INDEX else 4 if kind == FLOAT32 else 2 if kind == INT16 else 8
    )
    cdef const char* codes = b"LQ" if kind == WORD else b"hilqn"
    if kind == FLOAT32 or kind == FLOAT64:
        codes = b"fd"
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | flags)
    cdef bint fits = (
        view.itemsize == size and view.len == count * size and strchr(codes, view.format[0]) != NULL
    )
    cdef void* data = view.buf
    PyBuffer_Release(&view)
    if not fits:
        raise ValueError(f"a kernel needs {count} native items of {size} bytes")
    return data


cdef double* doubles(array, Py_ssize_t count, int flags=0) except? NULL:
    return <double*>address(array, FLOAT64, count, flags)


cdef Py_ssize_t* indices(array, Py_ssize_t count, int flags=0) except? NULL:
    return <Py_ssize_t*>address(array, INDEX, count, flags)


cdef int read_grid(Grid* grid, source, Py_ssize_t n_units) except -1:
    cdef int axis
    sides, wraps, squared_spacings, coordinates = source
    grid.n_axes = min(len(sides), MAX_AXES)
    for axis in range(grid.n_axes):
        grid.sides[axis], grid.wraps[axis] = sides[axis], wraps[axis]
        grid.squared_spacings[axis] = squared_spacings[axis]
    grid.coordinates = indices(coordinates, n_units * grid.n_axes)
    return 0


cdef Lesson lesson_of(Rule rule, rates, Py_ssize_t n_steps) except *:
    cdef Lesson lesson
    memset(&lesson, 0, sizeof(lesson))
    lesson.rule, lesson.rates = rule, doubles(rates, n_steps)
    return lesson


cdef class Rows:
    """A table of rows under a metric, and the kernels that read it."""

    cdef Table table
    cdef Kind kind
    cdef const Kernels* kernels
    cdef readonly object values, metric, weights
    cdef readonly int n_threads
    cdef readonly object observed, factors
    cdef object rounded

    def __init__(self, values, metric, int n_threads):
        self.values, self.metric, self.n_threads = values, metric, n_threads
        self.kind = FLOAT32 if values.itemsize == 4 else FLOAT64
        self.kernels = float32_kernels if self.kind == FLOAT32 else float64_kernels
        self.table.n_rows, self.table.n_features = values.shape
        self.table.values = self.like_rows(values)
        self.table.metric = METRICS.index(metric)

    cdef const void* like_rows(self, array) except? NULL:
        return address(array, self.kind, len(array) * self.table.n_features)

    def set_weights(self, weights):
        self.table.weights = doubles(weights, self.table.n_rows)
        self.weights = weights

    def find_bad_row(self, double limit):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Py_ssize_t row = 0
        with nogil:
            status = self.kernels.find_bad_row(&caller.team, &self.table, limit, &row)
        finish(status)
        return row if row < self.table.n_rows else None

    def keep_observed(self, double limit, counts):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef double* out = doubles(counts, self.table.n_rows, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.count_observed(&caller.team, &self.table, limit, out)
        finish(status)
        self.table.observed, self.observed = out, counts

    def keep_unit_factors(self, factors):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef double* out = doubles(factors, self.table.n_rows, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.unit_factors(&caller.team, &self.table, out)
        finish(status)
        self.table.factors, self.factors = out, factors

    def rounding_pays(self, Py_ssize_t n_units):
        return self.kernels.rounding_pays(&self.table, n_units, True)

    def keep_rounded(self, origin, roundings, cells):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Table table = self.table
        cdef Py_ssize_t n_cells = table.n_rows * round_up(table.n_features, 2) + SPARE_CELLS
        table.origin = doubles(origin, table.n_features)
        table.roundings = <Rounding*>doubles(roundings, 2 * table.n_rows, PyBUF_WRITABLE)
        table.cells = <int16_t*>address(cells, INT16, n_cells, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.round_rows(&caller.team, &table)
        finish(status)
        self.table, self.rounded = table, (origin, roundings, cells)

    def search(self, centers, Py_ssize_t n_nearest, winners, distances):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Py_ssize_t n_units = len(centers), count = self.table.n_rows * n_nearest
        cdef const void* units = self.like_rows(centers)
        cdef Py_ssize_t* found = indices(winners, count, PyBUF_WRITABLE)
        cdef double* measured = doubles(distances, count, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.search(
                &caller.team, &self.table, units, n_units, n_nearest, found, measured
            )
        finish(status)

    def search_again(
        self, centers, winners, bint has_winners, distances, Rows sketch, sketch_centers, leads,
        losses,
    ):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Py_ssize_t n_units = len(centers), n_rows = self.table.n_rows
        cdef Hints hints = Hints(
            has_winners, NULL, NULL, doubles(leads, n_rows, PyBUF_WRITABLE),
            doubles(losses, n_units),
        )
        if sketch is not None and self.table.cells != NULL and len(sketch_centers) == n_units:
            hints.sketch = &sketch.table
            hints.sketch_centers = sketch.like_rows(sketch_centers)
        cdef const void* units = self.like_rows(centers)
        cdef Py_ssize_t* found = indices(winners, n_rows, PyBUF_WRITABLE)
        cdef double* measured = doubles(distances, n_rows, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.search_again(
                &caller.team, &self.table, &hints, units, n_units, found, measured
            )
        finish(status)

    def sketch_rows(self, origin, axes, sketch):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Py_ssize_t n_axes = len(axes), count = self.table.n_rows * (n_axes + 1)
        cdef const double* center = doubles(origin, self.table.n_features)
        cdef const void* along = self.like_rows(axes)
        cdef void* out = address(sketch, self.kind, count, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.sketch_rows(&caller.team, &self.table, center, along, n_axes, out)
        finish(status)

    def all_distances(self, centers, distances):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Py_ssize_t n_units = len(centers)
        cdef const void* units = self.like_rows(centers)
        cdef void* out = address(distances, self.kind, self.table.n_rows * n_units, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.all_distances(&caller.team, &self.table, units, n_units, out)
        finish(status)

    def paired_distances(self, centers, labels, distances):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Py_ssize_t n_units = len(centers)
        cdef const void* units = self.like_rows(centers)
        cdef const Py_ssize_t* partners = indices(labels, self.table.n_rows)
        cdef double* out = doubles(distances, self.table.n_rows, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.paired_distances(
                &caller.team, &self.table, units, n_units, partners, out
            )
        finish(status)

    def kmeans_plus_plus(self, draws, chosen):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Py_ssize_t n_units = draws.shape[0], n_trials = draws.shape[1]
        cdef const double* uniforms = doubles(draws, n_units * n_trials)
        cdef Py_ssize_t* out = indices(chosen, n_units, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.kmeans_plus_plus(
                &caller.team, &self.table, uniforms, n_units, n_trials, out
            )
        finish(status)

    def summarize(self, labels, centers, previous, anchors, sums, peaks, means, totals):
        """`totals` takes the weights, scatters and errors. Returns how many rows moved."""
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Py_ssize_t n_units = len(centers), n_cells = n_units * self.table.n_features
        cdef const Py_ssize_t* winners = indices(labels, self.table.n_rows)
        cdef const void* units = self.like_rows(centers)
        cdef double* results = doubles(totals, 3 * n_units, PyBUF_WRITABLE)
        cdef Ledger ledger = Ledger(
            n_units,
            indices(previous, self.table.n_rows, PyBUF_WRITABLE),
            doubles(anchors, n_cells, PyBUF_WRITABLE),
            doubles(sums, n_units * tally_width(&self.table), PyBUF_WRITABLE),
            doubles(peaks, 2 * n_units, PyBUF_WRITABLE),
            0,
            doubles(means, n_cells, PyBUF_WRITABLE),
            results, results + n_units, results + 2 * n_units,
        )
        with nogil:
            status = self.kernels.summarize(&caller.team, &self.table, winners, units, &ledger)
        finish(status)
        return ledger.n_moved

    def tally_width(self):
        return tally_width(&self.table)

    def add_moments(self, anchor, sums):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Py_ssize_t count = 3 * round_up(self.table.n_features, SUMS_ALIGN)
        cdef const double* center = doubles(anchor, self.table.n_features)
        cdef double* out = doubles(sums, count, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.moments(&caller.team, &self.table, center, out)
        finish(status)

    def scatter(self, mean, directions, products):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Py_ssize_t count = N_DIRECTIONS * round_up(self.table.n_features, SUMS_ALIGN)
        cdef const double* center = doubles(mean, self.table.n_features)
        cdef const double* along = doubles(directions, count)
        cdef double* out = doubles(products, count, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.scatter(&caller.team, &self.table, center, along, out)
        finish(status)

    cdef learn(self, Lesson* lesson, order, centers):
        cdef PythonTeam caller = team_of(self.n_threads)
        lesson.n_steps, lesson.n_units = len(order), len(centers)
        lesson.order = indices(order, lesson.n_steps)
        lesson.centers = doubles(centers, lesson.n_units * self.table.n_features, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.learn_online(&caller.team, &self.table, lesson)
        finish(status)

    def learn_map(self, order, centers, rates, grid, neighborhood, sigmas, targets, averages):
        cdef Lesson lesson = lesson_of(KOHONEN, rates, len(order))
        lesson.neighborhood = NEIGHBORHOODS.index(neighborhood)
        lesson.sigmas = doubles(sigmas, len(order))
        if averages is not None:
            lesson.n_targets = len(averages)
            lesson.targets = doubles(targets, len(order) * len(averages))
            lesson.averages = doubles(averages, len(averages) * len(centers), PyBUF_WRITABLE)
        read_grid(&lesson.grid, grid, len(centers))
        self.learn(&lesson, order, centers)

    def learn_winners(self, order, centers, rates, wins, balance=None, shares=None):
        cdef Lesson lesson = lesson_of(WINNER, rates, len(order))
        lesson.wins = doubles(wins, len(centers), PyBUF_WRITABLE)
        lesson.balance = UNBALANCED if balance is None else 1 + BALANCES.index(balance)
        lesson.shares = doubles(shares, len(centers), PyBUF_WRITABLE)
        self.learn(&lesson, order, centers)

    def learn_fuzzily(self, order, centers, wins, double m):
        cdef Lesson lesson = lesson_of(FUZZY, None, 0)
        lesson.wins, lesson.m = doubles(wins, len(centers), PyBUF_WRITABLE), m
        self.learn(&lesson, order, centers)

    def learn_instar(self, order, centers, rates, double threshold):
        cdef Lesson lesson = lesson_of(INSTAR, rates, len(order))
        lesson.threshold = threshold
        self.learn(&lesson, order, centers)

    def fuzzy_tally(self, centers, double m, bint pulls, sums):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Py_ssize_t n_units = len(centers)
        cdef Py_ssize_t count = (self.table.n_features + 2) * round_up(n_units, SUMS_ALIGN)
        cdef const void* units = self.like_rows(centers)
        cdef double* out = doubles(sums, count, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.fuzzy_tally(
                &caller.team, &self.table, units, n_units, m, pulls, out
            )
        finish(status)

    def memberships(self, centers, double m, shares):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Py_ssize_t n_units = len(centers)
        cdef const void* units = self.like_rows(centers)
        cdef void* out = address(shares, self.kind, self.table.n_rows * n_units, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.memberships(&caller.team, &self.table, units, n_units, m, out)
        finish(status)

    cdef int read_network(self, Network* network, source) except -1:
        cdef Py_ssize_t n_features = self.table.n_features, capacity = len(source.sizes)
        cdef Geometry geometry = GEOMETRIES.index(source.geometry)
        cdef Py_ssize_t size = 8 if geometry == TEMPLATES else self.values.itemsize
        cdef Py_ssize_t count = capacity * prototype_bytes(geometry, n_features, size) // size
        network[0] = Network(
            geometry, source.vigilance, source.choice, source.learning_rate, source.threshold,
            address(source.scales, self.kind, n_features),
            min(source.n_categories, capacity), capacity, source.max_categories, source.blank, 0,
            address(source.prototypes, WORD if geometry == TEMPLATES else self.kind, count),
            doubles(source.sizes, capacity),
            indices(source.classes, capacity),
        )
        return 0

    def resonate(self, source, classes, labels, Py_ssize_t next_row):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Network network
        self.read_network(&network, source)
        cdef const Py_ssize_t* targets = indices(classes, self.table.n_rows)
        cdef Py_ssize_t* out = indices(labels, self.table.n_rows, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.resonate(
                &caller.team, &self.table, &network, targets, out, &next_row
            )
        finish(status)
        source.n_categories, source.blank = network.n_categories, network.blank
        source.n_refused += network.n_refused
        return next_row

    def choose_categories(self, source, labels, choices):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Network network
        self.read_network(&network, source)
        cdef Py_ssize_t* found = indices(labels, self.table.n_rows, PyBUF_WRITABLE)
        cdef double* values = doubles(choices, self.table.n_rows, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.choose_categories(
                &caller.team, &self.table, &network, found, values
            )
        finish(status)


def convolve(grid, offsets, taps, source, result, int n_threads):
    cdef PythonTeam caller = team_of(n_threads)
    cdef Grid cells
    read_grid(&cells, grid, len(grid.coordinates))
    cdef Py_ssize_t n_taps = len(taps), width = source.shape[1], count = round_up(width, SUMS_ALIGN)
    for side in grid.sides:
        count *= side
    cdef Stencil stencil = Stencil(
        n_taps, indices(offsets, n_taps * cells.n_axes), doubles(taps, n_taps)
    )
    cdef const double* before = doubles(source, count)
    cdef double* after = doubles(result, count, PyBUF_WRITABLE)
    with nogil:
        status = float64_kernels.convolve(&caller.team, &cells, &stencil, before, width, after)
    finish(status)


include "schedule.pxi"
include "one_row.pxi"
