# The online driver: it presents rows in order to any `OnlineRule`.
#
# In lockstep every unit goes through the same arithmetic as on one thread. So threads that stall
# can stop, and leave the remaining steps to one.

cdef struct OnlineRun:
    Team* team
    const Table* table
    const OnlineSteps* steps
    const OnlineRule* rule
    Py_ssize_t next_step
    OnlineReport* report
    Status status


cdef struct CrewRun:
    Crew crew
    Learner* learner
    const OnlineRule* rule
    Status status


cdef inline const real* row_at_step(const Learner* learner, Py_ssize_t step) noexcept nogil:
    """The row as the sweep reads it. It lasts for two steps. Past the end it is the last again."""
    cdef Py_ssize_t row = learner.steps.order[min(step, learner.steps.n_steps - 1)]
    cdef real* scratch = learner.staged + step % 2 * 2 * learner.book.n_features
    if learner.book.metric == COSINE or learner.book.has_gaps:
        return staged_row(learner.table, row, scratch)
    return hold_row(learner.table, row, scratch)


cdef inline real score_units(
    Metric metric, Learner* learner, Py_ssize_t step, const real* cells
) noexcept nogil:
    """For the row of this step, without a move. Returns the least score."""
    cdef Py_ssize_t row = learner.steps.order[min(step, learner.steps.n_steps - 1)]
    if goes_by_angle(learner, row):
        return sweep_angles(learner, row, cells)
    return sweep(metric, learner, NULL, cells)


cdef real forget(Learner* learner, Py_ssize_t step, const real* cells, real least) noexcept nogil:
    """Before a step. Returns its least score, which a renewal changes."""
    fade_sums(learner)
    if learner.steps.renewal != NULL and learner.steps.n_units > 1:
        if renew(learner, learner.steps.order[step]):
            return score_units(learner.book.metric, learner, step, cells)
    return least


cdef inline Status take_steps(Learner* learner, Step take_step) noexcept nogil:
    """Go on from `next_step`, which is advanced, until the end or a stall."""
    cdef const OnlineSteps* steps = &learner.steps
    cdef Metric metric = learner.book.metric
    cdef Motion motion = learner.motion
    cdef Py_ssize_t step_cost = steps.n_units * (learner.book.n_features + 4) + 256
    cdef Py_ssize_t step, unchecked_cost = 0
    cdef bint should_stop
    cdef const real* row
    cdef const real* next_row = row_at_step(learner, learner.next_step)
    cdef real least = score_units(metric, learner, learner.next_step, next_row)
    for step in range(learner.next_step, steps.n_steps):
        prefetch_row(learner.table, steps.order[min(step + STEPS_AHEAD, steps.n_steps - 1)])
        row, next_row = next_row, row_at_step(learner, step + 1)
        if steps.halflife > 0:
            least = forget(learner, step, row, least)
        take_step(learner, step, row, least)
        if motion == FEW_MOVE:
            least = score_units(metric, learner, step + 1, next_row)
        elif motion == ALL_MOVE and metric == COSINE:
            move_on_sphere(learner, row)
            least = score_units(metric, learner, step + 1, next_row)
        elif motion == ALL_MOVE:
            least = sweep(metric, learner, row, next_row)

        unchecked_cost += step_cost
        if unchecked_cost > MOST_TASK_COST // 8:
            unchecked_cost = 0
            should_stop = learner.member == 0 and learner.team.should_stop(learner.team)
            if true_for_any(learner, should_stop):
                return INTERRUPTED
        learner.next_step = step + 1
        if learner.is_stalled:
            break
    return DONE


