# The batch kernels, as Python calls them.

def rounding_pays(Rows rows not None, Py_ssize_t n_units):
    return rows.kernels.rounding_pays(&rows.table, n_units, True)


cdef const double* fillers_for(Rows rows, fillers) except? NULL:
    if rows.table.observed != NULL and fillers is None:
        raise ValueError("rows that may have gaps need fillers")
    return doubles(fillers, rows.table.n_features)


def kmeans_plus_plus(Rows rows not None, draws, chosen, fillers=None):
    """Returns how many times a row took the rounded screen."""
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t n_units = draws.shape[0], n_trials = draws.shape[1]
    cdef const double* uniforms = doubles(draws, n_units * n_trials)
    cdef Py_ssize_t* out = indices(chosen, n_units, PyBUF_WRITABLE)
    cdef const double* cells = fillers_for(rows, fillers)
    cdef Py_ssize_t n_rounded = 0
    cdef Table table = rows.table
    table.n_rounded = &n_rounded
    with nogil:
        status = rows.kernels.kmeans_plus_plus(
            &caller.team, &table, uniforms, n_units, n_trials, cells, out
        )
    finish(status)
    return n_rounded


def split_rows(Rows rows not None, fillers, uint64_t seed, centers, order, ends):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t n_leaves = len(centers), n_features = rows.table.n_features
    cdef const double* cells = fillers_for(rows, fillers)
    cdef void* out = address(centers, rows.kind, n_leaves * n_features, PyBUF_WRITABLE)
    cdef Py_ssize_t* sorted_rows = indices(order, rows.table.n_rows, PyBUF_WRITABLE)
    cdef Py_ssize_t* stops = indices(ends, n_leaves, PyBUF_WRITABLE)
    with nogil:
        status = rows.kernels.split_rows(
            &caller.team, &rows.table, cells, seed, n_leaves, out, sorted_rows, stops
        )
    finish(status)


def split_cells(
    Rows rows not None, labels, means, keys, shares, Py_ssize_t n_steps, halves, scatters
):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef SplitPlan plan
    cdef Py_ssize_t n_cells = len(means) * rows.table.n_features
    plan.n_units = len(means)
    plan.labels = indices(labels, rows.table.n_rows)
    plan.means = doubles(means, n_cells)
    plan.keys = doubles(keys, rows.table.n_rows)
    plan.shares[0], plan.shares[1] = shares
    plan.n_steps = n_steps
    cdef void* centers = address(halves, rows.kind, 2 * n_cells, PyBUF_WRITABLE)
    cdef double* out = doubles(scatters, 2 * plan.n_units, PyBUF_WRITABLE)
    with nogil:
        status = rows.kernels.split_cells(&caller.team, &rows.table, &plan, centers, out)
    finish(status)


def hartigan(Rows rows not None, choices, labels, means, weights, Py_ssize_t most_sweeps):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t n_units = len(means), n_choices = choices.shape[1]
    cdef const Py_ssize_t* allowed = indices(choices, rows.table.n_rows * n_choices)
    cdef Py_ssize_t* homes = indices(labels, rows.table.n_rows, PyBUF_WRITABLE)
    cdef double* centers = doubles(means, n_units * rows.table.n_features, PyBUF_WRITABLE)
    cdef double* totals = doubles(weights, n_units, PyBUF_WRITABLE)
    with nogil:
        status = rows.kernels.hartigan(
            &caller.team, &rows.table, allowed, n_choices, homes, centers, totals, n_units,
            most_sweeps,
        )
    finish(status)


def add_moments(Rows rows not None, anchor, sums):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t count = 3 * round_up(rows.table.n_features, SUMS_ALIGN)
    cdef const double* center = doubles(anchor, rows.table.n_features)
    cdef double* out = doubles(sums, count, PyBUF_WRITABLE)
    with nogil:
        status = rows.kernels.moments(&caller.team, &rows.table, center, out)
    finish(status)


def scatter(Rows rows not None, mean, directions, products):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t count = N_DIRECTIONS * round_up(rows.table.n_features, SUMS_ALIGN)
    cdef const double* center = doubles(mean, rows.table.n_features)
    cdef const double* along = doubles(directions, count)
    cdef double* out = doubles(products, count, PyBUF_WRITABLE)
    with nogil:
        status = rows.kernels.scatter(&caller.team, &rows.table, center, along, out)
    finish(status)


def fuzzy_tally_height(Rows rows not None):
    return fuzzy_height(&rows.table)


def fuzzy_tally(Rows rows not None, centers, double m, bint pulls, sums, winners, distances):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t n_units = len(centers)
    cdef Py_ssize_t count = fuzzy_height(&rows.table) * round_up(n_units, SUMS_ALIGN)
    cdef const void* units = rows.like_rows(centers)
    cdef double* out = doubles(sums, count, PyBUF_WRITABLE)
    cdef Py_ssize_t* found = indices(winners, rows.table.n_rows, PyBUF_WRITABLE)
    cdef double* measured = doubles(distances, rows.table.n_rows, PyBUF_WRITABLE)
    with nogil:
        status = rows.kernels.fuzzy_tally(
            &caller.team, &rows.table, units, n_units, m, pulls, out, found, measured
        )
    finish(status)
