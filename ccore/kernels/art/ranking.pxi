# Each row's best choice among the categories, for a panel of rows at a time.

cdef enum:
    NO_CATEGORY = -1
    UNKNOWN = -2  # a row's best category has changed for the worse
    CATEGORIES_PER_PASS = 32


# For each row of a panel, the best choice among the categories that overlap it enough.
cdef struct Ranking:
    double choices[PANEL_ROWS]
    double categories[PANEL_ROWS]  # whole numbers, in the choices' lanes


cdef struct Resonance:
    Network* network
    Formulas formulas
    const Screen* screen  # null, unless `formulas` has its bounds in place of the overlaps
    double choice  # the network's, but never quite zero
    Inputs* inputs  # one for each worker, when choosing
    double floors[PANEL_ROWS]  # the least overlap that reaches each row's vigilance
    double* overlaps  # (capacity, PANEL_ROWS)
    Ranking* rankings  # one for each span of categories
    Py_ssize_t span
    Py_ssize_t* labels
    double* choices


cdef void open_resonance(
    Resonance* job, Arena* arena, const Table* table, Network* network, int n_panels
) noexcept nogil:
    cdef const Geometry* geometry = network.geometry
    cdef Py_ssize_t item_bytes = sizeof(uint64_t) if geometry.holds_bits else sizeof(real)
    cdef Py_ssize_t panel_bytes = PANEL_ROWS * (table.n_features * sizeof(real) + sizeof(uint64_t))
    cdef Py_ssize_t margin = APART if n_panels > 1 else 0
    cdef Py_ssize_t at
    job.network = network
    job.formulas = (<const Formulas*>geometry.formulas)[0]
    job.screen = NULL
    # A box that fills the bounds has the size 0. This makes its 0 / 0 the limit, 0, and is lost in
    # rounding beside any other size.
    job.choice = max(network.choice, DBL_MIN)
    for at in range(PANEL_ROWS):
        job.floors[at] = -INFINITY

    job.inputs = <Inputs*>take(arena, n_panels, sizeof(Inputs))
    if arena.failed:
        return
    memset(job.inputs, 0, n_panels * sizeof(Inputs))
    for at in range(n_panels):
        job.inputs[at].table = reader_of(table, <int>at)
        job.inputs[at].prototype_bytes = geometry.prototype_length(table.n_features) * item_bytes
        job.inputs[at].panel = take(arena, panel_bytes + margin, 1)
        if arena.failed:
            return
        memset(job.inputs[at].panel, 0, panel_bytes)
    for at in range(network.n_categories):
        if isnan(network.sizes[at]):
            measure_category(job, at)


cdef void measure_category(const Resonance* job, Py_ssize_t category) noexcept nogil:
    job.network.sizes[category] = job.formulas.size(
        job.network, job.inputs.table.n_features, prototype_of(job.network, job.inputs, category)
    )


cdef inline Py_ssize_t pair_cost(const Resonance* job) noexcept nogil:
    return 32 + job.inputs.prototype_bytes // (4 if job.screen == NULL else 8)


