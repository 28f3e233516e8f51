# Cohorts: a table's rows, sorted into small groups that lie near each other, for the many searches
# of a fit. A cohort keeps a bound for each unit, as in the methods of Elkan and of Yinyang, and
# scores only the units whose bounds no longer rule them out.
#
# The files follow the argument:
#   layout.pxi   the data that last through a fit
#   folding.pxi  a quicker way to the same sums of codes, on some processors
#   tiles.pxi    the scores, and their noise
#   bounds.pxi   what the bounds promise, and what pays for each rounding
#   state.pxi    the data of one search
#   resolve.pxi  the way from scores to winners
#   visit.pxi    the search of one cohort
#   sorting.pxi  the order of the rows
#   forming.pxi  the making of cohorts, and their first bounds
#   driver.pxi   the search of them all
#
# Rows and units are rounded to int16 codes: a point is `quantum * codes`. Vector lanes run across
# rows, because each cohort has its own list of units. All points are taken from `origin`, and all
# lengths are in multiples of `scale`.

cdef enum:
    BUNDLE = 2 * INT_LANES  # the rows that are scored side by side
    BUNDLE_VECS = BUNDLE // LANES
    WIDEST_BUNDLE = 32  # of any target
    MISSING = -32768  # the code of a gap, as `i_where_observed` knows it
    MOST_COHORT_UNITS = 1 << 22  # so that a unit's number, plus TAG, is exact in float32

cdef extern from *:
    # The squares of lengths in this range keep their digits in float32.
    const double SHORTEST "1e-12"
    const double LONGEST "1e12"


# Units lie one by one, each with its own quantum. Rows lie bundle by bundle, and within that by
# pair of features, with one quantum for each cohort.
cdef struct RoundedPoints:
    Py_ssize_t n_codes  # of a point: even, or zero if there are no such points
    int16_t* codes
    real* quanta  # no point is longer than RADIUS quanta
    real* squares  # of the rounded points' lengths
    # If `folding_pays`
    int32_t* peaks  # for each quantum: the greatest size of a code
    int32_t* folds  # of units only, as is the next
    int32_t highest_peak


# A slot is a row's place in the sorted order.
cdef struct Cohorts:
    Arena arena  # which holds the arrays
    Py_ssize_t size  # the slots of a cohort, in whole bundles
    Py_ssize_t count  # zero while there are none
    Py_ssize_t n_slots  # in whole bundles; the last row also fills those left over
    Py_ssize_t n_units
    double scale
    double* origin
    Py_ssize_t n_axes  # of the sketch, or zero
    real* axes
    double* centers  # of the last search, as a Codebook's `exact`
    RoundedPoints rows
    RoundedPoints sketches
    # For each slot
    Py_ssize_t* row_numbers
    real* winners
    real* uppers
    # For each cohort
    real* clearances  # (count, n_units in whole vectors)
    bint* have_gaps
    double* upper_errors
    double* sketch_errors  # the worst of its rows'


cdef inline real* clearances_of(const Cohorts* cohorts, Py_ssize_t cohort) noexcept nogil:
    return cohorts.clearances + cohort * round_up(cohorts.n_units, LANES)


cdef inline Py_ssize_t start_of(const Cohorts* cohorts, Py_ssize_t cohort) noexcept nogil:
    return cohort * cohorts.size


cdef inline Py_ssize_t end_of(const Cohorts* cohorts, Py_ssize_t cohort) noexcept nogil:
    return min((cohort + 1) * cohorts.size, cohorts.n_slots)


cdef inline bint cohorts_can_serve(const Table* table, Py_ssize_t n_units) noexcept nogil:
    if table.metric == COSINE and table.observed != NULL:  # a short move can turn a short part far
        return False
    return is_roundable(table) and n_units <= MOST_COHORT_UNITS


cdef Py_ssize_t cohort_size(Py_ssize_t n_features, Py_ssize_t n_units) noexcept nogil:
    cdef Py_ssize_t for_speed = WIDEST_BUNDLE // 2 + COHORT_CELLS // (n_features + 8)
    cdef Py_ssize_t clearances_per_row = CLEARANCES_PER_ROW + n_features // 16
    cdef Py_ssize_t for_memory = round_up(n_units, LANES) // clearances_per_row
    for_speed = min(for_speed, <Py_ssize_t>MOST_USUAL_COHORT_SIZE)
    return round_up(max(for_speed, for_memory), WIDEST_BUNDLE)


