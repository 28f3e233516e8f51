# Greedy k-means++.
#
# A round over all rows for each centre is too much where there are thousands. So those are chosen
# in stages, each of which multiplies their count. After the first, the centres so far cut the table
# into regions, and a round is held within one region. Each has a proposal waiting, and those that
# gain about as much as the best are kept, side by side.
#
# If far rows have taken the early centres, one region holds all the others, and each of its rounds
# is a pass over the table. So a stage that has cost many passes cuts its regions anew.

# These decide which rows are drawn, so the twin has them too.
cdef enum:
    LEAST_UNITS_FOR_STAGES = 256
    MOST_GROWTH = 32  # in a stage
    MOST_PASSES_PER_CUT = 128  # even regions need one for each step of growth

cdef extern from *:
    const double LEAST_SHARE_OF_BEST_GAIN "0.5"


cdef struct Region:
    Field field
    Proposal proposal
    Py_ssize_t unit  # whose draws serve its next round


cdef struct Regions:
    Region* all
    Region** busy
    Seeding* workers
    Seeding shared  # by all of them
    const double* draws


cdef Field take_field(Arena* arena, Py_ssize_t n_rows) noexcept nogil:
    return Field(
        n_rows,
        <Py_ssize_t*>take(arena, n_rows, sizeof(Py_ssize_t)),
        <double*>take(arena, n_rows, sizeof(double)),
        <double*>take(arena, n_rows, sizeof(double)),
        <uint32_t*>take(arena, n_rows, sizeof(uint32_t)),
    )


cdef Status cut_into_regions(
    Team* team, const Seeding* whole, const Py_ssize_t* chosen, Py_ssize_t n_regions,
    Region* regions,
) noexcept nogil:
    """Give each row to its nearest centre. The regions share out the arrays of the whole field."""
    cdef Arena arena = Arena(NULL, False)
    cdef const Table* table = whole.table
    cdef Py_ssize_t row, unit, slot = 0, n_features = table.n_features
    cdef Field* field
    cdef real* centers = <real*>take(&arena, n_regions * n_features, sizeof(real))
    cdef Py_ssize_t* owners = <Py_ssize_t*>take(&arena, table.n_rows, sizeof(Py_ssize_t))
    cdef double* distances = <double*>take(&arena, table.n_rows, sizeof(double))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    for unit in range(n_regions):
        copy_filled(table, chosen[unit], whole.fillers, centers + unit * n_features)
    cdef Status status = search(team, table, centers, n_regions, 1, owners, distances)
    if status != DONE:
        return release(&arena, status)

    memset(regions, 0, n_regions * sizeof(Region))
    for row in range(table.n_rows):
        regions[owners[row]].field.n_rows += weight_of(table, row) > 0
    for unit in range(n_regions):
        field = &regions[unit].field
        field.rows, field.improvers = whole.field.rows + slot, whole.field.improvers + slot
        field.weights, field.closest = whole.field.weights + slot, whole.field.closest + slot
        slot += field.n_rows
        field.n_rows = 0
        regions[unit].unit = unit
        regions[unit].proposal.row = -1
    for row in range(table.n_rows):
        if weight_of(table, row) > 0:
            field = &regions[owners[row]].field
            field.rows[field.n_rows] = row
            field.weights[field.n_rows] = weight_of(table, row)
            field.closest[field.n_rows] = distances[row] * (
                2 if table.metric == COSINE else distances[row]
            )
            field.n_rows += 1
    return release(&arena, DONE)


cdef Status renew_proposal(
    Team* team, Seeding* job, Region* region, const double* draws
) noexcept nogil:
    """Keep a region's proposal, if it has one, and hold its next round."""
    cdef Status status = DONE
    job.field = region.field
    if region.proposal.row < 0:
        sum_potentials(job)
    else:
        status = keep_proposal(team, job, region.proposal)
    if status != DONE:
        return status
    return propose(team, job, draws + region.unit * job.trials.n_units, &region.proposal)


