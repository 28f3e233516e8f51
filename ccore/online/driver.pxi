# The online driver: a row picks a winner, and a rule gives each unit its step.

cdef inline const real* row_at_step(const Online* job, Py_ssize_t step) noexcept nogil:
    cdef Py_ssize_t row = job.lesson.order[min(step, job.lesson.n_steps - 1)]
    if job.book.metric == COSINE or job.book.has_gaps:
        return staged_row(job.table, row, job.staged + step % 2 * 2 * job.book.n_features)
    return row_of(job.table, row)


cdef Status run_lesson(Team* team, Online* job) noexcept nogil:
    cdef const Lesson* lesson = job.lesson
    cdef Metric metric = job.book.metric
    cdef Py_ssize_t step, cost = row_cost(&job.book), unchecked_cost = 0
    cdef const real* row
    cdef const real* next_row = row_at_step(job, 0)
    cdef real least = sweep(metric, job, NULL, next_row)
    for step in range(lesson.n_steps):
        prefetch_row(job.table, lesson.order[min(step + 4, lesson.n_steps - 1)])
        row, next_row = next_row, row_at_step(job, step + 1)
        # A rule either moves units itself, or leaves `steps` and `row` to the sweep.
        if lesson.rule == KOHONEN:
            find_map_steps(job, step, row, least)
            if metric == COSINE:
                step_on_sphere(job, row)
                row = NULL
        elif lesson.rule == FUZZY:
            find_fuzzy_steps(job, lesson.order[step], least)
        elif lesson.rule == WINNER:
            compete(job, step, least)
            row = NULL
        else:
            fire_instar(job, step)
        if lesson.rule != INSTAR:
            least = sweep(metric, job, row, next_row)

        unchecked_cost += cost
        if unchecked_cost > MOST_TASK_COST // 8:
            unchecked_cost = 0
            if team.should_stop(team):
                return INTERRUPTED
    return DONE


cdef Status learn_online(Team* team, const Table* table, const Lesson* lesson) noexcept nogil:
    """Take the lesson's steps in order: at least one, and only on rows of positive weight."""
    cdef Arena arena = Arena(NULL, False)
    cdef Online job
    cdef Py_ssize_t unit
    job.table, job.lesson = table, lesson
    open_codebook(&job.book, table, lesson.n_units)
    job.book.exact = lesson.centers
    take_panel(&job.book, &arena)
    job.scores = take_scores(&arena, &job.book, 1)
    job.lows = <real*>take(&arena, job.book.n_padded // TILE_VECS, sizeof(real))
    job.steps = <real*>take(&arena, job.book.n_padded, sizeof(real))
    job.handicaps = <real*>take(&arena, job.book.n_padded, sizeof(real))
    job.shortlist = <Py_ssize_t*>take(&arena, job.book.n_padded, sizeof(Py_ssize_t))
    job.staged = <real*>take(&arena, 4 * table.n_features, sizeof(real))
    if lesson.rule == KOHONEN:
        take_coordinates(&job, &arena)
    if arena.failed:
        return release(&arena, NO_MEMORY)

    pack_panel(&job.book)
    for unit in range(job.book.n_padded):
        job.steps[unit], job.handicaps[unit] = 0, 1
        if unit < lesson.n_units and lesson.balance != UNBALANCED:
            set_handicap(&job, unit)
    cdef Status status = run_lesson(team, &job)
    for unit in range(lesson.n_units):
        if lesson.rule == KOHONEN or lesson.rule == FUZZY:
            unpack_unit(&job.book, unit)
        elif lesson.balance == CONSCIENCE:
            lesson.shares[unit] = job.handicaps[unit]
    return release(&arena, status)
