# The search of grouped units: see groups.pxi for the bound.
#
# A worker takes a chunk of rows. Each row first meets its home, which gives it an upper bound, and
# then the groups that this does not rule out. The rows that want a group meet it together, and
# each keeps a heap of the nearest units that it has measured.

cdef struct Chunk:  # one worker's
    Table table  # with the chunk's rounded rows
    Py_ssize_t start
    Py_ssize_t n_rows
    Py_ssize_t n_words  # of a set of rows
    Py_ssize_t n_met  # groups, by all the rows so far
    double saved  # see `search_span`
    Block* block
    real* scores  # (n_rows, pivots.n_padded)
    Py_ssize_t* homes
    real* home_scores
    double* distances  # the heaps' values, unless the caller has room for them
    uint64_t* first_visits  # for each group, a set of rows
    uint64_t* later_visits


cdef struct GroupSearch:
    const Table* table
    const Groups* groups
    Py_ssize_t n_nearest
    Py_ssize_t* winners
    double* distances
    Py_ssize_t chunk_size
    Chunk** chunks


cdef inline void add_to_set(uint64_t* rows, Py_ssize_t r) noexcept nogil:
    rows[<size_t>r // 64] |= <uint64_t>1 << (<size_t>r % 64)


cdef inline double* heap_of(
    const GroupSearch* job, const Chunk* own, Py_ssize_t row
) noexcept nogil:
    if job.distances != NULL:
        return job.distances + row * job.n_nearest
    return own.distances + (row - own.start)


cdef inline double reach_of(
    const GroupSearch* job, const Chunk* own, Py_ssize_t row
) noexcept nogil:
    """The length, or chord, beyond which a unit is of no use to a row."""
    cdef double farthest = heap_of(job, own, row)[0]
    if job.table.metric == COSINE:
        return sqrt(2 * farthest + cosine_noise(job.table.n_features))
    return farthest


cdef inline Py_ssize_t nearest_pivot(const real* scores, Py_ssize_t n_padded) noexcept nogil:
    cdef vec least = v_set(v_least(lane_lows(scores, n_padded // LANES)))
    cdef Py_ssize_t first = 0
    while not v_not_above(v_load(scores + first), least):
        first += LANES
    return first + lowest_bit(v_not_above(v_load(scores + first), least))


cdef void find_homes(const GroupSearch* job, Chunk* own) noexcept nogil:
    """A row first visits its nearest pivots' groups: enough of them to fill its heap."""
    cdef const Groups* groups = job.groups
    cdef Block* block = own.block
    cdef Py_ssize_t r, g, first, n_met, row = own.start, stop = own.start + own.n_rows
    cdef Py_ssize_t n_padded = groups.pivots.n_padded, n_scored = round_up(groups.count, LANES)
    cdef real* block_scores = block.scores
    cdef real* scores
    while row < stop:
        first = row - own.start
        row = fill_block(block, row, stop)
        block.scores = own.scores + first * n_padded
        screen_direct(&groups.pivots, &own.table, block)
        for r in range(first, first + block.n_rows):
            if groups.origin != NULL and own.saved > 0:
                own.table.roundings[r] = round_row(
                    &own.table, own.start + r, groups.origin,
                    own.table.codes + r * round_up(own.table.n_features, 2),
                )
            scores = own.scores + r * n_padded
            g = own.homes[r] = nearest_pivot(scores, n_scored)
            own.home_scores[r] = scores[g]
            n_met = 0
            while True:
                add_to_set(own.first_visits + g * own.n_words, r)
                n_met += groups.all[g].book.n_units
                if n_met >= UNITS_FIRST_MET * job.n_nearest - 1:
                    break
                scores[g] = INFINITY
                g = nearest_pivot(scores, n_scored)
    block.scores = block_scores


cdef void find_later_visits(const GroupSearch* job, Chunk* own) noexcept nogil:
    cdef const Groups* groups = job.groups
    cdef Py_ssize_t r, first, g, at, n_padded = groups.pivots.n_padded
    cdef Margin margin = groups.margin
    cdef vec reach, from_home, bar
    cdef uint64_t bits
    for r in range(own.n_rows):
        reach = v_set(at_most(reach_of(job, own, own.start + r), margin))
        from_home = v_set(at_most(own.home_scores[r], margin))
        for first from 0 <= first < groups.count by LANES:
            at = own.homes[r] * n_padded + first
            bar = v_sub(from_home, v_load(groups.edges + at))
            bar = v_fma(v_load(groups.gradients + at), reach, bar)
            bits = v_not_above(at_least(v_load(own.scores + r * n_padded + first), margin), bar)
            while bits:
                g = first + lowest_bit(bits)
                bits &= bits - 1
                add_to_set(own.later_visits + g * own.n_words, r)
    for at in range(groups.count * own.n_words):
        own.later_visits[at] &= ~own.first_visits[at]


cdef void meet_group(const GroupSearch* job, Chunk* own, const Group* group) noexcept nogil:
    """Screen the block's rows, and measure the units that may enter their heaps."""
    cdef const Codebook* book = &group.book
    cdef Block* block = own.block
    cdef Py_ssize_t r, at, row, unit, count, n = job.n_nearest, n_losers = 0
    cdef double value, reach, per_quantum = 1
    cdef double* heap
    if book.quantum > 0 and own.saved > 0:
        screen_rounded(book, &own.table, block)
        per_quantum = 1 / book.quantum
    else:
        screen_direct(book, &own.table, block)
    for r in range(block.n_rows):
        reach = reach_of(job, own, block.rows[r]) * per_quantum
        block.limits[r] = reach * reach
        if n == 1 or (n < book.n_units and reach == INFINITY):
            block.limits[r] = min(block.limits[r], block.offsets[r] + nth_score(book, block, r, n))
    widen_limits(block)

    for r in range(block.n_rows):
        count = shortlist_row(book, block, r)
        row = block.rows[r]
        heap = heap_of(job, own, row)
        for at in range(count):
            value = distance_to(book, block.shortlist[at], &own.table, row)
            unit = group.units[block.shortlist[at]]
            if is_farther(heap, job.winners + row * n, 0, value, unit):
                replace_farthest(heap, job.winners + row * n, n, value, unit)
        n_losers += max(0, count - n)
    own.n_met += block.n_rows
    if own.saved > 0:
        own.saved += saved_by_rounding(book, block.n_rows, n_losers)


cdef void visit_groups(const GroupSearch* job, Chunk* own, const uint64_t* visits) noexcept nogil:
    cdef Block* block = own.block
    cdef Py_ssize_t g, word
    cdef uint64_t bits
    for g in range(job.groups.count):
        block.n_rows = 0
        for word in range(own.n_words):
            bits = visits[g * own.n_words + word]
            while bits:
                block.rows[block.n_rows] = own.start + 64 * word + lowest_bit(bits)
                bits &= bits - 1
                block.n_rows += 1
                if block.n_rows == block.capacity:
                    meet_group(job, own, job.groups.all + g)
                    block.n_rows = 0
        if block.n_rows > 0:
            meet_group(job, own, job.groups.all + g)


cdef void search_chunk(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const GroupSearch* job = <GroupSearch*>context
    cdef Chunk* own = job.chunks[worker]
    cdef Py_ssize_t row, n = job.n_nearest
    own.start = own.table.first_rounded = start
    own.n_rows = stop - start
    own.n_words = (own.n_rows + 63) // 64
    own.saved = <double>HEAD_START * row_cost(&job.groups.widest)
    cdef Py_ssize_t n_bytes = job.groups.pivots.n_padded * own.n_words * sizeof(uint64_t)
    memset(own.first_visits, 0, n_bytes)
    memset(own.later_visits, 0, n_bytes)
    for row in range(start, stop):
        clear_heap(heap_of(job, own, row), job.winners + row * n, n)
    find_homes(job, own)
    visit_groups(job, own, own.first_visits)
    find_later_visits(job, own)
    visit_groups(job, own, own.later_visits)
    for row in range(start, stop):
        sort_heap(heap_of(job, own, row), job.winners + row * n, n)


cdef uintptr_t lay_out_chunk(Chunk* own, const GroupSearch* job, uintptr_t next) noexcept nogil:
    cdef Py_ssize_t size = job.chunk_size, n_padded = job.groups.pivots.n_padded
    cdef Py_ssize_t n_codes = round_up(job.table.n_features, 2) if job.groups.origin != NULL else 0
    cdef Py_ssize_t n_words = n_padded * ((size + 63) // 64)
    own.scores = <real*>carve(&next, (size + TILE_ROWS) * n_padded, sizeof(real))
    own.homes = <Py_ssize_t*>carve(&next, size, sizeof(Py_ssize_t))
    own.home_scores = <real*>carve(&next, size, sizeof(real))
    own.distances = <double*>carve(&next, size, sizeof(double))
    own.first_visits = <uint64_t*>carve(&next, n_words, sizeof(uint64_t))
    own.later_visits = <uint64_t*>carve(&next, n_words, sizeof(uint64_t))
    own.table.roundings = <Rounding*>carve(&next, size, sizeof(Rounding))
    own.table.codes = <int16_t*>carve(&next, size * n_codes, sizeof(int16_t))
    return next


cdef Status search_groups(
    Team* team, const Table* table, const Groups* groups, Py_ssize_t n_nearest,
    Py_ssize_t* winners, double* distances,
) noexcept nogil:
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t n_rows = table.n_rows, cost = GROUPS_MET * row_cost(&groups.widest)
    cdef int worker, n_workers = threads_for(team, n_rows, cost)
    cdef Py_ssize_t row_bytes = groups.pivots.n_padded * sizeof(real) + 2 * table.n_features
    cdef Py_ssize_t size = min(CHUNK_BYTES // row_bytes + 1, CHUNK_ROWS_PER_GROUP * groups.count)
    if n_workers > 1:
        size = min(size, n_rows // (CHUNKS_PER_THREAD * n_workers) + 1)
    cdef GroupSearch job = GroupSearch(
        table, groups, n_nearest, winners, distances, max(1, min(size, n_rows)), NULL
    )
    cdef Chunk measured
    cdef Chunk* own
    cdef Py_ssize_t n_bytes = lay_out_chunk(&measured, &job, sizeof(Chunk))
    cdef Block** blocks = take_blocks_for(n_workers, &arena, &groups.widest, n_rows)
    job.chunks = <Chunk**>take(&arena, n_workers, sizeof(Chunk*))
    for worker in range(n_workers):
        own = <Chunk*>take(&arena, n_bytes, 1)
        if arena.failed:
            return release(&arena, NO_MEMORY)
        own.table = reader_of(table, worker)[0]
        own.block = blocks[worker]
        own.n_met = 0
        lay_out_chunk(own, &job, <uintptr_t>(own + 1))
        job.chunks[worker] = own
    cdef Status status = for_spans_of(job.chunk_size, team, search_chunk, &job, n_rows, cost)
    report_rounded(table, blocks, n_workers)
    for worker in range(0 if table.n_groups_met == NULL else n_workers):
        table.n_groups_met[0] += job.chunks[worker].n_met
    return release(&arena, status)


cdef Status try_groups(
    const Table* table, const Groups* groups, Py_ssize_t n_nearest, bint* do_pay
) noexcept nogil:
    """Search a few of the table's rows, to see whether they pass over enough groups."""
    cdef Arena arena = Arena(NULL, False)
    cdef Team alone = lone_team()
    cdef Py_ssize_t at, n_met = 0, n_features = table.n_features
    cdef real* cells = <real*>take(&arena, N_TRIAL_ROWS * n_features, sizeof(real))
    cdef Py_ssize_t* units = <Py_ssize_t*>take(&arena, N_TRIAL_ROWS * n_nearest, sizeof(Py_ssize_t))
    cdef double* distances = <double*>take(&arena, N_TRIAL_ROWS * n_nearest, sizeof(double))
    cdef Table sample
    if arena.failed:
        return release(&arena, NO_MEMORY)
    for at in range(N_TRIAL_ROWS):
        copy_filled(table, at * table.n_rows // N_TRIAL_ROWS, NULL, cells + at * n_features)
    cdef Status status = view_centers(&alone, &arena, table, cells, N_TRIAL_ROWS, &sample)
    sample.n_groups_met = &n_met
    if status == DONE:
        status = search_groups(&alone, &sample, groups, n_nearest, units, distances)
    do_pay[0] = 100 * n_met <= MOST_PERCENT_OF_GROUPS_MET * N_TRIAL_ROWS * groups.count
    return release(&arena, status)
