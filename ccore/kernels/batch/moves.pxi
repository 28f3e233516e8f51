# The end of every batch rule: prototypes move to means.

cdef struct Distance:  # that one unit has moved
    double square
    double widest  # in a cell


cdef struct Moving:
    const Move* move
    const Summary* summary
    double stride
    double* goals  # a point for each worker
    Distance* distances


cdef inline Py_ssize_t goal_room(const Move* move) noexcept nogil:
    return move.n_features + CACHE_LINE


cdef bint normalize(double* point, Py_ssize_t n_features) noexcept nogil:
    """Take it to unit length. False if it points nowhere."""
    cdef Py_ssize_t feature
    cdef double factor
    if REAL_BITS == 64:  # whose squares can underflow
        factor = inverse_length(<const real*>point, n_features)
    else:
        factor = inverse_root(square_of(point, n_features))
    for feature in range(n_features):
        point[feature] *= factor
    return factor > 0


cdef bint find_goal(const Moving* job, Py_ssize_t unit, double* goal) noexcept nogil:
    """False if the unit stays: it has no rows, or under cosine they cancel."""
    cdef Py_ssize_t feature, n_features = job.move.n_features
    cdef const real* before = <const real*>job.move.before + unit * n_features
    cdef const double* weights = job.summary.cell_weights
    cdef bint is_cosine = job.move.metric == COSINE, has_rows = False
    memcpy(goal, job.summary.means + unit * n_features, n_features * sizeof(double))
    if weights == NULL:
        has_rows = job.summary.weights[unit] > 0
    else:
        weights += unit * n_features
        for feature in range(n_features):
            has_rows |= weights[feature] > 0
            goal[feature] = goal[feature] if weights[feature] > 0 else before[feature]
    if not has_rows or (is_cosine and not normalize(goal, n_features)):
        return False
    if job.stride == 1:
        return True
    for feature in range(n_features):
        goal[feature] = before[feature] + job.stride * (goal[feature] - before[feature])
    return not is_cosine or normalize(goal, n_features)


cdef Distance place_unit(const Move* move, Py_ssize_t unit, const double* goal) noexcept nogil:
    """`goal` is rounded to the prototypes' width, and the move is measured after that."""
    cdef Py_ssize_t at, feature, n_features = move.n_features
    cdef const real* before = <const real*>move.before + unit * n_features
    cdef real* after = <real*>move.after + unit * n_features
    cdef wide old, step, squares = w_set(0), widest = w_set(0)
    for at from 0 <= at < n_features by WIDE_LANES:
        old = widen(before + at, n_features - at)
        if at + WIDE_LANES <= n_features:
            for feature in range(WIDE_LANES):
                after[at + feature] = <real>goal[at + feature]
        else:
            for feature in range(at, n_features):
                after[feature] = <real>goal[feature]
        step = w_sub(widen(after + at, n_features - at), old)
        squares = w_fma(step, step, squares)
        widest = w_max(widest, w_abs(step))
    return Distance(w_total(squares), fabs(w_least(w_sub(w_set(0), widest))))


cdef inline void note_distance(Move* move, Distance distance) noexcept nogil:
    move.shift += distance.square
    move.widest = max(move.widest, distance.widest)


cdef void move_units(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Moving* job = <Moving*>context
    cdef const Move* move = job.move
    cdef Py_ssize_t unit, at, n_bytes = move.n_features * sizeof(real)
    cdef double* goal = job.goals + worker * goal_room(move)
    for unit in range(start, stop):
        if find_goal(job, unit, goal):
            job.distances[unit] = place_unit(move, unit, goal)
        else:
            job.distances[unit] = Distance(0, 0)
            at = unit * n_bytes
            memmove(<char*>move.after + at, <const char*>move.before + at, n_bytes)


cdef Status move_to_means(
    Team* team, Move* move, const Summary* summary, double stride
) noexcept nogil:
    """Move each unit `stride` times the way to its mean, in the cells that have weight.

    It reads the summary's means, and its cell weights, or if those are null, its weights.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t unit, cost = 32 * move.n_features + 128
    cdef int n_workers = threads_for(team, move.n_units, cost)
    cdef Moving job = Moving(move, summary, stride, NULL, NULL)
    job.goals = <double*>take(&arena, n_workers * goal_room(move), sizeof(double))
    job.distances = <Distance*>take(&arena, move.n_units, sizeof(Distance))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    cdef Status status = for_spans(team, move_units, &job, move.n_units, cost, 1)
    move.shift = move.widest = 0
    if status == DONE:
        for unit in range(move.n_units):
            note_distance(move, job.distances[unit])
    return release(&arena, status)


cdef Move move_in_place(const Table* table, void* centers, Py_ssize_t n_units) noexcept nogil:
    return Move(table.metric, n_units, table.n_features, centers, centers, 0, 0)


cdef double total_of(const double* values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t at
    cdef double total = 0
    for at in range(count):
        total += values[at]
    return total


cdef inline bint goes_on(const Rounds* rounds) noexcept nogil:
    return rounds.count < rounds.most and not rounds.has_settled


cdef inline void record_round(Rounds* rounds, double error) noexcept nogil:
    rounds.history[rounds.count] = error
    rounds.count += 1
