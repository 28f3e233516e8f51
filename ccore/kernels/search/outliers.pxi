# Outlier scores: a row's mean distance to the nearest share of the counted weight.
#
# This is the distance to a measure of Chazal, Cohen-Steiner and Merigot (2011). A few rows cannot
# make their kind normal, for most of the share still lies in the bulk.

cdef extern from *:
    const double BULK_SHARE "0.25"  # so a kind of row stays strange while it is well under this
    const double LEAST_CUT "0.125"  # of the bracket, so that it shrinks however the weight lies


cdef struct Cut:
    double weight  # of the units up to the pivot
    double last  # the greatest of their distances
    double next  # the least of the others'


cdef inline Cut cut_at(
    const double* distances, const double* shares, Py_ssize_t n_padded, double pivot
) noexcept nogil:
    cdef wide zero = w_set(0), none = w_set(-INFINITY), at_pivot = w_set(pivot)
    cdef wide distance, weight = zero, last = none, minus_next = none
    cdef Py_ssize_t at
    for at from 0 <= at < n_padded by WIDE_LANES:
        distance = w_load(distances + at)
        weight = w_add(weight, w_if_less(at_pivot, distance, zero, w_load(shares + at)))
        last = w_max(last, w_if_less(at_pivot, distance, none, distance))
        minus_next = w_max(minus_next, w_if_less(at_pivot, distance, w_sub(zero, distance), none))
    return Cut(w_total(weight), -w_least(w_sub(zero, last)), w_least(w_sub(zero, minus_next)))


cdef inline double reach_of_bulk(
    const double* distances, const double* shares, Py_ssize_t n_padded
) noexcept nogil:
    """The least distance within which the share lies. Each cut rules out one value at least.

    Whole vectors pass over all the units sooner than a selection could sort them into sides.
    """
    cdef double low = cut_at(distances, shares, n_padded, -INFINITY).next
    cdef double high = cut_at(distances, shares, n_padded, INFINITY).last
    cdef double under_low = 0, up_to_high = 1, part, pivot
    cdef Cut cut
    for _ in range(n_padded):  # which ends the search among NaN too
        if not low < high:
            break
        part = (BULK_SHARE - under_low) / (up_to_high - under_low)
        pivot = low + (high - low) * min(max(part, LEAST_CUT), 1 - LEAST_CUT)
        cut = cut_at(distances, shares, n_padded, pivot if pivot < high else low)
        if cut.weight < BULK_SHARE:
            low, under_low = cut.next, cut.weight
        else:
            high, up_to_high = cut.last, cut.weight
    return high


cdef double mean_to_bulk(double* distances, const double* shares, Py_ssize_t count) noexcept nogil:
    """`shares` are from `take_shares`, and `distances` has room for as many pads."""
    cdef Py_ssize_t at, n_padded = round_up(count, WIDE_LANES)
    for at in range(count, n_padded):
        distances[at] = distances[0]
    cdef double reach = reach_of_bulk(distances, shares, n_padded)
    cdef wide zero = w_set(0), at_reach = w_set(reach)
    cdef wide distance, share, weight = zero, total = zero
    for at from 0 <= at < n_padded by WIDE_LANES:
        distance = w_load(distances + at)
        share = w_if_less(distance, at_reach, w_load(shares + at), zero)
        weight = w_add(weight, share)
        total = w_fma(share, w_if_less(distance, at_reach, distance, zero), total)
    return (w_total(total) + (BULK_SHARE - w_total(weight)) * reach) / BULK_SHARE


cdef double* take_shares(Arena* arena, const double* counts, Py_ssize_t count) noexcept nogil:
    """The counts as shares of their sum; even, if nothing has been counted. Pads have none."""
    cdef Py_ssize_t at, n_padded = round_up(count, WIDE_LANES)
    cdef double* shares = <double*>take(arena, n_padded, sizeof(double))
    cdef double total = 0
    if arena.failed:
        return NULL
    for at in range(count):
        total += counts[at]
    for at in range(count):
        shares[at] = counts[at] / total if total > 0 else 1.0 / count
    for at in range(count, n_padded):
        shares[at] = 0
    return shares


cdef struct Outliers:
    Transform transform
    const double* shares
    real* distances  # this and the next are (n_workers, n_padded)
    double* widened


cdef void outlier_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Outliers* outliers = <Outliers*>context
    cdef Transform job = outliers.transform
    job.table = reader_of(job.table, worker)
    cdef Block* block = job.blocks[worker]
    cdef real* distances = outliers.distances + worker * job.book.n_padded
    cdef double* widened = outliers.widened + worker * job.book.n_padded
    cdef double* scores = <double*>job.results
    cdef Py_ssize_t r, unit
    while start < stop:
        start = fill_block(block, start, stop)
        screen_direct(&job.book, job.table, block)
        for r in range(block.n_rows):
            write_row(&job, block.rows[r], block.scores + r * job.book.n_padded, distances)
            for unit in range(job.book.n_units):
                widened[unit] = distances[unit]
            scores[block.rows[r]] = mean_to_bulk(widened, outliers.shares, job.book.n_units)


cdef Status outlier_scores(
    Team* team, const Table* table, const void* centers, const double* counts, Py_ssize_t n_units,
    double* scores,
) noexcept nogil:
    cdef Arena arena = Arena(NULL, False)
    cdef Outliers outliers
    cdef Transform* job = &outliers.transform
    job.table = table
    job.results = scores
    job.blocks = open_direct(&job.book, &arena, table, centers, n_units, DISTANCES, team)
    cdef Py_ssize_t n_slots = team.n_threads * job.book.n_padded
    outliers.shares = take_shares(&arena, counts, n_units)
    outliers.distances = <real*>take(&arena, n_slots, sizeof(real))
    outliers.widened = <double*>take(&arena, n_slots, sizeof(double))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    return release(&arena, for_spans(
        team, outlier_span, &outliers, table.n_rows, row_cost(&job.book), job.blocks[0].capacity
    ))
