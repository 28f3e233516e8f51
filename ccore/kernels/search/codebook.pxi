# Prototypes laid out for the search, and the scratch in which a block of rows meets them.
#
# Vector lanes run across units. A panel is a run of strips; a strip holds one vector of units,
# feature by feature. A screen gives every unit a cheap score, and says by how much it may err.

cdef enum:
    TILE_LANES = TILE_VECS * LANES  # the units of one direct tile
    INT_TILE_LANES = TILE_VECS * INT_LANES


cdef enum Purpose:  # of the scores
    WINNERS
    DISTANCES
    MEMBERSHIPS
    PROJECTION


cdef struct Codebook:
    Metric metric
    bint has_gaps  # in the rows to be searched
    Py_ssize_t n_units
    Py_ssize_t n_features
    Py_ssize_t n_padded  # units, in whole tiles
    double* exact  # (n_units, n_features); at unit length under COSINE
    Py_ssize_t n_tiles  # that hold units
    Purpose purpose
    # The direct screen
    real* panel
    real* bias  # where each score starts: infinite for padding
    double longest  # under DOT, the length of the longest unit
    # The sparse screen, which has the three above in its own way
    bint is_sparse
    double* squares  # of the units' lengths
    real* starts  # each unit's share of a score, with the bias
    Py_ssize_t n_cells  # that a row has, as a rule
    # The rounded screen; `quantum` is zero if it is not to be used
    double quantum
    double* origin
    int16_t* codes  # (n_units, n_features rounded up to even)
    int16_t* rounded_panel
    real* rounded_bias
    real* rounded_squares  # (n_features, n_padded), for rows with gaps


# One worker's scratch. With s = score + offset, a unit can be as near as a rival only if
#     s <= (sqrt(rival's s * growth + noise) + slack)^2 + noise.
cdef struct Block:
    Py_ssize_t capacity
    Py_ssize_t n_rows
    Py_ssize_t rows[MOST_BLOCK_ROWS]  # their numbers in the table
    Prefetch upcoming
    double growth
    bint has_slack  # else slacks are taken as zero, and no root is needed
    double offsets[MOST_BLOCK_ROWS]
    double noises[MOST_BLOCK_ROWS]
    double slacks[MOST_BLOCK_ROWS]
    double limits[MOST_BLOCK_ROWS]  # see `widen_limits`
    # Where scores are lower bounds, what a rival's may lack: for the least, and for any other.
    double least_doubts[MOST_BLOCK_ROWS]
    double any_doubts[MOST_BLOCK_ROWS]
    Py_ssize_t n_rounded  # of all the rows that it has held, those that took the rounded screen
    real* scores  # (capacity, n_padded)
    real* lows  # (capacity, n_padded / TILE_VECS): each tile's least score in each lane
    real* staged  # (capacity, 2, n_features), for `staged_row`
    Py_ssize_t* gaps  # the missing features of one row
    int16_t* codes  # (capacity, n_features rounded up to even)
    Py_ssize_t* shortlist
    double* heap_scores  # for `rank_by_estimates`
    Py_ssize_t* heap_units
    real* ratios  # for the fuzzy rules, from here on
    double* scales
    double* pulls


