# The batch handle, and the summaries that it gives.

cdef Summary summary_in(
    const Table* table, Py_ssize_t n_units, means, cell_weights, totals
) except *:
    """`totals`, (3, n_units), takes the weights, scatters and errors."""
    cdef Py_ssize_t n_cells = n_units * table.n_features
    cdef Summary summary
    if table.observed != NULL and cell_weights is None:
        raise ValueError("rows that may have gaps need cell weights")
    summary.means = doubles(means, n_cells, PyBUF_WRITABLE)
    summary.cell_weights = NULL
    if table.observed != NULL:
        summary.cell_weights = doubles(cell_weights, n_cells, PyBUF_WRITABLE)
    summary.weights = doubles(totals, 3 * n_units, PyBUF_WRITABLE)
    summary.scatters = summary.weights + n_units
    summary.errors = summary.scatters + n_units
    summary.distance = 0
    return summary


def summarize(Rows rows not None, labels, centers, means, cell_weights, totals):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Py_ssize_t n_units = len(centers)
    cdef const Py_ssize_t* given = indices(labels, rows.table.n_rows)
    cdef const void* units = rows.like_rows(centers)
    cdef Summary summary = summary_in(&rows.table, n_units, means, cell_weights, totals)
    with nogil:
        status = rows.kernels.summarize(&caller.team, &rows.table, given, units, n_units, &summary)
    finish(status)


cdef class Batch:
    """What a fit keeps between its steps over some rows: see kernels/batch/handle.pxi."""

    cdef void* handle
    cdef const Kernels* kernels
    cdef Table table
    cdef Kind kind
    cdef Py_ssize_t n_units
    cdef int n_threads
    cdef tuple arrays  # that the handle reads. Holding the Rows could make a cycle
    cdef bint is_stepping
    cdef readonly object labels
    cdef readonly str route  # of the last step

    def __cinit__(self, Rows rows not None, Py_ssize_t n_units, labels, sort, axes=None):
        cdef Shortcuts shortcuts = Shortcuts(SORTS.index(sort), 0, NULL)
        cdef Py_ssize_t* out = indices(labels, rows.table.n_rows, PyBUF_WRITABLE)
        if axes is not None:
            shortcuts.n_axes, shortcuts.axes = len(axes), rows.like_rows(axes)
            if rows.observed is not None:
                raise ValueError("rows that may have gaps cannot have a sketch")
            if shortcuts.n_axes >= min(rows.table.n_features, <Py_ssize_t>MOST_SKETCH_WIDTH):
                raise ValueError(f"a sketch of these rows cannot have {len(axes)} axes")
        self.kernels = rows.kernels
        self.table = rows.table
        self.kind = rows.kind
        self.n_units = n_units
        self.n_threads = rows.n_threads
        self.arrays = (
            rows.stored, rows.scaling, rows.readers, rows.weights, rows.observed, rows.factors,
            rows.rounded, axes,
        )
        self.labels = labels
        self.handle = self.kernels.open_batch(&self.table, n_units, &shortcuts, out)
        if self.handle == NULL:
            finish(NO_MEMORY)

    def __dealloc__(self):
        if self.handle != NULL:
            self.kernels.close_batch(self.handle)

    cdef begin_step(self):
        if self.is_stepping:  # a step may free what another is reading
            raise RuntimeError("a batch handle takes one step at a time")
        self.is_stepping = True

    cdef void* units_to_move(self, centers) except? NULL:
        return address(centers, self.kind, self.n_units * self.table.n_features, PyBUF_WRITABLE)

    def step(self, centers, bint measures, means, cell_weights, totals):
        """Fill `labels` and a summary. Returns the rows' total distance, if it `measures`."""
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef const void* units = address(centers, self.kind, self.n_units * self.table.n_features)
        cdef Summary summary = summary_in(&self.table, self.n_units, means, cell_weights, totals)
        cdef Route route = BY_SCREENS
        self.begin_step()
        # A later step passes over most units, and counts only the rows that have moved.
        cdef Py_ssize_t n_rows = self.table.n_rows // (1 if self.route is None else 4)
        cdef void* python = leave_python(n_rows, self.table.n_features, self.n_units)
        status = self.kernels.step_batch(
            &caller.team, self.handle, units, measures, &summary, &route
        )
        enter_python(python)
        self.is_stepping = False
        finish(status)
        self.route = ROUTES[<int>route]
        return summary.distance

    def run_lloyd(self, centers, means, cell_weights, totals, settling, bint can_repair, history):
        """Returns how much of `history` it has filled, whether that settled, and `can_repair`."""
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef void* units = self.units_to_move(centers)
        cdef Summary summary = summary_in(&self.table, self.n_units, means, cell_weights, totals)
        cdef Settling test = read_settling(settling)
        cdef Rounds rounds = rounds_in(history)
        self.begin_step()
        with nogil:
            status = self.kernels.run_lloyd(
                &caller.team, self.handle, units, &summary, &test, &can_repair, &rounds
            )
        self.is_stepping = False
        finish(status)
        return rounds.count, rounds.has_settled, can_repair

    def run_map(
        self, centers, means, cell_weights, totals, grid, neighborhood, sigmas, settling, history
    ):
        """Returns how much of `history` it has filled, and whether the map has settled."""
        cdef PythonTeam caller = team_of(self.n_threads)
        cdef void* units = self.units_to_move(centers)
        cdef Summary summary = summary_in(&self.table, self.n_units, means, cell_weights, totals)
        cdef MapRule rule = read_map_rule(grid, neighborhood, self.n_units)
        cdef Settling test = read_settling(settling)
        cdef Rounds rounds = rounds_in(history)
        cdef const double* widths = doubles(sigmas, rounds.most)
        self.begin_step()
        with nogil:
            status = self.kernels.run_map(
                &caller.team, self.handle, units, &summary, &rule, widths, &test, &rounds
            )
        self.is_stepping = False
        finish(status)
        return rounds.count, rounds.has_settled
