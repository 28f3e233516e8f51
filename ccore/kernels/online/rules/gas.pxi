# Neural gas: w += rate exp(-rank / reach) (x - w), where the winner's rank is 0. Units beyond
# REACHES_THAT_MOVE reaches stay, so only the nearest need to be ranked.
#
# To find the n nearest, the units are dealt into about 2 n hands. The n-th least of the hands'
# least scores is a limit that n units are within, and few more. Those are ranked by counting.

cdef extern from *:
    const double REACHES_THAT_MOVE "10.0"  # the next unit would go 1/22,000 as far as the winner


cdef struct GasState:
    GasSettings settings
    real* keys  # the scores to be ranked
    Py_ssize_t* ranked  # their places, by rank


cdef void open_gas(Learner* learner, Arena* arena) noexcept nogil:
    cdef GasState* state = <GasState*>take(arena, 1, sizeof(GasState))
    take_fractions(learner, arena, 0)
    if arena.failed:
        return
    learner.state = state
    state.settings = (<const GasSettings*>learner.steps.settings)[0]
    let_fade(learner, state.settings.graph.wins, 1, False)
    state.keys = <real*>take(arena, learner.book.n_padded, sizeof(real))
    state.ranked = <Py_ssize_t*>take(arena, learner.book.n_padded, sizeof(Py_ssize_t))


cdef inline Py_ssize_t count_up_to(const real* values, Py_ssize_t count, real limit) noexcept nogil:
    """`count` is a whole number of vectors."""
    cdef vec limits = v_set(limit)
    cdef Py_ssize_t at, n_found = 0
    for at from 0 <= at < count by LANES:
        n_found += count_bits(v_not_above(v_load(values + at), limits))
    return n_found


cdef inline real limit_of_nearest(
    const Learner* learner, real* hands, Py_ssize_t n_wanted
) noexcept nogil:
    cdef Py_ssize_t hand, unit, n_hands = round_up(2 * n_wanted, LANES)
    cdef Py_ssize_t n_units = learner.book.n_units
    cdef real limit = REAL_MAX
    cdef vec low
    if n_hands > n_units:
        return limit
    for hand from 0 <= hand < n_hands by LANES:
        low = v_set(INFINITY)
        for unit from hand <= unit < n_units by n_hands:
            low = v_min(low, v_load(learner.scores + unit))
        v_store(hands + hand, low)
    for hand in range(n_hands):
        if count_up_to(hands, n_hands, hands[hand]) >= n_wanted:
            limit = min(limit, hands[hand])
    return limit


cdef Py_ssize_t rank_nearest(
    const Learner* learner, const GasState* state, Py_ssize_t n_wanted
) noexcept nogil:
    """Put units into `ranked`, nearest first. Returns how many: too few, if scores overflowed."""
    cdef real score, limit = limit_of_nearest(learner, state.keys, n_wanted)
    cdef Py_ssize_t at, rank, n_listed = list_units(learner, limit)
    cdef Py_ssize_t n_padded = round_up(n_listed, LANES)
    if n_listed > 0:
        v_store(state.keys + n_padded - LANES, v_set(INFINITY))
    for at in range(n_listed):
        score = learner.scores[learner.shortlist[at]]
        state.keys[at] = score if score < REAL_MAX else REAL_MAX  # counts cannot rank NaN
        state.ranked[at] = -1
    for at in range(n_listed - 1, -1, -1):  # so that of equals, the first comes first
        rank = count_up_to(state.keys, n_padded, state.keys[at]) - 1
        while state.ranked[rank] >= 0:
            rank -= 1
        state.ranked[rank] = learner.shortlist[at]
    return n_listed


cdef inline void gas_step(
    Learner* learner, Py_ssize_t step, const real* cells, real least
) noexcept nogil:
    cdef const GasState* state = <GasState*>learner.state
    cdef const Graph* graph = &state.settings.graph
    cdef Py_ssize_t rank, row = learner.steps.order[step], n_units = learner.book.n_units
    cdef double reach = state.settings.reaches[step]
    cdef Py_ssize_t n_moving = <Py_ssize_t>min(1 + REACHES_THAT_MOVE * reach, <double>n_units)
    cdef Py_ssize_t n_wanted = min(max(n_moving, 2), n_units)
    cdef double square = full_square(learner, row, least)
    if (
        goes_by_angle(learner, row)
        or rank_nearest(learner, state, n_wanted) < n_wanted
        or not is_sound(learner.scores[state.ranked[n_wanted > 1]])
    ):
        square = remeasure_units(learner, row)
        rank_nearest(learner, state, n_wanted)

    cdef double weight = weight_of(learner.table, row)
    cdef double repeats = relative_weight(graph.seen, weight)
    cdef double fraction = learner.steps.rates[step]
    cdef double falling = exp(-1 / reach) if n_moving > 1 else 0
    clear_fractions(learner.fractions, n_units)
    for rank in range(n_moving):
        learner.fractions[state.ranked[rank]] = <real>fraction
        fraction *= falling
    if repeats != 1:
        repeat_fractions(learner, repeats)
    count_win(learner, state.ranked[0], weight)
    note_win(graph, state.ranked[0], square, weight, repeats)
    if n_units > 1:
        use_edge(graph, state.ranked[0], state.ranked[1], weight)


cdef Status run_gas(Learner* learner) noexcept nogil:
    return take_steps(learner, gas_step)


cdef void add_gas_rule() noexcept nogil:
    add_online_rule(OnlineRule(
        name="gas", motion=ALL_MOVE, support=gas_support, open=open_gas, run=run_gas, close=NULL
    ))
