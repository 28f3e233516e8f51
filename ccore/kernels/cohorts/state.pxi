# What one search of the cohorts works with.

cdef struct CohortPass:  # the same for all cohorts
    const Table* table
    const Cohorts* cohorts
    Codebook book  # with only its `exact`
    Py_ssize_t* winners  # for each row of the table
    uint8_t* marks  # set for each row whose winner changes
    RoundedPoints units
    RoundedPoints sketches  # of the units
    real* moves  # no unit has moved farther since the last search
    real shift  # see Errors
    real longest  # no unit is longer
    double sketch_error  # the worst of the units'


cdef struct Change:
    Py_ssize_t first  # the slot that a bundle starts at
    uint64_t lanes  # a bit for each of its rows that has a new winner


cdef struct CohortScratch:  # one worker's
    const Table* reader
    Py_ssize_t* units  # those listed for a cohort: its incumbents, then its challengers
    real* tags  # of those: see TAG
    Py_ssize_t n_incumbents
    Py_ssize_t n_listed
    real* incumbent_bests  # for each of the cohort's slots
    real* incumbent_scores  # (bundles, n_incumbents + TILE_VECS, BUNDLE)
    real* scores  # (n_listed, BUNDLE): the challengers' part of that, for one bundle
    real* excesses  # see `clear_excesses`
    Lookahead upcoming
    uint64_t* shortlisted  # each a unit, above a bit for each row of a bundle that it may win
    Py_ssize_t* queue  # for each unresolved row: its slot, its shortlist's length, its shortlist
    Py_ssize_t queue_length
    Py_ssize_t last_queued  # a slot
    Change changes[MOST_CHANGES]  # which the table's `winners` do not show yet
    Py_ssize_t n_changes
    Py_ssize_t changed_slots[MOST_CHANGES * BUNDLE]
    double saved  # the cost of a plain search of the same rows, less that of the unresolved ones
    bint has_given_up


cdef inline real* incumbent_scores_at(const CohortScratch* own, Py_ssize_t offset) noexcept nogil:
    """For the bundle that starts this many slots into the cohort."""
    return own.incumbent_scores + offset * (own.n_incumbents + TILE_VECS)


cdef uintptr_t lay_out_cohort_scratch(
    CohortScratch* own, const Cohorts* cohorts, uintptr_t next
) noexcept nogil:
    cdef Py_ssize_t n_padded = cohorts.n_units + 2 * TILE_VECS
    cdef Py_ssize_t n_incumbent_scores = cohorts.size * (MOST_INCUMBENTS + TILE_VECS)
    own.units = <Py_ssize_t*>carve(&next, n_padded, sizeof(Py_ssize_t))
    own.tags = <real*>carve(&next, n_padded, sizeof(real))
    own.incumbent_bests = <real*>carve(&next, cohorts.size, sizeof(real))
    own.incumbent_scores = <real*>carve(&next, n_incumbent_scores, sizeof(real))
    own.scores = <real*>carve(&next, n_padded * BUNDLE, sizeof(real))
    own.excesses = <real*>carve(&next, round_up(n_padded, LANES) * LANES, sizeof(real))
    own.shortlisted = <uint64_t*>carve(&next, n_padded, sizeof(uint64_t))
    own.queue = <Py_ssize_t*>carve(&next, QUEUE_LENGTH + n_padded, sizeof(Py_ssize_t))
    return next


cdef CohortScratch** take_cohort_scratch(
    Arena* arena, const CohortPass* job, int n_workers, double head_start
) noexcept nogil:
    cdef CohortScratch measured
    cdef Py_ssize_t n_bytes = lay_out_cohort_scratch(&measured, job.cohorts, sizeof(CohortScratch))
    cdef CohortScratch** scratch = <CohortScratch**>take(arena, n_workers, sizeof(CohortScratch*))
    cdef CohortScratch* own
    cdef int worker
    for worker in range(n_workers):
        own = <CohortScratch*>take(arena, n_bytes + APART, 1)
        if arena.failed:
            return NULL
        memset(own, 0, sizeof(CohortScratch))
        lay_out_cohort_scratch(own, job.cohorts, <uintptr_t>(own + 1))
        own.reader = reader_of(job.table, worker)
        own.saved = head_start
        scratch[worker] = own
    return scratch
