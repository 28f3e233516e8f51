# Learning vector quantization. Of the units nearest to a row, `ally` is of its class and `rival` of
# another. With a and r their squared distances, the margin m = (a - r) / (a + r) is negative where
# the row is classed rightly.
#
#     LVQ1    the nearer of the two moves: the ally by `rate` towards the row, the rival away
#     GLVQ    the ally moves by rate g (1 - m), and the rival away by rate g (1 + m)
#
# where g = sech^2(steepness m / 2) is the slope of a sigmoid. That is Sato and Yamada's gradient
# times a + r, which frees it of the data's scale. Relevances weigh each feature's share of a and r,
# and descend the same gradient in their logarithms.

cdef extern from *:
    const double LEAST_RELEVANCE "1e-12"  # of their mean of 1; it keeps the scores normal
    const double MARGIN_FADING "0.9995"  # at each row, so that the last few thousand count


cdef struct LvqState:
    LvqSettings settings
    real* classes  # of the units, in the scores' lanes
    real* rival_scores
    real* roots  # of the relevances
    real* stretched  # the row and its mask, both times the roots


cdef struct Pair:
    Py_ssize_t ally  # or -1, as the rival may be
    Py_ssize_t rival
    double ally_square
    double rival_square


cdef Support lvq_support(const void* settings) noexcept nogil:
    return Support(metrics=1 << <int>EUCLIDEAN, gaps=True, lockstep=False, agreements=0)


cdef void open_lvq(Learner* learner, Arena* arena) noexcept nogil:
    cdef const LvqSettings* settings = <const LvqSettings*>learner.steps.settings
    cdef Py_ssize_t unit, n_padded = learner.book.n_padded, n_features = learner.book.n_features
    cdef LvqState* state = <LvqState*>take(arena, 1, sizeof(LvqState))
    cdef real* block = <real*>take(arena, 2 * n_padded + 3 * n_features, sizeof(real))
    if arena.failed:
        return
    learner.state = state
    state.settings = settings[0]
    state.classes = block
    state.rival_scores = block + n_padded
    state.roots = block + 2 * n_padded
    state.stretched = state.roots + n_features
    for unit in range(n_padded):
        state.classes[unit] = settings.unit_classes[unit] if unit < settings.n_units[0] else -1
    if settings.relevances != NULL:
        learner.motion = UNSCORED  # by the driver, which knows no relevances
        take_roots(state, n_features)
    count_units(learner, settings.n_units[0])


cdef inline void take_roots(const LvqState* state, Py_ssize_t n_features) noexcept nogil:
    cdef Py_ssize_t feature
    for feature in range(n_features):
        state.roots[feature] = <real>sqrt(state.settings.relevances[feature])


cdef void score_by_relevance(
    const Learner* learner, const LvqState* state, const real* cells
) noexcept nogil:
    """The masked sweep multiplies the units by the mask, so the roots may stand in for that."""
    cdef Py_ssize_t feature, n_features = learner.book.n_features
    cdef real* mask = state.stretched + n_features
    for feature in range(n_features):
        state.stretched[feature] = state.roots[feature] * cells[feature]
        mask[feature] = state.roots[feature]
    if learner.book.has_gaps:
        for feature in range(n_features):
            mask[feature] *= cells[n_features + feature]
    cdef Sweep job = sweep_of(EUCLIDEAN, learner, NULL, state.stretched)
    job.is_masked = True
    run_sweep(&job)


cdef inline double squared_way(real cell, double center) noexcept nogil:
    """Zero for a missing cell."""
    return 0 if isnan(cell) else (cell - center) * (cell - center)


cdef Pair measured_pair(
    const Learner* learner, const LvqSettings* settings, Py_ssize_t row, Py_ssize_t row_class
) noexcept nogil:
    """In float64, for scores that have overflowed or underflowed."""
    cdef Pair pair = Pair(-1, -1, INFINITY, INFINITY)
    cdef const real* cells = load_row(learner.table, row)
    cdef Py_ssize_t unit, feature
    cdef double square, relevance
    for unit in range(learner.book.n_units):
        square = 0
        for feature in range(learner.book.n_features):
            relevance = 1 if settings.relevances == NULL else settings.relevances[feature]
            square += relevance * squared_way(cells[feature], center_of(learner, unit)[feature])
        if settings.unit_classes[unit] == row_class:
            if pair.ally < 0 or square < pair.ally_square:
                pair.ally, pair.ally_square = unit, square
        elif pair.rival < 0 or square < pair.rival_square:
            pair.rival, pair.rival_square = unit, square
    return pair


cdef inline Pair nearest_pair(
    Learner* learner, const LvqState* state, Py_ssize_t row, Py_ssize_t row_class
) noexcept nogil:
    cdef vec score, apart, beyond = v_set(INFINITY), half = v_set(0.5)
    cdef real* scores = learner.scores
    cdef Py_ssize_t unit
    cdef Pair pair
    for unit from 0 <= unit < count_bands(learner) * BAND by LANES:
        score = v_load(scores + unit)
        apart = v_abs(v_sub(v_load(state.classes + unit), v_set(row_class)))
        v_store(scores + unit, v_if_less(apart, half, score, beyond))
        v_store(state.rival_scores + unit, v_if_less(apart, half, beyond, score))
    pair.ally = least_unit(learner)
    learner.scores = state.rival_scores
    pair.rival = least_unit(learner)
    learner.scores = scores

    if not (is_sound(scores[pair.ally]) and is_sound(state.rival_scores[pair.rival])):
        return measured_pair(learner, &state.settings, row, row_class)
    pair.ally_square = scores[pair.ally]
    pair.rival_square = state.rival_scores[pair.rival]
    return pair


