# The search and the distances, as Python calls them.

def search(Rows rows not None, centers, Py_ssize_t n_nearest, winners, distances):
    """Returns how many rows took the rounded screen."""
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t n_units = len(centers), count = rows.table.n_rows * n_nearest
    cdef const void* units = rows.like_rows(centers)
    cdef Py_ssize_t* found = indices(winners, count, PyBUF_WRITABLE)
    cdef double* measured = doubles(distances, count, PyBUF_WRITABLE)
    cdef Py_ssize_t n_rounded = 0
    cdef Table table = rows.table
    table.n_rounded = &n_rounded
    cdef void* python = leave_python(table.n_rows, table.n_features, n_units)
    status = rows.kernels.search(
        &caller.team, &table, units, n_units, n_nearest, found, measured
    )
    enter_python(python)
    finish(status)
    return n_rounded


def all_distances(Rows rows not None, centers, distances):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t n_units = len(centers)
    cdef const void* units = rows.like_rows(centers)
    cdef void* out = address(distances, rows.kind, rows.table.n_rows * n_units, PyBUF_WRITABLE)
    with nogil:
        status = rows.kernels.all_distances(&caller.team, &rows.table, units, n_units, out)
    finish(status)


def paired_distances(Rows rows not None, centers, labels, distances):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t n_units = len(centers)
    cdef const void* units = rows.like_rows(centers)
    cdef const Py_ssize_t* partners = indices(labels, rows.table.n_rows)
    cdef double* out = doubles(distances, rows.table.n_rows, PyBUF_WRITABLE)
    cdef void* python = leave_python(rows.table.n_rows, rows.table.n_features, 1)
    status = rows.kernels.paired_distances(
        &caller.team, &rows.table, units, n_units, partners, out
    )
    enter_python(python)
    finish(status)


def memberships(Rows rows not None, centers, double m, shares):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t n_units = len(centers)
    cdef const void* units = rows.like_rows(centers)
    cdef void* out = address(shares, rows.kind, rows.table.n_rows * n_units, PyBUF_WRITABLE)
    with nogil:
        status = rows.kernels.memberships(&caller.team, &rows.table, units, n_units, m, out)
    finish(status)


def outlier_scores(Rows rows not None, centers, counts, scores):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t n_units = len(centers)
    cdef const void* units = rows.like_rows(centers)
    cdef const double* weights = doubles(counts, n_units)
    cdef double* out = doubles(scores, rows.table.n_rows, PyBUF_WRITABLE)
    with nogil:
        status = rows.kernels.outlier_scores(
            &caller.team, &rows.table, units, weights, n_units, out
        )
    finish(status)
