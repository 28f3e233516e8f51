# The Gaussian on a map of two axes, as a product of a profile across the lines and one along them.
#
# A few powers then serve all the units. They do not depend on the winner, so they are ready by the
# time that it is known. The first are for each offset between lines, from the most negative up.
# Then come those for each offset along a line; on a hex map, whose coordinates count halves, every
# other one, and then the rest.

cdef struct Profiles:
    Py_ssize_t count
    real* squares  # the squared offsets
    real* powers  # the Gaussian of each
    real line_end[LANES]  # ones for the lanes that a line fills in its last vector
    bint is_partial  # whether some lines are other threads'
    Py_ssize_t first_line  # that holds any of this thread's units
    Py_ssize_t end_line


cdef inline bint profiles_pay(const Patch* patch) noexcept nogil:
    if patch.neighborhood != GAUSSIAN or patch.grid.n_axes != 2:
        return False
    return 2 * patch.line_length >= LANES or patch.grid.sides[0] <= MOST_SHORT_LINES


cdef inline real squared_offset(const Grid* grid, int axis, Py_ssize_t offset) noexcept nogil:
    offset = max(offset, -offset)
    if grid.wraps[axis]:
        offset = min(offset, grid.sides[axis] - offset)
    return <real>(grid.squared_spacings[axis] * offset * offset)


cdef void take_profiles(Profiles* profiles, const Patch* patch, Arena* arena) noexcept nogil:
    cdef const Grid* grid = &patch.grid
    cdef Py_ssize_t n_lines = grid.sides[0]
    cdef Py_ssize_t n_offsets = 2 * patch.line_length
    cdef Py_ssize_t stride = grid.sides[1] // patch.line_length  # 2 on a hex map
    cdef Py_ssize_t at, parity, offset
    profiles.is_partial = patch.n_units < n_lines * patch.line_length
    profiles.first_line = patch.first_unit // patch.line_length
    profiles.end_line = (patch.first_unit + patch.n_units - 1) // patch.line_length + 1
    for at in range(LANES):
        profiles.line_end[at] = at <= (patch.line_length - 1) % LANES

    profiles.count = 2 * n_lines + stride * n_offsets
    cdef Py_ssize_t n_items = 2 * profiles.count + 4 * LANES  # both arrays, read in whole vectors
    profiles.squares = <real*>take(arena, n_items, sizeof(real))
    if arena.failed:
        return
    memset(profiles.squares, 0, n_items * sizeof(real))
    profiles.powers = profiles.squares + round_up(profiles.count, LANES)
    for at in range(2 * n_lines - 1):
        profiles.squares[at] = squared_offset(grid, 0, at + 1 - n_lines)
    cdef real* along = profiles.squares + 2 * n_lines
    for parity in range(stride):
        for at in range(n_offsets):
            offset = stride * at + parity + 1 - grid.sides[1]
            along[parity * n_offsets + at] = squared_offset(grid, 1, offset)


cdef inline void raise_profiles(const Profiles* profiles, double sigma) noexcept nogil:
    cdef vec decay = v_set(-0.5 / LN_2 * inverse_square(sigma))
    cdef vec exponent, least_exponent = v_set(FAINTEST - 1)
    cdef Py_ssize_t at
    for at from 0 <= at < profiles.count by LANES:
        exponent = v_mul(v_load(profiles.squares + at), decay)
        v_store(profiles.powers + at, v_exp2(v_max(exponent, least_exponent)))


cdef inline const real* profile_along(
    const Profiles* profiles, const Patch* patch, Py_ssize_t offset
) noexcept nogil:
    """For a line whose first unit is `offset` from the most negative."""
    cdef Py_ssize_t is_hex = patch.grid.sides[1] > patch.line_length
    cdef const real* powers = profiles.powers + 2 * patch.grid.sides[0]
    return powers + (offset & is_hex) * 2 * patch.line_length + (offset >> is_hex)


cdef inline void fill_column(
    real* fractions, Py_ssize_t length, const real* across, Py_ssize_t n_lines, vec along,
    vec other, vec rates,
) noexcept nogil:
    """One vector in each of some lines, which take turns at the two profiles."""
    cdef vec h, faintest = v_set(pow(2, FAINTEST))
    cdef Py_ssize_t line
    for line in range(n_lines):
        h = v_mul(v_set(across[line]), along)
        v_store(fractions + line * length, v_if_less(h, faintest, v_set(0), v_mul(h, rates)))
        along, other = other, along


cdef inline void multiply_profiles(
    const Profiles* profiles, const Patch* patch, Py_ssize_t winner, double sigma, double rate
) noexcept nogil:
    """Fill `fractions` with rate * h, line by line. Lines may reach past this thread's units."""
    cdef const Grid* grid = &patch.grid
    cdef Py_ssize_t n_lines = grid.sides[0], length = patch.line_length
    cdef Py_ssize_t is_hex = grid.sides[1] > length  # 0 or 1, to mask and shift by
    cdef Py_ssize_t last_vector = (length - 1) // LANES * LANES
    cdef const Py_ssize_t* place = grid.coordinates + 2 * (patch.first_unit + winner)
    cdef Py_ssize_t winner_line = place[0]
    cdef Py_ssize_t first_offset = grid.sides[1] - 1 - place[1]  # of an even line's first unit

    # As many lines wherever the winner is, for the processor to foresee the end of the loop.
    cdef Py_ssize_t reach = lines_in_reach(patch, sigma)
    cdef Py_ssize_t n_reached = n_lines if grid.wraps[0] else min(2 * reach + 1, n_lines)
    cdef Py_ssize_t start = min(max(winner_line - reach, 0), n_lines - n_reached)
    cdef Py_ssize_t stop = start + n_reached
    if n_reached < n_lines:
        clear_fractions(patch.fractions, patch.n_units)
    if profiles.is_partial:
        start, stop = max(start, profiles.first_line), min(stop, profiles.end_line)

    # Lines of either parity, from `start` on. They differ only on a hex map.
    cdef const real* along = profile_along(profiles, patch, first_offset + (start & is_hex))
    cdef const real* other = profile_along(profiles, patch, first_offset + (~start & is_hex))
    cdef const real* across = profiles.powers + n_lines - 1 - winner_line + start
    cdef real* fractions = patch.fractions + start * length - patch.first_unit
    cdef vec rates = v_set(rate)
    cdef Py_ssize_t at = last_vector
    # The last vector comes first, as it may reach into the next line.
    fill_column(
        fractions + at, length, across, stop - start, v_load(along + at), v_load(other + at),
        v_mul(rates, v_load(profiles.line_end)),
    )
    for at from 0 <= at < last_vector by LANES:
        fill_column(
            fractions + at, length, across, stop - start, v_load(along + at), v_load(other + at),
            rates,
        )
