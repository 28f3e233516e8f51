# The bounds that a cohort keeps from one search to the next.
#
# Each row x has an upper bound u(x), on its distance from the unit with its best score when it was
# last scored: see `uppers_for`. Each unit w has a clearance c(w) for the whole cohort. Between
# searches, with true distances:
#
#   (1)  |x - w| >= u(x) + c(w), for every row x. So u + c is a lower bound.
#   (2)  A unit that had the best score for any row has c <= 0. Those with c <= 0 are incumbents.
#   (3)  If there is just one incumbent, |x - incumbent| <= u(x) + the cohort's upper error.
#
# By the triangle inequality, (1) stays true if c falls by as much as w moves, however far that is,
# and by the most that any u rises. Lowering a u keeps it true as it stands.
#
# Where the rows have gaps, a distance runs over the observed cells, and is not scaled up. A move
# over all cells is no shorter than its part in those.
#
# Rounding to n codes moves two points by at most 0.5 sqrt(n) L / RADIUS together, and `shift` L is
# allowed for it. The difference is the spare, which pays for the float errors in lengths:
#
#   spare = 0.02 sqrt(n) L / RADIUS >= 14 e L     as n >= 2, and e <= 2^-24.
#
# The winner is the nearest by `distance_to`, which rounds too. Under COSINE the points are the rows
# and units at unit length, and it gives half their squared distance, so the order is the same. Read
# as a distance, over d <= n features, it errs by a share r of itself:
#
#   r <= (d + 4) DBL_EPSILON       from direct differences: EUCLIDEAN, or COSINE at a small angle.
#   r <= 26 `cosine_noise`         from 1 - cos, as the square is then above 0.0199.
#   2 r <= 6e-6 shift              in both cases, up to MOST_ROUNDED_FEATURES.
#
# So it can prefer a unit that is farther, but by under MISMEASURED shift L. That is under 0.001 of
# the spare, and far above what underflow can hide, as L > LEAST_RADIUS / scale.

cdef extern from *:
    # The clearances that stand for a state.
    const double INCUMBENT "-1e12"  # -LONGEST: claims nothing in (1), and satisfies (2)
    const double UNTRIED "0.5e-12"  # under SHORTEST, which is the least move: gone when first used
    const double UNLISTED "INFINITY"  # padding, a unit that no row needs, or one already listed

    # Rounding moves a point by half a quantum along each axis. The rest is the spare.
    const double HALF_QUANTUM "0.52"
    const double MISMEASURED "1e-5"  # as above
    # Moves and rises are each rounded a few times in `real`, and must not be understated.
    const double MOVE_ROUNDED_UP "1.001"
    const double RISE_ROUNDED_UP "(1.0 / 1024)"  # as a share of its size


# What rounding can do to one cohort's distances.
cdef struct Errors:
    real shift  # rounding moves a point by at most this share of RADIUS quanta
    real row_length  # no row is longer
    real unit_length  # no longer unit can win a row, or have the best score for one
    real slack  # how far rounding moves a row and a unit of those lengths, together
    real noise  # how far off their squared distance can be, by `score_noise`


cdef inline real shift_for(const RoundedPoints* points) noexcept nogil:
    return <real>(HALF_QUANTUM * sqrt(<double>points.n_codes) / RADIUS)


cdef inline Py_ssize_t list_below(
    real bar, const real* clearances, Py_ssize_t n_units, Py_ssize_t* units
) noexcept nogil:
    """List and count the units whose clearances are not above `bar`. Repeats fill the last tile."""
    cdef Py_ssize_t at, count = 0
    cdef uint64_t bits
    for at from 0 <= at < n_units by LANES:
        bits = v_not_above(v_load(clearances + at), v_set(bar))
        while bits:
            units[count] = at + lowest_bit(bits)
            count += 1
            bits &= bits - 1
    for at in range(TILE_VECS):
        units[count + at] = units[0]
    return count


cdef inline vec lowered(vec clearances, vec loss) noexcept nogil:
    """clearances - loss, rounded down wherever that is positive."""
    return v_sub(v_mul(clearances, v_set(<real>(1 - 2 * REAL_EPSILON))), loss)


