# Kohonen's rule: w += rate h (x - w), where h falls with the distance from the winner on a map.

cdef extern from *:
    const double REPULSION_REACH "1.5"  # in distances of the nearest unit; see `spare_far_units`


cdef struct KohonenState:
    KohonenSettings settings
    Patch patch
    bint has_profiles
    Profiles profiles


cdef Support kohonen_support(const void* settings) noexcept nogil:
    return Support(metrics=ALL_METRICS, gaps=True, lockstep=True, agreements=1)


cdef void open_kohonen(Learner* learner, Arena* arena) noexcept nogil:
    cdef const KohonenSettings* settings = <const KohonenSettings*>learner.steps.settings
    cdef KohonenState* state = <KohonenState*>take(arena, 1, sizeof(KohonenState))
    learner.is_rowwise = False  # many units move, and those lie side by side
    # The margin is for `multiply_profiles`, which writes whole lines.
    take_fractions(learner, arena, round_up(settings.grid.sides[1] + LANES, LANES))
    if arena.failed:
        return
    learner.state = state
    state.settings = settings[0]
    cdef Patch* patch = &state.patch
    patch.grid = settings.grid
    patch.neighborhood = settings.neighborhood
    patch.first_unit = learner.first_unit
    patch.n_units = learner.book.n_units
    patch.n_padded = learner.book.n_padded
    patch.line_length = learner.steps.n_units // settings.grid.sides[0]
    patch.fractions = learner.fractions
    state.has_profiles = profiles_pay(patch)
    if state.has_profiles:
        take_profiles(&state.profiles, patch, arena)
    else:
        take_coordinates(patch, arena)


cdef void spare_far_units(
    Learner* learner, const real* cells, real least, bint by_angle
) noexcept nogil:
    """Let only units near the row be pushed away from it.

    A push grows with the distance, so a unit that is always pushed would run away.
    """
    cdef Metric metric = learner.book.metric
    if metric == DOT or by_angle:  # the scores say nothing of how far a unit is
        least = sweep(EUCLIDEAN, learner, NULL, cells)
    cdef real reach = REPULSION_REACH
    if metric != MANHATTAN and metric != CHEBYSHEV:  # the scores are squares
        reach *= reach
    cdef vec limit = v_set(reach * <real>least_of_all(learner, least))
    cdef const real* scores = learner.scores
    cdef real* fractions = learner.fractions
    cdef vec fraction, pull
    cdef Py_ssize_t unit, n_units = learner.book.n_units
    for unit from 0 <= unit < n_units by LANES:
        fraction = v_load(fractions + unit)
        pull = v_max(fraction, v_set(0))
        v_store(fractions + unit, v_if_less(v_load(scores + unit), limit, fraction, pull))


cdef void average_targets(
    const Learner* learner, const KohonenSettings* settings, Py_ssize_t step
) noexcept nogil:
    """Move each unit's averages as its prototype moves, though never away."""
    cdef Py_ssize_t target, unit, n_units = learner.book.n_units
    cdef double* averages
    cdef double value
    for target in range(settings.n_targets):
        value = settings.targets[step * settings.n_targets + target]
        averages = settings.averages + target * learner.steps.n_units + learner.first_unit
        for unit in range(n_units):
            averages[unit] += max(learner.fractions[unit], <real>0) * (value - averages[unit])


cdef inline void kohonen_step(
    Learner* learner, Py_ssize_t step, const real* cells, real least
) noexcept nogil:
    cdef const KohonenState* state = <KohonenState*>learner.state
    cdef Py_ssize_t winner, row = learner.steps.order[step]
    cdef double sigma = state.settings.sigmas[step]
    cdef double rate = learner.steps.rates[step]
    cdef double weight = weight_of(learner.table, row)
    if state.has_profiles:
        raise_profiles(&state.profiles, sigma)

    winner = pick_winner(learner, row, least)
    count_win(learner, winner, weight)
    if state.has_profiles:
        multiply_profiles(&state.profiles, &state.patch, winner, sigma, rate)
    else:
        apply_neighborhood(&state.patch, winner, sigma, rate)
    if state.patch.neighborhood == MEXICAN_HAT:
        spare_far_units(learner, cells, least, goes_by_angle(learner, row))
    if weight != 1:
        repeat_fractions(learner, weight)
    if state.settings.n_targets > 0:
        average_targets(learner, &state.settings, step)


cdef Status run_kohonen(Learner* learner) noexcept nogil:
    return take_steps(learner, kohonen_step)


cdef void add_kohonen_rule() noexcept nogil:
    add_online_rule(OnlineRule(
        name="kohonen", motion=ALL_MOVE, support=kohonen_support, open=open_kohonen,
        run=run_kohonen, close=NULL,
    ))
