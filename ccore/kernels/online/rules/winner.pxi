# Winner takes all: w += rate (x - w), for the winner alone. Without rates, w is a running mean.
#
# A balance changes who wins. With d a unit's distance as a share of the greatest, it is the least
#     CONSCIENCE          d^2 + bias * its recent share of the wins
#     FREQUENCY, RIVAL    d^2 * its handicap, (1 + its wins)^2
# and under RIVAL the runner-up is pushed away.

cdef extern from *:
    const double CONSCIENCE_BIAS "10.0"
    const double CONSCIENCE_RATE "0.001"
    const double LEAST_SHARE "1e-20"  # a share that decays further would turn denormal
    const double MOST_COUNTED_WINS "1e18"  # whose square float32 holds
    const double RIVAL_RATE "0.05"  # as a share of the winner's
    const double RIVAL_REACH "1e10"  # in distances of the winner


# The arrays are for this thread's units.
cdef struct WinnerState:
    Balance balance
    double* wins
    double* cell_wins  # or null
    real* shares  # CONSCIENCE
    real* handicaps  # FREQUENCY and RIVAL


cdef Support winner_support(const void* settings) noexcept nogil:
    if (<const WinnerSettings*>settings).balance == UNBALANCED:
        return Support(metrics=ALL_METRICS, gaps=True, lockstep=True, agreements=1)
    # A balance needs distances, which dot products are not.
    return Support(metrics=ALL_METRICS & ~(1 << <int>DOT), gaps=True, lockstep=True, agreements=2)


cdef inline real handicap_of(double wins) noexcept nogil:
    cdef double count = min(1 + wins, MOST_COUNTED_WINS)
    return <real>(count * count)


cdef void set_handicaps(const Learner* learner, const WinnerState* state) noexcept nogil:
    cdef Py_ssize_t unit
    for unit in range(learner.book.n_units):
        state.handicaps[unit] = handicap_of(state.wins[unit])


cdef void open_winner(Learner* learner, Arena* arena) noexcept nogil:
    cdef const WinnerSettings* settings = <const WinnerSettings*>learner.steps.settings
    cdef WinnerState* state = <WinnerState*>take(arena, 1, sizeof(WinnerState))
    if arena.failed:
        return
    learner.state = state
    state[0] = WinnerState(settings.balance, settings.wins + learner.first_unit, NULL, NULL, NULL)
    if settings.cell_wins != NULL:
        state.cell_wins = settings.cell_wins + learner.first_unit * learner.book.n_features
    let_fade(learner, state.wins, 1, False)
    let_fade(learner, state.cell_wins, learner.book.n_features, False)
    if state.balance == UNBALANCED:
        return

    cdef real* values = <real*>take(arena, learner.book.n_padded, sizeof(real))
    cdef Py_ssize_t unit
    if arena.failed:
        return
    for unit in range(learner.book.n_units, learner.book.n_padded):
        values[unit] = 1
    if state.balance == CONSCIENCE:
        state.shares = values
        for unit in range(learner.book.n_units):
            state.shares[unit] = <real>settings.shares[learner.first_unit + unit]
    else:
        state.handicaps = values
        set_handicaps(learner, state)


cdef void close_winner(Learner* learner) noexcept nogil:
    cdef const WinnerSettings* settings = <const WinnerSettings*>learner.steps.settings
    cdef const WinnerState* state = <WinnerState*>learner.state
    cdef Py_ssize_t unit
    if state.balance == CONSCIENCE:
        for unit in range(learner.book.n_units):
            settings.shares[learner.first_unit + unit] = state.shares[unit]


cdef real greatest_score(Learner* learner, Py_ssize_t row) noexcept nogil:
    """The greatest score. If the scores are out of range, they are first made anew, up to 1."""
    # Vectors and threads find only the least, so the greatest is that of the negatives.
    cdef const Codebook* book = &learner.book
    cdef vec negatives, zero = v_set(0), low = zero
    cdef Py_ssize_t unit
    for unit from 0 <= unit < book.n_units by LANES:
        negatives = v_sub(zero, v_load(learner.scores + unit))
        # A unit's bias is 0 or 1, and that of padding is infinite.
        low = v_min(low, v_if_less(v_load(book.bias + unit), v_set(2), negatives, zero))
    cdef double greatest = -least_of_all(learner, v_least(low))
    if REAL_MIN / (REAL_EPSILON * REAL_EPSILON) <= greatest <= REAL_MAX * REAL_EPSILON:
        return <real>greatest

    cdef double ratio, farthest = DBL_MIN
    for unit in range(book.n_units):
        farthest = max(farthest, distance_to(book, unit, learner.table, row))
    farthest = -least_of_all(learner, -farthest)
    for unit in range(book.n_units):
        ratio = distance_to(book, unit, learner.table, row) / farthest
        learner.scores[unit] = ratio * ratio if book.metric == EUCLIDEAN else ratio
    return 1


