# Links between units. A row adds to the links from its winner to the nearest two of that unit's
# neighbours, by a Gaussian of its distance from each. A missing cell lies at the winner's mean.
#
# Rows are sorted by winner, so that one thread owns each unit's sums, and lays out the unit's
# neighbours once, across the vector lanes.

cdef enum:
    NEIGHBOR_VECTORS = N_NEIGHBORS // WIDE_LANES
    LINK_RUN = 32
    LEAST_LINK_POWER = -120  # of two, which float32 still has
    LINK_ROWS_AHEAD = 8
    LINK_TILE = 4  # rows that are measured side by side


cdef struct Linking:
    const Table* table
    const double* means
    const Py_ssize_t* neighbors
    const double* sharpness
    double* strengths
    Py_ssize_t* rows  # those with weight, by winner; then a few zeros, to fill a tile
    Py_ssize_t* starts  # of each unit's run of `rows`, and then the end
    double* panels  # for each worker, (n_features, N_NEIGHBORS); then LINK_TILE rows
    double* mean_squares  # for sparse rows, which need no panel; else null


cdef inline Py_ssize_t link_room(Py_ssize_t n_features) noexcept nogil:
    return n_features * N_NEIGHBORS + LINK_TILE * round_up(n_features, SUMS_ALIGN) + CACHE_LINE


cdef inline void widen_row(
    const Table* table, Py_ssize_t row, Py_ssize_t later_row, const double* mean, double* out
) noexcept nogil:
    cdef const real* cells = load_row(table, row)
    cdef const char* later = locate_row(table, later_row)
    cdef Py_ssize_t at, n_features = table.n_features
    cdef wide values, factor = w_set(inverse_length_of(table, row))
    cdef bint fills = has_gaps(table, row)
    prefetch_cell(table, later, round_up(n_features, WIDE_LANES) - 1)
    for at from 0 <= at < n_features by WIDE_LANES:
        prefetch_cell(table, later, at)
        values = w_mul(widen(cells + at, n_features - at), factor)
        if fills:
            values = w_if_less(
                values, w_set(INFINITY), values, w_load_some(mean + at, n_features - at)
            )
        w_store(out + at, values)


cdef inline void squares_to_neighbors(
    const Table* table, const Py_ssize_t* rows, const double* mean, double* panel, double* squares
) noexcept nogil:
    """For LINK_TILE rows."""
    cdef Py_ssize_t at, n_features = table.n_features, width = round_up(n_features, SUMS_ALIGN)
    cdef double* cells = panel + n_features * N_NEIGHBORS
    cdef wide totals[LINK_TILE][NEIGHBOR_VECTORS]
    cdef wide difference
    cdef int r, k
    for r in range(LINK_TILE):
        widen_row(table, rows[r], rows[r + LINK_ROWS_AHEAD], mean, cells + r * width)
    for r in range(LINK_TILE):
        for k in range(NEIGHBOR_VECTORS):
            totals[r][k] = w_set(0)
    for at in range(n_features):
        for r in range(LINK_TILE):
            for k in range(NEIGHBOR_VECTORS):
                difference = w_sub(
                    w_set(cells[r * width + at]), w_load(panel + at * N_NEIGHBORS + k * WIDE_LANES)
                )
                totals[r][k] = w_fma(difference, difference, totals[r][k])
    for r in range(LINK_TILE):
        for k in range(NEIGHBOR_VECTORS):
            w_store(squares + r * N_NEIGHBORS + k * WIDE_LANES, totals[r][k])


cdef void sparse_squares_to_neighbors(
    const Linking* job, const Table* table, Py_ssize_t row, Py_ssize_t unit, double* squares
) noexcept nogil:
    cdef Py_ssize_t other
    cdef int slot
    for slot in range(N_NEIGHBORS):
        other = job.neighbors[unit * N_NEIGHBORS + slot]
        squares[slot] = 0 if other == unit else sparse_squared_distance(
            table, row, inverse_length_of(table, row), job.means + other * table.n_features,
            job.mean_squares[other],
        )


cdef inline void least_two(const double* squares, int count, int64_t* slots) noexcept nogil:
    """For a whole run, the nearest slots and then the next, in a loop that compilers vectorize.

    The bits of a square order as it does, and the last three name its slot.
    """
    cdef int64_t key, first, second, slot_mask = N_NEIGHBORS - 1
    cdef int64_t floors[N_NEIGHBORS]
    cdef Py_ssize_t at, slot
    for slot in range(N_NEIGHBORS):
        floors[slot] = slot if slot < count else INT64_MAX
    for at in range(LINK_RUN):
        first = second = INT64_MAX
        for slot in range(N_NEIGHBORS):
            memcpy(&key, squares + at * N_NEIGHBORS + slot, sizeof(key))
            key = key & (INT64_MAX - slot_mask) | floors[slot]
            second = min(second, max(first, key))
            first = min(first, key)
        slots[at], slots[LINK_RUN + at] = first & slot_mask, second & slot_mask


