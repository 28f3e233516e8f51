# Growing neural gas: the winner moves by `rate`, and its neighbours in the graph by a share of
# that. Every so often the unit with the greatest error is split, towards its worst neighbour.
#
# A unit's error is its wins times its spread. Without a halflife it does not decay, so a region
# keeps its units when its rows stop coming. A full gas makes room for a split by merging a unit
# into a neighbour, if that hands over less than a quarter of the error that is to be split. If
# none does, it lets some turns pass, for the search costs as much as many steps. A young gas, whose
# errors change fast, lets none.

cdef extern from *:
    const double NEIGHBOR_RATE "0.01"  # as a share of the winner's

cdef enum:
    ROWS_TO_REST_A_TURN = 100  # that the gas has seen, for each unit
    MOST_TURNS_OF_REST = 7


cdef struct Merger:
    Py_ssize_t leaving  # or -1
    Py_ssize_t staying
    double error  # that the staying unit takes on


# A step leaves the use of its edge to the next, so that the sweep need not wait for it.
cdef struct UsedEdge:
    Py_ssize_t winner  # or -1
    Py_ssize_t runner_up
    double weight


cdef void open_growing_gas(Learner* learner, Arena* arena) noexcept nogil:
    cdef const GrowingGasSettings* settings = <const GrowingGasSettings*>learner.steps.settings
    take_fractions(learner, arena, LANES)  # a free slot's -1 writes into the margin
    learner.state = take(arena, 1, sizeof(UsedEdge))
    if arena.failed:
        return
    (<UsedEdge*>learner.state).winner = -1
    let_fade(learner, settings.graph.wins, 1, False)
    let_fade(learner, settings.own_wins, 1, False)
    count_units(learner, settings.n_units[0])


cdef inline void update_graph(Learner* learner) noexcept nogil:
    cdef const GrowingGasSettings* settings = <const GrowingGasSettings*>learner.steps.settings
    cdef UsedEdge* edge = <UsedEdge*>learner.state
    if edge.winner >= 0:
        use_edge(&settings.graph, edge.winner, edge.runner_up, edge.weight)
        edge.winner = -1


cdef void close_growing_gas(Learner* learner) noexcept nogil:
    update_graph(learner)


cdef inline double error_of(const Graph* graph, Py_ssize_t unit) noexcept nogil:
    return graph.wins[unit] * graph.spreads[unit]


cdef inline double square_between(
    const Learner* learner, Py_ssize_t unit, Py_ssize_t other
) noexcept nogil:
    cdef Py_ssize_t at, n_features = learner.book.n_features
    cdef wide way, total = w_set(0)
    if learner.is_rowwise:  # too wide for all to be fetched beforehand
        fetch_units(learner, unit, unit + 1)
        return squared_distance(
            cells_of_unit(&learner.book, other), 1, center_of(learner, unit), n_features
        )
    for at from 0 <= at < n_features by WIDE_LANES:
        way = w_load_some(center_of(learner, unit) + at, n_features - at)
        way = w_sub(way, w_load_some(center_of(learner, other) + at, n_features - at))
        total = w_fma(way, way, total)
    return w_total(total)


cdef void place_between(
    Learner* learner, Py_ssize_t unit, Py_ssize_t start, Py_ssize_t end, double fraction
) noexcept nogil:
    cdef Py_ssize_t feature
    cdef const double* first = center_of(learner, start)
    cdef const double* second = center_of(learner, end)
    cdef double* center = center_of(learner, unit)
    fetch_units(learner, start, start + 1)
    fetch_units(learner, end, end + 1)
    for feature in range(learner.book.n_features):
        center[feature] = first[feature] + fraction * (second[feature] - first[feature])
    repack_unit(learner, unit)
    fetch_units(learner, unit, unit + 1)  # as it was rounded


cdef Py_ssize_t nearest_other(Learner* learner, Py_ssize_t unit) noexcept nogil:
    """A unit that lies rowwise can stand as the row of a sweep, which overwrites the scores."""
    cdef Sweep job
    cdef real second
    if learner.is_rowwise:
        job = sweep_of(EUCLIDEAN, learner, NULL, cells_of_unit(&learner.book, unit))
        job.is_masked = False
        second = second_score(learner, share_sweep(learner, &job))
        if is_sound(second):
            return runner_up_at(learner, unit, second)
    cdef Py_ssize_t other, nearest = -1
    cdef double square, least = INFINITY
    for other in range(learner.book.n_units):
        square = square_between(learner, unit, other)
        if other != unit and (nearest < 0 or square < least):
            nearest, least = other, square
    return nearest


