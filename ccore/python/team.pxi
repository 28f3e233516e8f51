# The pool as kernels see it, and the way from their status to an exception.

# A team that lets Python's signal handlers run, twenty times a second.
cdef struct PythonTeam:
    Team team
    double next_check


cdef bint signal_raised(Team* team) noexcept nogil:
    cdef PythonTeam* caller = <PythonTeam*>team
    if pool_clock() < caller.next_check:
        return False
    caller.next_check = pool_clock() + 0.05
    with gil:
        return PyErr_CheckSignals() != 0


cdef bint run_on_pool(
    Team* team, Task task, void* job, Py_ssize_t n_tasks, int n_threads
) noexcept nogil:
    return pool_run(<pool_task>task, job, n_tasks, n_threads, <pool_check>team.should_stop, team)


cdef list timed_loops = None


cdef bint run_timed(
    Team* team, Task task, void* job, Py_ssize_t n_tasks, int n_threads
) noexcept nogil:
    cdef double began = pool_clock(), start, end = began, longest = 0
    cdef Py_ssize_t index
    for index in range(n_tasks):
        start = end
        task(job, index, 0)
        end = pool_clock()
        longest = max(longest, end - start)
    with gil:
        timed_loops.append((min(n_tasks, <Py_ssize_t>n_threads), end - began, longest))
    return False


def time_loops(list loops):
    """For benchmarks. Until `loops` is None again, the caller runs each loop alone, and adds to
    the list how many threads could have shared it, its seconds, and those of its longest task.
    """
    global timed_loops
    timed_loops = loops


cdef void run_lockstep(Member member, void* job, int n_threads) noexcept nogil:
    pool_run_lockstep(<pool_member>member, job, min(n_threads, n_cpus))


cdef bint agree(void* lockstep, int member, double* value, Py_ssize_t* index) noexcept nogil:
    return pool_agree(<pool_lockstep*>lockstep, member, value, <ptrdiff_t*>index)


cdef PythonTeam team_of(int n_threads) noexcept:
    cdef Team team = Team(n_threads, run_on_pool, signal_raised, run_lockstep, agree)
    if timed_loops is not None:
        team.run = run_timed
    return PythonTeam(team, pool_clock() + 0.05)


cdef enum:
    MOST_BRIEF_COST = 1 << 21  # in the kernels' rough operations: some twenty microseconds


cdef inline void* leave_python(
    Py_ssize_t n_rows, Py_ssize_t n_features, Py_ssize_t n_units
) noexcept:
    """As `with nogil` begins, unless rows and units are few. Winning the lock back from another
    thread would take longer than their kernel, and threads of small fits would slow each other.
    """
    cdef double cost = <double>n_rows * (n_features + 8) * (n_units + 8)
    return PyEval_SaveThread() if cost > MOST_BRIEF_COST else NULL


cdef inline void enter_python(void* state) noexcept:
    if state != NULL:
        PyEval_RestoreThread(state)


cdef finish(Status status):
    if status == INTERRUPTED:
        raise_pending(NULL)
    if status == NO_MEMORY:
        raise MemoryError("instar could not allocate its working memory")
    if status == REFUSED:
        raise ValueError("a kernel does not support what was asked of it")