cdef inline Py_ssize_t fill_block(Block* block, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Take the next rows of a span. Returns the first that is left."""
    cdef Py_ssize_t r, n_rows = min(block.capacity, stop - start)
    for r in range(n_rows):
        block.rows[r] = start + r
    block.n_rows = n_rows
    return start + n_rows


cdef inline Py_ssize_t panel_index(Py_ssize_t unit, Py_ssize_t n_features) noexcept nogil:
    """Where a unit's first feature lies. Its others follow at intervals of LANES."""
    return unit // LANES * LANES * n_features + unit % LANES


cdef void open_codebook(Codebook* book, const Table* table, Py_ssize_t n_units) noexcept nogil:
    memset(book, 0, sizeof(Codebook))
    book.metric = table.metric
    book.purpose = WINNERS
    book.has_gaps = table.observed != NULL
    book.n_units = n_units
    book.n_features = table.n_features
    book.n_cells = table.n_features
    book.n_padded = round_up(n_units, TILE_LANES)
    book.n_tiles = (n_units + TILE_LANES - 1) // TILE_LANES


cdef inline double center_factor(const Codebook* book, const real* center) noexcept nogil:
    return inverse_length(center, book.n_features) if book.metric == COSINE else 1


cdef void copy_exact(Codebook* book, Py_ssize_t unit, const real* center) noexcept nogil:
    cdef Py_ssize_t feature, n_features = book.n_features
    cdef double factor = center_factor(book, center)
    cdef double* exact = book.exact + unit * n_features
    for feature in range(n_features):
        exact[feature] = factor * center[feature]


cdef void set_exact(Codebook* book, Py_ssize_t unit, const real* center) noexcept nogil:
    """All that `square_to` needs of a unit."""
    copy_exact(book, unit, center)
    if book.is_sparse:
        book.squares[unit] = square_of(book.exact + unit * book.n_features, book.n_features)


cdef void copy_centers(
    const Table* like, const real* centers, Py_ssize_t n_units, double* exact
) noexcept nogil:
    """As a Codebook's `exact`."""
    cdef Codebook book
    cdef Py_ssize_t unit
    open_codebook(&book, like, n_units)
    book.exact = exact
    for unit in range(n_units):
        copy_exact(&book, unit, centers + unit * like.n_features)


cdef void take_exact(Codebook* book, Arena* arena, const real* centers) noexcept nogil:
    """Make the float64 copy of `centers`, or only room for it if that is null."""
    cdef Py_ssize_t unit
    book.exact = <double*>take(arena, book.n_units * book.n_features, sizeof(double))
    if centers != NULL and not arena.failed:
        for unit in range(book.n_units):
            copy_exact(book, unit, centers + unit * book.n_features)


cdef inline double distance_to(
    const Codebook* book, Py_ssize_t unit, const Table* table, Py_ssize_t row
) noexcept nogil:
    cdef const double* center = book.exact + unit * book.n_features
    if has_gaps(table, row):
        return gapped_distance(table, row, center)
    if book.is_sparse:
        return exact_sparse_distance(table, row, center, book.squares[unit])
    return distance(
        book.metric, load_row(table, row), inverse_length_of(table, row), center, book.n_features
    )


cdef inline double quick_distance_to(
    const Codebook* book, Py_ssize_t unit, const Table* table, Py_ssize_t row
) noexcept nogil:
    """For a sparse book: `distance_to`, but for its last digits."""
    return sparse_distance(table, row, book.exact + unit * book.n_features, book.squares[unit])


cdef inline double square_to(
    const Codebook* book, Py_ssize_t unit, const Table* table, Py_ssize_t row
) noexcept nogil:
    """A row's term in an inertia: its squared distance, or chord."""
    cdef const double* center = book.exact + unit * book.n_features
    cdef double factor = inverse_length_of(table, row)
    if book.is_sparse:
        return sparse_squared_distance(table, row, factor, center, book.squares[unit])
    if has_gaps(table, row):
        return gapped_square(table, row, center)
    return squared_distance(load_row(table, row), factor, center, book.n_features)


cdef void measure_pairs(
    const Codebook* book, const Table* table, Py_ssize_t start, Py_ssize_t stop,
    const Py_ssize_t* units, double* distances,
) noexcept nogil:
    """`distance_to` for a run of rows; faster, as Euclidean roots are taken side by side."""
    cdef Py_ssize_t row, n_features = book.n_features
    cdef const double* center
    if book.is_sparse:
        for row in range(start, stop):
            distances[row] = quick_distance_to(book, units[row], table, row)
        return
    if book.metric != EUCLIDEAN or table.observed != NULL:
        for row in range(start, stop):
            distances[row] = distance_to(book, units[row], table, row)
        return
    cdef const real* cells
    if is_plain_table(table) and n_features <= WIDE_LANES:  # as `fold`, less its loops
        for row in range(start, stop):
            cells, center = plain_row(table, row), book.exact + units[row] * n_features
            prefetch(<const char*>cells + LOOKAHEAD_BYTES)
            distances[row] = w_total(
                fold_vector(EUCLIDEAN, w_set(0), cells, 1, center, n_features, 1)
            )
    else:
        for row in range(start, stop):
            center = book.exact + units[row] * n_features
            distances[row] = fold(EUCLIDEAN, load_row(table, row), 1, center, n_features, 1)
    for row in range(start, stop):
        distances[row] = sqrt(distances[row])
    if REAL_BITS == 64:  # whose squares can underflow
        for row in range(start, stop):
            if distances[row] < 2 * sqrt(SQUARES_FADE):
                distances[row] = distance_to(book, units[row], table, row)


cdef inline Py_ssize_t row_cost(const Codebook* book) noexcept nogil:
    cdef int effort = 1 if book.purpose == WINNERS else 4 if book.purpose == MEMBERSHIPS else 2
    return effort * (round_up(book.n_units, INT_LANES) * (book.n_cells + 4) + 256)


cdef void pad_scores(real* scores, const Codebook* book, Py_ssize_t n_rows) noexcept nogil:
    """Scores are read in whole tiles, so those that no tile writes are set."""
    cdef Py_ssize_t r, unit
    for r in range(n_rows):
        for unit in range(round_up(book.n_units, LANES), book.n_padded):
            scores[r * book.n_padded + unit] = INFINITY


cdef uintptr_t lay_out_block(
    Block* block, const Codebook* book, Py_ssize_t capacity, uintptr_t next
) noexcept nogil:
    """Place the arrays from address `next` on, and return their end."""
    cdef Py_ssize_t n_features = book.n_features, n_padded = book.n_padded
    block.capacity = capacity
    block.scores = <real*>carve(&next, capacity * n_padded, sizeof(real))
    block.lows = <real*>carve(&next, capacity * n_padded // TILE_VECS, sizeof(real))
    block.shortlist = <Py_ssize_t*>carve(&next, n_padded, sizeof(Py_ssize_t))
    block.heap_scores = <double*>carve(&next, n_padded, sizeof(double))
    block.heap_units = <Py_ssize_t*>carve(&next, n_padded, sizeof(Py_ssize_t))
    if book.purpose == MEMBERSHIPS:
        block.ratios = <real*>carve(&next, capacity * book.n_units + LANES, sizeof(real))
        block.scales = <double*>carve(&next, capacity + WIDE_LANES, sizeof(double))
        block.pulls = <double*>carve(&next, capacity * TILE_VECS * WIDE_LANES, sizeof(double))
    if book.rounded_panel != NULL:
        block.codes = <int16_t*>carve(&next, capacity * (n_features + 1), sizeof(int16_t))
    if book.is_sparse:
        return next
    if book.metric == COSINE or book.has_gaps or book.purpose == PROJECTION:
        block.staged = <real*>carve(&next, 2 * capacity * n_features, sizeof(real))
        block.gaps = <Py_ssize_t*>carve(&next, n_features + 1, sizeof(Py_ssize_t))
    return next


cdef Block* take_block(
    Arena* arena, const Codebook* book, Py_ssize_t capacity, Py_ssize_t margin
) noexcept nogil:
    """In one allocation, lest two workers' arrays lie side by side."""
    cdef Block measured
    cdef Py_ssize_t n_bytes = lay_out_block(&measured, book, capacity, sizeof(Block))
    cdef Block* block = <Block*>take(arena, n_bytes + margin, 1)
    if arena.failed:
        return NULL
    memset(block, 0, sizeof(Block))
    lay_out_block(block, book, capacity, <uintptr_t>(block + 1))
    pad_scores(block.scores, book, capacity)
    return block


cdef Block** take_blocks_for(
    int n_workers, Arena* arena, const Codebook* book, Py_ssize_t n_rows
) noexcept nogil:
    cdef Py_ssize_t capacity = MOST_BLOCK_ROWS
    while capacity > 4 * TILE_ROWS and (
        capacity * book.n_padded > MOST_SCORES_PER_FEATURE * book.n_features
        or capacity * book.n_features * sizeof(real) > MOST_BLOCK_BYTES
    ):
        capacity //= 2
    capacity = min(capacity, round_up(n_rows, TILE_ROWS))
    cdef Block** blocks = <Block**>take(arena, n_workers, sizeof(Block*))
    cdef int worker
    if arena.failed:
        return NULL
    for worker in range(n_workers):
        blocks[worker] = take_block(arena, book, capacity, APART if n_workers > 1 else 0)
    return blocks


cdef Block** take_blocks(
    Arena* arena, const Codebook* book, Py_ssize_t n_rows, const Team* team
) noexcept nogil:
    """A block for each worker that may search this many rows."""
    return take_blocks_for(threads_for(team, n_rows, row_cost(book)), arena, book, n_rows)


cdef void report_rounded(const Table* table, Block** blocks, int n_workers) noexcept nogil:
    cdef int worker
    if table.n_rounded != NULL:
        for worker in range(n_workers):
            table.n_rounded[0] += blocks[worker].n_rounded


cdef inline double cosine_noise(Py_ssize_t n_features) noexcept nogil:
    """How far twice the float64 cosine distance can be from the squared chord."""
    return 8 * (n_features + 8) * DBL_EPSILON
