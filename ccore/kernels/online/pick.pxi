# From a step's scores to its winner, among the units of all threads.

cdef Py_ssize_t remeasured_winner(Learner* learner, Py_ssize_t row, real limit) noexcept nogil:
    """The nearest, in float64, of the units whose scores are up to `limit`."""
    cdef Py_ssize_t n_listed = list_units(learner, limit)
    cdef Py_ssize_t at, unit, winner = 0
    cdef double value, least = INFINITY
    if n_listed == 1 and learner.lockstep == NULL:
        return learner.shortlist[0]
    for at in range(n_listed):
        unit = learner.shortlist[at]
        fetch_units(learner, unit, unit + 1)
        value = distance_to(&learner.book, unit, learner.table, row)
        if value < least:
            winner, least = unit, value
    return agree(learner, &least, winner)


cdef inline bint goes_by_angle(const Learner* learner, Py_ssize_t row) noexcept nogil:
    """Under COSINE, the sweep's chords say nothing of a row with gaps."""
    return learner.book.metric == COSINE and has_gaps(learner.table, row)


cdef real sweep_angles(const Learner* learner, Py_ssize_t row, const real* cells) noexcept nogil:
    """Score the units for such a row, to within `angle_noise`. Returns the least."""
    cdef const Codebook* book = &learner.book
    cdef Py_ssize_t unit
    if score_angles(book, learner.table, row, cells, learner.scores):
        return find_lows(learner)
    fetch_units(learner, 0, book.n_units)
    for unit in range(book.n_units):
        learner.scores[unit] = <real>(2 * distance_to(book, unit, learner.table, row))
    return find_lows(learner)


cdef inline Py_ssize_t pick_winner(Learner* learner, Py_ssize_t row, real least) noexcept nogil:
    """The first unit with the least score, unless that has overflowed or underflowed."""
    if goes_by_angle(learner, row):
        return remeasured_winner(learner, row, least + <real>angle_noise(learner.book.n_features))
    cdef real faint = <real>(REAL_MIN / REAL_EPSILON)  # below this a sum has lost digits
    cdef double value = least
    cdef Py_ssize_t winner = agree(learner, &value, first_unit_at(learner, least))
    if faint <= fabs(value) <= REAL_MAX:
        return winner
    return remeasured_winner(learner, row, 2 * faint if fabs(value) < faint else INFINITY)


cdef Py_ssize_t least_unit(Learner* learner) noexcept nogil:
    """The first unit with the least score, after a rule has changed the scores."""
    cdef double least = find_lows(learner)
    return agree(learner, &least, first_unit_at(learner, least))
