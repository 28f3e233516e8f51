# The order of the rows in cohorts: by winner, and then roughly by the distance from it. Rows with
# gaps come last, as a cohort without any is scored in half the time. Where a cohort spans several
# winners, those are ranked so that neighbours follow each other.
#
# Any order gives the same winners. Each section of the table is sorted apart, so that the
# scattered visits to its rows hit a cache.

cdef struct Sorting:
    const Table* table
    const Cohorts* cohorts
    Py_ssize_t* winners
    const double* distances
    Py_ssize_t* ranks  # of the units
    Py_ssize_t section
    Py_ssize_t n_bins  # of the distances from one winner
    Py_ssize_t n_keys
    char* scratch
    Py_ssize_t scratch_bytes  # for each worker


cdef struct SortScratch:
    double* farthest  # for each unit, of the rows that it wins
    double* bins_per_distance  # for each unit
    uint32_t* keys  # for each row of a section
    Py_ssize_t* next_slots  # for each key


cdef uintptr_t lay_out_sort(SortScratch* own, const Sorting* job, uintptr_t next) noexcept nogil:
    cdef Py_ssize_t n_units = job.cohorts.n_units
    own.farthest = <double*>carve(&next, n_units, sizeof(double))
    own.bins_per_distance = <double*>carve(&next, n_units, sizeof(double))
    own.keys = <uint32_t*>carve(&next, job.section, sizeof(uint32_t))
    own.next_slots = <Py_ssize_t*>carve(&next, job.n_keys + 1, sizeof(Py_ssize_t))
    return next


cdef inline bint ties_for_all(const Table* table, Py_ssize_t row) noexcept nogil:
    """Whether no unit is nearer than another: to a blank row, or under COSINE to one of zeros."""
    return inverse_length_of(table, row) == 0 or is_blank(table, row)


cdef void sort_section(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    """A counting sort."""
    cdef const Sorting* job = <Sorting*>context
    cdef Py_ssize_t* winners = job.winners
    cdef const double* distances = job.distances
    cdef Py_ssize_t* row_numbers = job.cohorts.row_numbers
    cdef Py_ssize_t row, unit, key, n_units = job.cohorts.n_units, n_bins = job.n_bins
    cdef double bin
    cdef SortScratch own
    lay_out_sort(&own, job, <uintptr_t>(job.scratch + worker * job.scratch_bytes))

    memset(own.farthest, 0, n_units * sizeof(double))
    for row in range(start, stop):
        if ties_for_all(job.table, row):
            winners[row] = 0  # which a search of the sketches need not have found
        if distances[row] > own.farthest[winners[row]]:
            own.farthest[winners[row]] = distances[row]
    for unit in range(n_units):
        own.bins_per_distance[unit] = (n_bins - 0.5) / (own.farthest[unit] + LEAST_RADIUS)

    memset(own.next_slots, 0, (job.n_keys + 1) * sizeof(Py_ssize_t))
    for row in range(start, stop):
        bin = distances[row] * own.bins_per_distance[winners[row]]
        # That is NaN for a blank row, or after an overflow.
        key = (job.ranks[winners[row]] + n_units * has_gaps(job.table, row)) * n_bins
        key += <Py_ssize_t>bin if bin > 0 else 0
        own.keys[row - start] = <uint32_t>key
        own.next_slots[key + 1] += 1
    own.next_slots[0] = start
    for key in range(job.n_keys):
        own.next_slots[key + 1] += own.next_slots[key]

    for row in range(start, stop):
        key = own.keys[row - start]
        row_numbers[own.next_slots[key]] = row
        own.next_slots[key] += 1


cdef Status rank_units(Team* team, Arena* arena, Sorting* job, const void* centers) noexcept nogil:
    cdef Py_ssize_t rank, n_units = job.cohorts.n_units, n_leaves = n_units // UNITS_PER_RANKED_LEAF
    cdef Table units
    job.ranks = <Py_ssize_t*>take(arena, n_units, sizeof(Py_ssize_t))
    if arena.failed:
        return NO_MEMORY
    for rank in range(n_units):
        job.ranks[rank] = rank
    if n_units < LEAST_UNITS_TO_RANK or job.cohorts.count > RANKED_COHORTS_PER_UNIT * n_units:
        return DONE

    cdef real* means = <real*>take(arena, n_leaves * job.table.n_features, sizeof(real))
    cdef Py_ssize_t* order = <Py_ssize_t*>take(arena, n_units, sizeof(Py_ssize_t))
    cdef Py_ssize_t* ends = <Py_ssize_t*>take(arena, n_leaves, sizeof(Py_ssize_t))
    if arena.failed:
        return NO_MEMORY
    units = dense_table(centers, n_units, job.table.n_features, EUCLIDEAN)
    cdef Status status = split_rows(team, &units, NULL, 0, n_leaves, means, order, ends)
    for rank in range(n_units if status == DONE else 0):
        job.ranks[order[rank]] = rank
    return status


cdef Status sort_rows(
    Team* team, const Table* table, const Cohorts* cohorts, const void* centers,
    Py_ssize_t* winners, const double* distances,
) noexcept nogil:
    """Fill the cohorts' `row_numbers`."""
    cdef Arena arena = Arena(NULL, False)
    cdef Sorting job = Sorting(
        table, cohorts, winners, distances, NULL, table.n_rows, 0, 0, NULL, 0
    )
    cdef SortScratch measured
    cdef Py_ssize_t slot, n_rows = table.n_rows, n_units = cohorts.n_units
    cdef Py_ssize_t enough = n_units * (COHORTS_PER_UNIT * cohorts.size + table.n_features)
    while job.section > max(<Py_ssize_t>LEAST_SECTION, enough):
        job.section = (job.section + 1) // 2
    job.section = round_up(job.section, cohorts.size)
    job.n_bins = job.section // (ROWS_PER_DISTANCE_BIN * n_units) + 1
    job.n_bins = min(job.n_bins, <Py_ssize_t>MOST_DISTANCE_BINS)
    job.n_keys = n_units * job.n_bins * (1 + (table.observed != NULL))

    cdef Py_ssize_t n_workers = min(<Py_ssize_t>team.n_threads, n_rows // job.section + 1)
    job.scratch_bytes = round_up(lay_out_sort(&measured, &job, 0) + APART, CACHE_LINE)
    job.scratch = <char*>take(&arena, n_workers, job.scratch_bytes)
    cdef Status status = rank_units(team, &arena, &job, centers)
    if status == DONE:
        status = for_spans_of(job.section, team, sort_section, &job, n_rows, 64)
    if status != DONE:
        return release(&arena, status)
    for slot in range(n_rows, cohorts.n_slots):
        cohorts.row_numbers[slot] = cohorts.row_numbers[n_rows - 1]
    return release(&arena, status)
