# The screen of wide spheres: distances between points rounded to int16.
#
# As in search/rounded_screen.pxi, a row becomes origin + s q and a center origin + t p, and their
# true distance is at least that of the rounded points, less sqrt(d) (s + t) / 2. But here centers
# keep moving. So each has a quantum of its own, and lanes run across the features.

cdef struct RoundedSpheres:
    double* origin
    Py_ssize_t n_codes  # of a point, in whole vectors. The rows' lie in the panel
    double slack  # for each quantum
    double row_quanta[PANEL_ROWS]
    double row_squares[PANEL_ROWS]  # of the rounded rows' distances from the origin
    int16_t* codes  # of the categories
    Rounding* roundings


cdef bint open_rounded_spheres(const Network* network, Inputs* inputs, Arena* arena) noexcept nogil:
    cdef Py_ssize_t n_features = inputs.table.n_features
    if not FAST_PAIRS or n_features > MOST_ROUNDED_FEATURES:
        return False
    if n_features < LEAST_BYTES_TO_SCREEN_SPHERES // <Py_ssize_t>sizeof(real):
        return False
    cdef RoundedSpheres* screen = <RoundedSpheres*>take(arena, 1, sizeof(RoundedSpheres))
    if arena.failed:
        return False
    memset(screen, 0, sizeof(RoundedSpheres))
    screen.n_codes = round_up(n_features, 2 * INT_LANES)
    screen.slack = SLACK_ROUNDED_UP * sqrt(<double>n_features) / 2
    screen.origin = <double*>take(arena, n_features, sizeof(double))
    screen.codes = <int16_t*>take(arena, network.capacity * screen.n_codes, sizeof(int16_t))
    screen.roundings = <Rounding*>take(arena, network.capacity, sizeof(Rounding))
    cdef Table head = inputs.table[0]  # whose rows are about to be fetched anyway
    head.n_rows = min(head.n_rows, <Py_ssize_t>PANEL_ROWS)
    arena.failed = arena.failed or find_middle(&head, screen.origin) != DONE
    inputs.screen = screen
    return True


cdef Rounding round_cells(
    const RoundedSpheres* screen, const real* cells, Py_ssize_t n_features, int16_t* codes
) noexcept nogil:
    cdef double radius = LEAST_RADIUS + sqrt(squared_distance(cells, 1, screen.origin, n_features))
    cdef double per_quantum = RADIUS / radius
    cdef const double* origin = screen.origin
    cdef ivec square = i_zero()
    cdef Py_ssize_t at
    memset(codes + screen.n_codes - 2 * INT_LANES, 0, 2 * INT_LANES * sizeof(int16_t))
    for at in range(n_features):  # twice as fast as `round_point`, which must mind gaps
        codes[at] = <int16_t>(<int32_t>((cells[at] - origin[at]) * per_quantum + 32768.5) - 32768)
    for at from 0 <= at < n_features by 2 * INT_LANES:
        square = i_dot_pairs(i_load(codes + at), i_load(codes + at), square)
    return Rounding(radius * (1.0 / RADIUS), i_total(square))


cdef void round_position(const Network* network, Inputs* inputs, Py_ssize_t r) noexcept nogil:
    cdef RoundedSpheres* screen = <RoundedSpheres*>inputs.screen
    cdef Rounding rounding = round_cells(
        screen, load_row(inputs.table, inputs.first_row + r), inputs.table.n_features,
        <int16_t*>inputs.panel + r * screen.n_codes,
    )
    screen.row_quanta[r] = rounding.quantum
    screen.row_squares[r] = rounding.quantum * rounding.quantum * rounding.square
    inputs.sizes[r] = 1


cdef void round_sphere(
    const Network* network, const Inputs* inputs, Py_ssize_t category
) noexcept nogil:
    cdef const RoundedSpheres* screen = <RoundedSpheres*>inputs.screen
    screen.roundings[category] = round_cells(
        screen, <const real*>prototype_of(network, inputs, category), inputs.table.n_features,
        screen.codes + category * screen.n_codes,
    )


cdef inline void multiply_codes(
    int n_categories, const Inputs* inputs, Py_ssize_t r, Py_ssize_t category, double* products
) noexcept nogil:
    """q.p, for TILE_VECS rows and a few categories."""
    cdef const RoundedSpheres* screen = <RoundedSpheres*>inputs.screen
    cdef ivec totals[TILE_CATEGORIES][TILE_VECS]
    cdef ivec cells[TILE_VECS]
    cdef ivec center
    cdef Py_ssize_t at, n_codes = screen.n_codes
    cdef const int16_t* rows = <const int16_t*>inputs.panel + r * n_codes
    cdef const int16_t* centers = screen.codes + category * n_codes
    cdef int c, v
    for c in range(n_categories):
        for v in range(TILE_VECS):
            totals[c][v] = i_zero()
    for at from 0 <= at < n_codes by 2 * INT_LANES:
        for v in range(TILE_VECS):
            cells[v] = i_load(rows + v * n_codes + at)
        for c in range(n_categories):
            center = i_load(centers + c * n_codes + at)
            for v in range(TILE_VECS):
                totals[c][v] = i_dot_pairs(cells[v], center, totals[c][v])
    for c in range(n_categories):
        for v in range(TILE_VECS):
            products[c * PANEL_ROWS + r + v] = i_total(totals[c][v])


cdef void bound_spheres(
    const Network* network, const Inputs* inputs, Py_ssize_t r, Py_ssize_t start, Py_ssize_t stop,
    double* overlaps,
) noexcept nogil:
    cdef const RoundedSpheres* screen = <RoundedSpheres*>inputs.screen
    cdef Py_ssize_t at, category, first = r - r % TILE_VECS
    cdef Py_ssize_t tiled = stop - (stop - start) % TILE_CATEGORIES
    for at from first <= at < inputs.n_rows by TILE_VECS:
        for category from start <= category < tiled by TILE_CATEGORIES:
            multiply_codes(
                TILE_CATEGORIES, inputs, at, category, overlaps + (category - start) * PANEL_ROWS
            )
        for category in range(tiled, stop):
            multiply_codes(1, inputs, at, category, overlaps + (category - start) * PANEL_ROWS)

    cdef double quantum, own_square, square, share, scale = (<const real*>network.scales)[0]
    cdef double size, farthest = sqrt(<double>REAL_MAX)  # at which a measured distance stops
    for category in range(start, stop):
        quantum, size = screen.roundings[category].quantum, network.sizes[category]
        own_square = quantum * quantum * screen.roundings[category].square
        for at in range(first, inputs.n_rows):
            square = screen.row_squares[at] + own_square
            square -= 2 * quantum * screen.row_quanta[at] * overlaps[at]
            share = sqrt(max(square, 0.0)) - screen.slack * (quantum + screen.row_quanta[at])
            overlaps[at] = min(1 - min(share * scale, farthest), size)
        overlaps += PANEL_ROWS