cdef void load_panel(
    const Resonance* job, Inputs* inputs, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Py_ssize_t r
    inputs.first_row = start
    inputs.n_rows = min(stop - start, <Py_ssize_t>PANEL_ROWS)
    for r in range(inputs.n_rows):
        job.formulas.encode(job.network, inputs, r)


cdef inline void rank_rows(
    bint is_hasty, int n_vecs, const Resonance* job, const Inputs* inputs, Py_ssize_t r,
    Py_ssize_t start, Py_ssize_t stop, const double* overlaps, Ranking* best,
) noexcept nogil:
    """Bring the ranking of a few vectors of rows up to date with some categories' overlaps."""
    cdef const Network* network = job.network
    cdef wide choices[TILE_VECS]
    cdef wide categories[TILE_VECS]
    cdef wide far_denominators[TILE_VECS]
    cdef wide overlap, choice, number, denominator, zero = w_set(0)
    cdef Py_ssize_t category, at
    cdef int v
    for v in range(n_vecs):
        at = r + v * WIDE_LANES
        choices[v], categories[v] = w_load(best.choices + at), w_load(best.categories + at)
        far_denominators[v] = w_add(w_load(inputs.sizes + at), w_set(job.choice))
    for category in range(start, stop):
        if category == network.zero_category:
            continue
        number = w_set(category)
        denominator = w_set(job.choice + network.sizes[category])
        for v in range(n_vecs):
            at = r + v * WIDE_LANES
            overlap = w_load(overlaps + (category - start) * PANEL_ROWS + at)
            if is_hasty:
                choice = w_div(overlap, denominator)
            else:
                choice = w_div(overlap, w_if_less(overlap, zero, far_denominators[v], denominator))
                choice = w_if_less(overlap, w_load(job.floors + at), w_set(-INFINITY), choice)
            categories[v] = w_if_less(choices[v], choice, number, categories[v])
            choices[v] = w_max(choice, choices[v])
    for v in range(n_vecs):
        w_store(best.choices + r + v * WIDE_LANES, choices[v])
        w_store(best.categories + r + v * WIDE_LANES, categories[v])


cdef inline void rank_categories(
    bint is_hasty, const Resonance* job, const Inputs* inputs, Py_ssize_t start, Py_ssize_t stop,
    Ranking* result,
) noexcept nogil:
    """Score some categories for a panel. The overlaps are kept if the job has room for them.

    A hasty ranking knows no vigilance, and holds only where the best choice is not negative.
    """
    cdef double scratch[CATEGORIES_PER_PASS * PANEL_ROWS]
    cdef double* overlaps
    cdef Ranking best
    cdef Py_ssize_t first, last, r
    for r in range(PANEL_ROWS):
        best.choices[r], best.categories[r] = -INFINITY, NO_CATEGORY
    for first from start <= first < stop by CATEGORIES_PER_PASS:
        last = min(first + CATEGORIES_PER_PASS, stop)
        overlaps = &scratch[0] if job.overlaps == NULL else job.overlaps + first * PANEL_ROWS
        job.formulas.overlap(job.network, inputs, 0, first, last, overlaps)
        r = 0
        while r + (TILE_VECS - 1) * WIDE_LANES < inputs.n_rows:
            rank_rows(is_hasty, TILE_VECS, job, inputs, r, first, last, overlaps, &best)
            r += TILE_VECS * WIDE_LANES
        while r < inputs.n_rows:
            rank_rows(is_hasty, 1, job, inputs, r, first, last, overlaps, &best)
            r += WIDE_LANES
    result[0] = best


cdef inline bint any_negative(const double* values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(count):
        if values[at] < 0:
            return True
    return False


cdef void choose_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Resonance* job = <Resonance*>context
    cdef Inputs inputs = job.inputs[worker]
    cdef Py_ssize_t r, row, zero_category = job.network.zero_category
    cdef Ranking best
    for row from start <= row < stop by PANEL_ROWS:
        load_panel(job, &inputs, row, stop)
        rank_categories(True, job, &inputs, 0, job.network.n_categories, &best)
        if any_negative(best.choices, inputs.n_rows):
            rank_categories(False, job, &inputs, 0, job.network.n_categories, &best)
        for r in range(inputs.n_rows):
            if inputs.sizes[r] == 0:
                best.categories[r] = zero_category
                best.choices[r] = 1 if zero_category >= 0 else 0
            elif zero_category >= 0 and best.categories[r] == NO_CATEGORY:
                best.choices[r] = 0
            job.labels[row + r] = max(0, <Py_ssize_t>best.categories[r])
            job.choices[row + r] = best.choices[r]


cdef Status choose_categories(
    Team* team, const Table* table, Network* network, Py_ssize_t* labels, double* choices
) noexcept nogil:
    """Find each row's best choice and its value, without vigilance."""
    cdef Arena arena = Arena(NULL, False)
    cdef Resonance job
    job.overlaps = NULL
    job.labels, job.choices = labels, choices
    cdef int n_panels = <int>min(<Py_ssize_t>team.n_threads, table.n_rows // PANEL_ROWS + 1)
    open_resonance(&job, &arena, table, network, n_panels)
    if arena.failed:
        return release(&arena, NO_MEMORY)
    cdef Py_ssize_t cost = (network.n_categories + 16) * pair_cost(&job)
    return release(&arena, for_spans(team, choose_span, &job, table.n_rows, cost, PANEL_ROWS))
