# Forming cohorts: a first search, the sort, the rounding, and the first bounds.

cdef struct Forming:
    const Table* table
    Table sketch  # of the rows, if the cohorts have axes
    const Cohorts* cohorts
    const Py_ssize_t* winners
    int16_t* scratch
    Py_ssize_t scratch_codes  # for each worker


cdef inline Py_ssize_t staged_width(Py_ssize_t n_codes) noexcept nogil:
    return round_up(n_codes, 2 * INT_LANES)


cdef inline void interleave(
    const int16_t* rows, Py_ssize_t n_codes, int16_t* bundle
) noexcept nogil:
    """Lay BUNDLE rounded rows, each of `staged_width`, side by side, pair by pair."""
    cdef int32_t square[INT_LANES][INT_LANES]  # by way of which compilers transpose in registers
    cdef int32_t turned[INT_LANES][INT_LANES]
    cdef Py_ssize_t start, first, lane, at, width = staged_width(n_codes)
    for start from 0 <= start < n_codes by 2 * INT_LANES:
        for first from 0 <= first < BUNDLE by INT_LANES:
            for lane in range(INT_LANES):
                i_store(square[lane], i_load(rows + (first + lane) * width + start))
            for at in range(INT_LANES):
                for lane in range(INT_LANES):
                    turned[at][lane] = square[lane][at]
            for at in range(min((n_codes - start) // 2, <Py_ssize_t>INT_LANES)):
                memcpy(bundle + (start + 2 * at) * BUNDLE + 2 * first, turned[at], sizeof(ivec))


cdef inline void stage_row(
    const Table* table, Py_ssize_t row, Py_ssize_t later_row, const double* origin,
    double per_quantum, int16_t* codes,
) noexcept nogil:
    """Round a row in whole vectors, with MISSING for its gaps, while a later one is fetched."""
    cdef const real* cells = load_row(table, row)
    cdef const char* later = locate_row(table, later_row)
    cdef Py_ssize_t at, n_features = table.n_features
    cdef double factor = inverse_length_of(table, row)
    cdef double spilled[WIDE_LANES]
    cdef wide quanta
    cdef int lane
    prefetch_cell(table, later, round_up(n_features, WIDE_LANES) - 1)
    for at from 0 <= at < n_features by WIDE_LANES:
        prefetch_cell(table, later, at)
        quanta = w_mul(deviation(cells, factor, origin, at, n_features), w_set(per_quantum))
        quanta = w_if_less(quanta, w_set(INFINITY), quanta, w_set(MISSING))
        w_store(spilled, w_add(quanta, w_set(0.5 - MISSING)))  # so that truncation rounds
        for lane in range(WIDE_LANES):
            codes[at + lane] = <int16_t>(<int32_t>spilled[lane] + MISSING)


cdef inline void square_bundle(
    const int16_t* bundle, Py_ssize_t n_codes, real quantum, real* squares
) noexcept nogil:
    """The squares of the rounded rows' lengths, as `round_to` gives them."""
    cdef int32_t spilled[BUNDLE]
    cdef ivec codes, total
    cdef Py_ssize_t at, v
    for v in range(2):
        total = i_zero()
        for at in range(0, n_codes, 2):
            codes = i_load(bundle + (at + v) * BUNDLE)
            total = i_dot_pairs(codes, i_where_observed(codes, codes), total)
        i_store(spilled + v * INT_LANES, total)
    for at in range(BUNDLE):
        squares[at] = <real>(<double>quantum * quantum * spilled[at])


cdef void round_cohort(
    const Cohorts* cohorts, Py_ssize_t cohort, const Table* source, const double* origin,
    const RoundedPoints* rounded, int16_t* scratch,
) noexcept nogil:
    cdef Table table = source[0]  # a copy, which no store of codes can touch
    cdef const Py_ssize_t* row_numbers = cohorts.row_numbers
    cdef Py_ssize_t first, slot, later, n_codes = rounded.n_codes
    cdef Py_ssize_t start = start_of(cohorts, cohort), stop = end_of(cohorts, cohort)
    cdef double square = 0
    for slot in range(start, stop):
        square = max(square, squared_radius(&table, row_numbers[slot], origin))
    cdef real quantum = quantum_for(cohorts, square)
    rounded.quanta[cohort] = quantum
    if is_too_long(quantum):  # the first search to come here will give up
        return
    cdef double per_quantum = 1 / (quantum * cohorts.scale)
    for first from start <= first < stop by BUNDLE:
        for slot in range(first, first + BUNDLE):
            later = row_numbers[min(slot + cohorts.size, cohorts.n_slots - 1)]
            stage_row(
                &table, row_numbers[slot], later, origin, per_quantum,
                scratch + (slot - first) * staged_width(n_codes),
            )
        interleave(scratch, n_codes, rounded.codes + first * n_codes)
        square_bundle(rounded.codes + first * n_codes, n_codes, quantum, rounded.squares + first)
    if folding_pays(n_codes):
        rounded.peaks[cohort] = peak_of(rounded.codes + start * n_codes, (stop - start) * n_codes)


cdef bint replace_tied_rows(const Forming* job, Py_ssize_t cohort) noexcept nogil:
    """A row that ties for all units keeps its winner, and would spoil the bounds. So another of
    the cohort's rows takes its slot. False if there is none.
    """
    cdef Py_ssize_t* row_numbers = job.cohorts.row_numbers
    cdef Py_ssize_t start = start_of(job.cohorts, cohort), stop = end_of(job.cohorts, cohort)
    cdef Py_ssize_t slot, other = start
    if job.table.observed == NULL and job.table.inverse_lengths == NULL:
        return True
    while other < stop and ties_for_all(job.table, row_numbers[other]):
        other += 1
    if other == stop:
        return False
    for slot in range(start, stop):
        if ties_for_all(job.table, row_numbers[slot]):
            row_numbers[slot] = row_numbers[other]
    return True


cdef void start_bounds(const Forming* job, Py_ssize_t cohort, bint can_change) noexcept nogil:
    """The winners so far are the incumbents, and nothing else is claimed: the next search scores
    every unit. Where no winner can change, unit 0 is the lone incumbent for good.
    """
    cdef const Cohorts* cohorts = job.cohorts
    cdef real* clearances = clearances_of(cohorts, cohort)
    cdef const Py_ssize_t* rows = cohorts.row_numbers + start_of(cohorts, cohort)
    cdef const Py_ssize_t* labels = job.winners
    cdef real* winners = cohorts.winners + start_of(cohorts, cohort)
    cdef Py_ssize_t unit, at, count = end_of(cohorts, cohort) - start_of(cohorts, cohort)
    cdef double error = 0
    for unit in range(round_up(cohorts.n_units, LANES)):
        clearances[unit] = UNTRIED if can_change and unit < cohorts.n_units else UNLISTED
    for at in range(count):
        winners[at] = <real>labels[rows[at]]
        clearances[labels[rows[at]]] = INCUMBENT
    memset(cohorts.uppers + start_of(cohorts, cohort), 0, count * sizeof(real))
    cohorts.have_gaps[cohort] = False
    if job.table.observed != NULL:
        for at in range(count):
            cohorts.have_gaps[cohort] |= has_gaps(job.table, rows[at])
    if cohorts.n_axes > 0:
        for at in range(count):
            error = max(error, sketch_error(&job.sketch, rows[at], job.table.n_features))
    cohorts.upper_errors[cohort] = INFINITY if can_change else 0
    cohorts.sketch_errors[cohort] = error / cohorts.scale


cdef void form_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Forming* job = <Forming*>context
    cdef const Table* table = reader_of(job.table, worker)
    cdef const Cohorts* cohorts = job.cohorts
    cdef int16_t* scratch = job.scratch + worker * job.scratch_codes
    cdef Py_ssize_t cohort
    cdef bint can_change
    for cohort in range(start, stop):
        can_change = replace_tied_rows(job, cohort)
        round_cohort(cohorts, cohort, table, cohorts.origin, &cohorts.rows, scratch)
        if cohorts.n_axes > 0:
            round_cohort(cohorts, cohort, &job.sketch, SKETCH_ORIGIN, &cohorts.sketches, scratch)
        start_bounds(job, cohort, can_change)


cdef double usual_length(const Table* table, const double* origin) noexcept nogil:
    cdef Py_ssize_t row, stride = table.n_rows // N_MIDDLE_ROWS + 1
    cdef double total = LEAST_RADIUS
    for row from 0 <= row < table.n_rows by stride:
        total += sqrt(squared_radius(table, row, origin)) / N_MIDDLE_ROWS
    return total


cdef Status choose_frame(
    Team* team, Cohorts* cohorts, const Table* table, Py_ssize_t n_units, const Shortcuts* shortcuts
) noexcept nogil:
    """Set the origin, the scale, and the axes of any sketch."""
    cdef Py_ssize_t n_features = table.n_features
    cohorts.origin = <double*>take(&cohorts.arena, n_features, sizeof(double))
    if cohorts.arena.failed:
        return NO_MEMORY
    cdef Status status = find_middle(table, cohorts.origin)
    if status != DONE:
        return status
    cohorts.scale = usual_length(table, cohorts.origin)
    if shortcuts.n_axes > 0:
        cohorts.axes, cohorts.n_axes = <real*>shortcuts.axes, shortcuts.n_axes
    elif sketch_may_pay(table, n_units):
        cohorts.axes = <real*>take(&cohorts.arena, N_SKETCH_AXES * n_features, sizeof(real))
        if cohorts.arena.failed:
            return NO_MEMORY
        return fit_axes(team, table, cohorts.origin, cohorts.axes, &cohorts.n_axes)
    return DONE


cdef Status search_sketches(
    Team* team, Arena* arena, Forming* job, const void* centers, Py_ssize_t n_units,
    Py_ssize_t* winners, double* distances,
) noexcept nogil:
    """Sketch the rows, and guess their winners from that."""
    cdef const Cohorts* cohorts = job.cohorts
    cdef Table units, sketched_units
    cdef Status status = view_centers(team, arena, job.table, centers, n_units, &units)
    if status == DONE:
        status = sketch_rows(
            team, arena, &units, cohorts.origin, cohorts.axes, cohorts.n_axes, &sketched_units
        )
    if status == DONE:
        status = sketch_rows(
            team, arena, job.table, cohorts.origin, cohorts.axes, cohorts.n_axes, &job.sketch
        )
    if status != DONE:
        return status
    cdef Run all_units = load_run(&sketched_units, 0, n_units)
    return search(team, &job.sketch, all_units.cells, n_units, 1, winners, distances)


cdef void close_cohorts(Cohorts* cohorts) noexcept nogil:
    """Free their memory. A struct of zeros, as this leaves, holds no cohorts."""
    release(&cohorts.arena, DONE)
    memset(cohorts, 0, sizeof(Cohorts))


cdef Status form_cohorts(
    Team* team, const Table* table, const void* centers, Py_ssize_t n_units,
    const Shortcuts* shortcuts, Cohorts* cohorts, Py_ssize_t* winners,
) noexcept nogil:
    """Fill closed `cohorts`, and find the `winners`; if there is a sketch, only guesses at them.

    Close the cohorts after a failure too.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t n_features = table.n_features
    cdef Status status = choose_frame(team, cohorts, table, n_units, shortcuts)
    if status != DONE:
        return status
    take_cohort_arrays(cohorts, table, n_units)
    cdef Py_ssize_t cost = cohorts.size * (16 * n_features + 256)
    cdef int n_workers = threads_for(team, cohorts.count, cost)
    cdef Forming job
    job.table = table
    job.cohorts = cohorts
    job.winners = winners
    job.scratch_codes = BUNDLE * staged_width(max(cohorts.rows.n_codes, cohorts.sketches.n_codes))
    job.scratch_codes += APART
    job.scratch = <int16_t*>take(&arena, n_workers * job.scratch_codes, sizeof(int16_t))
    cdef double* distances = <double*>take(&arena, table.n_rows, sizeof(double))
    if arena.failed or cohorts.arena.failed:
        return release(&arena, NO_MEMORY)
    copy_centers(table, <const real*>centers, n_units, cohorts.centers)

    if cohorts.n_axes > 0:
        status = search_sketches(team, &arena, &job, centers, n_units, winners, distances)
    else:
        status = search(team, table, centers, n_units, 1, winners, distances)
    if status == DONE:
        status = sort_rows(team, table, cohorts, centers, winners, distances)
    if status == DONE:
        status = for_spans(team, form_span, &job, cohorts.count, cost, 1)
    return release(&arena, status)
