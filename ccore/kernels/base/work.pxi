# The cutting of work among threads. A `cost` is a rough count of scalar operations.

ctypedef void (*Span)(void* job, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil

cdef struct Spans:
    Span span
    void* job
    Py_ssize_t n_items
    Py_ssize_t size


cdef void run_span(void* context, Py_ssize_t index, int worker) noexcept nogil:
    cdef Spans* spans = <Spans*>context
    cdef Py_ssize_t start = index * spans.size
    spans.span(spans.job, start, min(start + spans.size, spans.n_items), worker)


cdef bint run_alone(
    Team* team, Task task, void* job, Py_ssize_t n_tasks, int n_threads
) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(n_tasks):
        task(job, index, 0)
    return False


cdef inline Team lone_team() noexcept nogil:
    """This thread alone, which is never stopped: for a kernel that a task calls."""
    return Team(1, run_alone, NULL, NULL, NULL)


cdef int threads_for(const Team* team, Py_ssize_t n_items, Py_ssize_t item_cost) noexcept nogil:
    return <int>min(<double>team.n_threads, 1 + <double>n_items * item_cost / LEAST_SHARED_COST)


cdef Status for_spans_of(
    Py_ssize_t size, Team* team, Span span, void* job, Py_ssize_t n_items, Py_ssize_t item_cost
) noexcept nogil:
    cdef Spans spans = Spans(span, job, n_items, size)
    cdef int n_threads = threads_for(team, n_items, item_cost)
    if team.run(team, run_span, &spans, (n_items + size - 1) // size, n_threads):
        return INTERRUPTED
    return DONE


cdef Status for_spans(
    Team* team, Span span, void* job, Py_ssize_t n_items, Py_ssize_t item_cost,
    Py_ssize_t multiple,
) noexcept nogil:
    """Cover the items with spans. The cut follows the thread count, so no result may."""
    cdef Py_ssize_t n_threads = threads_for(team, n_items, item_cost)
    cdef Py_ssize_t size = n_items if n_threads == 1 else n_items // (SPANS_PER_THREAD * n_threads)
    size = max(1, min(size, MOST_TASK_COST // item_cost))
    return for_spans_of(round_up(size, multiple), team, span, job, n_items, item_cost)


cdef void for_short_spans(
    const Team* team, Span span, void* job, Py_ssize_t n_items, Py_ssize_t item_cost,
    Py_ssize_t multiple,
) noexcept nogil:
    """`for_spans`, for work that is never stopped. Without a team, this thread does it all."""
    cdef Team unstoppable
    if team == NULL:
        span(job, 0, n_items, 0)
    else:
        unstoppable = team[0]
        unstoppable.should_stop = NULL
        for_spans(&unstoppable, span, job, n_items, item_cost, multiple)


ctypedef void (*Summand)(
    void* job, Py_ssize_t start, Py_ssize_t stop, int worker, double* sums
) noexcept nogil

cdef struct Summation:
    Summand summand
    void* job
    Py_ssize_t first_item
    Py_ssize_t part_size
    Py_ssize_t n_parts
    Py_ssize_t n_sums
    double* parts
    double* sums


cdef void sum_part(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Summation* s = <Summation*>context
    cdef double* part = s.parts + start // s.part_size * s.n_sums
    memset(part, 0, s.n_sums * sizeof(double))
    s.summand(s.job, s.first_item + start, s.first_item + stop, worker, part)


cdef void merge_parts(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Summation* s = <Summation*>context
    cdef Py_ssize_t part, at
    for part in range(s.n_parts):
        for at in range(start, stop):
            s.sums[at] += s.parts[part * s.n_sums + at]


cdef Status add_up(
    Team* team, Summand summand, void* job, Py_ssize_t n_items, Py_ssize_t item_cost,
    double* sums, Py_ssize_t n_sums,
) noexcept nogil:
    """Add every item's share to `sums`, giving the same bits on any number of threads.

    The parts follow the problem's size alone, and are merged in order.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef Status status = DONE
    cdef Summation s = Summation(summand, job, 0, 0, 0, n_sums, NULL, sums)
    cdef Py_ssize_t least_cost = max(<Py_ssize_t>LEAST_SHARED_COST, LEAST_COST_PER_SUM * n_sums)
    cdef Py_ssize_t least = least_cost // item_cost + 1
    cdef Py_ssize_t most = max(least, MOST_TASK_COST // item_cost)
    cdef Py_ssize_t count, n_parts = 1
    while n_parts < MOST_PARTIAL_SUMS and 2 * n_parts * least <= n_items:
        n_parts *= 2
    s.part_size = min(most, n_items // n_parts + 1)
    s.parts = <double*>take(&arena, n_parts * n_sums, sizeof(double))
    if arena.failed:
        return NO_MEMORY
    while status == DONE and s.first_item < n_items:
        count = min(n_parts * s.part_size, n_items - s.first_item)
        s.n_parts = (count + s.part_size - 1) // s.part_size
        status = for_spans_of(s.part_size, team, sum_part, &s, count, item_cost)
        if status == DONE:
            status = for_spans(team, merge_parts, &s, n_sums, 4 * s.n_parts, SUMS_ALIGN)
        s.first_item += count
    return release(&arena, status)
