# From a bundle's scores to its winners.
#
# Let w have the best score for a row x, and let `distance_to` find j as near as w, or nearer.
# Rounding moves x by at most a, and either unit by at most b - m, where m = MISMEASURED slack.
# Let F be at least b and |x - w|. Then
#
#   |x - j'| <= |x - j| + b - m <= |x - w| + b            by bounds.pxi, on `distance_to`.
#   |x - w'| >= |x - w| - b
#   |x - j'|^2 - |x - w'|^2 <= 4 b F
#   |x' - j'|^2 - |x' - w'|^2 = that + 2 (x' - x).(w' - j')
#                            <= 4 b F + 2 a |j' - w'|
#   j's score - best < 4 b F + 2 a |j' - w'| + 2 noise    as each errs by at most 0.7 noise.
#
# That is the margin. The noise is never zero, so the last step is strict, and a test by < keeps w
# and all that tie with it. The few e by which the margin and the difference round are within the
# 4% or more by which a, b and the noise are overstated.
#
# A row with one unit in its margin has its winner. The others are unresolved, and measure the
# units of their shortlists directly.

cdef extern from *:
    # A sum that starts at -TAG, and gains TAG + unit for each unit in the margin, ends as that
    # unit if there is one, and at TAG or more if there are several.
    const double TAG "8388608.0"  # 2^23
    # Rounding adds at most 512 quanta to a length of RADIUS: see MOST_ROUNDED_FEATURES.
    const double LENGTHENED_BY_ROUNDING "1.02"

cdef enum:
    QUEUED_HEADER = 2  # the entries before a row's shortlist


cdef inline vec margins_for(vec uppers, const Errors* errors) noexcept nogil:
    cdef real four_a = 4 * errors.shift * errors.row_length
    cdef real four_b = 4 * (errors.shift * errors.unit_length + <real>MISMEASURED * errors.slack)
    # |x - w| is at most u + slack. With slack once more, `far` is an F, and bounds x's distance
    # from j' and w'.
    cdef vec far = v_add(uppers, v_set(2 * errors.slack))
    # Half of |j' - w'| is at most that, and at most the longer of the two.
    cdef vec half_apart = v_min(far, v_set(<real>LENGTHENED_BY_ROUNDING * errors.unit_length))
    return v_fma(half_apart, v_set(four_a), v_fma(far, v_set(four_b), v_set(2 * errors.noise)))


cdef inline void label_row(const CohortPass* job, Py_ssize_t slot) noexcept nogil:
    cdef Py_ssize_t row = job.cohorts.row_numbers[slot]
    job.winners[row] = <Py_ssize_t>job.cohorts.winners[slot]
    job.marks[row] = 1


cdef void label_changed_rows(const CohortPass* job, CohortScratch* own) noexcept nogil:
    """Apart from the scoring, where the misses and wrong branches would each be waited for."""
    cdef const Py_ssize_t* row_numbers = job.cohorts.row_numbers
    cdef Py_ssize_t at, slot, count = 0
    cdef Change change
    for at in range(own.n_changes):
        change = own.changes[at]
        while change.lanes:
            slot = change.first + lowest_bit(change.lanes)
            prefetch(row_numbers + slot)
            own.changed_slots[count] = slot
            count += 1
            change.lanes &= change.lanes - 1
    for at in range(count):
        label_row(job, own.changed_slots[at])
    own.n_changes = 0


cdef inline void note_change(
    const CohortPass* job, CohortScratch* own, Py_ssize_t first, uint64_t lanes
) noexcept nogil:
    own.changes[own.n_changes] = Change(first, lanes)
    own.n_changes += lanes != 0
    if own.n_changes == MOST_CHANGES:
        label_changed_rows(job, own)


cdef void resolve_queue(const CohortPass* job, CohortScratch* own) noexcept nogil:
    cdef const Py_ssize_t* entry = own.queue
    cdef Py_ssize_t slot, count
    cdef real unit
    prefetch_row(job.table, job.cohorts.row_numbers[own.last_queued])
    while entry < own.queue + own.queue_length:
        slot, count = entry[0], entry[1]
        unit = <real>nearest_listed(
            &job.book, own.reader, job.cohorts.row_numbers[slot], entry + QUEUED_HEADER, count
        )
        if unit != job.cohorts.winners[slot]:
            job.cohorts.winners[slot] = unit
            label_row(job, slot)
        entry += QUEUED_HEADER + count
    own.saved -= own.queue_length * QUEUED_FEATURE_COST * (job.book.n_features + MEASURING_OVERHEAD)
    own.queue_length = 0