cdef inline void balance_scores(
    Learner* learner, const WinnerState* state, Py_ssize_t row
) noexcept nogil:
    cdef vec score, inverse = v_set(1 / greatest_score(learner, row))
    cdef bint is_squared = learner.book.metric == EUCLIDEAN
    cdef const real* shares = state.shares
    cdef const real* handicaps = state.handicaps
    cdef real* scores = learner.scores
    cdef Py_ssize_t unit, n_units = learner.book.n_units
    for unit from 0 <= unit < n_units by LANES:
        score = v_mul(v_load(scores + unit), inverse)
        if not is_squared:
            score = v_mul(score, score)
        if shares != NULL:  # the textbook's - 1 / k is the same for every unit
            score = v_fma(v_load(shares + unit), v_set(CONSCIENCE_BIAS), score)
        else:
            score = v_mul(score, v_load(handicaps + unit))
        v_store(scores + unit, score)


cdef inline void update_shares(
    const Learner* learner, real* shares, Py_ssize_t winner, double weight
) noexcept nogil:
    """p += rate (won - p)"""
    cdef real rate = <real>repeated(CONSCIENCE_RATE, weight)
    cdef vec share
    cdef Py_ssize_t unit, n_units = learner.book.n_units
    for unit from 0 <= unit < n_units by LANES:
        share = v_load(shares + unit)
        v_store(shares + unit, v_max(v_fma(share, v_set(-rate), share), v_set(LEAST_SHARE)))
    if is_mine(learner, winner):
        shares[winner] += rate


cdef void push_rival(
    Learner* learner, const real* handicaps, Py_ssize_t winner, Py_ssize_t row, double fraction
) noexcept nogil:
    """A surplus unit must outrun the others' growing handicaps, yet stop short of overflow.

    `fraction` is the winner's, and infinite on the threads that do not hold the winner.
    """
    cdef double reach = INFINITY
    if is_mine(learner, winner):
        reach = learner.scores[winner] / handicaps[winner] * RIVAL_REACH * RIVAL_REACH
        learner.scores[winner] = INFINITY
    reach = least_of_all(learner, reach)
    fraction = least_of_all(learner, fraction)
    cdef Py_ssize_t rival = least_unit(learner)
    if not (is_mine(learner, rival) and learner.scores[rival] / handicaps[rival] < reach):
        return
    if REAL_BITS == 64 or distance_to(&learner.book, rival, learner.table, row) < REAL_MAX / 64:
        move_unit(learner, rival, row, -RIVAL_RATE * fraction)


cdef inline void winner_step(
    Learner* learner, Py_ssize_t step, const real* cells, real least
) noexcept nogil:
    cdef const WinnerState* state = <WinnerState*>learner.state
    cdef Py_ssize_t winner, row = learner.steps.order[step]
    cdef double weight = weight_of(learner.table, row)
    if state.balance == UNBALANCED:
        winner = pick_winner(learner, row, least)
    else:
        if state.handicaps != NULL and learner.steps.halflife > 0:
            set_handicaps(learner, state)
        balance_scores(learner, state, row)
        winner = least_unit(learner)
    count_win(learner, winner, weight)

    cdef double fraction = INFINITY
    cdef double* cell_wins = NULL
    if is_mine(learner, winner):
        state.wins[winner] += weight
        if learner.steps.rates == NULL:
            fraction = weight / state.wins[winner]
        else:
            fraction = repeated(learner.steps.rates[step], weight)
        if state.cell_wins != NULL:
            cell_wins = state.cell_wins + winner * learner.book.n_features
            count_cells(cell_wins, learner.table, row, weight)
        if cell_wins != NULL and learner.steps.rates == NULL:
            average_unit(learner, winner, row, weight, cell_wins)
        else:
            move_unit(learner, winner, row, fraction)

    if state.balance == RIVAL and learner.steps.n_units > 1:
        push_rival(learner, state.handicaps, winner, row, fraction)
    if state.shares != NULL:
        update_shares(learner, state.shares, winner, weight)
    elif state.handicaps != NULL and is_mine(learner, winner):
        state.handicaps[winner] = handicap_of(state.wins[winner])


cdef Status run_winner(Learner* learner) noexcept nogil:
    return take_steps(learner, winner_step)


cdef void add_winner_rule() noexcept nogil:
    add_online_rule(OnlineRule(
        name="winner", motion=FEW_MOVE, support=winner_support, open=open_winner, run=run_winner,
        close=close_winner,
    ))