cdef void renew_alone(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Regions* regions = <Regions*>context
    cdef Team alone = lone_team()
    renew_proposal(&alone, regions.workers + worker, regions.busy[start], regions.draws)


cdef int64_t count_busy_rows(const Regions* regions, Py_ssize_t n_busy) noexcept nogil:
    cdef Py_ssize_t at
    cdef int64_t count = 0
    for at in range(n_busy):
        count += regions.busy[at].field.n_rows
    return count


cdef Status renew_busy(
    Team* team, Regions* regions, Py_ssize_t n_busy, Py_ssize_t cost
) noexcept nogil:
    """Threads share the rows of a large region, and take the small regions one each."""
    cdef Py_ssize_t at, size, n_small = 0
    cdef int64_t n_rows = count_busy_rows(regions, n_busy)
    cdef Status status = DONE
    for at in range(n_busy):
        size = regions.busy[at].field.n_rows
        if size * team.n_threads <= n_rows or size < LEAST_SPANS_TO_SHARE * SEEDING_SPAN:
            regions.busy[n_small] = regions.busy[at]
            n_small += 1
        elif status == DONE:
            status = renew_proposal(team, &regions.shared, regions.busy[at], regions.draws)
    if status != DONE or n_small == 0:
        return status
    return for_spans_of(1, team, renew_alone, regions, n_small, cost)


cdef Py_ssize_t choose_regions(
    const Regions* regions, Py_ssize_t n_regions, Py_ssize_t unit, Py_ssize_t n_units,
    Py_ssize_t* chosen,
) noexcept nogil:
    """Choose the best proposals as the centres from `unit` on. Their regions become busy."""
    cdef Py_ssize_t at, count = 0
    cdef Region* region
    cdef double best_gain = 0
    for at in range(n_regions):
        best_gain = max(best_gain, regions.all[at].proposal.gain)
    for at in range(n_regions):
        region = regions.all + at
        if region.proposal.row < 0 or region.proposal.gain < LEAST_SHARE_OF_BEST_GAIN * best_gain:
            continue
        if unit + count < n_units:
            region.unit = unit + count
            chosen[region.unit] = region.proposal.row
            regions.busy[count] = region
            count += 1
    return count


cdef Status seed_by_regions(
    Team* team, Seeding* whole, const double* draws, Py_ssize_t n_units, Py_ssize_t* chosen,
    bint* has_rows_left,
) noexcept nogil:
    """One cut: bring `whole.n_centers` up to `n_units`, as far as the rows and the passes allow."""
    cdef Arena arena = Arena(NULL, False)
    cdef const Table* table = whole.table
    cdef Py_ssize_t at, n_regions = whole.n_centers, n_busy = n_regions
    cdef Py_ssize_t cost = row_cost(&whole.trials) * (table.n_rows // n_regions + 1)
    cdef int worker, n_workers = threads_for(team, n_regions, cost)
    cdef Team alone = lone_team()
    cdef Regions regions
    regions.draws = draws
    take_seeding(&regions.shared, &arena, table, whole.fillers, whole.trials.n_units, team)
    regions.all = <Region*>take(&arena, n_regions, sizeof(Region))
    regions.busy = <Region**>take(&arena, n_regions, sizeof(Region*))
    regions.workers = <Seeding*>take(&arena, n_workers, sizeof(Seeding))
    for worker in range(0 if arena.failed else n_workers):
        take_seeding(
            regions.workers + worker, &arena, reader_of(table, worker), whole.fillers,
            whole.trials.n_units, &alone,
        )
    if arena.failed:
        return release(&arena, NO_MEMORY)
    for at in range(n_regions):
        regions.busy[at] = regions.all + at

    cdef Status status = cut_into_regions(team, whole, chosen, n_regions, regions.all)
    cdef int64_t n_visits_left = 0
    if status == DONE:
        n_visits_left = MOST_PASSES_PER_CUT * count_busy_rows(&regions, n_busy)
    while status == DONE and n_busy > 0 and whole.n_centers < n_units and n_visits_left > 0:
        status = renew_busy(team, &regions, n_busy, cost)
        if status == DONE:
            n_busy = choose_regions(&regions, n_regions, whole.n_centers, n_units, chosen)
            whole.n_centers += n_busy
            n_visits_left -= count_busy_rows(&regions, n_busy)
    has_rows_left[0] = n_busy > 0
    return release(&arena, status)


cdef Py_ssize_t growth_for(Py_ssize_t n_units) noexcept nogil:
    """The least factor that reaches this many centres in the fewest stages."""
    cdef Py_ssize_t n_stages = 1, growth = 1
    if n_units < LEAST_UNITS_FOR_STAGES:
        return n_units
    while pow(MOST_GROWTH, n_stages) < n_units:
        n_stages += 1
    while pow(growth, n_stages) < n_units:
        growth += 1
    return growth


cdef Status kmeans_plus_plus(
    Team* team, const Table* table, const double* draws, Py_ssize_t n_units, Py_ssize_t n_trials,
    const double* fillers, Py_ssize_t* chosen,
) noexcept nogil:
    """Choose `n_units` rows, given (n_units, n_trials) uniform draws, and `fillers` for any gaps.

    Once every row lies on a centre, the first choice is repeated.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t unit, row, n_rows = table.n_rows, growth = growth_for(n_units), goal = growth
    cdef Seeding job
    take_seeding(&job, &arena, table, fillers, n_trials, team)
    job.field = take_field(&arena, n_rows)
    job.owners = <uint32_t*>take(&arena, n_rows, sizeof(uint32_t))
    job.safe_squares = <double*>take(&arena, growth, sizeof(double))
    if not job.trials.is_sparse:
        job.centers = <double*>take(&arena, growth * table.n_features, sizeof(double))
    if arena.failed:
        return release(&arena, NO_MEMORY)

    # The first centre is drawn by weight alone, and is every row's nearest.
    for row in range(n_rows):
        job.field.rows[row] = row
        job.field.weights[row] = weight_of(table, row)
        job.field.closest[row] = 1
        job.field.improvers[row] = 1
    sum_potentials(&job)
    cdef Proposal proposal = Proposal(max(0, draw_row(&job, draws[0])), 0, 0)
    for unit in range(n_units):
        chosen[unit] = proposal.row

    cdef Status status = keep_proposal(team, &job, proposal)
    while status == DONE and job.n_centers < goal:
        status = propose(team, &job, draws + job.n_centers * n_trials, &proposal)
        if status != DONE or proposal.row < 0:
            break
        chosen[job.n_centers] = proposal.row
        status = keep_proposal(team, &job, proposal)
    cdef bint has_rows_left = job.n_centers == goal
    while status == DONE and has_rows_left and job.n_centers < n_units:
        if job.n_centers == goal:
            goal = min(goal * growth, n_units)
        status = seed_by_regions(team, &job, draws, goal, chosen, &has_rows_left)
    report_rounded(table, job.blocks, threads_for(team, n_rows, row_cost(&job.trials)))
    return release(&arena, status)
