# Prototypes that are laid out once, for any number of searches: see kernels/search/search.pxi.

cdef class Prepared:
    """For complete dense rows of the centers' own width and metric."""

    cdef void* handle
    cdef const Kernels* kernels
    cdef Table like
    cdef int width

    def __cinit__(self, Rows centers not None):
        if centers.readers is not None:
            raise ValueError("centers must be a plain array")
        self.kernels = centers.kernels
        self.width = centers.width
        self.like.n_rows, self.like.n_features = centers.table.n_rows, centers.table.n_features
        self.like.metric = centers.table.metric
        with nogil:
            self.handle = self.kernels.prepare(&self.like, centers.table.values, self.like.n_rows)
        if self.handle == NULL:
            finish(NO_MEMORY)

    def __dealloc__(self):
        if self.handle != NULL:
            self.kernels.discard(self.handle)

    cdef int run(
        self, const Table* table, int n_threads, Py_ssize_t n, Py_ssize_t* winners,
        double* distances,
    ) except -1:
        cdef PythonTeam caller = team_of(n_threads)
        with nogil:
            status = self.kernels.search_prepared(
                &caller.team, table, self.handle, n, winners, distances
            )
        finish(status)
        return 0

    def search(self, Rows rows not None, Py_ssize_t n, winners, distances):
        """Returns how many groups of units the rows met; none, if there are no groups."""
        cdef Table table = rows.table
        cdef Py_ssize_t n_groups_met = 0
        table.n_groups_met = &n_groups_met
        if (rows.width, table.n_features, table.metric) != (
            self.width, self.like.n_features, self.like.metric
        ) or table.observed != NULL or not 1 <= n <= self.like.n_rows:
            raise ValueError("the centers were not prepared for this search")
        self.run(
            &table, rows.n_threads, n, indices(winners, table.n_rows * n, PyBUF_WRITABLE),
            doubles(distances, table.n_rows * n, PyBUF_WRITABLE),
        )
        return n_groups_met


def nearest_to_row(X, dict by_width, Py_ssize_t n_features, n):
    """The search of one plain row, if the centers have been prepared in its width; else None."""
    cdef Cells cells
    row = small_array(&cells, X, n_features, 1)
    cdef Prepared prepared = None if row is None else by_width.get(cells.size)
    if prepared is None or type(n) is not int or not 1 <= n <= prepared.like.n_rows:
        return None
    cdef Table table = prepared.like
    cdef double inverse_length
    table.values = cells.values
    table.n_rows = 1
    if not (are_plain(&cells, False) and has_direction(prepared.kernels, &table, &inverse_length)):
        return None
    winners, distances = empty((1, n), INDEX_TYPE), empty((1, n))
    prepared.run(&table, 1, n, <Py_ssize_t*>data_of(winners), <double*>data_of(distances))
    return winners, distances