cdef void found_unit(
    Learner* learner, const LvqState* state, Py_ssize_t row, Py_ssize_t row_class, Py_ssize_t donor
) noexcept nogil:
    """A copy of the row, whose missing cells are the donor's."""
    cdef const real* cells = load_row(learner.table, row)
    cdef Py_ssize_t feature, unit = add_unit(learner)
    cdef double* center = center_of(learner, unit)
    cdef const double* fillers = center_of(learner, donor)
    for feature in range(learner.book.n_features):
        center[feature] = fillers[feature] if isnan(cells[feature]) else cells[feature]
    store_unit(learner, unit)
    state.classes[unit] = row_class
    state.settings.unit_classes[unit] = row_class
    state.settings.wins[unit] = weight_of(learner.table, row)
    state.settings.vacancies[row_class] -= 1
    state.settings.n_units[0] += 1


cdef void learn_relevances(
    const Learner* learner, const LvqState* state, Py_ssize_t row, const Pair* pair, double pull,
    double push,
) noexcept nogil:
    """A feature gains by its share in the rival's distance, and loses by that in the ally's."""
    cdef Py_ssize_t feature, n_features = learner.book.n_features
    cdef const real* cells = load_row(learner.table, row)
    cdef const double* ally = center_of(learner, pair.ally)
    cdef const double* rival = center_of(learner, pair.rival)
    cdef double* relevances = state.settings.relevances
    cdef double rate = state.settings.relevance_rate * n_features
    cdef double gain, total = 0, squares = pair.ally_square + pair.rival_square
    for feature in range(n_features):
        gain = push * squared_way(cells[feature], rival[feature])
        gain -= pull * squared_way(cells[feature], ally[feature])
        gain = rate * (relevances[feature] * gain / squares)
        relevances[feature] *= 1 + max(-0.5, min(gain, 0.5))
        total += relevances[feature]
    cdef double scale = n_features / total
    for feature in range(n_features):
        relevances[feature] = max(scale * relevances[feature], LEAST_RELEVANCE)
    take_roots(state, n_features)


cdef inline void note_margin(double* sums, double margin, double weight) noexcept nogil:
    sums[0] = MARGIN_FADING * sums[0] + weight
    sums[1] = MARGIN_FADING * sums[1] + weight * margin
    sums[2] = MARGIN_FADING * sums[2] + weight * margin * margin


cdef inline void lvq_step(
    Learner* learner, Py_ssize_t step, const real* cells, real least
) noexcept nogil:
    cdef const LvqState* state = <LvqState*>learner.state
    cdef const LvqSettings* settings = &state.settings
    cdef Py_ssize_t row = learner.steps.order[step], row_class = settings.classes[step]
    cdef double weight = weight_of(learner.table, row)
    cdef double repeats = relative_weight(settings.seen, weight)
    if settings.relevances != NULL:
        score_by_relevance(learner, state, cells)
    cdef Pair pair = nearest_pair(learner, state, row, row_class)
    if settings.vacancies[row_class] > 0 and pair.ally_square != 0:
        found_unit(learner, state, row, row_class, pair.rival if pair.ally < 0 else pair.ally)
        return

    cdef double margin, growth, rate = learner.steps.rates[step]
    cdef double pull, push = 0
    cdef double squares = pair.ally_square + pair.rival_square
    if pair.rival < 0 or squares == 0:  # there is no border to move
        pull = repeated(rate, repeats)
    else:
        margin = (pair.ally_square - pair.rival_square) / squares
        note_margin(settings.margins, margin, repeats)
        if settings.is_generalized:
            growth = exp(settings.steepness * margin)
            rate *= 4 * growth / ((1 + growth) * (1 + growth))
            pull = repeated(min(rate * (1 - margin), 1.0), repeats)
            push = repeated(min(rate * (1 + margin), 1.0), repeats)
        elif margin > 0:
            pull, push = 0, repeated(rate, repeats)
        else:
            pull = repeated(rate, repeats)
        if settings.relevances != NULL:
            learn_relevances(learner, state, row, &pair, pull, push)

    settings.wins[pair.ally] += weight
    if settings.wins[pair.ally] * repeats <= settings.youth * weight:
        pull = max(pull, weight / settings.wins[pair.ally])
    if pull > 0:
        move_unit(learner, pair.ally, row, pull)
    if push > 0:
        move_unit(learner, pair.rival, row, -push)


cdef Status run_lvq(Learner* learner) noexcept nogil:
    return take_steps(learner, lvq_step)


cdef void add_lvq_rule() noexcept nogil:
    add_online_rule(OnlineRule(
        name="lvq", motion=FEW_MOVE, support=lvq_support, open=open_lvq, run=run_lvq, close=NULL
    ))
