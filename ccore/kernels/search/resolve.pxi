# From a screened block to its winners. `distance` decides what the screen cannot, and exact ties
# go to the lowest index. So the result is the same whichever screen ran, however rows were cut.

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
    return (values[at] > value) | ((values[at] == value) & (units[at] > unit))


cdef void replace_farthest(
    double* values, Py_ssize_t* units, Py_ssize_t size, double value, Py_ssize_t unit
) noexcept nogil:
    """Put an entry in place of the root of a heap that has the farthest on top."""
    cdef Py_ssize_t at = 0, child = 1
    while child < size:
        if child + 1 < size:  # no branch could predict which
            child += is_farther(values, units, child + 1, values[child], units[child])
        if not is_farther(values, units, child, value, unit):
            break
        values[at], units[at] = values[child], units[child]
        at, child = child, 2 * child + 1
    values[at], units[at] = value, unit


cdef inline void clear_heap(double* values, Py_ssize_t* units, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(size):
        values[at], units[at] = INFINITY, 0


cdef inline void sort_heap(double* values, Py_ssize_t* units, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t at, unit
    cdef double value
    for at in range(size - 1, 0, -1):
        value, unit = values[at], units[at]
        values[at], units[at] = values[0], units[0]
        replace_farthest(values, units, at, value, unit)


cdef inline real count_below(real bar, const real* scores, Py_ssize_t count) noexcept nogil:
    cdef vec total = v_set(0)
    cdef Py_ssize_t at
    for at from 0 <= at < count by LANES:
        total = v_add(total, v_if_less(v_load(scores + at), v_set(bar), v_set(1), v_set(0)))
    return v_total(total)


cdef real nth_least(const real* scores, Py_ssize_t count, Py_ssize_t n) noexcept nogil:
    """Of whole vectors; after ties, a greater one. Each that may be it is ranked among all, in an
    order that halves a sorted run.
    """
    cdef real n_below, too_low = -INFINITY, enough = INFINITY
    cdef Py_ssize_t at, step = 1
    while 2 * step <= count:
        step *= 2
    while step > 0:
        for at from step - 1 <= at < count by 2 * step:
            if (too_low < scores[at]) & (scores[at] < enough):
                n_below = count_below(scores[at], scores, count)
                if n_below == n - 1:
                    return scores[at]
                too_low = scores[at] if n_below < n else too_low
                enough = enough if n_below < n else scores[at]
        step //= 2
    return enough


cdef inline double nth_score(
    const Codebook* book, Block* block, Py_ssize_t r, Py_ssize_t n
) noexcept nogil:
    """A score that at least n units do not exceed. Among enough lows, the n-th least will do."""
    cdef const real* lows = block.lows + r * book.n_padded // TILE_VECS
    cdef vec least
    if n == 1 or 2 * n <= LANES:
        least = lane_lows(lows, book.n_tiles)
        for _ in range(n - 1):
            least = v_if_less(v_set(v_least(least)), least, least, v_set(INFINITY))
        return v_least(least)
    if 2 * n <= book.n_units // TILE_VECS:
        return nth_least(lows, book.n_tiles * LANES, n)
    return nth_least(block.scores + r * book.n_padded, round_up(book.n_units, LANES), n)


cdef inline Py_ssize_t nearest_listed(
    const Codebook* book, const Table* table, Py_ssize_t row, const Py_ssize_t* shortlist,
    Py_ssize_t count,
) noexcept nogil:
    cdef Py_ssize_t at, is_nearer, winner = 0
    cdef double value, least = INFINITY
    for at in range(count):  # no branch could predict it
        value = distance_to(book, shortlist[at], table, row)
        is_nearer = (value < least) | ((value == least) & (shortlist[at] < winner))
        winner += (shortlist[at] - winner) & -is_nearer
        least = min(least, value)
    return winner


cdef void rank_shortlist(
    const Search* job, Py_ssize_t row, const Py_ssize_t* shortlist, Py_ssize_t count
) noexcept nogil:
    """A single winner's distance is left to `measure_pairs`. The list is in order."""
    cdef Py_ssize_t at, n = job.n_nearest
    cdef Py_ssize_t* units = job.winners + row * n
    # Under COSINE, a row with one observed cell lies on most units, of which the first wins.
    if n == 1 and goes_by_chord(&job.book) and count > LANES:
        if distance_to(&job.book, shortlist[0], job.table, row) == 0:
            count = 1
    if n == 1:
        units[0] = nearest_listed(&job.book, job.table, row, shortlist, count)
        return
    cdef double* values = job.distances + row * n
    cdef double value
    clear_heap(values, units, n)
    for at in range(count):
        value = distance_to(&job.book, shortlist[at], job.table, row)
        if value < values[0]:
            replace_farthest(values, units, n, value, shortlist[at])
    sort_heap(values, units, n)


cdef bint rank_by_estimates(
    const Search* job, Block* block, Py_ssize_t row, Py_ssize_t count
) noexcept nogil:
    """`rank_shortlist` for a sparse row, without expanding it. False if there is a near tie."""
    cdef const Codebook* book = &job.book
    cdef Cells cells = cells_of(job.table, row)
    cdef Py_ssize_t at, n = job.n_nearest, n_ranked = min(n + 1, count)
    cdef double* scores = block.heap_scores
    cdef Py_ssize_t* units = block.heap_units
    cdef double score, factor = inverse_length_of(job.table, row)
    clear_heap(scores, units, n_ranked)
    for at in range(count):
        score = estimate_score(book, block.shortlist[at], cells, factor)
        if score < scores[0]:
            replace_farthest(scores, units, n_ranked, score, block.shortlist[at])
    sort_heap(scores, units, n_ranked)
    for at in range(1, n_ranked):
        if not are_apart(book, cells, scores[at - 1], scores[at]):
            return False
    for at in range(n):
        job.winners[row * n + at] = units[at]
        if n > 1:
            job.distances[row * n + at] = quick_distance_to(book, units[at], job.table, row)
    return True


cdef inline void find_lone_winners(
    const Codebook* book, Py_ssize_t n_tiles, int n_vecs, Block* block, Py_ssize_t* winners
) noexcept nogil:
    """Give each row its winner where the screen leaves just one, and -1 where it is unresolved."""
    cdef Py_ssize_t r, n_rows = block.n_rows, n_padded = book.n_padded
    cdef Py_ssize_t n_lows = n_padded // TILE_VECS
    cdef const real* scores = block.scores
    cdef const real* lows = block.lows
    for r in range(n_rows):
        block.limits[r] = block.offsets[r] + v_least(lane_lows(lows + r * n_lows, n_tiles))
    if goes_by_chord(book):
        for r in range(n_rows):
            block.limits[r] += block.least_doubts[r]
    widen_limits(block)
    for r in range(n_rows):
        winners[r] = lone_unit(
            scores + r * n_padded, lows + r * n_lows, n_tiles, n_vecs, block.limits[r]
        )


cdef Py_ssize_t resolve_block(const Search* job, Block* block) noexcept nogil:
    """Returns how many losers had to be measured."""
    cdef const Codebook* book = &job.book
    cdef Py_ssize_t winners[MOST_BLOCK_ROWS]
    cdef Py_ssize_t unresolved[MOST_BLOCK_ROWS]
    cdef Py_ssize_t r, at, count, n = job.n_nearest, n_unresolved = 0, n_losers = 0
    if n > 1:
        for r in range(block.n_rows):
            block.limits[r] = block.offsets[r] + nth_score(book, block, r, n)
            if goes_by_chord(book):
                block.limits[r] += block.any_doubts[r]
            winners[r] = -1
        widen_limits(block)
    elif book.n_units <= LANES:
        find_lone_winners(book, 1, 1, block, winners)
    elif book.n_tiles == 1:
        find_lone_winners(book, 1, TILE_VECS, block, winners)
    else:
        find_lone_winners(book, book.n_tiles, TILE_VECS, block, winners)
    for r in range(block.n_rows):
        job.winners[block.rows[r] * n] = winners[r]
        unresolved[n_unresolved] = r
        n_unresolved += winners[r] < 0
    for at in range(n_unresolved):
        prefetch_row(job.table, block.rows[unresolved[at]])
    for at in range(n_unresolved):
        r = unresolved[at]
        count = shortlist_row(book, block, r)
        if not (book.is_sparse and rank_by_estimates(job, block, block.rows[r], count)):
            rank_shortlist(job, block.rows[r], block.shortlist, count)
        n_losers += count - n
    return n_losers
