# The resonance driver: choice, match and reset, then learn or found.
#
# The first category to match, in order of choice, is the best choice among those that match, so
# nothing is sorted. A panel of rows is scored on all threads against the categories as they stand,
# and then walked in order, rescoring each category that changes: exactly the sequential rule.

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
    const Formulas* formulas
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
    cdef Py_ssize_t at, n_bytes = PANEL_ROWS * (table.n_features * sizeof(real) + 8)
    job.network = network
    job.formulas = (
        &TEMPLATE_FORMULAS if network.geometry == TEMPLATES
        else &SPHERE_FORMULAS if network.geometry == SPHERE
        else &BOX_FORMULAS
    )
    job.inputs = <Inputs*>take(arena, n_panels, sizeof(Inputs))
    for at in range(0 if arena.failed else n_panels):
        memset(job.inputs + at, 0, sizeof(Inputs))
        job.inputs[at].table = table
        job.inputs[at].panel = take(arena, n_bytes + (APART if n_panels > 1 else 0), 1)
        if not arena.failed:
            memset(job.inputs[at].panel, 0, n_bytes)
    for at in range(PANEL_ROWS):
        job.floors[at] = -INFINITY
    for at in range(0 if arena.failed else network.n_categories):
        if isnan(network.sizes[at]):
            measure_category(job, at)


cdef void measure_category(const Resonance* job, Py_ssize_t category) noexcept nogil:
    job.network.sizes[category] = job.formulas.size(
        job.network, job.inputs.table.n_features, prototype_of(job.network, job.inputs, category)
    )


cdef inline Py_ssize_t pair_cost(const Resonance* job) noexcept nogil:
    cdef Py_ssize_t n_features = job.inputs.table.n_features
    return 32 + prototype_bytes(job.network.geometry, n_features, sizeof(real)) // 4


