# The sums of a batch step, kept up to date by moving only the rows whose winner changed.
#
# Each unit sums its rows' deviations from an anchor near them, which keeps the digits that
# a large offset would cost. See `tally_width` for the layout.

cdef enum:
    LISTING_SPAN = 1 << 14


cdef struct Tally:
    const Table* table
    Py_ssize_t* moved
    Py_ssize_t* counts  # for each LISTING_SPAN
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


cdef void list_moved(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    """List a span's moved rows at its own place in the list, and count them."""
    cdef const Tally* job = <Tally*>context
    cdef const Py_ssize_t* labels = job.labels
    cdef const Py_ssize_t* previous = job.previous
    cdef Py_ssize_t* moved = job.moved + start
    cdef Py_ssize_t row, count = 0
    for row in range(start, stop):
        moved[count] = row
        count += labels[row] != previous[row]
    job.counts[start // LISTING_SPAN] = count


cdef Status tally(
    Team* team, const Table* table, const Py_ssize_t* labels, Py_ssize_t* previous,
    const double* anchors, Py_ssize_t n_units, double* sums, Py_ssize_t* n_moved,
) noexcept nogil:
    """Bring `sums` and `previous`, where -1 means uncounted, to `labels`."""
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t at, n_spans = (table.n_rows + LISTING_SPAN - 1) // LISTING_SPAN
    cdef Tally job = Tally(
        table, <Py_ssize_t*>take(&arena, table.n_rows, sizeof(Py_ssize_t)),
        <Py_ssize_t*>take(&arena, n_spans, sizeof(Py_ssize_t)), labels, previous, anchors, 0, sums,
    )
    if arena.failed:
        return release(&arena, NO_MEMORY)
    cdef Status status = list_all_moved(team, &job)
    n_moved[0] = job.n_moved
    # A move takes a row from one sum and adds it to another: past half, a recount is less work.
    if 2 * job.n_moved > table.n_rows and previous[job.moved[0]] >= 0 and table.n_features >= 8:
        memset(sums, 0, n_units * tally_width(table) * sizeof(double))
        memset(previous, -1, table.n_rows * sizeof(Py_ssize_t))
        status = list_all_moved(team, &job)
    if status == DONE:
        status = move_listed(team, &job, n_units)
    for at in range(job.n_moved):
        previous[job.moved[at]] = labels[job.moved[at]]
    return release(&arena, status)


cdef Status list_all_moved(Team* team, Tally* job) noexcept nogil:
    cdef Py_ssize_t start, count, n_rows = job.table.n_rows
    cdef Status status = for_spans_of(LISTING_SPAN, team, list_moved, job, n_rows, 8)
    job.n_moved = 0
    for start from 0 <= start < (n_rows if status == DONE else 0) by LISTING_SPAN:
        count = job.counts[start // LISTING_SPAN]
        memmove(job.moved + job.n_moved, job.moved + start, count * sizeof(Py_ssize_t))
        job.n_moved += count
    return status


cdef Status move_listed(Team* team, Tally* job, Py_ssize_t n_units) noexcept nogil:
    cdef Py_ssize_t n_features = job.table.n_features
    # Where partial sums would be large, threads share out the units instead of the rows.
    cdef Py_ssize_t unit_cost = 16 * job.n_moved * n_features // n_units + 1
    cdef Py_ssize_t size = min(n_units // (4 * team.n_threads), 16 * (MOST_TASK_COST // unit_cost))
    if n_features >= 128 and n_units >= 64:
        return for_spans_of(size + 1, team, move_rows_of_units, job, n_units, unit_cost)
    return add_up(
        team, move_rows, job, job.n_moved, 16 * n_features + 256,
        job.sums, n_units * tally_width(job.table),
    )
