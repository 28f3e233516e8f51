# The batch rules piece by piece, for rows that lie in several parts.

cdef const Kernels* kernels_for(centers) except NULL:
    return float32_kernels if centers.itemsize == 4 else float64_kernels


cdef void* points_in(array, Py_ssize_t n_features, Kind kind, int flags=0) except? NULL:
    return address(array, kind, len(array) * n_features, flags)


cdef Settling read_settling(settling) except *:
    tol, variance, is_recounted, weight = settling
    return Settling(-1 if tol is None else tol, variance, is_recounted, weight)


cdef MapRule read_map_rule(grid, neighborhood, Py_ssize_t n_units) except *:
    cdef MapRule rule
    read_grid(&rule.grid, grid, n_units)
    rule.neighborhood = NEIGHBORHOODS.index(neighborhood)
    return rule


cdef Summary read_means(means, weights, Py_ssize_t n_units, Py_ssize_t n_features) except *:
    """`weights` has one column, or one for each feature."""
    cdef Summary summary = Summary(doubles(means, n_units * n_features), NULL, NULL, NULL, NULL, 0)
    if weights.shape[1] == 1:
        summary.weights = doubles(weights, n_units)
    else:
        summary.cell_weights = doubles(weights, n_units * n_features)
    return summary


cdef Summary read_summary(source, Py_ssize_t n_units, Py_ssize_t n_features) except *:
    cdef Summary summary = read_means(source.means, source.cell_weights, n_units, n_features)
    summary.weights = doubles(source.weights, n_units)
    summary.scatters = doubles(source.scatters, n_units)
    return summary


cdef Misfits read_misfits(points, distances, Py_ssize_t n_features, Kind kind) except *:
    cdef void* cells = points_in(points, n_features, kind, PyBUF_WRITABLE)
    return Misfits(len(points), cells, doubles(distances, len(points), PyBUF_WRITABLE), 0)


cdef class Update:
    """A move of prototypes from `before` to `after`: see kernels/batch/moves.pxi."""

    cdef Move move
    cdef const Kernels* kernels
    cdef Kind kind
    cdef int n_threads
    cdef readonly object before, after

    def __cinit__(self, before, after, metric, int n_threads, double widest=0):
        self.before, self.after = before, after
        self.kernels = kernels_for(before)
        self.kind = FLOAT32 if before.itemsize == 4 else FLOAT64
        self.n_threads = n_threads
        self.move.metric = METRICS.index(metric)
        self.move.n_units, self.move.n_features = before.shape
        self.move.before = address(before, self.kind, before.size)
        self.move.after = address(after, self.kind, before.size, PyBUF_WRITABLE)
        self.move.widest = widest

    @property
    def has_moved(self):
        return self.move.widest > 0

    def to_means(self, means, weights, double stride):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Summary summary = read_means(means, weights, self.move.n_units, self.move.n_features)
        cdef void* python = leave_python(self.move.n_units, self.move.n_features, 16)
        status = self.kernels.move_to_means(&caller.team, &self.move, &summary, stride)
        enter_python(python)
        finish(status)

    def over_map(self, means, weights, grid, neighborhood, double sigma):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Summary summary = read_means(means, weights, self.move.n_units, self.move.n_features)
        cdef MapRule rule = read_map_rule(grid, neighborhood, self.move.n_units)
        with nogil:
            status = self.kernels.move_map(&caller.team, &self.move, &summary, &rule, sigma)
        finish(status)

    def fuzzily(self, sums):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Py_ssize_t n_features = self.move.n_features
        cdef bint has_gaps = len(sums) > fuzzy_height_for(n_features, False)
        cdef Py_ssize_t width = round_up(self.move.n_units, SUMS_ALIGN)
        cdef const double* table = doubles(sums, fuzzy_height_for(n_features, has_gaps) * width)
        with nogil:
            status = self.kernels.move_fuzzily(&caller.team, &self.move, table, has_gaps)
        finish(status)

    def refill(self, weights, points):
        cdef void* cells = points_in(points, self.move.n_features, self.kind)
        cdef Misfits misfits = Misfits(len(points), cells, NULL, len(points))
        return self.kernels.refill(&self.move, doubles(weights, self.move.n_units), &misfits)

    def lloyd_has_settled(self, settling, summary, bint can_repair):
        cdef Settling test = read_settling(settling)
        cdef Summary after = read_summary(summary, self.move.n_units, self.move.n_features)
        cdef bint has_settled = False
        finish(self.kernels.lloyd_has_settled(&test, &self.move, &after, can_repair, &has_settled))
        return has_settled

    def fuzzy_has_settled(self, settling, double objective):
        cdef Settling test = read_settling(settling)
        return self.kernels.fuzzy_has_settled(&test, &self.move, objective)

    def epoch_has_settled(self, settling, hits, double error):
        cdef Settling test = read_settling(settling)
        cdef const double* weights = doubles(hits, self.move.n_units)
        cdef bint has_settled = False
        finish(self.kernels.epoch_has_settled(&test, &self.move, weights, error, &has_settled))
        return has_settled


