# One search of all the cohorts: the units are rounded, and each cohort is visited.

cdef struct CohortSearch:
    CohortPass shared
    Table centers
    Table sketch  # of the centres, if the rows have one
    CohortScratch** scratch


cdef void round_center(
    const Cohorts* cohorts, const Table* points, Py_ssize_t unit, const double* origin,
    const RoundedPoints* rounded,
) noexcept nogil:
    cdef real quantum = quantum_for(cohorts, squared_radius(points, unit, origin))
    if inverse_length_of(points, unit) == 0:  # at right angles to everything, which no point is
        quantum = LONGEST
    rounded.quanta[unit] = quantum
    if is_too_long(quantum):
        return
    cdef int16_t* codes = rounded.codes + unit * rounded.n_codes
    rounded.squares[unit] = round_to(quantum, cohorts, points, unit, origin, codes)
    if folding_pays(rounded.n_codes):
        rounded.peaks[unit] = peak_of(codes, rounded.n_codes)
        rounded.folds[unit] = unit_fold(codes, rounded.n_codes)


cdef void follow_centers(
    void* context, Py_ssize_t start, Py_ssize_t stop, int worker
) noexcept nogil:
    """Measure each unit's move, and then keep its new place, exact and rounded."""
    cdef CohortSearch* job = <CohortSearch*>context
    cdef CohortPass* shared = &job.shared
    cdef const Cohorts* cohorts = shared.cohorts
    cdef const Table* centers = &job.centers
    cdef Py_ssize_t unit
    cdef double square
    for unit in range(start, stop):
        square = squared_radius(centers, unit, cohorts.centers + unit * centers.n_features)
        shared.moves[unit] = length_bound(cohorts, square, MOVE_ROUNDED_UP)
        copy_exact(&shared.book, unit, load_row(centers, unit))
        round_center(cohorts, centers, unit, cohorts.origin, &shared.units)
        if cohorts.n_axes > 0:
            round_center(cohorts, &job.sketch, unit, SKETCH_ORIGIN, &shared.sketches)


cdef void find_highest_peak(RoundedPoints* points, Py_ssize_t n_units) noexcept nogil:
    cdef Py_ssize_t unit
    points.highest_peak = 0
    for unit in range(n_units if folding_pays(points.n_codes) else 0):
        points.highest_peak = max(points.highest_peak, points.peaks[unit])


cdef bint bound_centers(CohortSearch* job) noexcept nogil:
    """False if a unit is too long: so long that a move from or to it could pass LONGEST."""
    cdef CohortPass* shared = &job.shared
    cdef Py_ssize_t unit
    cdef real quantum = 0
    cdef double error = 0
    for unit in range(job.centers.n_rows):
        quantum = max(quantum, shared.units.quanta[unit])
        if shared.cohorts.n_axes > 0:
            error = max(error, sketch_error(&job.sketch, unit, job.centers.n_features))
    shared.longest = quantum * RADIUS
    shared.sketch_error = error / shared.cohorts.scale
    shared.shift = shift_for(&shared.units)
    return not is_too_long(2 * quantum)


cdef void visit_cohorts(
    void* context, Py_ssize_t start, Py_ssize_t stop, int worker
) noexcept nogil:
    cdef const CohortPass* shared = &(<CohortSearch*>context).shared
    cdef CohortScratch* own = (<CohortSearch*>context).scratch[worker]
    cdef Py_ssize_t cohort
    for cohort in range(start, stop):
        if own.saved < 0 or is_too_long(2 * shared.cohorts.rows.quanta[cohort]):
            own.has_given_up = True
        if own.has_given_up:
            return
        own.saved += shared.cohorts.size * row_cost(&shared.book)
        search_cohort(shared, own, cohort)
    resolve_queue(shared, own)
    label_changed_rows(shared, own)
    own.has_given_up = own.saved < 0


cdef uintptr_t lay_out_pass(CohortPass* shared, uintptr_t next) noexcept nogil:
    cdef const Cohorts* cohorts = shared.cohorts
    cdef Py_ssize_t n_units = cohorts.n_units
    shared.units = carve_points(&next, n_units, n_units, cohorts.rows.n_codes)
    shared.sketches = carve_points(&next, n_units, n_units, cohorts.sketches.n_codes)
    shared.moves = <real*>carve(&next, n_units + LANES, sizeof(real))
    return next


cdef Status search_cohorts(
    Team* team, const Table* table, const Cohorts* cohorts, const void* centers,
    Py_ssize_t* winners, uint8_t* marks, bint* has_served,
) noexcept nogil:
    """Bring the last search's `winners` up to date, and set the `marks` of those that change.

    Cohorts that have not served are spent, and so are `winners`. Either the call failed, or they
    gave up, because rounding left too much unresolved.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t n_units = cohorts.n_units
    cdef CohortSearch job
    cdef CohortPass* shared = &job.shared
    has_served[0] = False
    shared.table = table
    shared.cohorts = cohorts
    shared.winners, shared.marks = winners, marks
    open_codebook(&shared.book, table, n_units)
    shared.book.exact = cohorts.centers
    lay_out_pass(shared, <uintptr_t>take(&arena, lay_out_pass(shared, 0), 1))
    cdef Py_ssize_t cost = cohorts.size * row_cost(&shared.book) // 4
    cdef int worker, n_workers = threads_for(team, cohorts.count, cost)
    cdef double head_start = <double>cost * (HEAD_START + cohorts.count)
    job.scratch = take_cohort_scratch(&arena, shared, n_workers, head_start)
    if arena.failed:
        return release(&arena, NO_MEMORY)
    v_store(shared.moves + n_units, v_set(0))

    cdef Status status = view_centers(team, &arena, table, centers, n_units, &job.centers)
    if status == DONE and cohorts.n_axes > 0:
        status = sketch_rows(
            team, &arena, &job.centers, cohorts.origin, cohorts.axes, cohorts.n_axes, &job.sketch
        )
    if status == DONE:
        status = for_spans(team, follow_centers, &job, n_units, 32 * table.n_features, 1)
    if status != DONE or not bound_centers(&job):
        return release(&arena, status)

    find_highest_peak(&shared.units, n_units)
    find_highest_peak(&shared.sketches, n_units)
    status = for_spans(team, visit_cohorts, &job, cohorts.count, cost, 1)
    has_served[0] = status == DONE
    for worker in range(n_workers):
        if job.scratch[worker].has_given_up:
            has_served[0] = False
    return release(&arena, status)
