# The graph that both gases learn, by competitive Hebbian learning: each row joins its winner to
# its runner-up. An edge is listed at both its ends. It goes once either end has won `max_age` rows
# since it was last used, or when a full end needs its slot.

cdef extern from *:
    const double SPREAD_RATE "0.05"  # a unit's spread is that of its last twenty rows or so

cdef enum:
    ALL_SLOTS = (1 << EDGES_PER_UNIT) - 1


cdef inline uint64_t slots_not_above(const int32_t* values, real limit) noexcept nogil:
    """A bit for each of a unit's slots."""
    cdef uint64_t bits = 0
    cdef int slot
    for slot from 0 <= slot < EDGES_PER_UNIT by LANES:
        bits |= v_not_above(v_from_ints(values + slot), v_set(limit)) << slot
    return bits


cdef inline uint64_t slots_with(
    const Graph* graph, Py_ssize_t unit, Py_ssize_t other
) noexcept nogil:
    cdef int32_t differences[EDGES_PER_UNIT]
    cdef int slot
    for slot in range(EDGES_PER_UNIT):
        differences[slot] = (graph.neighbors[unit * EDGES_PER_UNIT + slot] ^ other) & INT32_MAX
    return slots_not_above(differences, 0)


cdef inline Py_ssize_t slot_of(
    const Graph* graph, Py_ssize_t unit, Py_ssize_t other
) noexcept nogil:
    """Where, among all slots, the unit lists another; or -1."""
    cdef uint64_t slots = slots_with(graph, unit, other)
    return unit * EDGES_PER_UNIT + lowest_bit(slots) if slots else -1


cdef inline uint64_t taken_slots(const Graph* graph, Py_ssize_t unit) noexcept nogil:
    return ALL_SLOTS ^ slots_not_above(graph.neighbors + unit * EDGES_PER_UNIT, -1)


cdef inline void clear_slot(const Graph* graph, Py_ssize_t slot) noexcept nogil:
    graph.neighbors[slot] = -1
    graph.ages[slot] = 0
    graph.uses[slot] = 0


cdef void drop_edge(const Graph* graph, Py_ssize_t slot) noexcept nogil:
    if graph.neighbors[slot] >= 0:
        clear_slot(graph, slot_of(graph, graph.neighbors[slot], slot // EDGES_PER_UNIT))
    clear_slot(graph, slot)


cdef Py_ssize_t list_neighbor(const Graph* graph, Py_ssize_t unit, Py_ssize_t other) noexcept nogil:
    """In the first free slot, or else in that of the oldest edge. Returns the slot."""
    cdef Py_ssize_t slot, chosen = unit * EDGES_PER_UNIT
    for slot in range(unit * EDGES_PER_UNIT, (unit + 1) * EDGES_PER_UNIT):
        if graph.neighbors[slot] < 0:
            chosen = slot
            break
        if graph.ages[slot] > graph.ages[chosen]:
            chosen = slot
    drop_edge(graph, chosen)
    graph.neighbors[chosen] = <int32_t>other
    return chosen


cdef Py_ssize_t add_edge(const Graph* graph, Py_ssize_t unit, Py_ssize_t other) noexcept nogil:
    """Returns its slot at `unit`."""
    cdef Py_ssize_t slot = list_neighbor(graph, unit, other)
    list_neighbor(graph, other, unit)
    return slot


cdef inline void use_edge(
    const Graph* graph, Py_ssize_t winner, Py_ssize_t runner_up, double weight
) noexcept nogil:
    """Renew the edge between the two, and age the winner's others."""
    cdef Py_ssize_t used = slot_of(graph, winner, runner_up)
    if used < 0:
        used = add_edge(graph, winner, runner_up)
    graph.uses[used] += weight
    graph.ages[slot_of(graph, runner_up, winner)] = 0

    # By way of arrays of their own, which cannot overlap, compilers take the slots side by side.
    cdef Py_ssize_t first = winner * EDGES_PER_UNIT
    cdef const int32_t* neighbors = graph.neighbors + first
    cdef int32_t* ages = graph.ages + first
    cdef int32_t overdue[EDGES_PER_UNIT]
    cdef int32_t is_aging, max_age = graph.max_age
    cdef int slot
    for slot in range(EDGES_PER_UNIT):
        is_aging = (neighbors[slot] >= 0) & (neighbors[slot] != <int32_t>runner_up)
        overdue[slot] = ((ages[slot] + 1) & -is_aging) - max_age
    for slot in range(EDGES_PER_UNIT):
        ages[slot] = overdue[slot] + max_age
    cdef uint64_t too_old = ALL_SLOTS ^ slots_not_above(overdue, 0)
    while too_old:
        drop_edge(graph, first + lowest_bit(too_old))
        too_old &= too_old - 1


cdef inline double at_least_share(double rate, double weight, double total) noexcept nogil:
    """max(rate, weight / total), by a branch that is seldom taken and saves the wait to divide."""
    if weight > rate * total:
        return weight / total
    return rate


cdef inline void note_win(
    const Graph* graph, Py_ssize_t winner, double square, double weight, double repeats
) noexcept nogil:
    """`square` is the row's squared distance."""
    graph.wins[winner] += weight
    cdef double rate = at_least_share(repeated(SPREAD_RATE, repeats), weight, graph.wins[winner])
    graph.spreads[winner] += rate * (square - graph.spreads[winner])


cdef double remeasure_units(Learner* learner, Py_ssize_t row) noexcept nogil:
    """Score the units in float64, for scores that cannot rank them. Returns the least square.

    A score is then a squared multiple of the least distance above zero.
    """
    cdef const Codebook* book = &learner.book
    cdef double measured, nearest = INFINITY, yardstick = INFINITY
    cdef Py_ssize_t unit
    fetch_units(learner, 0, book.n_units)
    for unit in range(book.n_units):
        measured = distance_to(book, unit, learner.table, row)
        nearest = min(nearest, measured)
        yardstick = min(yardstick, measured if measured > 0 else INFINITY)
    for unit in range(book.n_units):
        measured = distance_to(book, unit, learner.table, row) / yardstick
        measured *= measured
        learner.scores[unit] = <real>measured if measured < REAL_MAX else REAL_MAX
    find_lows(learner)
    return 2 * nearest if book.metric == COSINE else nearest * nearest


cdef inline double full_square(const Learner* learner, Py_ssize_t row, real score) noexcept nogil:
    """A score of a row with gaps, scaled up to the full width."""
    if not has_gaps(learner.table, row):
        return score
    return <double>score * learner.book.n_features / learner.table.observed[row]


cdef Support gas_support(const void* settings) noexcept nogil:
    cdef int metrics = 1 << <int>EUCLIDEAN | 1 << <int>COSINE
    return Support(metrics=metrics, gaps=True, lockstep=False, agreements=0)
