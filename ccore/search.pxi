# The winner search. A screen shortlists; `distance` decides, and exact ties go to the lowest
# index. So the result is the same whichever screen ran, and however the rows were cut.

cdef struct Search:
    const Table* table
    Codebook book
    Block** blocks
    Py_ssize_t n_nearest
    Py_ssize_t* winners
    double* distances  # may be null if n_nearest is 1


cdef inline bint is_farther(
    const double* values, const Py_ssize_t* units, Py_ssize_t at, double value, Py_ssize_t unit
) noexcept nogil:
    return values[at] > value or (values[at] == value and units[at] > unit)


cdef void replace_farthest(
    double* values, Py_ssize_t* units, Py_ssize_t size, double value, Py_ssize_t unit
) noexcept nogil:
    """Put an entry in place of the root of a heap that has the farthest on top."""
    cdef Py_ssize_t at = 0, child = 1
    while child < size:
        if child + 1 < size and is_farther(values, units, child + 1, values[child], units[child]):
            child += 1
        if not is_farther(values, units, child, value, unit):
            break
        values[at], units[at] = values[child], units[child]
        at, child = child, 2 * child + 1
    values[at], units[at] = value, unit


cdef inline void clear_heap(double* values, Py_ssize_t* units, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(size):
        values[at], units[at] = INFINITY, 0


cdef double nth_score(
    const Codebook* book, Block* block, Py_ssize_t r, Py_ssize_t n
) noexcept nogil:
    """A score that at least n units do not exceed."""
    cdef bint lanes_suffice = 2 * n <= LANES
    cdef real lows[LANES]
    cdef const real* scores = block.scores + r * book.n_padded
    if lanes_suffice:
        v_store(lows, lane_lows(block.lows + r * book.n_padded // TILE_VECS, book.n_groups))
        scores = lows
    cdef Py_ssize_t at
    clear_heap(block.ranked, block.shortlist, n)
    for at in range(LANES if lanes_suffice else book.n_units):
        if scores[at] < block.ranked[0]:
            replace_farthest(block.ranked, block.shortlist, n, scores[at], at)
    return block.ranked[0]


cdef void rank_shortlist(
    const Search* job, Py_ssize_t row, const Py_ssize_t* shortlist, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t at, unit, n = job.n_nearest
    cdef Py_ssize_t* units = job.winners + row * n
    cdef double value, least
    cdef double* values = &least if job.distances == NULL else job.distances + row * n
    clear_heap(values, units, n)
    for at in range(count):
        value = distance_to(&job.book, shortlist[at], job.table, row)
        if value < values[0]:
            replace_farthest(values, units, n, value, shortlist[at])
    for at in range(n - 1, 0, -1):
        value, unit = values[at], units[at]
        values[at], units[at] = values[0], units[0]
        replace_farthest(values, units, at, value, unit)


cdef inline void find_lone_winners(
    const Codebook* book, Py_ssize_t n_groups, Block* block, Py_ssize_t* winners
) noexcept nogil:
    """Give each row its winner where the screen leaves no doubt, and -1 elsewhere."""
    cdef Py_ssize_t r, n_rows = block.n_rows, n_padded = book.n_padded
    cdef Py_ssize_t n_lows = n_padded // TILE_VECS
    cdef const real* scores = block.scores
    cdef const real* lows = block.lows
    for r in range(n_rows):
        block.limits[r] = block.offsets[r] + v_least(lane_lows(lows + r * n_lows, n_groups))
    widen_limits(block)
    for r in range(n_rows):
        winners[r] = lone_unit(scores + r * n_padded, lows + r * n_lows, n_groups, block.limits[r])


cdef Py_ssize_t settle_block(const Search* job, Py_ssize_t first_row, Block* block) noexcept nogil:
    """Find the winners of a screened block. Returns how many losers had to be measured."""
    cdef const Codebook* book = &job.book
    cdef Py_ssize_t doubtful[MOST_BLOCK_ROWS]
    cdef Py_ssize_t r, at, count, n = job.n_nearest, n_doubtful = 0, n_losers = 0
    cdef Py_ssize_t* winners = job.winners + first_row
    if n > 1:
        for r in range(block.n_rows):
            block.limits[r] = block.offsets[r] + nth_score(book, block, r, n)
        widen_limits(block)
    elif book.n_groups == 1:
        find_lone_winners(book, 1, block, winners)
    else:
        find_lone_winners(book, book.n_groups, block, winners)
    for r in range(block.n_rows):
        doubtful[n_doubtful] = r
        n_doubtful += n > 1 or winners[r] < 0
    for at in range(n_doubtful):
        prefetch_row(job.table, first_row + doubtful[at])
    for at in range(n_doubtful):
        r = doubtful[at]
        count = make_shortlist(
            block.scores + r * book.n_padded, block.lows + r * book.n_padded // TILE_VECS,
            book.n_units, block.limits[r], block.shortlist,
        )
        rank_shortlist(job, first_row + r, block.shortlist, count)
        n_losers += count - n
    if n == 1 and job.distances != NULL:
        measure_pairs(
            book, job.table, first_row, first_row + block.n_rows, job.winners, job.distances
        )
    return n_losers


cdef void search_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Search* job = <Search*>context
    cdef const Codebook* book = &job.book
    cdef Block* block = job.blocks[worker]
    cdef Py_ssize_t at, row = start, n_losers = 0
    cdef bint rounded = book.step > 0
    while row < stop:
        block.n_rows = min(block.capacity, stop - row)
        # Results last read on another core are slow to claim, and would hold up the tiles' stores.
        for at in range(row, row + block.n_rows, 8):
            prefetch_to_write(job.winners + at)
            if job.distances != NULL:
                prefetch_to_write(job.distances + at)
        if rounded:
            screen_rounded(book, job.table, row, block)
        else:
            screen_direct(book, job.table, row, block)
        n_losers += settle_block(job, row, block)
        row += block.n_rows
        # Detail that is too fine for int16 shows in long shortlists.
        rounded &= n_losers * 12 * (book.n_features + 64) < (row - start + 16) * row_cost(book)


cdef struct Prepared:
    Arena arena
    Codebook book


cdef void* prepare(const Table* like, const void* centers, Py_ssize_t n_units) noexcept nogil:
    """Lay prototypes out for tables like this one, in all but their rows. Null without memory."""
    cdef Arena arena = Arena(NULL, False)
    cdef Codebook book
    cdef Prepared* prepared = <Prepared*>take(&arena, 1, sizeof(Prepared))
    open_codebook(&book, like, n_units)
    take_exact(&book, &arena, <const real*>centers)
    if like.n_rows > 2:  # fewer do not pay for packing
        take_screens(&book, &arena, like)
    if arena.failed:
        release(&arena, NO_MEMORY)
        return NULL
    if book.panel != NULL:
        pack_screens(&book, like)
    prepared[0] = Prepared(arena, book)
    return prepared


cdef void discard(void* prepared) noexcept nogil:
    cdef Arena arena = (<Prepared*>prepared).arena
    release(&arena, DONE)


cdef Status search_prepared(
    Team* team, const Table* table, const void* prepared, Py_ssize_t n_nearest,
    Py_ssize_t* winners, double* distances,
) noexcept nogil:
    """Find each row's nearest units, nearest first. Both results are (n_rows, n_nearest).

    Any number of threads may search the same prepared prototypes.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef Search job = Search(
        table, (<const Prepared*>prepared).book, NULL, n_nearest, winners, distances
    )
    if job.book.panel == NULL:
        return release(&arena, search_unscreened(&job, &arena))
    job.blocks = take_blocks(&arena, &job.book, table.n_rows, team)
    if arena.failed:
        return release(&arena, NO_MEMORY)
    return release(&arena, for_spans(
        team, search_span, &job, table.n_rows, row_cost(&job.book), job.blocks[0].capacity
    ))


cdef Status search(
    Team* team, const Table* table, const void* centers, Py_ssize_t n_units, Py_ssize_t n_nearest,
    Py_ssize_t* winners, double* distances,
) noexcept nogil:
    cdef void* prepared = prepare(table, centers, n_units)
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
