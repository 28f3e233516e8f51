# The online rules, as Python calls them. Each function fills its rule's settings.
#
# They return the threads that were in lockstep, and the steps that they took so.

from libc.stdint cimport int32_t


def renewal_length(Py_ssize_t n_units, Py_ssize_t n_features):
    """Of the array that holds a Renewal: its trial, its uses and its scout."""
    return sizeof(Trial) // sizeof(double) + n_units + n_features


cdef read_memory(OnlineSteps* steps, Renewal* renewal, memory, Py_ssize_t n_features):
    counts, halflife, state = memory
    steps.counts = doubles(counts, steps.n_units, PyBUF_WRITABLE)
    steps.halflife = halflife
    if state is None:
        return
    cdef Py_ssize_t length = renewal_length(steps.n_units, n_features)
    renewal.trial = <Trial*>doubles(state, length, PyBUF_WRITABLE)
    renewal.uses = <double*>(renewal.trial + 1)
    renewal.scout = renewal.uses + steps.n_units
    steps.renewal = renewal


cdef tuple learn(
    Rows rows, const char* rule, const void* settings, order, centers, rates, memory=None
):
    cdef OnlineSteps steps = OnlineSteps(
        rule=rule,
        settings=settings,
        n_steps=len(order),
        order=indices(order, len(order)),
        rates=doubles(rates, len(order)),
        n_units=len(centers),
        centers=doubles(centers, len(centers) * rows.table.n_features, PyBUF_WRITABLE),
        counts=NULL,
        halflife=0,
        renewal=NULL,
    )
    cdef Renewal renewal
    if memory is not None:
        read_memory(&steps, &renewal, memory, rows.table.n_features)
    cdef PythonTeam caller = team_of(rows.n_threads)
    if rows.is_fed:
        caller.team = shared.team
    cdef OnlineReport report
    with nogil:
        status = rows.kernels.learn_online(&caller.team, &rows.table, &steps, &report)
    if status == REFUSED:
        raise ValueError(f"the online rule {rule.decode()!r} {report.refusal.decode()}")
    finish(status)
    return report.n_members, report.n_steps_in_lockstep


def learn_map(
    Rows rows not None, order, centers, rates, grid, neighborhood, sigmas, targets, averages,
    memory=None,
):
    cdef KohonenSettings settings
    read_grid(&settings.grid, grid, len(centers))
    settings.neighborhood = NEIGHBORHOODS.index(neighborhood)
    settings.sigmas = doubles(sigmas, len(order))
    settings.n_targets = 0 if averages is None else len(averages)
    settings.targets = doubles(targets, len(order) * settings.n_targets)
    settings.averages = doubles(averages, settings.n_targets * len(centers), PyBUF_WRITABLE)
    return learn(rows, "kohonen", &settings, order, centers, rates, memory)


cdef double* cell_wins_for(Rows rows, centers, cell_wins) except? NULL:
    if rows.table.observed != NULL and cell_wins is None:
        raise ValueError("rows that may have gaps need the wins of each cell")
    return doubles(cell_wins, len(centers) * rows.table.n_features, PyBUF_WRITABLE)


def learn_winners(
    Rows rows not None, order, centers, rates, wins, balance=None, shares=None, cell_wins=None,
    memory=None,
):
    cdef WinnerSettings settings
    settings.balance = UNBALANCED if balance is None else 1 + BALANCES.index(balance)
    settings.wins = doubles(wins, len(centers), PyBUF_WRITABLE)
    settings.cell_wins = cell_wins_for(rows, centers, cell_wins)
    settings.shares = doubles(shares, len(centers), PyBUF_WRITABLE)
    return learn(rows, "winner", &settings, order, centers, rates, memory)


def learn_fuzzily(Rows rows not None, order, centers, wins, double m, cell_wins=None, memory=None):
    cdef FuzzySettings settings
    settings.m = m
    settings.wins = doubles(wins, len(centers), PyBUF_WRITABLE)
    settings.cell_wins = cell_wins_for(rows, centers, cell_wins)
    return learn(rows, "fuzzy", &settings, order, centers, None, memory)


def learn_instar(Rows rows not None, order, centers, rates, double threshold):
    cdef InstarSettings settings = InstarSettings(threshold)
    return learn(rows, "instar", &settings, order, centers, rates)


def learn_classes(Rows rows not None, order, centers, rates, classes, rule, wins, state, n_units):
    cdef LvqSettings settings = LvqSettings(
        is_generalized=rule.is_generalized,
        steepness=rule.steepness,
        youth=rule.youth,
        relevance_rate=rule.relevance_rate,
        classes=indices(classes, len(order)),
        n_units=indices(n_units, 1, PyBUF_WRITABLE),
        vacancies=indices(state.vacancies, len(state.vacancies), PyBUF_WRITABLE),
        unit_classes=indices(state.unit_classes, len(centers), PyBUF_WRITABLE),
        wins=doubles(wins, len(centers), PyBUF_WRITABLE),
        seen=doubles(state.seen, 2, PyBUF_WRITABLE),
        margins=doubles(state.margins, 3, PyBUF_WRITABLE),
        relevances=doubles(state.relevances, rows.table.n_features, PyBUF_WRITABLE),
    )
    return learn(rows, "lvq", &settings, order, centers, rates)


MOST_EDGES = EDGES_PER_UNIT


cdef Graph read_graph(graph, wins, max_age, Py_ssize_t n_units) except *:
    cdef Py_ssize_t n_slots = n_units * EDGES_PER_UNIT
    return Graph(
        neighbors=<int32_t*>address(graph.neighbors, INT32, n_slots, PyBUF_WRITABLE),
        ages=<int32_t*>address(graph.ages, INT32, n_slots, PyBUF_WRITABLE),
        uses=doubles(graph.uses, n_slots, PyBUF_WRITABLE),
        spreads=doubles(graph.spreads, n_units, PyBUF_WRITABLE),
        seen=doubles(graph.seen, 2, PyBUF_WRITABLE),
        wins=doubles(wins, n_units, PyBUF_WRITABLE),
        max_age=max_age,
    )


def learn_gas(Rows rows not None, order, centers, rates, reaches, wins, graph, max_age, memory):
    cdef GasSettings settings = GasSettings(
        read_graph(graph, wins, max_age, len(centers)), doubles(reaches, len(order))
    )
    return learn(rows, "gas", &settings, order, centers, rates, memory)


def learn_growing_gas(
    Rows rows not None, order, centers, rates, wins, graph, max_age, growth, intervals,
    n_units, memory,
):
    cdef GrowingGasSettings settings = GrowingGasSettings(
        graph=read_graph(graph, wins, max_age, len(centers)),
        n_units=indices(n_units, 1, PyBUF_WRITABLE),
        least_interval=intervals[0],
        most_interval=intervals[1],
        n_waited=indices(growth.n_waited, 1, PyBUF_WRITABLE),
        have_won=indices(growth.have_won, len(centers), PyBUF_WRITABLE),
        own_wins=doubles(growth.own_wins, len(centers), PyBUF_WRITABLE),
    )
    return learn(rows, "growing gas", &settings, order, centers, rates, memory)