cdef void load_panel(
    const Resonance* job, Inputs* inputs, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Py_ssize_t r
    inputs.first_row, inputs.n_rows = start, min(stop - start, <Py_ssize_t>PANEL_ROWS)
    for r in range(inputs.n_rows):
        job.formulas.encode(job.network, inputs, r)


cdef void rank_categories(
    const Resonance* job, const Inputs* inputs, Py_ssize_t start, Py_ssize_t stop, Ranking* result
) noexcept nogil:
    """Score some categories for a panel. The overlaps are kept if the job has room for them."""
    cdef const Network* network = job.network
    cdef double scratch[CATEGORIES_PER_PASS * PANEL_ROWS]
    cdef double* overlaps
    cdef Ranking best
    cdef Py_ssize_t first, last, category, r, n_rows
    cdef wide overlap, choice, leading, number, denominator, nothing = w_set(-INFINITY)
    for r in range(PANEL_ROWS):
        best.choices[r], best.categories[r] = -INFINITY, NO_CATEGORY
    for first from start <= first < stop by CATEGORIES_PER_PASS:
        last = min(first + CATEGORIES_PER_PASS, stop)
        overlaps = &scratch[0] if job.overlaps == NULL else job.overlaps + first * PANEL_ROWS
        job.formulas.overlap(network, inputs, 0, first, last, overlaps)
        for category in range(first, last):
            number, denominator = w_set(category), w_set(network.choice + network.sizes[category])
            n_rows = 0 if category == network.blank else inputs.n_rows
            for r from 0 <= r < n_rows by WIDE_LANES:
                overlap, leading = w_load(overlaps + r), w_load(best.choices + r)
                choice = w_div(overlap, denominator)
                choice = w_if_less(overlap, w_load(job.floors + r), nothing, choice)
                w_store(best.categories + r, w_if_less(
                    leading, choice, number, w_load(best.categories + r)
                ))
                w_store(best.choices + r, w_max(choice, leading))
            overlaps += PANEL_ROWS
    result[0] = best


cdef void choose_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Resonance* job = <Resonance*>context
    cdef Inputs inputs = job.inputs[worker]
    cdef Py_ssize_t r, row, blank = job.network.blank
    cdef Ranking best
    for row from start <= row < stop by PANEL_ROWS:
        load_panel(job, &inputs, row, stop)
        rank_categories(job, &inputs, 0, job.network.n_categories, &best)
        for r in range(inputs.n_rows):
            if inputs.sizes[r] == 0:
                best.categories[r], best.choices[r] = blank, blank >= 0
            elif blank >= 0 and best.categories[r] == NO_CATEGORY:
                best.choices[r] = 0
            job.labels[row + r] = max(0, <Py_ssize_t>best.categories[r])
            job.choices[row + r] = best.choices[r]


cdef Status choose_categories(
    Team* team, const Table* table, Network* network, Py_ssize_t* labels, double* choices
) noexcept nogil:
    """Find each row's best choice and its value, without vigilance."""
    cdef Arena arena = Arena(NULL, False)
    cdef Resonance job
    job.overlaps, job.labels, job.choices = NULL, labels, choices
    cdef int n_panels = <int>min(<Py_ssize_t>team.n_threads, table.n_rows // PANEL_ROWS + 1)
    open_resonance(&job, &arena, table, network, n_panels)
    if arena.failed:
        return release(&arena, NO_MEMORY)
    cdef Py_ssize_t cost = (network.n_categories + 16) * pair_cost(&job)
    return release(&arena, for_spans(team, choose_span, &job, table.n_rows, cost, PANEL_ROWS))


cdef void rank_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Resonance* job = <Resonance*>context
    rank_categories(job, job.inputs, start, stop, job.rankings + start // job.span)


cdef Status rank_panel(Team* team, Resonance* job, Ranking* best) noexcept nogil:
    cdef Py_ssize_t r, span, n_categories = job.network.n_categories
    cdef Py_ssize_t cost = job.inputs.n_rows * pair_cost(job)
    cdef int n_threads = threads_for(team, n_categories, cost)
    job.span = round_up(n_categories // n_threads + 1, TILE_CATEGORIES)
    for r in range(job.inputs.n_rows):
        job.floors[r] = least_overlap(job.network.vigilance, job.inputs.sizes[r])
        best.choices[r], best.categories[r] = -INFINITY, NO_CATEGORY
    cdef Status status = for_spans_of(job.span, team, rank_span, job, n_categories, cost)
    for span in range((n_categories + job.span - 1) // job.span if status == DONE else 0):
        for r in range(job.inputs.n_rows):
            if job.rankings[span].choices[r] > best.choices[r]:
                best.choices[r] = job.rankings[span].choices[r]
                best.categories[r] = job.rankings[span].categories[r]
    return status


cdef inline double next_up(double positive, int n_places) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &positive, 8)
    bits += n_places
    memcpy(&positive, &bits, 8)
    return positive


cdef double least_overlap(double vigilance, double size) noexcept nogil:
    """The least overlap whose match, overlap / size as it is rounded, reaches the vigilance."""
    cdef double overlap = vigilance * size
    if overlap < DBL_MIN:
        return overlap
    overlap = next_up(overlap, -2)
    while overlap / size < vigilance:
        overlap = next_up(overlap, 1)
    return overlap


cdef inline double choice_of(
    const Resonance* job, Py_ssize_t r, Py_ssize_t category
) noexcept nogil:
    cdef const Network* network = job.network
    return job.overlaps[category * PANEL_ROWS + r] / (network.choice + network.sizes[category])


cdef Py_ssize_t best_above(
    const Resonance* job, Py_ssize_t r, double floor, Py_ssize_t of_class
) noexcept nogil:
    """The best choice among the categories that overlap row r by `floor`; of any class for -1."""
    cdef const Network* network = job.network
    cdef Py_ssize_t category, best = NO_CATEGORY
    for category in range(network.n_categories):
        if (
            job.overlaps[category * PANEL_ROWS + r] >= floor
            and category != network.blank
            and (of_class < 0 or network.classes[category] == of_class)
            and (best < 0 or choice_of(job, r, category) > choice_of(job, r, best))
        ):
            best = category
    return best


cdef Py_ssize_t track_match(
    const Resonance* job, Py_ssize_t r, Py_ssize_t category, Py_ssize_t row_class
) noexcept nogil:
    """Raise the row's vigilance past each resonating category of another class."""
    cdef double overlap
    while category != NO_CATEGORY and job.network.classes[category] != row_class:
        overlap = job.overlaps[category * PANEL_ROWS + r]
        if overlap >= job.inputs.sizes[r]:  # a duplicate in conflict, which must not breed
            return best_above(job, r, overlap, row_class)
        category = best_above(job, r, next_up(overlap + 0.0, 1), -1)
    return category


cdef void rescore(
    const Resonance* job, Py_ssize_t category, Py_ssize_t first, Ranking* best
) noexcept nogil:
    """Bring the ranking of the rows from `first` on up to date with a changed category."""
    cdef double* overlaps = job.overlaps + category * PANEL_ROWS
    cdef double choice
    cdef Py_ssize_t r
    measure_category(job, category)
    if category == job.network.blank or first == job.inputs.n_rows:
        return
    job.formulas.overlap(job.network, job.inputs, first, category, category + 1, overlaps)
    for r in range(first, job.inputs.n_rows):
        choice = choice_of(job, r, category) if overlaps[r] >= job.floors[r] else -INFINITY
        if choice > best.choices[r]:  # which bounds all others, even for an UNKNOWN row
            best.choices[r], best.categories[r] = choice, category
        elif category == best.categories[r]:
            if choice < best.choices[r]:
                best.categories[r] = UNKNOWN
        elif choice == best.choices[r] and category < best.categories[r]:
            best.categories[r] = category


cdef Py_ssize_t present_row(
    const Resonance* job, Py_ssize_t r, Py_ssize_t row_class, Ranking* best
) noexcept nogil:
    """Let row r resonate or found. Returns its category, or NO_CATEGORY if the arrays are full."""
    cdef Network* network = job.network
    cdef const Inputs* inputs = job.inputs
    cdef Py_ssize_t category = <Py_ssize_t>best.categories[r]
    cdef bint is_blank = inputs.sizes[r] == 0
    if is_blank:
        category = network.blank
    elif category == UNKNOWN:
        category = best_above(job, r, job.floors[r], -1)
    if row_class >= 0:
        category = track_match(job, r, category, row_class)

    if category != NO_CATEGORY:
        # A perfect match has nothing to teach, and rounding must not make the category drift.
        if is_blank or job.overlaps[category * PANEL_ROWS + r] >= max(
            inputs.sizes[r], network.sizes[category]
        ):
            return category
        if job.formulas.learn(network, inputs, r, prototype_of(network, inputs, category)):
            rescore(job, category, r + 1, best)
    elif network.n_categories >= network.max_categories:
        network.n_refused += 1
        category = 0 if is_blank else max(0, best_above(job, r, -INFINITY, -1))
    elif network.n_categories < network.capacity:
        category = network.n_categories
        network.n_categories += 1
        job.formulas.copy(network, inputs, r, prototype_of(network, inputs, category))
        if is_blank:
            network.blank = category
        if row_class >= 0:
            network.classes[category] = row_class
        rescore(job, category, r + 1, best)
    return category


cdef Status resonate(
    Team* team, const Table* table, Network* network, const Py_ssize_t* classes, Py_ssize_t* labels,
    Py_ssize_t* next_row,
) noexcept nogil:
    """Present the rows from `next_row` on, which is advanced. `classes` may be null.

    Stops short at a row that would found a category for which the arrays have no room.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef Status status = DONE
    cdef Resonance job
    cdef Ranking best
    cdef Py_ssize_t r, row = next_row[0]
    open_resonance(&job, &arena, table, network, 1)
    job.overlaps = <double*>take(&arena, network.capacity * PANEL_ROWS, sizeof(double))
    job.rankings = <Ranking*>take(&arena, team.n_threads, sizeof(Ranking))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    while status == DONE and row < table.n_rows:
        load_panel(&job, job.inputs, row, table.n_rows)
        status = rank_panel(team, &job, &best)
        for r in range(job.inputs.n_rows if status == DONE else 0):
            labels[row] = present_row(&job, r, -1 if classes == NULL else classes[row], &best)
            if labels[row] == NO_CATEGORY:
                return release(&arena, DONE)
            row += 1
            next_row[0] = row
    return release(&arena, status)
