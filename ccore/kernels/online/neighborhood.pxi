# The neighbourhood h of an online map: each unit's fraction is rate * h, given the winner.
#
# A line is the units that share their coordinate on the first axis. They are numbered in a run.

cdef extern from *:
    # Below 2 to this power h is lost in rounding, and its denormals would be slow.
    const double FAINTEST "(REAL_BITS == 32 ? -25.0 : -54.0)"
    const double LEAST_SIGMA_SQUARED "1e-20"  # h is then zero for all but the winner, as at 0
    # A reach may be too long but never too short, so sigma and the lines in a unit of distance
    # are rounded up. Lines lie 1 apart, or sqrt(3) / 2 on a hex map.
    const double REACH_SLACK "1e-6"
    const double RECT_LINES_PER_DISTANCE "1.001"
    const double HEX_LINES_PER_DISTANCE "1.16"
    const double GREATEST_BUBBLE_SQUARED "1e30"  # which float32 holds


# The part of a map that one thread's units cover.
cdef struct Patch:
    Grid grid
    Neighborhood neighborhood
    Py_ssize_t first_unit
    Py_ssize_t n_units
    Py_ssize_t n_padded
    Py_ssize_t line_length
    real* fractions
    # For `apply_neighborhood`
    real* coordinates  # (n_axes, n_padded)
    real squared_spacings[MAX_AXES]


cdef void take_coordinates(Patch* patch, Arena* arena) noexcept nogil:
    cdef const Grid* grid = &patch.grid
    cdef const Py_ssize_t* place
    cdef Py_ssize_t unit
    cdef int axis
    patch.coordinates = <real*>take(arena, grid.n_axes * patch.n_padded, sizeof(real))
    if arena.failed:
        return
    for axis in range(grid.n_axes):
        patch.squared_spacings[axis] = <real>grid.squared_spacings[axis]
        for unit in range(patch.n_padded):
            place = place_of(patch, min(unit, patch.n_units - 1))
            patch.coordinates[axis * patch.n_padded + unit] = <real>place[axis]


cdef inline const Py_ssize_t* place_of(const Patch* patch, Py_ssize_t unit) noexcept nogil:
    return patch.grid.coordinates + (patch.first_unit + unit) * patch.grid.n_axes


cdef inline double inverse_square(double sigma) noexcept nogil:
    return 1 / max(sigma * sigma, LEAST_SIGMA_SQUARED)


cdef inline Py_ssize_t lines_in_reach(const Patch* patch, double sigma) noexcept nogil:
    """How many lines from the winner's, either way, a unit can have a fraction."""
    cdef double reach = sqrt(-2 * LN_2 * FAINTEST)  # in sigmas
    if patch.neighborhood == BUBBLE or patch.neighborhood == EPANECHNIKOV:
        reach = 1
    cdef double lines_per_distance = HEX_LINES_PER_DISTANCE
    if patch.grid.squared_spacings[0] == 1:
        lines_per_distance = RECT_LINES_PER_DISTANCE
    reach *= (sigma + REACH_SLACK) * lines_per_distance
    return <Py_ssize_t>min(reach, <double>patch.grid.sides[0])


cdef inline void find_reach(
    const Patch* patch, Py_ssize_t line, double sigma, Py_ssize_t* start, Py_ssize_t* stop
) noexcept nogil:
    """The run of units, from the start of a vector, that covers the lines in reach of `line`."""
    cdef Py_ssize_t reach = lines_in_reach(patch, sigma)
    start[0], stop[0] = 0, patch.n_units
    if not patch.grid.wraps[0] or reach <= line < patch.grid.sides[0] - reach:
        start[0] = max(0, (line - reach) * patch.line_length - patch.first_unit) // LANES * LANES
        stop[0] = min(stop[0], (line + reach + 1) * patch.line_length - patch.first_unit)


cdef inline vec lattice_squares(
    const Patch* patch, int n_axes, const vec* winner, Py_ssize_t unit
) noexcept nogil:
    """The squared lattice distances from the winner. They are exact."""
    cdef vec offset, square = v_set(0)
    cdef int axis
    for axis in range(n_axes):
        offset = v_sub(v_load(patch.coordinates + axis * patch.n_padded + unit), winner[axis])
        if patch.grid.wraps[axis]:
            offset = v_abs(offset)
            offset = v_min(offset, v_sub(v_set(<real>patch.grid.sides[axis]), offset))
        square = v_fma(v_mul(offset, v_set(patch.squared_spacings[axis])), offset, square)
    return square


cdef inline double bubble_edge(double sigma) noexcept nogil:
    """The greatest squared distance in a bubble. They are whole quarters, so none is rounded."""
    cdef double radius = sigma + BUBBLE_SLACK
    return floor(4 * min(radius * radius, GREATEST_BUBBLE_SQUARED)) / 4


cdef inline void apply_neighborhood(
    const Patch* patch, Py_ssize_t winner, double sigma, double rate
) noexcept nogil:
    """Fill `fractions` with rate * h."""
    cdef Neighborhood neighborhood = patch.neighborhood
    cdef int axis, n_axes = patch.grid.n_axes
    cdef const Py_ssize_t* place = place_of(patch, winner)
    cdef vec center[MAX_AXES]
    cdef vec zero = v_set(0), one = v_set(1)
    cdef vec faintest = v_set(FAINTEST)
    cdef double inverse = inverse_square(sigma)
    cdef vec curvature = v_set(-inverse)
    cdef vec decay = v_set(-inverse * (0.5 / LN_2))
    cdef vec edge = v_set(bubble_edge(sigma))
    cdef vec square, power, h
    cdef real* fractions = patch.fractions
    cdef Py_ssize_t unit, start, stop
    for axis in range(MAX_AXES):
        center[axis] = v_set(<real>place[axis]) if axis < n_axes else zero
    find_reach(patch, place[0], sigma, &start, &stop)
    clear_fractions(fractions, patch.n_units)
    for unit from start <= unit < stop by LANES:
        square = lattice_squares(patch, n_axes, center, unit)
        if neighborhood == BUBBLE:
            h = v_if_less(edge, square, zero, one)
        elif neighborhood == EPANECHNIKOV:
            h = v_max(zero, v_fma(square, curvature, one))
        else:
            power = v_mul(square, decay)
            h = v_exp2(v_max(power, faintest))
            if neighborhood == MEXICAN_HAT:
                h = v_mul(h, v_fma(square, curvature, one))
            h = v_if_less(power, faintest, zero, h)
        v_store(fractions + unit, v_mul(h, v_set(rate)))
