# Online fuzzy c-means: each unit stays the mean of all rows so far, weighted by u^m as it was for
# each. search/memberships.pxi has the algebra.

cdef struct FuzzyState:
    real* ratios
    # Once a cell has been missing, each has a running mean of its own. Until then these are null.
    double* pulls
    double* cell_wins  # laid out as the panel


cdef Support fuzzy_support(const void* settings) noexcept nogil:
    return Support(metrics=1 << <int>EUCLIDEAN, gaps=True, lockstep=False, agreements=0)


cdef void open_fuzzy(Learner* learner, Arena* arena) noexcept nogil:
    cdef const FuzzySettings* settings = <const FuzzySettings*>learner.steps.settings
    cdef Py_ssize_t n_padded = learner.book.n_padded, n_cells = n_padded * learner.book.n_features
    cdef FuzzyState* state = <FuzzyState*>take(arena, 1, sizeof(FuzzyState))
    learner.is_rowwise = False  # all units move, and `average_panel` takes them in strips
    take_fractions(learner, arena, 0)
    if arena.failed:
        return
    learner.state = state
    state[0] = FuzzyState(<real*>take(arena, n_padded + LANES, sizeof(real)), NULL, NULL)
    let_fade(learner, settings.wins, 1, False)
    if settings.cell_wins == NULL:
        return
    state.pulls = <double*>take(arena, n_padded + n_cells, sizeof(double))
    if not arena.failed:
        memset(state.pulls, 0, (n_padded + n_cells) * sizeof(double))
        state.cell_wins = state.pulls + n_padded
        copy_cell_wins(learner, True)
        let_fade(learner, state.cell_wins, learner.book.n_features, True)


cdef void copy_cell_wins(const Learner* learner, bint opens) noexcept nogil:
    """From the settings to the state, or back."""
    cdef double* given = (<const FuzzySettings*>learner.steps.settings).cell_wins
    cdef Py_ssize_t unit, feature, n_features = learner.book.n_features
    cdef double* kept
    for unit in range(learner.book.n_units):
        kept = (<FuzzyState*>learner.state).cell_wins + panel_index(unit, n_features)
        for feature in range(n_features):
            if opens:
                kept[feature * LANES] = given[unit * n_features + feature]
            else:
                given[unit * n_features + feature] = kept[feature * LANES]


cdef void close_fuzzy(Learner* learner) noexcept nogil:
    if (<FuzzyState*>learner.state).cell_wins != NULL:
        copy_cell_wins(learner, False)


cdef inline void fuzzy_step(
    Learner* learner, Py_ssize_t step, const real* cells, real least
) noexcept nogil:
    cdef const FuzzySettings* settings = <const FuzzySettings*>learner.steps.settings
    cdef Py_ssize_t unit, row = learner.steps.order[step]
    count_win(learner, pick_winner(learner, row, least), weight_of(learner.table, row))
    if not is_sound(least):
        fetch_units(learner, 0, learner.book.n_units)
        remeasure_scores(&learner.book, learner.table, row, learner.scores, &least)

    cdef const FuzzyState* state = <FuzzyState*>learner.state
    cdef real* ratios = state.ratios
    cdef real totals[LANES]
    cdef const real* terms = fuzzy_terms(
        &learner.book, learner.scores, 1, &least, settings.m, ratios, totals
    )
    cdef double scale = weight_of(learner.table, row) * pow(totals[0], -settings.m)
    cdef double pull  # weight * u^m
    for unit in range(learner.book.n_units):
        pull = scale * terms[unit] * ratios[unit]
        settings.wins[unit] += pull
        if state.cell_wins == NULL:
            learner.fractions[unit] = <real>(pull / (settings.wins[unit] + DBL_MIN))
        else:
            state.pulls[unit] = pull
    if state.cell_wins != NULL:  # the fractions stay zero, so the sweep moves nothing
        average_panel(learner, cells, state.pulls, state.cell_wins)


cdef Status run_fuzzy(Learner* learner) noexcept nogil:
    return take_steps(learner, fuzzy_step)


cdef void add_fuzzy_rule() noexcept nogil:
    add_online_rule(OnlineRule(
        name="fuzzy", motion=ALL_MOVE, support=fuzzy_support, open=open_fuzzy, run=run_fuzzy,
        close=close_fuzzy,
    ))