cdef void open_learner(
    Learner* learner, Arena* arena, const OnlineRun* run, void* lockstep, int member, int n_members
) noexcept nogil:
    cdef Py_ssize_t n_features = run.table.n_features
    cdef Py_ssize_t start = first_unit_of(member, n_members, run.steps.n_units)
    cdef Py_ssize_t stop = first_unit_of(member + 1, n_members, run.steps.n_units)
    learner.table = reader_of(run.table, member)
    learner.steps = run.steps[0]
    learner.first_unit = start
    learner.next_step = run.next_step
    learner.motion = run.rule.motion
    learner.team = run.team
    learner.lockstep = lockstep if n_members > 1 else NULL
    learner.member = member
    learner.is_stalled = False
    learner.crew = NULL
    learner.n_shared_steps = 0

    open_codebook(&learner.book, run.table, stop - start)
    learner.book.exact = run.steps.centers + start * n_features
    learner.is_rowwise = suits_rowwise(&learner.book)
    take_units(&learner.book, arena)
    cdef Py_ssize_t n_padded = learner.book.n_padded
    learner.scores = <real*>take(arena, n_padded, sizeof(real))
    learner.lows = <real*>take(arena, n_padded // BAND_VECS, sizeof(real))
    learner.shortlist = <Py_ssize_t*>take(arena, n_padded, sizeof(Py_ssize_t))
    learner.staged = <real*>take(arena, 4 * n_features, sizeof(real))
    learner.state, learner.fractions = NULL, NULL
    learner.retention = retention_for(run.steps.halflife)
    learner.n_fading = 0
    if run.rule.open != NULL:
        run.rule.open(learner, arena)


cdef int members_for(const OnlineRun* run, Py_ssize_t n_units, int n_agreements) noexcept nogil:
    """How many threads are worth their agreeing."""
    if run.team.run_lockstep == NULL or run.steps.n_steps < LEAST_STEPS_IN_LOCKSTEP:
        return 1
    cdef Py_ssize_t n_bytes = n_units * (run.table.n_features + 4) * sizeof(real)
    cdef Py_ssize_t n_worthwhile = n_bytes // (LEAST_BYTES_PER_AGREEMENT * n_agreements)
    return <int>min(<Py_ssize_t>run.team.n_threads, n_units // LANES, n_worthwhile)


cdef void run_in_crew(void* context, void* lockstep, int member, int n_members) noexcept nogil:
    cdef CrewRun* run = <CrewRun*>context
    if member > 0:
        help_to_sweep(&run.crew, lockstep, member, n_members)
        return
    run.crew.lockstep = lockstep
    run.crew.n_members = n_members
    if n_members > 1:
        run.learner.crew = &run.crew
    run.status = run.rule.run(run.learner)
    dismiss_crew(run.learner)


cdef Status run_rule(const OnlineRun* run, Learner* learner) noexcept nogil:
    cdef int n_members = 1
    cdef bint sweeps_move = learner.motion == ALL_MOVE and learner.book.metric != COSINE
    if sweeps_move and not run.rule.support(run.steps.settings).lockstep:
        n_members = members_for(run, learner.book.n_units, CREW_AGREEMENTS)
    if n_members <= 1:
        return run.rule.run(learner)
    cdef CrewRun shared
    shared.crew.team = run.team
    shared.learner = learner
    shared.rule = run.rule
    run.team.run_lockstep(run_in_crew, &shared, n_members)
    run.report.n_members = shared.crew.n_members
    run.report.n_steps_in_lockstep = learner.n_shared_steps
    return shared.status


cdef void run_member(void* context, void* lockstep, int member, int n_members) noexcept nogil:
    cdef OnlineRun* run = <OnlineRun*>context
    cdef Status status = NO_MEMORY
    cdef Arena arena = Arena(NULL, False)
    cdef Learner learner
    open_learner(&learner, &arena, run, lockstep, member, n_members)
    cdef bint has_memory = not true_for_any(&learner, arena.failed)
    if has_memory and learner.motion == ALL_MOVE and learner.fractions == NULL:
        status = REFUSED
    elif has_memory:
        store_units(&learner)
        status = run_rule(run, &learner)
        fetch_units(&learner, 0, learner.book.n_units)
        if run.rule.close != NULL:
            run.rule.close(&learner)
    release(&arena, status)
    if member == 0:  # the others have read the run by now, as they have agreed since
        run.status = status
        run.next_step = learner.next_step
        if n_members > 1:
            run.report.n_members = n_members
            run.report.n_steps_in_lockstep = learner.next_step


cdef inline Status refuse(OnlineReport* report, const char* reason) noexcept nogil:
    report.refusal = reason
    return REFUSED


cdef Status learn_online(
    Team* team, const Table* table, const OnlineSteps* steps, OnlineReport* report
) noexcept nogil:
    """Take the steps in order. Their rows must have positive weights."""
    report[0] = OnlineReport(refusal=NULL, n_members=1, n_steps_in_lockstep=0)
    cdef const OnlineRule* rule = find_online_rule(steps.rule)
    if rule == NULL:
        return refuse(
            report,
            "is unknown: its file must call add_online_rule, and kernels/module.pxi start it",
        )
    cdef Support support = rule.support(steps.settings)
    if support.lockstep and support.agreements < 1:
        return refuse(report, "supports lockstep, so its `agreements` must be at least 1")
    if not support.metrics & (1 << <int>table.metric):
        return refuse(report, "does not support this metric")
    if table.observed != NULL and not support.gaps:
        return refuse(report, "does not support missing values")

    cdef OnlineRun run = OnlineRun(team, table, steps, rule, 0, report, DONE)
    cdef int n_members = 1
    if support.lockstep and steps.renewal == NULL:
        n_members = members_for(&run, steps.n_units, support.agreements)
    if n_members > 1:
        team.run_lockstep(run_member, &run, n_members)
    if run.status == DONE and run.next_step < steps.n_steps:
        run_member(&run, NULL, 0, 1)
    if run.status == REFUSED:
        return refuse(report, "moves all units, so it needs an `open` that calls take_fractions")
    return run.status
