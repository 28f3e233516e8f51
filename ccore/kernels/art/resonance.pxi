# The resonance driver: choice, match and reset, then learn or found.
#
# The first category to match, in order of choice, is the best choice among those that match, so
# nothing is sorted. A panel of rows is scored on all threads against the categories as they stand,
# and then walked in order, rescoring each category that changes: exactly the sequential rule.

cdef enum:
    ANY_CLASS = -1


cdef void rank_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Resonance* job = <Resonance*>context
    rank_categories(False, job, job.inputs, start, stop, job.rankings + start // job.span)


cdef Status rank_panel(Team* team, Resonance* job, Ranking* best) noexcept nogil:
    cdef Py_ssize_t r, span, n_categories = job.network.n_categories
    cdef Py_ssize_t n_features = job.inputs.table.n_features
    cdef Py_ssize_t cost = job.inputs.n_rows * pair_cost(job)
    cdef int n_threads = threads_for(team, n_categories, cost)
    job.span = round_up(n_categories // n_threads + 1, TILE_CATEGORIES)
    for r in range(job.inputs.n_rows):
        job.floors[r] = least_overlap(job.network.vigilance, job.inputs.sizes[r])
        if job.network.vigilance == 0:  # a box may then fill the bounds, however its sum is rounded
            job.floors[r] = -job.inputs.sizes[r] * (n_features + 4) * REAL_EPSILON
        best.choices[r], best.categories[r] = -INFINITY, NO_CATEGORY
    cdef Status status = for_spans_of(job.span, team, rank_span, job, n_categories, cost)
    if status != DONE:
        return status
    for span in range((n_categories + job.span - 1) // job.span):
        for r in range(job.inputs.n_rows):
            if job.rankings[span].choices[r] > best.choices[r]:
                best.choices[r] = job.rankings[span].choices[r]
                best.categories[r] = job.rankings[span].categories[r]
    return DONE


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
    cdef double overlap = job.overlaps[category * PANEL_ROWS + r]
    cdef double size = job.inputs.sizes[r] if overlap < 0 else job.network.sizes[category]
    return overlap / (job.choice + size)


cdef Py_ssize_t best_above(
    const Resonance* job, Py_ssize_t r, double floor, Py_ssize_t of_class
) noexcept nogil:
    """The best choice among the categories that overlap row r by `floor`."""
    cdef const Network* network = job.network
    cdef Py_ssize_t category, best = NO_CATEGORY
    cdef double choice, best_choice = -INFINITY
    for category in range(network.n_categories):
        if (
            job.overlaps[category * PANEL_ROWS + r] >= floor
            and category != network.zero_category
            and (of_class == ANY_CLASS or network.classes[category] == of_class)
        ):
            choice = choice_of(job, r, category)
            # As an `if`, this would be a branch that cannot be predicted.
            best += (category - best) & -<Py_ssize_t>(choice > best_choice)
            best_choice = max(best_choice, choice)
    return best


cdef void open_screen(Resonance* job, Arena* arena) noexcept nogil:
    cdef const Screen* screen = job.formulas.screen
    cdef Py_ssize_t category
    if screen == NULL or not screen.open(job.network, job.inputs, arena) or arena.failed:
        return
    job.screen = screen
    job.formulas.encode, job.formulas.overlap = screen.encode, screen.bound
    for category in range(job.network.n_categories):
        screen.follow(job.network, job.inputs, category)


cdef inline double measured_choice(
    const Resonance* job, Py_ssize_t r, double floor, Py_ssize_t category
) noexcept nogil:
    """The overlap takes the place of its bound."""
    cdef double overlap = job.screen.measure(job.network, job.inputs, r, category)
    job.overlaps[category * PANEL_ROWS + r] = overlap
    return choice_of(job, r, category) if overlap >= floor else -INFINITY


cdef Py_ssize_t confirmed(
    const Resonance* job, Py_ssize_t r, double floor, Py_ssize_t favorite
) noexcept nogil:
    """The best choice above `floor`, given the best by the bounds of any screen."""
    if job.screen == NULL or favorite == NO_CATEGORY:
        return favorite
    cdef double hope = choice_of(job, r, favorite)
    cdef double choice, best_choice = measured_choice(job, r, floor, favorite)
    if best_choice == hope:
        return favorite
    cdef Py_ssize_t category, best = NO_CATEGORY if best_choice == -INFINITY else favorite
    cdef double needed
    for category in range(job.network.n_categories):
        # Of the overlap, for as good a choice. It is rounded down, and saves a division.
        needed = best_choice * (1 - 4 * DBL_EPSILON) * (job.choice + job.network.sizes[category])
        needed = max(needed, floor) if best_choice > 0 else floor
        if job.overlaps[category * PANEL_ROWS + r] >= needed and category != favorite:
            choice = measured_choice(job, r, floor, category)
            if choice > best_choice or choice == best_choice and category < best:
                best, best_choice = category, choice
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
        category = best_above(job, r, next_up(overlap if overlap > 0 else 0, 1), ANY_CLASS)
    return category


cdef void rescore(
    const Resonance* job, Py_ssize_t category, Py_ssize_t first, Ranking* best
) noexcept nogil:
    """Bring the ranking of the rows from `first` on up to date with a changed category."""
    cdef double* overlaps = job.overlaps + category * PANEL_ROWS
    cdef double choice
    cdef Py_ssize_t r
    measure_category(job, category)
    if job.screen != NULL:
        job.screen.follow(job.network, job.inputs, category)
    if category == job.network.zero_category or first == job.inputs.n_rows:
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


cdef void found_category(
    const Resonance* job, Py_ssize_t category, Py_ssize_t r, Py_ssize_t row_class, Ranking* best
) noexcept nogil:
    cdef Network* network = job.network
    cdef Py_ssize_t n_features = job.inputs.table.n_features
    job.formulas.copy(network, job.inputs, r, prototype_of(network, job.inputs, category))
    if job.inputs.sizes[r] == 0:
        network.zero_category = category
    if row_class != ANY_CLASS:
        network.classes[category] = row_class
    if network.counts != NULL:
        network.counts[category] = 0
    if network.means != NULL:
        memset(network.means + category * n_features, 0, n_features * sizeof(double))
    rescore(job, category, r + 1, best)


cdef void vacate(const Resonance* job, Py_ssize_t category, Ranking* best) noexcept nogil:
    cdef Py_ssize_t r
    if category == job.network.zero_category:
        job.network.zero_category = NO_CATEGORY
    for r in range(job.inputs.n_rows):
        if best.categories[r] == category:
            best.categories[r] = UNKNOWN


cdef Py_ssize_t present_row(
    const Resonance* job, Py_ssize_t r, Py_ssize_t row_class, Ranking* best, Outcome* outcome
) noexcept nogil:
    """Let row r resonate or found. Returns its category, or NO_CATEGORY if the arrays are full."""
    cdef Network* network = job.network
    cdef const Inputs* inputs = job.inputs
    cdef Py_ssize_t category = <Py_ssize_t>best.categories[r]
    cdef double perfect
    cdef bint is_zero = inputs.sizes[r] == 0
    if is_zero:
        category = network.zero_category
    elif category == UNKNOWN:
        category = best_above(job, r, job.floors[r], ANY_CLASS)
    if row_class != ANY_CLASS:
        category = track_match(job, r, category, row_class)
    category = confirmed(job, r, job.floors[r], category)

    if category != NO_CATEGORY:
        # A perfect match has nothing to teach, and rounding must not make the category drift.
        perfect = max(inputs.sizes[r], network.sizes[category])
        if is_zero or job.overlaps[category * PANEL_ROWS + r] >= perfect:
            return category
        if job.formulas.learn(network, inputs, r, prototype_of(network, inputs, category)):
            rescore(job, category, r + 1, best)
    elif network.n_categories < min(network.max_categories, network.capacity):
        category = network.n_categories
        network.n_categories += 1
        found_category(job, category, r, row_class, best)
    elif network.n_categories >= network.max_categories and network.evicts:
        category = least_of(network.counts, network.n_categories)
        vacate(job, category, best)
        found_category(job, category, r, row_class, best)
        outcome[0] = EVICTING
    elif network.n_categories >= network.max_categories:
        network.n_refused += 1
        category = confirmed(job, r, -INFINITY, best_above(job, r, -INFINITY, ANY_CLASS))
        category = 0 if is_zero else max(0, category)
        outcome[0] = TURNED_AWAY
    return category


cdef inline void count_member(
    const Network* network, const Table* table, Py_ssize_t row, Py_ssize_t category
) noexcept nogil:
    network.counts[category] += 1
    if network.means != NULL:
        move_center(
            network.means + category * table.n_features, table, row, 1 / network.counts[category]
        )


cdef inline void prefetch_whole_row(const Table* table, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t feature
    if is_plain_table(table) and row < table.n_rows:
        for feature from 0 <= feature < table.n_features by CACHE_LINE // sizeof(real):
            prefetch(plain_row(table, row) + feature)


cdef Status resonate(
    Team* team, const Table* table, Network* network, const Py_ssize_t* classes, Py_ssize_t* labels,
    Py_ssize_t* next_row,
) noexcept nogil:
    """Present the rows from `next_row` on, which is advanced. `classes` may be null.

    Stops short at a row that would found a category for which the arrays have no room.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef Status status
    cdef Resonance job
    cdef Ranking best
    cdef Outcome outcome
    cdef double retention = retention_for(network.halflife)
    cdef Py_ssize_t r, row_class, row = next_row[0]
    open_resonance(&job, &arena, table, network, 1)
    job.overlaps = <double*>take(&arena, network.capacity * PANEL_ROWS, sizeof(double))
    job.rankings = <Ranking*>take(&arena, team.n_threads, sizeof(Ranking))
    if classes == NULL and not arena.failed:  # match tracking reads every overlap
        open_screen(&job, &arena)
    if arena.failed:
        return release(&arena, NO_MEMORY)
    while row < table.n_rows:
        load_panel(&job, job.inputs, row, table.n_rows)
        status = rank_panel(team, &job, &best)
        if status != DONE:
            return release(&arena, status)
        for r in range(job.inputs.n_rows):
            row_class = ANY_CLASS if classes == NULL else classes[row]
            outcome = TAUGHT
            if job.screen != NULL:  # which is quick enough to wait for memory
                prefetch_whole_row(table, row + PANEL_ROWS)
            labels[row] = present_row(&job, r, row_class, &best, &outcome)
            if labels[row] == NO_CATEGORY:
                return release(&arena, DONE)
            if network.halflife > 0:
                fade(network.counts, network.n_categories, retention)
            if network.counts != NULL and outcome != TURNED_AWAY:
                count_member(network, job.inputs.table, row, labels[row])
            if network.outcomes != NULL and outcome != TAUGHT:
                network.outcomes[row] = outcome
            row += 1
            next_row[0] = row
    return release(&arena, DONE)
