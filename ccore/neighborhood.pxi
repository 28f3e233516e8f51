# The neighbourhood of an online map: how far each unit steps towards a row, given the winner.

cdef extern from *:
    const double REPULSION_REACH "1.5"  # in distances of the nearest unit; see `limit_repulsion`


cdef struct Map:
    const Grid* grid
    Py_ssize_t n_padded
    real* coordinates  # (n_axes, n_padded)
    real* steps  # the result


cdef void open_map(Map* map, Arena* arena, const Grid* grid, const Codebook* book) noexcept nogil:
    cdef Py_ssize_t unit
    cdef int axis
    map.grid, map.n_padded = grid, round_up(book.n_units, LANES)
    map.coordinates = <real*>take(arena, grid.n_axes * map.n_padded, sizeof(real))
    map.steps = <real*>take(arena, map.n_padded, sizeof(real))
    for axis in range(0 if arena.failed else grid.n_axes):
        for unit in range(map.n_padded):
            map.coordinates[axis * map.n_padded + unit] = <real>grid.coordinates[
                min(unit, book.n_units - 1) * grid.n_axes + axis
            ]


cdef inline void lattice_squares(const Map* map, Py_ssize_t winner) noexcept nogil:
    """Fill `steps` with the squared lattice distances from the winner. They are exact."""
    cdef const Grid* grid = map.grid
    cdef const real* coordinates
    cdef real* squares = map.steps
    cdef Py_ssize_t unit, n_padded = map.n_padded
    cdef vec center, side, spacing, gap
    cdef int axis
    cdef bint wraps
    for axis in range(grid.n_axes):
        coordinates, wraps = map.coordinates + axis * n_padded, grid.wraps[axis]
        center, side = v_set(coordinates[winner]), v_set(<real>grid.sides[axis])
        spacing = v_set(grid.squared_spacings[axis])
        for unit from 0 <= unit < n_padded by LANES:
            gap = v_sub(v_load(coordinates + unit), center)
            if wraps:
                gap = v_min(v_abs(gap), v_sub(side, v_abs(gap)))
            v_store(squares + unit, v_fma(
                v_mul(gap, spacing), gap, v_load(squares + unit) if axis else v_set(0)
            ))


cdef inline void apply_neighborhood(
    Neighborhood neighborhood, const Map* map, double sigma, double rate
) noexcept nogil:
    """Turn the squared distances in `steps` into rate * h."""
    cdef vec zero = v_set(0), one = v_set(1), square, power, h
    cdef double inverse = 1 / max(sigma * sigma, 1e-20)
    cdef vec curvature = v_set(-inverse), decay = v_set(-inverse / (2 * LN_2))
    # Squared distances are whole quarters, so this edge is safe from rounding.
    cdef vec edge = v_set(floor(4 * min((sigma + 1e-9) * (sigma + 1e-9), 1e30)) / 4)
    # Below the precision of the type h moves nothing, and its denormals would be slow.
    cdef vec faintest = v_set(-30 if REAL_BITS == 32 else -60)
    cdef real* steps = map.steps
    cdef Py_ssize_t unit
    for unit from 0 <= unit < map.n_padded by LANES:
        square = v_load(steps + unit)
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
        v_store(steps + unit, v_mul(h, v_set(rate)))


cdef void limit_repulsion(const Map* map, const real* scores, real limit) noexcept nogil:
    """Spare the units whose scores are above `limit` from being pushed away.

    A push grows with the distance, so a unit that is always pushed would run away.
    """
    cdef Py_ssize_t unit
    cdef vec step
    for unit from 0 <= unit < map.n_padded by LANES:
        step = v_load(map.steps + unit)
        v_store(map.steps + unit, v_if_less(
            v_load(scores + unit), v_set(limit), step, v_max(step, v_set(0))
        ))


cdef void repeat_steps(const Map* map, double weight) noexcept nogil:
    """Make each step a into 1 - (1 - a)^weight. No push more than doubles a distance."""
    cdef vec one = v_set(1), step, rest, logarithm, power
    cdef Py_ssize_t unit
    for unit from 0 <= unit < map.n_padded by LANES:
        step = v_load(map.steps + unit)
        rest = v_max(v_sub(one, step), v_set(REAL_EPSILON / 2))
        # The second term restores the digits of a small step that 1 - a rounds away.
        logarithm = v_fma(
            v_div(v_sub(v_sub(one, rest), step), rest), v_set(1 / LN_2), v_log2(rest)
        )
        power = v_min(v_max(v_mul(logarithm, v_set(min(weight, 1e30))), v_set(-100)), one)
        v_store(map.steps + unit, v_if_less(step, one, v_sub(one, v_exp2(power)), one))


cdef inline void find_steps(
    const Map* map, Neighborhood neighborhood, Py_ssize_t winner, double sigma, double rate
) noexcept nogil:
    lattice_squares(map, winner)
    if neighborhood == GAUSSIAN:
        apply_neighborhood(GAUSSIAN, map, sigma, rate)
    else:
        apply_neighborhood(neighborhood, map, sigma, rate)
