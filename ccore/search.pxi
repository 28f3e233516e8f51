# The winner search: which rows need one, and which screen they get.

cdef inline Py_ssize_t fill_unsettled(
    const Search* job, Block* block, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """Like `fill_block`, but passes over each row whose winner must still have its lead."""
    cdef Py_ssize_t count = 0, capacity = block.capacity
    cdef double* leads = job.hints.leads
    cdef const double* losses = job.hints.losses
    while start < stop and count < capacity:
        leads[start] -= losses[job.winners[start]]
        block.rows[count] = start
        count += not leads[start] > 0
        start += 1
    block.n_rows = count
    return start


cdef void search_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Search* job = <Search*>context
    cdef const Codebook* book = &job.book
    cdef Block* block = job.blocks[worker]
    cdef Py_ssize_t first, at, n_measured, row = start
    # A screen is dropped once its losers have cost more than it saved.
    cdef double saved = 16.0 * row_cost(book)
    cdef bint rounded = book.step > 0, sketched = rounded and job.sketch_blocks != NULL
    while row < stop:
        first = row
        if job.hints.losses != NULL:
            row = fill_unsettled(job, block, first, stop)
        else:
            row = fill_block(block, first, stop)
            # Results last read on another core are slow to claim, and hold up the tiles' stores.
            for at in range(first, row, 8):
                prefetch_to_write(job.winners + at)
                if job.distances != NULL:
                    prefetch_to_write(job.distances + at)
        # Rows that are to be measured are fetched while the rounded tiles run.
        block.wanted = <const char*>row_of(job.table, first)
        block.n_wanted = (row - first) * book.n_features * sizeof(real) * (job.distances != NULL)
        saved += block.n_rows * row_cost(book)
        if block.n_rows == 0:
            pass
        elif sketched:
            n_measured = search_by_sketch(job, block, job.sketch_blocks[worker])
            saved -= n_measured * 4 * (book.n_features + 256)
            if saved < 0:
                sketched, saved = False, 16.0 * row_cost(book)
        elif rounded:
            screen_rounded(book, job.table, block)
            saved -= settle_block(job, block, book.step) * 12 * (book.n_features + 64)
            rounded = saved > 0
        else:
            screen_direct(book, job.table, block)
            settle_block(job, block, 1)
        if job.n_nearest == 1 and job.distances != NULL:
            measure_pairs(book, job.table, first, row, job.winners, job.distances)


cdef Status search_prepared(
    Team* team, const Table* table, const void* prepared, Py_ssize_t n_nearest,
    Py_ssize_t* winners, double* distances,
) noexcept nogil:
    """Find each row's nearest units, nearest first. Both results are (n_rows, n_nearest).

    Any number of threads may search the same prepared prototypes.
    """
    cdef Search job
    memset(&job, 0, sizeof(Search))
    job.table, job.n_nearest, job.winners, job.distances = table, n_nearest, winners, distances
    job.book = (<const Prepared*>prepared).book
    return run_search(team, &job)


cdef Status run_search(Team* team, Search* job) noexcept nogil:
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t n_rows = job.table.n_rows
    if job.book.panel == NULL:
        return release(&arena, search_unscreened(job, &arena))
    job.blocks = take_blocks(&arena, &job.book, n_rows, team)
    if job.sketch_book.step > 0 and not arena.failed:
        job.sketch_blocks = take_blocks_of(
            job.blocks[0].capacity, &arena, &job.sketch_book,
            threads_for(team, n_rows, row_cost(&job.book)),
        )
    if arena.failed:
        return release(&arena, NO_MEMORY)
    return release(&arena, for_spans(
        team, search_span, job, n_rows, row_cost(&job.book), job.blocks[0].capacity
    ))


cdef Status search_again(
    Team* team, const Table* table, const Hints* hints, const void* centers, Py_ssize_t n_units,
    Py_ssize_t* winners, double* distances,
) noexcept nogil:
    """Find each row's nearest unit. `winners` holds the last ones, if the hints say so."""
    cdef Search job
    cdef Status status
    cdef void* prepared = prepare_with(team, table, centers, n_units)
    cdef void* sketched = NULL
    memset(&job, 0, sizeof(Search))
    job.table, job.n_nearest, job.winners, job.distances = table, 1, winners, distances
    job.hints = hints[0]
    if prepared == NULL:
        return NO_MEMORY
    job.book = (<Prepared*>prepared).book
    if hints.sketch != NULL and job.book.step > LEAST_SKETCHED_STEP:
        sketched = prepare_with(team, hints.sketch, hints.sketch_centers, n_units)
    if sketched != NULL:
        job.sketch_book = (<Prepared*>sketched).book
        job.unit_sketch_error = worst_sketch_error(&job.sketch_book, table.n_features)
    status = run_search(team, &job)
    discard(prepared)
    if sketched != NULL:
        discard(sketched)
    return status


cdef Status search(
    Team* team, const Table* table, const void* centers, Py_ssize_t n_units, Py_ssize_t n_nearest,
    Py_ssize_t* winners, double* distances,
) noexcept nogil:
    cdef void* prepared = prepare_with(team, table, centers, n_units)
    if prepared == NULL:
        return NO_MEMORY
    cdef Status status = search_prepared(team, table, prepared, n_nearest, winners, distances)
    discard(prepared)
    return status


cdef Status search_unscreened(const Search* job, Arena* arena) noexcept nogil:
    cdef Py_ssize_t row, unit, n_units = job.book.n_units
    cdef Py_ssize_t* everyone = <Py_ssize_t*>take(arena, n_units, sizeof(Py_ssize_t))
    if arena.failed:
        return NO_MEMORY
    for unit in range(n_units):
        everyone[unit] = unit
    for row in range(job.table.n_rows):
        rank_shortlist(job, row, everyone, n_units)
    return DONE