cdef RoundedPoints carve_points(
    uintptr_t* next, Py_ssize_t n_points, Py_ssize_t n_quanta, Py_ssize_t n_features
) noexcept nogil:
    cdef RoundedPoints points
    points.n_codes = round_up(n_features, 2)
    points.codes = <int16_t*>carve(next, n_points * points.n_codes, sizeof(int16_t))
    points.quanta = <real*>carve(next, n_quanta, sizeof(real))
    points.squares = <real*>carve(next, n_points, sizeof(real))
    points.peaks = <int32_t*>carve(next, n_quanta, sizeof(int32_t))
    points.folds = <int32_t*>carve(next, n_quanta, sizeof(int32_t))
    points.highest_peak = INT16_MAX
    return points


cdef uintptr_t lay_out_cohorts(
    Cohorts* cohorts, Py_ssize_t n_features, uintptr_t next
) noexcept nogil:
    """Place the arrays from address `next` on, and return their end."""
    cdef Py_ssize_t n_slots = cohorts.n_slots, count = cohorts.count, n_units = cohorts.n_units
    cohorts.centers = <double*>carve(&next, n_units * n_features, sizeof(double))
    cohorts.clearances = <real*>carve(&next, count * round_up(n_units, LANES), sizeof(real))
    cohorts.have_gaps = <bint*>carve(&next, count, sizeof(bint))
    cohorts.upper_errors = <double*>carve(&next, count, sizeof(double))
    cohorts.sketch_errors = <double*>carve(&next, count, sizeof(double))
    cohorts.row_numbers = <Py_ssize_t*>carve(&next, n_slots, sizeof(Py_ssize_t))
    cohorts.winners = <real*>carve(&next, n_slots, sizeof(real))
    cohorts.uppers = <real*>carve(&next, n_slots, sizeof(real))
    cohorts.rows = carve_points(&next, n_slots, count, n_features)
    if cohorts.n_axes > 0:
        cohorts.sketches = carve_points(&next, n_slots, count, cohorts.n_axes + 1)
    return next


cdef void take_cohort_arrays(
    Cohorts* cohorts, const Table* table, Py_ssize_t n_units
) noexcept nogil:
    """In one block, which is then large enough for huge pages."""
    cohorts.n_units = n_units
    cohorts.size = cohort_size(table.n_features, n_units)
    cohorts.n_slots = round_up(table.n_rows, BUNDLE)
    cohorts.count = (cohorts.n_slots + cohorts.size - 1) // cohorts.size
    cdef void* block = take(&cohorts.arena, lay_out_cohorts(cohorts, table.n_features, 0), 1)
    lay_out_cohorts(cohorts, table.n_features, <uintptr_t>block)


cdef inline real length_bound(const Cohorts* cohorts, double square, double share) noexcept nogil:
    """A share of the root of `square`, in the cohorts' scale, and from SHORTEST to LONGEST."""
    return <real>(min((sqrt(square) + LEAST_RADIUS) / cohorts.scale + SHORTEST, LONGEST) * share)


cdef inline real quantum_for(const Cohorts* cohorts, double square) noexcept nogil:
    """For points of up to this squared length. Ask `is_too_long` before rounding by it."""
    return length_bound(cohorts, square, 1.0 / RADIUS)


cdef inline bint is_too_long(real quantum) noexcept nogil:
    """Whether a length may have been cut off at LONGEST."""
    return not quantum < 0.5 * LONGEST / RADIUS


cdef inline real round_to(
    real quantum, const Cohorts* cohorts, const Table* table, Py_ssize_t row, const double* origin,
    int16_t* codes,
) noexcept nogil:
    """Fill `codes`, and return the square of the rounded point's length."""
    cdef int32_t square = round_point(
        load_row(table, row), inverse_length_of(table, row), origin, 1 / (quantum * cohorts.scale),
        table.n_features, codes,
    )
    return <real>(<double>quantum * quantum * square)
