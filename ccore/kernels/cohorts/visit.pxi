# The search of one cohort. The numbers in brackets are the promises of bounds.pxi.
#
# Its incumbents are scored first, and give new upper bounds. Each row is then truly within
# u + slack of an incumbent, so by (1) a unit whose clearance is above the slack wins no row, nor
# ties for one. The other units are challengers, and are scored too.
#
# A very long unit need not widen the slack. Let X, V and W bound the lengths of the rows, of an
# incumbent v, and of a unit w. W exceeds |w| only by the floor in `length_bound`, which X has too.
# A distance, as scored or as measured, is off by at most k times the two lengths:
#
#   k <= shift + sqrt(6 e) < 0.018      as shift < 0.017, up to MOST_ROUNDED_FEATURES.
#   from x to v <= (1 + k) (X + V)
#   from x to w >= W - X - k (W + X)
#
# So w loses to v if W > (2 X + V) (1 + k) / (1 - k), and that ratio is under 1.04.

cdef extern from *:
    const double LENGTH_ALLOWANCE "1.1"  # above that ratio


cdef inline Errors errors_of(
    const CohortPass* job, const CohortScratch* own, Py_ssize_t cohort
) noexcept nogil:
    cdef Errors errors
    cdef Py_ssize_t at
    cdef real longest_winner, quantum = 0
    for at in range(own.n_incumbents):
        quantum = max(quantum, job.units.quanta[own.units[at]])
    errors.shift = job.shift
    errors.row_length = job.cohorts.rows.quanta[cohort] * RADIUS
    errors.unit_length = job.longest
    # With gaps, a unit's length may lie in the missing cells.
    if not job.book.has_gaps:
        longest_winner = <real>LENGTH_ALLOWANCE * (2 * errors.row_length + quantum * RADIUS)
        errors.unit_length = min(errors.unit_length, longest_winner)
    errors.slack = errors.shift * (errors.unit_length + errors.row_length)
    errors.noise = score_noise(errors.unit_length + errors.row_length)
    return errors


cdef inline void list_incumbents(
    CohortScratch* own, real* clearances, Py_ssize_t n_units
) noexcept nogil:
    """By (2) there is at least one. Any beyond the most will be listed as challengers."""
    cdef Py_ssize_t at, count = list_below(0, clearances, n_units, own.units)
    own.n_incumbents = min(count, <Py_ssize_t>MOST_INCUMBENTS)
    for at in range(own.n_incumbents):
        clearances[own.units[at]] = UNLISTED


cdef inline void list_challengers(
    CohortScratch* own, const real* clearances, Py_ssize_t n_units, const Errors* errors
) noexcept nogil:
    cdef Py_ssize_t* challengers = own.units + own.n_incumbents
    own.n_listed = own.n_incumbents + list_below(errors.slack, clearances, n_units, challengers)


cdef inline void prefetch_slots(const Cohorts* cohorts, Py_ssize_t first) noexcept nogil:
    """For one bundle. With its codes, these are more streams than the processor follows."""
    cdef Py_ssize_t slot
    for slot from first <= slot < first + BUNDLE by CACHE_LINE // sizeof(real):
        prefetch(cohorts.rows.squares + slot)
        prefetch(cohorts.uppers + slot)
        prefetch(cohorts.winners + slot)


cdef inline real score_incumbents(
    const CohortPass* job, CohortScratch* own, Py_ssize_t cohort, const Errors* errors
) noexcept nogil:
    """Set new upper bounds, and return their greatest rise."""
    cdef const Cohorts* cohorts = job.cohorts
    cdef Py_ssize_t first, slot, start = start_of(cohorts, cohort)
    cdef vec bests[BUNDLE_VECS]
    cdef vec uppers, least_fall = v_set(INFINITY)
    cdef int v
    for first from start <= first < end_of(cohorts, cohort) by BUNDLE:
        prefetch_slots(cohorts, first + cohorts.size)
        for v in range(BUNDLE_VECS):
            bests[v] = v_set(INFINITY)
        score_bundle(
            cohorts.have_gaps[cohort], &job.units, own.units, own.n_incumbents, &cohorts.rows,
            cohort, first, &own.upcoming, incumbent_scores_at(own, first - start), bests,
        )
        for v in range(BUNDLE_VECS):
            slot = first + v * LANES
            v_store(own.incumbent_bests + slot - start, bests[v])
            uppers = uppers_for(bests[v], cohorts.rows.squares + slot, errors)
            least_fall = v_min(least_fall, v_sub(v_load(cohorts.uppers + slot), uppers))
            v_store(cohorts.uppers + slot, uppers)
    return -v_least(least_fall)