cdef inline Py_ssize_t shortlist_bundle(
    CohortScratch* own, const real* incumbent_scores, uint64_t unresolved, const vec* limits
) noexcept nogil:
    """List and count the units whose scores are within the limit of any unresolved row."""
    cdef const Py_ssize_t* units = own.units
    cdef const real* scores
    cdef uint64_t* shortlisted = own.shortlisted
    cdef Py_ssize_t at, count = 0, n_incumbents = own.n_incumbents
    cdef uint64_t rows
    cdef int v
    for at in range(own.n_listed):
        scores = (incumbent_scores if at < n_incumbents else own.scores) + at * BUNDLE
        rows = 0
        for v in range(BUNDLE_VECS):
            rows |= v_not_above(v_load(scores + v * LANES), limits[v]) << (v * LANES)
        shortlisted[count] = (<uint64_t>units[at] << WIDEST_BUNDLE) | rows
        count += (rows & unresolved) != 0
    return count


cdef inline void queue_rows(
    const CohortPass* job, CohortScratch* own, Py_ssize_t first, uint64_t unresolved,
    Py_ssize_t n_shortlisted,
) noexcept nogil:
    """Unresolved rows wait with their shortlists, until their cells have been fetched."""
    cdef const uint64_t* shortlisted = own.shortlisted
    cdef Py_ssize_t* entry
    cdef Py_ssize_t lane, at, count
    while unresolved:
        if own.queue_length > QUEUE_LENGTH:
            resolve_queue(job, own)
        lane = lowest_bit(unresolved)
        unresolved &= unresolved - 1
        # The row that came before has had time to find its number.
        prefetch_row(job.table, job.cohorts.row_numbers[own.last_queued])
        own.last_queued = first + lane
        prefetch(job.cohorts.row_numbers + own.last_queued)
        entry = own.queue + own.queue_length
        count = 0
        for at in range(n_shortlisted):
            entry[QUEUED_HEADER + count] = shortlisted[at] >> WIDEST_BUNDLE
            count += (shortlisted[at] >> lane) & 1
        entry[0], entry[1] = first + lane, count
        own.queue_length += QUEUED_HEADER + count


cdef inline void compare_with_bests(
    const CohortScratch* own, Py_ssize_t start, Py_ssize_t stop, const real* scores,
    const vec* bests, const vec* margins, vec* tags,
) noexcept nogil:
    """Add the tags of the units in each row's margin, and lower each unit's excess."""
    cdef const real* unit_tags = own.tags
    cdef real* excesses = own.excesses
    cdef Py_ssize_t at
    cdef vec tag, excess, least
    cdef int v
    for at in range(start, stop):
        tag = v_set(unit_tags[at])
        least = v_load(excesses + at * LANES)
        for v in range(BUNDLE_VECS):
            excess = v_sub(v_load(scores + at * BUNDLE + v * LANES), bests[v])
            tags[v] = v_if_less(excess, margins[v], v_add(tags[v], tag), tags[v])
            least = v_min(least, excess)
        v_store(excesses + at * LANES, least)


cdef inline vec resolve_bundle(
    const CohortPass* job, CohortScratch* own, Py_ssize_t first, const real* incumbent_scores,
    const vec* bests, const Errors* errors,
) noexcept nogil:
    """Set a scored bundle's upper bounds and winners. Returns the highest bound in each lane."""
    cdef const Cohorts* cohorts = job.cohorts
    cdef vec margins[BUNDLE_VECS]
    cdef vec tags[BUNDLE_VECS]
    cdef vec limits[BUNDLE_VECS]
    cdef real* winners = cohorts.winners + first
    cdef vec uppers, old, new, highest = v_set(0)
    cdef uint64_t unresolved = 0, changed = 0  # a bit for each row
    cdef Py_ssize_t lane, n_shortlisted
    cdef int v
    for v in range(BUNDLE_VECS):
        uppers = uppers_for(bests[v], cohorts.rows.squares + first + v * LANES, errors)
        v_store(cohorts.uppers + first + v * LANES, uppers)
        highest = v_max(highest, uppers)
        margins[v] = margins_for(uppers, errors)
        tags[v] = v_set(-TAG)
    compare_with_bests(own, 0, own.n_incumbents, incumbent_scores, bests, margins, tags)
    compare_with_bests(own, own.n_incumbents, own.n_listed, own.scores, bests, margins, tags)

    for v in range(BUNDLE_VECS):
        lane = v * LANES
        unresolved |= v_not_above(v_set(TAG), tags[v]) << lane
        old = v_load(winners + lane)
        new = v_if_less(tags[v], v_set(TAG), tags[v], old)
        changed |= v_not_above(v_set(1), v_abs(v_sub(new, old))) << lane
        v_store(winners + lane, new)
        limits[v] = v_add(bests[v], margins[v])
    note_change(job, own, first, changed)
    if unresolved:
        n_shortlisted = shortlist_bundle(own, incumbent_scores, unresolved, limits)
        queue_rows(job, own, first, unresolved, n_shortlisted)
    return highest
