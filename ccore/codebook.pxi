# Prototypes laid out for the search, and the scratch in which a block of rows meets them.
#
# Vector lanes run across units. A panel is a run of strips; a strip holds one vector of units,
# feature by feature. A screen gives every unit a cheap score, and says by how much it may err.

cdef enum:
    GROUP = TILE_VECS * LANES  # the units of one direct tile
    INT_GROUP = TILE_VECS * INT_LANES
    MOST_BLOCK_ROWS = 16 * TILE_ROWS


cdef struct Codebook:
    Metric metric
    Py_ssize_t n_units
    Py_ssize_t n_features
    Py_ssize_t n_padded  # units, in whole tiles
    double* exact  # (n_units, n_features); at unit length under COSINE
    # The direct screen
    real* panel
    real* bias  # where each score starts: infinite for padding
    double longest  # under DOT, the length of the longest unit
    # The rounded screen; `step` is zero if it is not to be used
    double step
    double* origin
    int16_t* rounded_panel
    real* rounded_bias


# What a row's scores are worth. With s = score + offset, a unit can be as near as a rival only if
#     s <= (sqrt(rival's s * growth + noise) + slack)^2 + noise,
# or, where there is no slack, s <= rival's s * growth + 2 noise.
cdef struct Margin:
    double offset
    double growth
    double noise
    double slack


# One worker's scratch.
cdef struct Block:
    Py_ssize_t capacity
    Py_ssize_t n_rows
    Margin margins[MOST_BLOCK_ROWS]
    real limits[MOST_BLOCK_ROWS]
    real* scores  # (capacity, n_padded)
    real* lows  # (capacity, LANES): the least score in each lane
    real* unit_rows  # (capacity, n_features), under COSINE
    int16_t* cells  # (capacity, n_features rounded up to even)
    Py_ssize_t* shortlist
    double* ranked
    char apart[CACHE_LINE]  # from the next worker's


cdef inline Py_ssize_t panel_index(Py_ssize_t unit, Py_ssize_t n_features) noexcept nogil:
    """Where a unit's first feature lies. Its others follow at intervals of LANES."""
    return unit // LANES * LANES * n_features + unit % LANES


cdef void open_codebook(Codebook* book, const Table* table, Py_ssize_t n_units) noexcept nogil:
    memset(book, 0, sizeof(Codebook))
    book.metric = table.metric
    book.n_units = n_units
    book.n_features = table.n_features
    book.n_padded = round_up(n_units, INT_GROUP)


cdef void copy_exact(Codebook* book, Py_ssize_t unit, const real* center) noexcept nogil:
    cdef Py_ssize_t feature, n_features = book.n_features
    cdef double factor = unit_factor(center, n_features) if book.metric == COSINE else 1
    cdef double* exact = book.exact + unit * n_features
    for feature in range(n_features):
        exact[feature] = factor * center[feature]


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
    return distance(
        book.metric, row_of(table, row), factor_of(table, row),
        book.exact + unit * book.n_features, book.n_features,
    )


cdef inline Py_ssize_t row_cost(const Codebook* book) noexcept nogil:
    return round_up(book.n_units, INT_LANES) * (book.n_features + 4) + 256


cdef Block* take_blocks(
    Arena* arena, const Codebook* book, Py_ssize_t n_rows, int n_workers
) noexcept nogil:
    # A block's scores should stay in the nearest cache, unless the panel is so large that
    # fetching it less often matters more.
    cdef Py_ssize_t n_tiles = max(
        2048 // (TILE_ROWS * book.n_padded), book.n_features // 16, <Py_ssize_t>1
    )
    cdef Py_ssize_t capacity = min(
        n_tiles * TILE_ROWS, round_up(n_rows, TILE_ROWS), <Py_ssize_t>MOST_BLOCK_ROWS
    )
    cdef Block* blocks = <Block*>take(arena, n_workers, sizeof(Block))
    cdef Block* block
    cdef int worker
    for worker in range(0 if arena.failed else n_workers):
        block = blocks + worker
        block.capacity = capacity
        block.scores = <real*>take(arena, capacity * book.n_padded, sizeof(real))
        block.lows = <real*>take(arena, capacity * LANES, sizeof(real))
        block.cells = <int16_t*>take(arena, capacity * (book.n_features + 1), sizeof(int16_t))
        block.shortlist = <Py_ssize_t*>take(arena, book.n_padded, sizeof(Py_ssize_t))
        block.ranked = <double*>take(arena, book.n_padded, sizeof(double))
        if book.metric == COSINE:
            block.unit_rows = <real*>take(arena, capacity * book.n_features, sizeof(real))
    return blocks


cdef inline double cosine_noise(Py_ssize_t n_features) noexcept nogil:
    """How far twice the float64 cosine distance can be from the squared chord."""
    return 8 * (n_features + 8) * DBL_EPSILON