cdef inline void weigh_merger(
    const Learner* learner, const Graph* graph, Py_ssize_t leaving, double wins, Py_ssize_t staying,
    Merger* best,
) noexcept nogil:
    """`wins` are those that count for the leaving unit. The last term is Ward's."""
    cdef double error = wins * graph.spreads[leaving]
    cdef double weight = wins / (wins + graph.wins[staying] + DBL_MIN) * graph.wins[staying]
    error += weight * square_between(learner, leaving, staying)
    if error < best.error:
        best[0] = Merger(leaving, staying, error)


cdef Merger cheapest_merger(
    Learner* learner, const GrowingGasSettings* settings, Py_ssize_t worst
) noexcept nogil:
    """A unit without edges may have been left between groups, so only its own wins count.

    Its partner takes a search, so only the one with the fewest is tried.
    """
    cdef const Graph* graph = &settings.graph
    cdef Merger best = Merger(-1, -1, error_of(graph, worst) / 4)
    cdef Py_ssize_t unit, other, loner = -1
    cdef uint64_t slots
    for unit in range(learner.book.n_units):
        if not taken_slots(graph, unit):
            if unit != worst and (loner < 0 or settings.own_wins[unit] < settings.own_wins[loner]):
                loner = unit
    if loner >= 0:
        other = nearest_other(learner, loner)
        weigh_merger(learner, graph, loner, settings.own_wins[loner], other, &best)
    for unit in range(learner.book.n_units):
        slots = taken_slots(graph, unit) if error_of(graph, unit) < best.error else 0
        while slots:
            other = graph.neighbors[unit * EDGES_PER_UNIT + lowest_bit(slots)]
            weigh_merger(learner, graph, unit, graph.wins[unit], other, &best)
            slots &= slots - 1
    return best


cdef void merge_units(
    Learner* learner, const GrowingGasSettings* settings, const Merger* merger
) noexcept nogil:
    cdef const Graph* graph = &settings.graph
    cdef Py_ssize_t slot, leaving = merger.leaving, staying = merger.staying
    cdef double wins = (graph.wins if taken_slots(graph, leaving) else settings.own_wins)[leaving]
    for slot in range(leaving * EDGES_PER_UNIT, (leaving + 1) * EDGES_PER_UNIT):
        drop_edge(graph, slot)
    place_between(learner, staying, staying, leaving, wins / (wins + graph.wins[staying] + DBL_MIN))
    cdef double error = error_of(graph, staying) + merger.error
    graph.spreads[staying] = error / (wins + graph.wins[staying] + DBL_MIN)
    graph.wins[staying] += graph.wins[leaving]
    settings.own_wins[staying] += settings.own_wins[leaving]


cdef void split_unit(
    Learner* learner, const GrowingGasSettings* settings, Py_ssize_t worst, Py_ssize_t unit
) noexcept nogil:
    """`unit` goes half way to the neighbour, but no farther than rows lie: a gap may follow."""
    cdef const Graph* graph = &settings.graph
    cdef Py_ssize_t slot, other, partner = worst
    for slot in range(worst * EDGES_PER_UNIT, (worst + 1) * EDGES_PER_UNIT):
        other = graph.neighbors[slot]
        if other >= 0 and (partner == worst or error_of(graph, other) > error_of(graph, partner)):
            partner = other
    cdef double square = square_between(learner, worst, partner)
    cdef double spread = graph.spreads[worst]
    cdef double fraction = sqrt(spread / square) if square > 4 * spread else 0.5
    place_between(learner, unit, worst, partner, fraction)
    if partner != worst:
        drop_edge(graph, slot_of(graph, worst, partner))
    add_edge(graph, worst, unit)
    graph.wins[worst] /= 2
    graph.wins[unit] = graph.wins[worst]
    graph.spreads[unit] = spread
    settings.own_wins[worst] /= 2
    settings.own_wins[unit] = 0


cdef inline Py_ssize_t turns_of_rest(const Graph* graph, Py_ssize_t n_units) noexcept nogil:
    return <Py_ssize_t>min(
        graph.seen[0] / (ROWS_TO_REST_A_TURN * n_units), <double>MOST_TURNS_OF_REST
    )