cdef void clear_by_sketch(
    const CohortPass* job, CohortScratch* own, Py_ssize_t cohort, Errors errors
) noexcept nogil:
    """Renew the challengers' clearances from their sketches, which cost far less to score.

    Exact sketches are no farther apart than their points. Computed ones are off by the sketch
    errors, and may be longer than their points. So `renew_clearances` gets the sketches' own
    lengths and shift. Its proof changes in two places:

    The excess is over a bar, u^2 - square, in place of the best score. The bar errs by
        2 e u^2 <= noise    for the product and the subtraction, with the points' noise as before,
        and e square        which `score_noise` covers, as it counts 4 e for a square that uses 2.
    The sketch errors come off last. Unless that leaves the unit a challenger, they are under
    1.02 L, and their scaling, sum and subtraction err by 3.1 e L: with 7.2 e L, within the spare.
    """
    cdef const Cohorts* cohorts = job.cohorts
    cdef const Py_ssize_t* units = own.units + own.n_incumbents
    cdef Py_ssize_t first, slot, at, count = own.n_listed - own.n_incumbents
    cdef real* clearances = clearances_of(cohorts, cohort)
    cdef vec unused_bests[BUNDLE_VECS]
    cdef vec bars[BUNDLE_VECS]  # the scores of sketches at a distance of u
    cdef vec least, uppers, highest = v_set(0)
    cdef int v
    clear_excesses(own.excesses, count)
    for first from start_of(cohorts, cohort) <= first < end_of(cohorts, cohort) by BUNDLE:
        for v in range(BUNDLE_VECS):
            unused_bests[v] = v_set(0)
        score_bundle(
            False, &job.sketches, units, count, &cohorts.sketches, cohort, first, &own.upcoming,
            own.scores, unused_bests,
        )
        for v in range(BUNDLE_VECS):
            slot = first + v * LANES
            uppers = v_load(cohorts.uppers + slot)
            bars[v] = v_sub(v_mul(uppers, uppers), v_load(cohorts.sketches.squares + slot))
            highest = v_max(highest, uppers)
        for at in range(count):
            least = v_load(own.excesses + at * LANES)
            for v in range(BUNDLE_VECS):
                least = v_min(least, v_sub(v_load(own.scores + at * BUNDLE + v * LANES), bars[v]))
            v_store(own.excesses + at * LANES, least)
    errors.shift = shift_for(&job.sketches)
    errors.row_length = cohorts.sketches.quanta[cohort] * RADIUS
    renew_clearances(
        clearances, units, count, own.excesses, job.sketches.quanta, v_greatest(highest), &errors
    )
    for at in range(count):
        clearances[units[at]] -= <real>(cohorts.sketch_errors[cohort] + job.sketch_error)


cdef inline real score_challengers(
    const CohortPass* job, CohortScratch* own, Py_ssize_t cohort, const Errors* errors
) noexcept nogil:
    """Resolve each bundle, which can only lower its upper bounds. Returns the highest of those."""
    cdef const Cohorts* cohorts = job.cohorts
    cdef Py_ssize_t first, at, start = start_of(cohorts, cohort)
    cdef vec bests[BUNDLE_VECS]
    cdef vec highest = v_set(0)
    cdef const real* incumbent_scores
    cdef int v
    clear_excesses(own.excesses, own.n_listed)
    for at in range(own.n_listed):
        own.tags[at] = <real>TAG + <real>own.units[at]
    for first from start <= first < end_of(cohorts, cohort) by BUNDLE:
        for v in range(BUNDLE_VECS):
            bests[v] = v_load(own.incumbent_bests + first - start + v * LANES)
        score_bundle(
            cohorts.have_gaps[cohort], &job.units, own.units + own.n_incumbents,
            own.n_listed - own.n_incumbents, &cohorts.rows, cohort, first, &own.upcoming,
            own.scores + own.n_incumbents * BUNDLE, bests,
        )
        incumbent_scores = incumbent_scores_at(own, first - start)
        highest = v_max(highest, resolve_bundle(job, own, first, incumbent_scores, bests, errors))
    return v_greatest(highest)


cdef inline Lookahead codes_of(
    const Cohorts* cohorts, Py_ssize_t cohort, Py_ssize_t n_expected
) noexcept nogil:
    """To be fetched in the time that it takes to score so many units."""
    cdef Py_ssize_t n_codes = cohorts.size * cohorts.rows.n_codes
    cdef const int16_t* codes = cohorts.rows.codes + cohort * n_codes
    cdef uint32_t pair_bytes = 2 * BUNDLE * sizeof(int16_t), n_tiles = n_expected // TILE_VECS + 1
    return Lookahead(<const char*>codes, <const char*>(codes + n_codes), pair_bytes // n_tiles + 1)


cdef void search_cohort(
    const CohortPass* job, CohortScratch* own, Py_ssize_t cohort
) noexcept nogil:
    cdef const Cohorts* cohorts = job.cohorts
    cdef Py_ssize_t n_units = cohorts.n_units
    cdef real* clearances = clearances_of(cohorts, cohort)
    prefetch_bytes(<const char*>clearances_of(cohorts, cohort + 2), n_units * sizeof(real))
    list_incumbents(own, clearances, n_units)
    cdef real least_clearance = deduct_moves(clearances, job.moves, n_units)

    # By (1) and (3), a lone incumbent wins every row if all others clear its upper error. Errors
    # only grow and clearances only shrink, so it also won them last time, and nothing changes.
    if own.n_incumbents == 1:
        cohorts.upper_errors[cohort] += job.moves[own.units[0]]
        if least_clearance > cohorts.upper_errors[cohort]:
            clearances[own.units[0]] = INCUMBENT
            return

    cdef Errors errors = errors_of(job, own, cohort)
    own.upcoming = codes_of(cohorts, cohort + 1, own.n_listed)  # as for the last
    cdef real rise = score_incumbents(job, own, cohort, &errors)
    deduct_rise(clearances, rise, n_units)
    list_challengers(own, clearances, n_units, &errors)
    if cohorts.n_axes > 0 and own.n_listed - own.n_incumbents > TILE_VECS:
        clear_by_sketch(job, own, cohort, errors)
        list_challengers(own, clearances, n_units, &errors)

    cdef real highest_upper = score_challengers(job, own, cohort, &errors)
    renew_clearances(
        clearances, own.units, own.n_listed, own.excesses, job.units.quanta, highest_upper, &errors
    )
    cohorts.upper_errors[cohort] = errors.slack
