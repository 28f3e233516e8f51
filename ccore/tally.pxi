# The sums of a batch step, kept up to date by moving only the rows whose winner changed.
#
# Each unit sums its rows' deviations from an anchor near them, which keeps the digits that
# a large offset would cost. See `tally_width` for the layout.

cdef struct Tally:
    const Table* table
    const Py_ssize_t* moved
    const Py_ssize_t* labels
    const Py_ssize_t* previous
    const double* anchors
    Py_ssize_t n_moved
    double* sums


cdef inline void count_row(
    const Tally* job, Py_ssize_t row, Py_ssize_t unit, double weight, double* all_sums
) noexcept nogil:
    cdef Py_ssize_t at, n_features = job.table.n_features, width = tally_width(job.table)
    cdef const real* cells = row_of(job.table, row)
    cdef const double* anchor = job.anchors + unit * n_features
    cdef double* sums = all_sums + unit * width
    cdef double* counts = sums + round_up(n_features, SUMS_ALIGN)
    cdef double factor = factor_of(job.table, row)
    cdef wide gap, square = w_set(0)
    for at from 0 <= at < n_features by WIDE_LANES:
        gap = deviation(cells, factor, anchor, at, n_features)
        if job.table.observed != NULL:
            w_store(counts + at, w_add(w_load(counts + at), if_observed(gap, w_set(weight))))
            gap = if_observed(gap, gap)
        w_store(sums + at, w_fma(gap, w_set(weight), w_load(sums + at)))
        square = w_fma(gap, gap, square)
    sums[width - 2] += weight * w_total(square)
    sums[width - 1] += weight


cdef void move_rows(
    void* context, Py_ssize_t start, Py_ssize_t stop, int worker, double* sums
) noexcept nogil:
    cdef const Tally* job = <Tally*>context
    cdef Py_ssize_t at, row
    cdef double weight
    for at in range(start, stop):
        prefetch_row(job.table, job.moved[min(at + 6, stop - 1)])
        row = job.moved[at]
        weight = weight_of(job.table, row)
        count_row(job, row, job.labels[row], weight, sums)
        if job.previous[row] >= 0:
            count_row(job, row, job.previous[row], -weight, sums)


cdef void move_rows_of_units(
    void* context, Py_ssize_t start, Py_ssize_t stop, int worker
) noexcept nogil:
    cdef const Tally* job = <Tally*>context
    cdef Py_ssize_t rows[64]
    cdef Py_ssize_t row, at, count, next = 0
    cdef size_t n_units = stop - start
    while next < job.n_moved:
        count = 0
        while next < job.n_moved and count < 64:
            rows[count] = row = job.moved[next]
            count += (<size_t>(job.labels[row] - start) < n_units) | (
                <size_t>(job.previous[row] - start) < n_units
            )
            next += 1
        for at in range(count):
            prefetch_row(job.table, rows[min(at + 2, count - 1)])
            row = rows[at]
            if start <= job.labels[row] < stop:
                count_row(job, row, job.labels[row], weight_of(job.table, row), job.sums)
            if start <= job.previous[row] < stop:
                count_row(job, row, job.previous[row], -weight_of(job.table, row), job.sums)


cdef Status tally(
    Team* team, const Table* table, const Py_ssize_t* labels, const Py_ssize_t* previous,
    const double* anchors, Py_ssize_t n_units, double* sums,
) noexcept nogil:
    """Bring `sums` from the `previous` labels, where -1 means uncounted, to `labels`."""
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t* moved = <Py_ssize_t*>take(&arena, table.n_rows, sizeof(Py_ssize_t))
    cdef Py_ssize_t row, n_moved = 0
    if arena.failed:
        return NO_MEMORY
    for row in range(table.n_rows):
        moved[n_moved] = row
        n_moved += labels[row] != previous[row]
    cdef Tally job = Tally(table, moved, labels, previous, anchors, n_moved, sums)
    # Where partial sums would be large, threads share out the units instead of the rows.
    cdef Py_ssize_t unit_cost = 16 * n_moved * table.n_features // n_units + 1
    cdef Py_ssize_t size = min(n_units // (4 * team.n_threads), 16 * (MOST_TASK_COST // unit_cost))
    if table.n_features >= 128 and n_units >= 64:
        return release(&arena, for_spans_of(
            size + 1, team, move_rows_of_units, &job, n_units, unit_cost
        ))
    return release(&arena, add_up(
        team, move_rows, &job, n_moved, 16 * table.n_features + 256,
        sums, n_units * tally_width(table),
    ))


cdef struct Averaging:
    const Table* table
    const double* sums
    const double* anchors
    double* means
    double* shifts


cdef void average_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Averaging* job = <Averaging*>context
    cdef Py_ssize_t unit, feature, n_features = job.table.n_features, width = tally_width(job.table)
    cdef const double* sums
    cdef const double* counts
    cdef double* mean
    cdef double weight
    for unit in range(start, stop):
        sums, mean = job.sums + unit * width, job.means + unit * n_features
        counts = sums + round_up(n_features, SUMS_ALIGN)
        for feature in range(n_features):
            weight = sums[width - 1] if job.table.observed == NULL else counts[feature]
            mean[feature] = sums[feature] / (weight if weight > 0 else 1)
        job.shifts[unit] = square_of(mean, n_features)
        for feature in range(n_features):
            mean[feature] += job.anchors[unit * n_features + feature]


cdef Status tally_means(
    Team* team, const Table* table, const double* sums, const double* anchors, Py_ssize_t n_units,
    double* means, double* shifts,
) noexcept nogil:
    """Read a tally: each unit's mean, and that mean's squared distance from the anchor."""
    cdef Averaging job = Averaging(table, sums, anchors, means, shifts)
    return for_spans(team, average_span, &job, n_units, 32 * table.n_features, 1)