cdef bint grow(
    Learner* learner, const GrowingGasSettings* settings, Py_ssize_t interval
) noexcept nogil:
    """Split the worst of the units that have won of late, if there is room. True if it was."""
    cdef const Graph* graph = &settings.graph
    cdef Py_ssize_t unit, worst = -1
    cdef double error, greatest = 0
    for unit in range(learner.book.n_units):
        error = error_of(graph, unit) * settings.have_won[unit]
        if error > greatest:
            worst, greatest = unit, error
    memset(settings.have_won, 0, learner.book.n_units * sizeof(settings.have_won[0]))
    if worst < 0:
        return False

    cdef Merger merger
    update_graph(learner)
    if not learner.is_rowwise:
        fetch_units(learner, 0, learner.book.n_units)
    if learner.book.n_units < learner.steps.n_units:
        unit = add_unit(learner)
        settings.n_units[0] += 1
    else:
        merger = cheapest_merger(learner, settings, worst)
        if merger.leaving < 0:
            settings.n_waited[0] -= turns_of_rest(graph, learner.book.n_units) * interval
            return False
        merge_units(learner, settings, &merger)
        unit = merger.leaving
    split_unit(learner, settings, worst, unit)
    return True


cdef inline void move_neighbors(
    const Learner* learner, const Graph* graph, Py_ssize_t unit, real fraction
) noexcept nogil:
    """And no other unit."""
    cdef const int32_t* neighbors = graph.neighbors + unit * EDGES_PER_UNIT
    cdef real* fractions = learner.fractions
    cdef int slot
    clear_fractions(learner.fractions, learner.book.n_units)
    for slot in range(EDGES_PER_UNIT):
        fractions[neighbors[slot]] = fraction


cdef inline void growing_gas_step(
    Learner* learner, Py_ssize_t step, const real* cells, real least
) noexcept nogil:
    cdef const GrowingGasSettings* settings = <const GrowingGasSettings*>learner.steps.settings
    cdef const Graph* graph = &settings.graph
    cdef Py_ssize_t row = learner.steps.order[step]
    cdef Py_ssize_t interval = max(learner.book.n_units // 4, settings.least_interval)
    interval = min(interval, settings.most_interval)
    if settings.n_waited[0] >= interval:
        settings.n_waited[0] = 0
        if grow(learner, settings, interval) or learner.is_rowwise:  # see `nearest_other`
            least = sweep(learner.book.metric, learner, NULL, cells)
    settings.n_waited[0] += 1

    cdef double square = full_square(learner, row, least)
    cdef Py_ssize_t runner_up, winner = first_unit_at(learner, least)
    cdef real second = second_score(learner, least)
    if goes_by_angle(learner, row) or not is_sound(second):
        square = remeasure_units(learner, row)
        least = find_lows(learner)
        winner, second = first_unit_at(learner, least), second_score(learner, least)

    cdef double weight = weight_of(learner.table, row)
    cdef double repeats = relative_weight(graph.seen, weight)
    cdef double rate = learner.steps.rates[step]
    cdef real* fractions = learner.fractions
    update_graph(learner)
    move_neighbors(learner, graph, winner, <real>repeated(NEIGHBOR_RATE * rate, repeats))
    note_win(graph, winner, square, weight, repeats)
    fractions[winner] = <real>at_least_share(repeated(rate, repeats), weight, graph.wins[winner])
    settings.own_wins[winner] += weight
    settings.have_won[winner] = True
    if learner.book.n_units > 1:
        runner_up = runner_up_at(learner, winner, second)
        if settings.own_wins[runner_up] == 0:  # or a new unit might stay in a gap, second for ever
            fractions[runner_up] = <real>repeated(rate, repeats)
        (<UsedEdge*>learner.state)[0] = UsedEdge(winner, runner_up, weight)


cdef Status run_growing_gas(Learner* learner) noexcept nogil:
    return take_steps(learner, growing_gas_step)


cdef void add_growing_gas_rule() noexcept nogil:
    add_online_rule(OnlineRule(
        name="growing gas", motion=ALL_MOVE, support=gas_support, open=open_growing_gas,
        run=run_growing_gas, close=close_growing_gas,
    ))
