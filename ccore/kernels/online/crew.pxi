# A crew: threads that share out the sweeps of a rule which cannot run in lockstep.
#
# The leader takes the steps alone. For each sweep it posts an order; all meet, sweep a run of the
# units each, and meet again. That is one meeting more than in lockstep, and the scores and the
# fractions must cross between caches, so only larger models gain.

cdef enum:
    CREW_AGREEMENTS = 5  # that a sweep costs as much as


cdef struct Crew:
    Sweep order  # without a next row, it sends the helpers home
    Team* team
    void* lockstep
    int n_members
    char apart[2 * CACHE_LINE]  # from what the leader writes in a step


cdef inline real run_sweep(const Sweep* job) noexcept nogil:
    """Returns the least score."""
    return sweep_in_rows(job) if job.is_rowwise else sweep_in_strips(job)


cdef inline bint meet(const Crew* crew, void* lockstep, int member, double* least) noexcept nogil:
    """True, for all members alike, once they have stalled."""
    cdef Py_ssize_t unused = 0
    return crew.team.agree(lockstep, member, least, &unused)


cdef inline Py_ssize_t first_of_share(int member, int n_members, Py_ssize_t n_units) noexcept nogil:
    """Shares meet where a band begins, as near as can be to even ones."""
    if member == n_members:
        return n_units
    return min((n_units * member // n_members + BAND // 2) // BAND * BAND, n_units)


cdef double sweep_share(const Crew* crew, int member, int n_members) noexcept nogil:
    cdef Sweep job = crew.order
    job.start = first_of_share(member, n_members, job.stop)
    job.stop = first_of_share(member + 1, n_members, job.stop)
    return run_sweep(&job) if job.start < job.stop else INFINITY


cdef void help_to_sweep(const Crew* crew, void* lockstep, int member, int n_members) noexcept nogil:
    cdef double least = 0
    while True:
        meet(crew, lockstep, member, &least)
        if crew.order.next_row == NULL:
            return
        least = sweep_share(crew, member, n_members)
        if meet(crew, lockstep, member, &least):
            return


cdef real lead_sweep(Learner* learner, const Sweep* job) noexcept nogil:
    cdef Crew* crew = <Crew*>learner.crew
    cdef double least = 0
    crew.order = job[0]
    meet(crew, crew.lockstep, 0, &least)
    least = sweep_share(crew, 0, crew.n_members)
    if meet(crew, crew.lockstep, 0, &least):
        learner.crew = NULL
    learner.n_shared_steps = learner.next_step + 1
    return <real>least


cdef void dismiss_crew(Learner* learner) noexcept nogil:
    cdef Crew* crew = <Crew*>learner.crew
    cdef double unused = 0
    if crew != NULL:
        crew.order.next_row = NULL
        meet(crew, crew.lockstep, 0, &unused)
        learner.crew = NULL


cdef inline real share_sweep(Learner* learner, const Sweep* job) noexcept nogil:
    return run_sweep(job) if learner.crew == NULL else lead_sweep(learner, job)


cdef inline real sweep(
    Metric metric, Learner* learner, const real* row, const real* next_row
) noexcept nogil:
    """Move the units towards `row`, if any, and score them for `next_row`. Returns the least."""
    cdef Sweep job = sweep_of(metric, learner, row, next_row)
    return share_sweep(learner, &job)
