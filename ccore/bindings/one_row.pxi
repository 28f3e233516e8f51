# One row at a time, where Python's share of a call would outweigh the arithmetic.
#
# These run the usual kernels on a row that needs nothing from the gate, and return None otherwise.

from numpy import dtype, empty, float32, float64, intp, ndarray

cdef object INDEX_TYPE = dtype(intp), SINGLE_TYPE = dtype(float32), DOUBLE_TYPE = dtype(float64)
cdef double PLAIN_CELL = 1e30  # well within the gate's limits, which judge the larger ones


cdef struct OneRow:
    const Kernels* kernels
    Team team
    Table table
    const void* centers
    Py_ssize_t n_units


cdef bint never(Team* team) noexcept nogil:
    return False


cdef bint open_row(OneRow* job, X, centers, metric) except -1:
    cdef Py_buffer row, units
    cdef Py_ssize_t bad_row = 0
    if type(X) is not ndarray or type(centers) is not ndarray or metric == "cosine":
        return False
    width = X.dtype
    if width != centers.dtype or not (width == DOUBLE_TYPE or width == SINGLE_TYPE):
        return False
    PyObject_GetBuffer(X, &row, PyBUF_STRIDES)
    PyObject_GetBuffer(centers, &units, PyBUF_STRIDES)
    cdef Py_ssize_t size = units.itemsize
    cdef bint fits = (
        row.ndim == 2 and units.ndim == 2 and row.shape[0] == 1 and row.shape[1] == units.shape[1]
        and PyBuffer_IsContiguous(&row, b"C") and PyBuffer_IsContiguous(&units, b"C")
        and (<size_t>row.buf | <size_t>units.buf) % size == 0
    )
    memset(job, 0, sizeof(OneRow))
    if fits:
        job.table.values, job.table.n_rows, job.table.n_features = row.buf, 1, row.shape[1]
        job.centers, job.n_units = units.buf, units.shape[0]
    PyBuffer_Release(&row)
    PyBuffer_Release(&units)
    if not fits:
        return False
    job.kernels = float32_kernels if size == 4 else float64_kernels
    job.team.n_threads, job.team.run, job.team.should_stop = 1, run_on_pool, never
    job.table.metric = METRICS.index(metric)
    job.kernels.find_bad_row(&job.team, &job.table, PLAIN_CELL, &bad_row)
    return bad_row == 1


cdef find_winner(OneRow* job, double* distance):
    label = empty(1, INDEX_TYPE)
    finish(job.kernels.search(
        &job.team, &job.table, job.centers, job.n_units, 1, indices(label, 1), distance
    ))
    return label


def winner_of_row(X, centers, metric):
    cdef OneRow job
    return find_winner(&job, NULL) if open_row(&job, X, centers, metric) else None


def map_step_on_row(X, centers, metric, plan, double step, hits, double fading):
    """Returns the new centers, the label, the error in an array, and the new hits."""
    cdef OneRow job
    if not open_row(&job, X, centers, metric):
        return None
    cdef Lesson lesson = lesson_of(KOHONEN, None, 0)
    cdef Py_ssize_t unit, first = 0
    cdef double sigma, rate
    lattice, neighborhood, sigmas, rates, n_steps = plan
    fill_from(sigmas.formula, n_steps, &step, 1, &sigma)
    fill_from(rates.formula, n_steps, &step, 1, &rate)
    read_grid(&lesson.grid, lattice.grid, job.n_units)
    moved = centers.astype(DOUBLE_TYPE)
    lesson.n_steps, lesson.order, lesson.sigmas, lesson.rates = 1, &first, &sigma, &rate
    lesson.n_units, lesson.centers = job.n_units, doubles(moved, job.n_units * job.table.n_features)
    lesson.neighborhood = NEIGHBORHOODS.index(neighborhood)
    finish(job.kernels.learn_online(&job.team, &job.table, &lesson))

    job.centers = lesson.centers
    if job.kernels == float32_kernels:
        moved = moved.astype(centers.dtype)
        job.centers = address(moved, FLOAT32, job.n_units * job.table.n_features)
    error, new_hits = empty(1), empty(job.n_units)
    label = find_winner(&job, doubles(error, 1))
    cdef const double* before = doubles(hits, job.n_units)
    cdef double* after = doubles(new_hits, job.n_units)
    for unit in range(job.n_units):
        after[unit] = fading * before[unit]
    after[indices(label, 1)[0]] += 1
    return moved, label, error, new_hits