def variance_of(summary):
    cdef Py_ssize_t n_units = len(summary.means), n_features = summary.means.shape[1]
    cdef Summary given = read_summary(summary, n_units, n_features)
    return float64_kernels.variance_of(&given, n_units, n_features)


def find_misfits(Rows rows not None, labels, centers, points, distances):
    """Returns how many of `points` and `distances` it has filled, as does the next."""
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t n_units = len(centers)
    cdef const Py_ssize_t* given = indices(labels, rows.table.n_rows)
    cdef const void* units = rows.like_rows(centers)
    cdef Misfits misfits = read_misfits(points, distances, rows.table.n_features, rows.kind)
    with nogil:
        status = rows.kernels.find_misfits(
            &caller.team, &rows.table, given, units, n_units, &misfits
        )
    finish(status)
    return misfits.count


def pick_misfits(Rows pooled not None, pooled_distances, points, distances):
    cdef PythonTeam caller = team_of(pooled.n_threads)
    cdef const double* given = doubles(pooled_distances, pooled.table.n_rows)
    cdef Misfits misfits = read_misfits(points, distances, pooled.table.n_features, pooled.kind)
    with nogil:
        status = pooled.kernels.pick_misfits(&caller.team, &pooled.table, given, &misfits)
    finish(status)
    return misfits.count


def find_keenest(Rows rows not None, centers, Py_ssize_t unit, point):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t n_units = len(centers)
    cdef const void* units = rows.like_rows(centers)
    cdef void* out = address(point, rows.kind, rows.table.n_features, PyBUF_WRITABLE)
    cdef double ratio = 0
    with nogil:
        status = rows.kernels.find_keenest(
            &caller.team, &rows.table, units, n_units, unit, out, &ratio
        )
    finish(status)
    return ratio


def smooth(grid, neighborhood, double sigma, means, weights):
    cdef PythonTeam caller = team_of(1)
    cdef Py_ssize_t n_units = len(means), n_means = means.shape[1]
    cdef MapRule rule = read_map_rule(grid, neighborhood, n_units)
    cdef double* cells = doubles(means, n_units * n_means, PyBUF_WRITABLE)
    cdef double* totals = doubles(weights, n_units, PyBUF_WRITABLE)
    with nogil:
        status = float64_kernels.smooth(&caller.team, &rule, sigma, n_units, n_means, cells, totals)
    finish(status)


cdef Rounds rounds_in(history, bint more_follow=False) except *:
    cdef double* errors = doubles(history, len(history), PyBUF_WRITABLE)
    return Rounds(len(history), more_follow, errors, 0, False)


def run_bezdek(
    Rows rows not None, centers, double m, sums, settling, history, more_follow, winners, distances
):
    """Returns how much of `history` it has filled, and whether the centers have settled."""
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t n_units = len(centers)
    cdef Py_ssize_t count = fuzzy_height(&rows.table) * round_up(n_units, SUMS_ALIGN)
    cdef void* units = points_in(centers, rows.table.n_features, rows.kind, PyBUF_WRITABLE)
    cdef double* table = doubles(sums, count, PyBUF_WRITABLE)
    cdef Py_ssize_t* found = indices(winners, rows.table.n_rows, PyBUF_WRITABLE)
    cdef double* measured = doubles(distances, rows.table.n_rows, PyBUF_WRITABLE)
    cdef Settling test = read_settling(settling)
    cdef Rounds rounds = rounds_in(history, more_follow)
    with nogil:
        status = rows.kernels.run_bezdek(
            &caller.team, &rows.table, units, n_units, m, table, &test, &rounds, found, measured
        )
    finish(status)
    return rounds.count, rounds.has_settled