cdef void link_run(
    const Linking* job, const Table* table, Py_ssize_t unit, double* panel, int count,
    const Py_ssize_t* rows, Py_ssize_t n_rows, double* sums,
) noexcept nogil:
    """Up to LINK_RUN rows of a unit with `count` neighbours, whose Gaussians share vectors."""
    cdef const double* sharpness = job.sharpness + unit * N_NEIGHBORS
    cdef const double* mean = job.means + unit * table.n_features
    cdef double squares[LINK_RUN * N_NEIGHBORS]
    cdef real powers[LINK_RUN]
    cdef int64_t slots[2 * LINK_RUN]
    cdef Py_ssize_t at, slot
    cdef int rank
    if n_rows < LINK_RUN:
        memset(squares, 0, sizeof(squares))
    if job.mean_squares == NULL:
        for at from 0 <= at < n_rows by LINK_TILE:
            squares_to_neighbors(table, rows + at, mean, panel, squares + at * N_NEIGHBORS)
    else:
        for at in range(n_rows):
            prefetch_row(table, rows[at + LINK_ROWS_AHEAD])
            sparse_squares_to_neighbors(job, table, rows[at], unit, squares + at * N_NEIGHBORS)
    least_two(squares, count, slots)
    for rank in range(min(count, 2)):
        for at in range(LINK_RUN):
            slot = slots[rank * LINK_RUN + at]
            powers[at] = <real>(sharpness[slot] * squares[at * N_NEIGHBORS + slot] * (-1 / LN_2))
        for at from 0 <= at < n_rows by LANES:
            v_store(powers + at, v_exp2(v_max(v_set(LEAST_LINK_POWER), v_load(powers + at))))
        for at in range(n_rows):
            sums[slots[rank * LINK_RUN + at]] += weight_of(table, rows[at]) * powers[at]


cdef void link_unit(
    const Linking* job, const Table* table, Py_ssize_t unit, double* panel
) noexcept nogil:
    cdef Py_ssize_t at, n_rows, n_features = table.n_features, stop = job.starts[unit + 1]
    cdef const Py_ssize_t* neighbors = job.neighbors + unit * N_NEIGHBORS
    cdef double* sums = job.strengths + unit * N_NEIGHBORS
    cdef int slot, count = 0
    for slot in range(N_NEIGHBORS):
        sums[slot] = 0
        count += neighbors[slot] != unit
    if count == 0 or job.starts[unit] == stop:
        return
    if job.mean_squares == NULL:
        for at in range(n_features):
            for slot in range(N_NEIGHBORS):
                panel[at * N_NEIGHBORS + slot] = job.means[neighbors[slot] * n_features + at]
    for at from job.starts[unit] <= at < stop by LINK_RUN:
        n_rows = min(stop - at, <Py_ssize_t>LINK_RUN)
        link_run(job, table, unit, panel, count, job.rows + at, n_rows, sums)


cdef void link_units(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Linking* job = <Linking*>context
    cdef double* panel = job.panels + worker * link_room(job.table.n_features)
    cdef Py_ssize_t unit
    for unit in range(start, stop):
        link_unit(job, reader_of(job.table, worker), unit, panel)


cdef Status link_rows(
    Team* team, const Table* table, const Py_ssize_t* labels, const double* means,
    Py_ssize_t n_units, const Py_ssize_t* neighbors, const double* sharpness, double* strengths,
) noexcept nogil:
    """The last three arrays are (n_units, N_NEIGHBORS). A short list ends with the unit itself."""
    cdef Arena arena = Arena(NULL, False)
    cdef Linking job = Linking(
        table, means, neighbors, sharpness, strengths, NULL, NULL, NULL, NULL
    )
    cdef Py_ssize_t unit, panel_size = link_room(table.n_features)
    cdef Py_ssize_t n_spare = LINK_TILE + LINK_ROWS_AHEAD
    job.rows = <Py_ssize_t*>take(&arena, table.n_rows + n_spare, sizeof(Py_ssize_t))
    job.starts = <Py_ssize_t*>take(&arena, n_units + 1, sizeof(Py_ssize_t))
    job.panels = <double*>take(&arena, team.n_threads * panel_size, sizeof(double))
    if is_sparse(table):
        job.mean_squares = <double*>take(&arena, n_units, sizeof(double))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    if is_sparse(table):
        for unit in range(n_units):
            job.mean_squares[unit] = square_of(means + unit * table.n_features, table.n_features)
    sort_by_unit(table, labels, n_units, job.rows, job.starts)
    memset(job.rows + job.starts[n_units], 0, n_spare * sizeof(Py_ssize_t))
    cdef Py_ssize_t row_effort = 4 * N_NEIGHBORS * cells_per_row(table) + 1024
    cdef Py_ssize_t cost = (table.n_rows // n_units + 1) * row_effort
    return release(&arena, for_spans(team, link_units, &job, n_units, cost, 1))
