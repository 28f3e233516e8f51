# 2-means within each unit's cell, by which a swap is priced. A cell's few rows stay in a cache
# through all of its steps. A gap counts as lying on the half that its row has joined.

cdef struct Halves:  # one worker's
    Codebook book  # with only its `exact`, and for sparse rows its `squares`
    double* sums  # (2, n_features)
    real* scratch


cdef struct Splitting:
    const Table* table
    const SplitPlan* plan
    real* halves  # (2, n_units, n_features)
    double* scatters  # (2, n_units)
    Py_ssize_t* rows  # those with weight, cell by cell
    Py_ssize_t* ends  # of each cell in those, after a zero
    Halves* workers


cdef inline real* half_of(const Splitting* job, Py_ssize_t unit, int side) noexcept nogil:
    return job.halves + (side * job.plan.n_units + unit) * job.table.n_features


cdef void start_halves(
    const Splitting* job, const Table* table, const Halves* own, Py_ssize_t unit
) noexcept nogil:
    cdef const SplitPlan* plan = job.plan
    cdef const double* mean = plan.means + unit * table.n_features
    cdef Py_ssize_t at, pick = -1
    cdef real* half
    cdef double share
    cdef int side
    for at in range(job.ends[unit - 1], job.ends[unit]):
        prefetch_row(table, job.rows[at])
        if pick < 0 or plan.keys[job.rows[at]] > plan.keys[pick]:
            pick = job.rows[at]
    memset(own.sums, 0, table.n_features * sizeof(double))
    if pick >= 0:
        add_point(table, pick, 1, mean, own.scratch, own.sums)
    for side in range(2):
        half = half_of(job, unit, side)
        share = plan.shares[side] if pick >= 0 else 0
        for at in range(table.n_features):
            half[at] = <real>(mean[at] + share * (own.sums[at] - mean[at]))


cdef void move_halves(
    const Splitting* job, const Table* table, Halves* own, Py_ssize_t unit
) noexcept nogil:
    """One step. It leaves the scatter between the new halves, and that within them."""
    cdef Py_ssize_t at, row, n_features = table.n_features
    cdef double weights[2]
    cdef double first, second, weight, share, within = 0
    cdef double* mean
    cdef real* half
    cdef int side
    for side in range(2):
        weights[side] = 0
        set_exact(&own.book, side, half_of(job, unit, side))
    memset(own.sums, 0, 2 * n_features * sizeof(double))
    for at in range(job.ends[unit - 1], job.ends[unit]):
        row = job.rows[at]
        weight = weight_of(table, row)
        first, second = square_to(&own.book, 0, table, row), square_to(&own.book, 1, table, row)
        side = second < first
        weights[side] += weight
        within += weight * min(first, second)
        add_point(
            table, row, weight, own.book.exact + side * n_features, own.scratch,
            own.sums + side * n_features,
        )
    for side in range(2):
        if weights[side] > 0:
            half, mean = half_of(job, unit, side), own.sums + side * n_features
            share = 1 / weights[side]
            for at in range(n_features):
                half[at] = <real>(share * mean[at])
            within -= weights[side] * squared_distance(
                half, 1, own.book.exact + side * n_features, n_features
            )
    share = weights[1] / (weights[0] + weights[1]) if weights[1] > 0 else 0
    half = half_of(job, unit, 0)
    for at in range(n_features):
        own.sums[at] = half[at]
    job.scatters[unit] = weights[0] * share * squared_distance(
        half_of(job, unit, 1), 1, own.sums, n_features
    )
    job.scatters[job.plan.n_units + unit] = max(within, 0.0)


cdef void split_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Splitting* job = <Splitting*>context
    cdef const Table* table = reader_of(job.table, worker)
    cdef Py_ssize_t unit
    for unit in range(start, stop):
        start_halves(job, table, job.workers + worker, unit)
        for _ in range(job.plan.n_steps):
            move_halves(job, table, job.workers + worker, unit)


cdef void sort_by_cell(Splitting* job) noexcept nogil:
    cdef const Py_ssize_t* labels = job.plan.labels
    cdef Py_ssize_t row, unit
    for row in range(job.table.n_rows):
        job.ends[labels[row] + 1] += weight_of(job.table, row) > 0
    for unit in range(job.plan.n_units):
        job.ends[unit] += job.ends[unit - 1]
    for row in range(job.table.n_rows):
        if weight_of(job.table, row) > 0:
            job.rows[job.ends[labels[row]]] = row
            job.ends[labels[row]] += 1


cdef Status split_cells(
    Team* team, const Table* table, const SplitPlan* plan, void* halves, double* scatters
) noexcept nogil:
    """Fill `halves`, (2, n_units, n_features), and `scatters`: between them, and then within."""
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t n_units = plan.n_units, n_features = table.n_features
    cdef Py_ssize_t row_effort = 16 * plan.n_steps * (cells_per_row(table) + MEASURING_OVERHEAD)
    cdef Py_ssize_t cost = row_effort * (table.n_rows // n_units + 1) + 16 * n_features
    cdef int worker, n_workers = threads_for(team, n_units, cost)
    cdef Splitting job = Splitting(table, plan, <real*>halves, scatters, NULL, NULL, NULL)
    cdef Halves* own
    job.rows = <Py_ssize_t*>take(&arena, table.n_rows, sizeof(Py_ssize_t))
    job.ends = <Py_ssize_t*>take(&arena, n_units + 2, sizeof(Py_ssize_t))
    job.workers = <Halves*>take(&arena, n_workers, sizeof(Halves))
    for worker in range(0 if arena.failed else n_workers):
        own = job.workers + worker
        open_codebook(&own.book, table, 2)
        take_exact(&own.book, &arena, NULL)
        own.book.is_sparse = is_sparse(table)
        own.book.squares = <double*>take(&arena, 2, sizeof(double))
        own.sums = <double*>take(&arena, 2 * n_features, sizeof(double))
        own.scratch = <real*>take(&arena, n_features + APART // sizeof(real), sizeof(real))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    memset(job.ends, 0, (n_units + 2) * sizeof(Py_ssize_t))
    job.ends += 1
    sort_by_cell(&job)
    return release(&arena, for_spans(team, split_span, &job, n_units, cost, 1))
