# The kernels as Python calls them, without the GIL.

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
        cdef Py_ssize_t n_cells = table.n_rows * round_up(table.n_features, 2)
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

    def cohort_words(self, Rows sketch, Py_ssize_t n_units):
        return (self.kernels.cohort_bytes(&self.table, table_of(sketch), n_units) + 7) // 8

    def form_cohorts(self, memory, Rows sketch, origin, centers, winners, distances):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Py_ssize_t n_units = len(centers), n_rows = self.table.n_rows
        cdef void* cohorts = address(
            memory, WORD, self.cohort_words(sketch, n_units), PyBUF_WRITABLE
        )
        cdef const Table* sketched = table_of(sketch)
        cdef const double* center = doubles(origin, self.table.n_features)
        cdef const void* units = self.like_rows(centers)
        cdef Py_ssize_t* found = indices(winners, n_rows, PyBUF_WRITABLE)
        cdef const double* measured = doubles(distances, n_rows)
        with nogil:
            status = self.kernels.form_cohorts(
                &caller.team, &self.table, sketched, center, units, n_units, found, measured,
                cohorts,
            )
        finish(status)

    def search_cohorts(self, memory, centers, Rows sketch, winners):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef void* cohorts = address(
            memory, WORD, self.cohort_words(sketch, len(centers)), PyBUF_WRITABLE
        )
        cdef const void* units = self.like_rows(centers)
        cdef const Table* sketched = table_of(sketch)
        cdef Py_ssize_t* found = indices(winners, self.table.n_rows, PyBUF_WRITABLE)
        cdef bint has_served = False
        with nogil:
            status = self.kernels.search_cohorts(
                &caller.team, &self.table, cohorts, units, sketched, found, &has_served
            )
        finish(status)
        return has_served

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

    def summarize(self, labels, centers, count, previous, anchors, sums, peaks, means, totals):
        """`totals` takes the weights, scatters and errors. Returns the distance, if measured."""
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
            doubles(means, n_cells, PyBUF_WRITABLE),
            results, results + n_units, results + 2 * n_units, 0,
        )
        cdef Count how = COUNTS.index(count)
        with nogil:
            status = self.kernels.summarize(&caller.team, &self.table, winners, units, how, &ledger)
        finish(status)
        return ledger.distance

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

    def fuzzy_tally(self, centers, double m, bint pulls, sums, winners, distances):
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef Py_ssize_t n_units = len(centers)
        cdef Py_ssize_t count = (self.table.n_features + 2) * round_up(n_units, SUMS_ALIGN)
        cdef const void* units = self.like_rows(centers)
        cdef double* out = doubles(sums, count, PyBUF_WRITABLE)
        cdef Py_ssize_t* found = indices(winners, self.table.n_rows, PyBUF_WRITABLE)
        cdef double* measured = doubles(distances, self.table.n_rows, PyBUF_WRITABLE)
        with nogil:
            status = self.kernels.fuzzy_tally(
                &caller.team, &self.table, units, n_units, m, pulls, out, found, measured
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


cdef const Table* table_of(Rows rows) noexcept:
    return NULL if rows is None else &rows.table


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
