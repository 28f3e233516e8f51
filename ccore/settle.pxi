# From a screened block to its winners. `distance` decides what the screen cannot, and exact ties
# go to the lowest index. So the result is the same whichever screen ran, however rows were cut.

cdef struct Search:
    const Table* table
    Codebook book
    Block** blocks
    Py_ssize_t n_nearest
    Py_ssize_t* winners
    double* distances  # may be null if n_nearest is 1
    Hints hints
    Codebook sketch_book
    Block** sketch_blocks
    double unit_sketch_error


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
    const Codebook* book, Py_ssize_t n_groups, int n_vecs, Block* block, Py_ssize_t* winners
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
        winners[r] = lone_unit(
            scores + r * n_padded, lows + r * n_lows, n_groups, n_vecs, block.limits[r]
        )


cdef inline vec least_above(
    vec low, const real* scores, Py_ssize_t n_vecs, vec limit
) noexcept nogil:
    cdef Py_ssize_t v
    cdef vec score
    for v in range(n_vecs):
        score = v_load(scores + v * LANES)
        low = v_if_less(limit, score, v_min(low, score), low)
    return low


cdef void find_leads(
    const Search* job, const Block* block, const Py_ssize_t* winners, double step
) noexcept nogil:
    """Bound from below how much nearer each lone winner is than the runner-up."""
    cdef const Codebook* book = &job.book
    cdef double leads[MOST_BLOCK_ROWS]
    cdef Py_ssize_t r, first
    cdef vec low, limit
    cdef wide offset, far, near
    for r in range(block.n_rows):
        first, limit = r * book.n_padded, v_set(block.limits[r])
        low = least_above(v_set(REAL_MAX), block.lows + first // TILE_VECS, book.n_groups, limit)
        first += max(winners[r], 0) // GROUP * GROUP
        leads[r] = v_least(least_above(low, block.scores + first, TILE_VECS, limit))
    for r in range(block.n_rows, round_up(block.n_rows, WIDE_LANES)):
        leads[r] = 0
    for r from 0 <= r < block.n_rows by WIDE_LANES:
        offset = w_load(block.offsets + r)
        far = w_sub(w_add(w_load(leads + r), offset), w_load(block.noises + r))
        far = w_sqrt(w_mul(far, w_set(1 / block.growth)))
        near = w_sqrt(w_add(w_load(block.limits + r), offset))
        w_store(leads + r, w_mul(w_sub(far, near), w_set(step)))
    for r in range(block.n_rows):
        job.hints.leads[block.rows[r]] = leads[r] if winners[r] >= 0 else 0


cdef Py_ssize_t settle_block(const Search* job, Block* block, double step) noexcept nogil:
    """Returns how many losers had to be measured. Scores are squares of multiples of `step`."""
    cdef const Codebook* book = &job.book
    cdef Py_ssize_t winners[MOST_BLOCK_ROWS]
    cdef Py_ssize_t doubtful[MOST_BLOCK_ROWS]
    cdef Py_ssize_t r, at, count, n = job.n_nearest, n_doubtful = 0, n_losers = 0
    if n > 1:
        for r in range(block.n_rows):
            block.limits[r], winners[r] = block.offsets[r] + nth_score(book, block, r, n), -1
        widen_limits(block)
    elif book.n_units <= LANES:
        find_lone_winners(book, 1, 1, block, winners)
    elif book.n_groups == 1:
        find_lone_winners(book, 1, TILE_VECS, block, winners)
    else:
        find_lone_winners(book, book.n_groups, TILE_VECS, block, winners)
    if job.hints.leads != NULL:
        find_leads(job, block, winners, step)
    for r in range(block.n_rows):
        job.winners[block.rows[r] * n] = winners[r]
        doubtful[n_doubtful] = r
        n_doubtful += winners[r] < 0
    for at in range(n_doubtful):
        prefetch_row(job.table, block.rows[doubtful[at]])
    for at in range(n_doubtful):
        r = doubtful[at]
        count = make_shortlist(
            block.scores + r * book.n_padded, block.lows + r * book.n_padded // TILE_VECS,
            book.n_units, block.limits[r], block.shortlist,
        )
        rank_shortlist(job, block.rows[r], block.shortlist, count)
        n_losers += count - n
    return n_losers
