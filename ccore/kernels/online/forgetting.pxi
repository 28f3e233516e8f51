# Forgetting: before each step, the counts and a rule's sums fade by 2^(-1 / halflife).
#
# Free units are also renewed. A unit's use is the distance that it saves its rows, beside their
# runners-up. A scout, which wins nothing from the units, tries out a place as a running mean, and
# its gain is the distance that it would have saved. Both fade. The least useful unit takes the
# place of a scout that gains clearly more. That moves a unit that has faded to nothing, and also
# one of two that share a cluster, which never fade.

cdef extern from *:
    const double FAINTEST_SUM "1e-150"  # one that fades further would in time turn denormal
    const double RENEWAL_MARGIN "1.5"  # so that chance does not move a unit
    const double LEAST_SCOUT_WINS "4.0"  # before its place is trusted
    const double TRIAL_ROWS_PER_UNIT "4.0"  # in which a usual unit would win as many


cdef inline double retention_for(double halflife) noexcept nogil:
    return pow(0.5, 1 / halflife) if halflife > 0 else 1


cdef inline void fade(double* sums, Py_ssize_t count, double retention) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(count):
        sums[at] = sums[at] * retention if sums[at] > FAINTEST_SUM else 0


cdef void let_fade(Learner* learner, double* sums, Py_ssize_t width, bint is_panel) noexcept nogil:
    """For a rule's `open`: these sums of weight, if not null, fade and follow a renewal.

    Each of this thread's units has `width` of them, in a row or laid out as the panel.
    """
    if sums != NULL and learner.n_fading < MOST_FADING:
        learner.fading[learner.n_fading] = Fading(sums, width, is_panel)
        learner.n_fading += 1


cdef inline double* sum_of(const Fading* fading, Py_ssize_t unit, Py_ssize_t at) noexcept nogil:
    if fading.is_panel:
        return fading.sums + panel_index(unit, fading.width) + at * LANES
    return fading.sums + unit * fading.width + at


cdef void fade_sums(const Learner* learner) noexcept nogil:
    cdef const Fading* fading
    cdef int number
    if learner.steps.counts != NULL:
        fade(learner.steps.counts + learner.first_unit, learner.book.n_units, learner.retention)
    for number in range(learner.n_fading):
        fading = &learner.fading[number]
        if fading.is_panel:
            fade(fading.sums, learner.book.n_padded * fading.width, learner.retention)
        else:
            fade(fading.sums, learner.book.n_units * fading.width, learner.retention)


cdef void hand_over(
    const Learner* learner, Py_ssize_t giver, Py_ssize_t taker, double weight
) noexcept nogil:
    """The taker has moved into the giver's cell, where the scout has won `weight`.

    Both start their sums anew, or the giver would long stay near rows that are no longer its own.
    """
    cdef double* counts = learner.steps.counts
    cdef double* given
    cdef Py_ssize_t at
    cdef int number
    for number in range(learner.n_fading):
        for at in range(learner.fading[number].width):
            given = sum_of(&learner.fading[number], giver, at)
            given[0] = min(given[0], weight)
            sum_of(&learner.fading[number], taker, at)[0] = weight
    if counts != NULL and taker != giver:
        counts[taker] = min(weight, counts[giver] / 2)
        counts[giver] -= counts[taker]


cdef Py_ssize_t nearest_but(const Learner* learner, Py_ssize_t excluded) noexcept nogil:
    cdef Py_ssize_t unit, nearest = 1 if excluded == 0 else 0
    for unit in range(learner.book.n_units):
        if learner.scores[unit] < learner.scores[nearest] and unit != excluded:
            nearest = unit
    return nearest


cdef double present_distance(
    const Learner* learner, Py_ssize_t unit, Py_ssize_t row
) noexcept nogil:
    fetch_units(learner, unit, unit + 1)
    return distance_to(&learner.book, unit, learner.table, row)


