# The batch handle: what one fit keeps between its steps over the same rows.
#
# The first step sorts the rows into cohorts, which serve the searches of the rest, and each step
# changes the sums by the rows that moved. The centres may move any distance between steps. A far
# jump costs one scoring of that unit by every cohort, and of every unit by the cohorts it left.
#
# After a failed or interrupted step, the next starts afresh.

cdef enum:
    NEVER = -1


cdef struct Batch:
    Arena arena  # which holds this and the tally
    Table table
    Py_ssize_t n_units
    Py_ssize_t* labels  # the caller's
    Shortcuts shortcuts
    Py_ssize_t n_searches
    Py_ssize_t next_sort  # the count of searches at which to form cohorts, or NEVER
    Cohorts cohorts
    Tally tally


cdef Py_ssize_t first_sort(const Table* table, Py_ssize_t n_units, Sort sort) noexcept nogil:
    """The count of searches at which to form cohorts, or NEVER."""
    if sort == SORT_NEVER or not cohorts_can_serve(table, n_units):
        return NEVER
    if sort == SORT_ALWAYS:
        return 0
    if table.n_rows < LEAST_ROWS_FOR_COHORTS:
        return NEVER
    if table.n_rows < LEAST_ROWS_PER_UNIT_FOR_COHORTS * n_units:
        return NEVER
    if not grouping_pays(table, n_units):
        return 0
    if cohort_size(table.n_features, n_units) > MOST_COHORT_SIZE_BESIDE_GROUPS:
        return NEVER
    # A sketch of wide rows makes the first bounds cheap.
    return 0 if table.n_features >= LEAST_FEATURES_TO_SKETCH else SEARCHES_BY_GROUPS


cdef void* open_batch(
    const Table* table, Py_ssize_t n_units, const Shortcuts* shortcuts, Py_ssize_t* labels
) noexcept nogil:
    """Null without memory. The table's arrays, any axes and `labels` must outlast the handle.

    Each step leaves the winners in `labels`, and -1 for a blank row. Only steps may write there.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef Tally tally = take_tally(&arena, table, n_units)
    cdef Batch* batch = <Batch*>take(&arena, 1, sizeof(Batch))
    if arena.failed:
        release(&arena, NO_MEMORY)
        return NULL
    memset(batch, 0, sizeof(Batch))
    batch.arena = arena
    batch.table = table[0]
    batch.n_units = n_units
    batch.labels = labels
    batch.shortcuts = shortcuts[0]
    batch.next_sort = first_sort(table, n_units, shortcuts.sort)
    batch.tally = tally
    return batch


cdef void close_batch(void* handle) noexcept nogil:
    cdef Batch* batch = <Batch*>handle
    close_cohorts(&batch.cohorts)
    release(&batch.arena, DONE)


cdef Status find_winners(
    Team* team, Batch* batch, const void* centers, Route* route
) noexcept nogil:
    cdef const Table* table = &batch.table
    cdef Cohorts* cohorts = &batch.cohorts
    cdef Status status
    cdef bint has_served
    if batch.n_searches == batch.next_sort:
        status = form_cohorts(
            team, table, centers, batch.n_units, &batch.shortcuts, cohorts, batch.labels
        )
        if status != DONE or cohorts.n_axes == 0:
            route[0] = SORTED
            return status

    if cohorts.count > 0:
        status = search_cohorts(
            team, table, cohorts, centers, batch.labels, batch.tally.marks, &has_served
        )
        if status != DONE or has_served:
            route[0] = BY_SKETCHED_COHORTS if cohorts.n_axes > 0 else BY_COHORTS
            return status
        # Units that were crowded together may yet part. Waiting twice as long bounds the waste.
        close_cohorts(cohorts)
        batch.next_sort = 2 * (batch.n_searches + 1)

    route[0] = BY_SCREENS
    return search(team, table, centers, batch.n_units, 1, batch.labels, NULL)


cdef void unlabel_blank_rows(const Table* table, Py_ssize_t* labels) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(table.n_rows):
        if is_blank(table, row):
            labels[row] = -1


cdef void add_stretches(
    void* context, Py_ssize_t start, Py_ssize_t stop, int worker, double* errors
) noexcept nogil:
    cdef const Transform* job = <Transform*>context
    cdef const Table* table = reader_of(job.table, worker)
    cdef Py_ssize_t row, n_features = table.n_features
    cdef const double* center
    cdef double excess
    for row in range(start, stop):
        if not has_gaps(table, row) or is_blank(table, row):
            continue
        center = job.book.exact + job.units[row] * n_features
        excess = observed_square(
            load_row(table, row), inverse_length_of(table, row), center, n_features
        )
        if table.metric == COSINE:
            excess = gapped_square(table, row, center) - excess
        else:
            excess *= stretch_of(table, row) - 1
        errors[job.units[row]] += weight_of(table, row) * excess


cdef Status stretch_errors(
    Team* team, const Batch* batch, const void* centers, double* errors
) noexcept nogil:
    """A tally sums squares over the observed cells. Add what that lacks of the squared distance."""
    cdef Arena arena = Arena(NULL, False)
    cdef const Table* table = &batch.table
    cdef Py_ssize_t n_sums = round_up(batch.n_units, SUMS_ALIGN), unit
    cdef double* sums = <double*>take(&arena, n_sums, sizeof(double))
    cdef Transform job
    job.table, job.units = table, batch.labels
    open_codebook(&job.book, table, batch.n_units)
    take_exact(&job.book, &arena, <const real*>centers)
    if arena.failed:
        return release(&arena, NO_MEMORY)
    memset(sums, 0, n_sums * sizeof(double))
    cdef Status status = add_up(
        team, add_stretches, &job, table.n_rows, 4 * table.n_features + 64, sums, n_sums
    )
    for unit in range(batch.n_units):
        errors[unit] = max(0.0, errors[unit] + sums[unit])
    return release(&arena, status)


cdef Status step_batch(
    Team* team, void* handle, const void* centers, bint measures, Summary* summary, Route* route
) noexcept nogil:
    """Find each row's winner, and summarize each unit's rows. `route` tells how they were found."""
    cdef Batch* batch = <Batch*>handle
    cdef bint had_cohorts = batch.cohorts.count > 0
    cdef Status status = find_winners(team, batch, centers, route)
    batch.n_searches += 1
    if status != DONE:
        if route[0] != BY_SCREENS:  # the cohorts may be half done
            close_cohorts(&batch.cohorts)
            batch.next_sort = batch.n_searches
        return status
    # Cohorts never write the label of a blank row.
    if batch.table.observed != NULL and route[0] != BY_COHORTS:
        unlabel_blank_rows(&batch.table, batch.labels)
    cdef bint are_marked = had_cohorts and route[0] != BY_SCREENS
    status = update_tally(
        team, &batch.table, batch.labels, are_marked, centers, measures, &batch.tally, summary
    )
    if status == DONE and batch.table.observed != NULL and not measures:
        return stretch_errors(team, batch, centers, summary.errors)
    return status