cdef inline real deduct_moves(
    real* clearances, const real* moves, Py_ssize_t n_units
) noexcept nogil:
    """Keep (1) true after the units have moved. Returns the least clearance."""
    cdef vec clearance, least = v_set(INFINITY)
    cdef Py_ssize_t at
    for at from 0 <= at < n_units by LANES:
        clearance = lowered(v_load(clearances + at), v_load(moves + at))
        v_store(clearances + at, clearance)
        least = v_min(least, clearance)
    return v_least(least)


cdef inline void deduct_rise(real* clearances, real rise, Py_ssize_t n_units) noexcept nogil:
    """Keep (1) true after no upper bound has risen by more than `rise`, which may be negative."""
    cdef vec loss = v_set(rise + <real>(fabs(rise) * RISE_ROUNDED_UP))
    cdef Py_ssize_t at
    for at from 0 <= at < n_units by LANES:
        v_store(clearances + at, lowered(v_load(clearances + at), loss))


cdef inline vec uppers_for(vec bests, const real* squares, const Errors* errors) noexcept nogil:
    """u, from the rows' best scores and the squares of their lengths. If w has the best score:

    best + square + noise >= |x' - w'|^2        by `score_noise`.
    u^2 is within 4 e of that sum, as a share:  e for each addition, and 2 e for the root.
    u^2 <= best + square + 2 noise              as 4 e u^2 <= 4.2 e L^2.
    u >= |x' - w'| - 2.1 e L
    u + slack > |x - w| + MISMEASURED slack     by the spare.
    """
    return v_sqrt(v_add(v_add(bests, v_load(squares)), v_set(errors.noise)))


cdef inline void clear_excesses(real* excesses, Py_ssize_t count) noexcept nogil:
    """A unit's excess is the least, over a cohort's rows, of its score less the row's best.
    `excesses`, (count, LANES), gathers it lane by lane. It is read in whole squares.
    """
    cdef Py_ssize_t at
    for at in range(round_up(count, LANES)):
        v_store(excesses + at * LANES, v_set(INFINITY))


cdef void renew_clearances(
    real* clearances, const Py_ssize_t* units, Py_ssize_t count, const real* excesses,
    const real* quanta, real highest_upper, const Errors* errors,
) noexcept nogil:
    """Make (1) and (2) true for units that have just been scored.

    Here L is for the unit w at hand, however long. Let g = excess - score_noise(L) - 2 noise.
    If g <= 0, as after a best score, w is an incumbent. Otherwise, for each row x:

    |x' - w'|^2 >= score + square - 4.2 e L^2            by `score_noise`,
                >= best + excess + square - 5.3 e L^2    for the subtraction that gave the excess,
                >= u^2 + g                               by `uppers_for`.
    |x' - w'| - u >= g / (sqrt(u^2 + g) + u)             which is least for the highest u.
    |x - w| - u >= that - shift L + spare                on undoing the rounding to codes.

    That quotient is at most 1.02 L. It errs by 7 e of itself: two subtractions for g, 2 e under
    the root that count as one, the root, the sum, the division, and taking off shift L. So 7.2 e L
    of the spare is used.
    """
    cdef real unit_quanta[LANES]
    cdef real renewed[LANES]
    cdef Py_ssize_t first, lane, n_lanes
    cdef vec lengths, excess, beyond, upper = v_set(highest_upper)
    v_store(unit_quanta, v_set(1))  # for the lanes past the last unit
    for first from 0 <= first < count by LANES:
        n_lanes = min(count - first, <Py_ssize_t>LANES)
        for lane in range(n_lanes):
            unit_quanta[lane] = quanta[units[first + lane]]
        lengths = v_fma(v_load(unit_quanta), v_set(RADIUS), v_set(errors.row_length))
        excess = v_reduce_each(False, excesses + first * LANES)
        excess = v_fma(v_mul(lengths, lengths), v_set(-score_noise(1)), excess)
        excess = v_sub(excess, v_set(2 * errors.noise))
        beyond = v_div(excess, v_add(v_sqrt(v_fma(upper, upper, excess)), upper))
        beyond = v_if_less(v_set(0), excess, beyond, v_set(INCUMBENT))
        v_store(renewed, v_fma(lengths, v_set(-errors.shift), beyond))
        for lane in range(n_lanes):
            clearances[units[first + lane]] = renewed[lane]