cdef Py_ssize_t least_of(const double* values, Py_ssize_t count) noexcept nogil:
    """The first of the least."""
    cdef Py_ssize_t at, least = 0
    for at in range(count):
        if values[at] < values[least]:
            least = at
    return least


cdef void move_scout(const Learner* learner, Py_ssize_t row, double fraction) noexcept nogil:
    cdef double* scout = learner.steps.renewal.scout
    move_center(scout, learner.table, row, fraction)
    if learner.book.metric == COSINE:
        to_unit_length(scout, learner.book.n_features)


cdef void send_scout(const Learner* learner, Py_ssize_t winner, Py_ssize_t row) noexcept nogil:
    """Half-way to the row: in many dimensions, a row itself is far from all others."""
    cdef const Renewal* renewal = learner.steps.renewal
    cdef Py_ssize_t n_features = learner.book.n_features
    memcpy(renewal.scout, learner.book.exact + winner * n_features, n_features * sizeof(double))
    move_scout(learner, row, 0.5)
    renewal.trial.won = weight_of(learner.table, row)
    renewal.trial.gain = 0
    renewal.trial.weight = 0
    renewal.trial.n_rows = 0
    renewal.trial.n_wins = 0


cdef bint scout_wins(const Learner* learner, Py_ssize_t row, double to_winner) noexcept nogil:
    """Show the row to the scout, which learns it if it is nearer than the winner."""
    cdef Trial* trial = learner.steps.renewal.trial
    cdef double weight = weight_of(learner.table, row)
    cdef Codebook alone = learner.book
    alone.exact = learner.steps.renewal.scout
    cdef double saved = to_winner - distance_to(&alone, 0, learner.table, row)
    trial.n_rows += 1
    trial.weight += weight
    if not saved > 0:
        return False
    trial.gain += weight * saved
    trial.won += weight
    trial.n_wins += 1
    move_scout(learner, row, weight / trial.won)
    return True


cdef bint renew(Learner* learner, Py_ssize_t row) noexcept nogil:
    """Weigh one more row's evidence. Returns whether a unit has moved."""
    cdef const Renewal* renewal = learner.steps.renewal
    cdef Trial* trial = renewal.trial
    cdef double* uses = renewal.uses
    cdef Py_ssize_t n_units = learner.book.n_units, n_features = learner.book.n_features
    cdef double weight = weight_of(learner.table, row)
    fade(uses, n_units, learner.retention)
    fade(&trial.weight_seen, N_FADING_IN_TRIAL, learner.retention)
    trial.weight_seen += weight
    trial.n_rows_seen += 1

    cdef Py_ssize_t winner = nearest_but(learner, -1)
    cdef double to_winner = present_distance(learner, winner, row)
    cdef double to_runner_up = present_distance(learner, nearest_but(learner, winner), row)
    uses[winner] += weight * max(to_runner_up - to_winner, 0.0)
    if trial.won == 0:
        send_scout(learner, winner, row)
        return False

    cdef bint has_won = scout_wins(learner, row, to_winner)
    cdef Py_ssize_t weakest = least_of(uses, n_units)
    cdef double full_gain = trial.gain * (trial.weight_seen / trial.weight)  # over the uses' rows
    if full_gain <= RENEWAL_MARGIN * uses[weakest]:
        if trial.n_rows >= TRIAL_ROWS_PER_UNIT * n_units:
            trial.won = 0
        return False
    if not (has_won and trial.n_wins >= LEAST_SCOUT_WINS and trial.gain > uses[weakest]):
        return False
    if trial.n_rows_seen < learner.steps.halflife:  # the uses know less than the counts still do
        return False

    memcpy(learner.book.exact + weakest * n_features, renewal.scout, n_features * sizeof(double))
    repack_unit(learner, weakest)
    hand_over(learner, winner, weakest, trial.won)
    uses[weakest] = full_gain
    trial.won = 0
    return True
