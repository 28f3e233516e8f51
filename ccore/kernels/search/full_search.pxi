# Searches in which every row meets every unit.

cdef inline double saved_by_rounding(
    const Codebook* book, Py_ssize_t n_rows, Py_ssize_t n_losers
) noexcept nogil:
    cdef Py_ssize_t loser_cost = SHORTLISTED_FEATURE_COST * (book.n_features + MEASURING_OVERHEAD)
    return n_rows * row_cost(book) - n_losers * loser_cost


cdef void search_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Search job = (<Search*>context)[0]
    job.table = reader_of(job.table, worker)
    cdef const Codebook* book = &job.book
    cdef Block* block = job.blocks[worker]
    cdef Py_ssize_t first, at, row = start
    # The rounded screen is dropped once its losers have cost more than it saved.
    cdef double saved = <double>HEAD_START * row_cost(book) if book.quantum > 0 else 0
    while row < stop:
        first = row
        row = fill_block(block, first, stop)
        # Results last read on another core are slow to claim, and hold up the tiles' stores.
        for at from first <= at < row by INDICES_PER_LINE:
            prefetch_to_write(job.winners + at)
            if job.distances != NULL:
                prefetch_to_write(job.distances + at)
        if saved > 0:
            block.upcoming = bytes_of_rows(job.table, row, row + block.n_rows)
            screen_rounded(book, job.table, block)
            saved += saved_by_rounding(book, block.n_rows, resolve_block(&job, block))
        else:
            screen_direct(book, job.table, block)
            resolve_block(&job, block)
        if job.n_nearest == 1 and job.distances != NULL:
            measure_pairs(book, job.table, first, row, job.winners, job.distances)


cdef Status search_book(
    Team* team, const Table* table, const Codebook* book, Py_ssize_t n_nearest,
    Py_ssize_t* winners, double* distances,
) noexcept nogil:
    cdef Arena arena = Arena(NULL, False)
    cdef Search job = Search(table, book[0], NULL, n_nearest, winners, distances)
    job.blocks = take_blocks(&arena, book, table.n_rows, team)
    if arena.failed:
        return release(&arena, NO_MEMORY)
    cdef Status status = for_spans(
        team, search_span, &job, table.n_rows, row_cost(book), job.blocks[0].capacity
    )
    report_rounded(table, job.blocks, threads_for(team, table.n_rows, row_cost(book)))
    return release(&arena, status)


cdef struct ListedSearch:
    Search search
    const Py_ssize_t* rows


cdef void search_listed_span(
    void* context, Py_ssize_t start, Py_ssize_t stop, int worker
) noexcept nogil:
    cdef Search job = (<ListedSearch*>context).search
    cdef const Py_ssize_t* rows = (<ListedSearch*>context).rows
    cdef Block* block = job.blocks[worker]
    cdef Py_ssize_t at
    job.table = reader_of(job.table, worker)
    while start < stop:
        block.n_rows = min(block.capacity, stop - start)
        memcpy(block.rows, rows + start, block.n_rows * sizeof(Py_ssize_t))
        start += block.n_rows
        for at in range(start, min(start + block.n_rows, stop)):
            prefetch_row(job.table, rows[at])
        screen_direct(&job.book, job.table, block)
        resolve_block(&job, block)


cdef Status search_listed(
    Team* team, const Table* table, const Py_ssize_t* rows, Py_ssize_t n_listed,
    const real* centers, Py_ssize_t n_units, Py_ssize_t* winners,
) noexcept nogil:
    """The winners of some rows among a few units, each at its row's place in `winners`."""
    cdef Arena arena = Arena(NULL, False)
    cdef ListedSearch job
    cdef Codebook* book = &job.search.book
    cdef Table like = table[0]  # so that blocks are taken for the listed rows alone
    like.n_rows = n_listed
    job.rows = rows
    job.search.table = table
    job.search.n_nearest = 1
    job.search.winners = winners
    job.search.distances = NULL
    job.search.blocks = open_direct(book, &arena, &like, centers, n_units, WINNERS, team)
    if arena.failed:
        return release(&arena, NO_MEMORY)
    return release(&arena, for_spans(
        team, search_listed_span, &job, n_listed, row_cost(book), job.search.blocks[0].capacity
    ))
