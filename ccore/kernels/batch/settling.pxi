# When training has settled. `tol` is a share of the data's variance, unless far rows inflate that.

cdef extern from *:
    # Of a variance over what is usual near the units. Beyond it, the rows lie in groups so far
    # apart that moves which matter within a group are small beside the whole.
    const double MOST_INFLATION "100.0"
    # The same rows, counted about other anchors, give means up to this many deviations apart.
    const double RECOUNT_JITTER "1e-13"


cdef double settling_variance(double variance, double usual_variance) noexcept nogil:
    """The variance, up to the limit. Past it the scale falls as fast as the variance rises."""
    cdef double limit = MOST_INFLATION * usual_variance
    if variance <= limit:
        return variance
    return max(limit * (limit / variance), usual_variance / MOST_INFLATION)


cdef double weighted_median(
    const double* values, const double* weights, Py_ssize_t count
) noexcept nogil:
    """The least of values, none negative, that has half the weight at or under it.

    It bisects on their bits, which are in the same order as they are.
    """
    cdef double trial, under, half = total_of(weights, count) / 2
    cdef uint64_t middle, low = 0, high
    cdef Py_ssize_t at
    trial = INFINITY
    memcpy(&high, &trial, sizeof(double))
    while True:
        middle = low + (high - low) // 2
        memcpy(&trial, &middle, sizeof(double))
        if low == high:
            return trial
        under = 0
        for at in range(count):
            under += weights[at] if values[at] <= trial else 0
        if under >= half:
            high = middle
        else:
            low = middle + 1


cdef double variance_of(
    const Summary* summary, Py_ssize_t n_units, Py_ssize_t n_features
) noexcept nogil:
    """Of all the rows, over their observed cells."""
    cdef const double* weights = summary.weights
    cdef Py_ssize_t unit, feature, stride = 1
    cdef double weight, mean, gap, total_weight = 0, scatter = total_of(summary.scatters, n_units)
    for feature in range(n_features):
        if summary.cell_weights != NULL:
            weights, stride = summary.cell_weights + feature, n_features
        weight = mean = 0
        for unit in range(n_units):
            weight += weights[unit * stride]
            mean += weights[unit * stride] * summary.means[unit * n_features + feature]
        mean = mean / weight if weight > 0 else 0
        for unit in range(n_units):
            gap = summary.means[unit * n_features + feature] - mean
            scatter += weights[unit * stride] * gap * gap
        total_weight += weight
    return scatter / total_weight if total_weight > 0 else 0


cdef Status lloyd_has_settled(
    const Settling* settling, const Move* move, const Summary* summary, bint can_repair,
    bint* has_settled,
) noexcept nogil:
    """`summary` is that of the moved centers."""
    cdef Py_ssize_t unit, n_units = move.n_units
    cdef double jitter = RECOUNT_JITTER * RECOUNT_JITTER if settling.is_recounted else 0
    has_settled[0] = move.widest == 0
    if has_settled[0] or (can_repair and count_empty(summary.weights, n_units) > 0):
        return DONE
    has_settled[0] = move.shift <= jitter * settling.variance
    if has_settled[0] or move.shift > settling.tol * settling.variance:
        return DONE

    cdef Arena arena = Arena(NULL, False)
    cdef double* spreads = <double*>take(&arena, n_units, sizeof(double))
    if arena.failed:
        return NO_MEMORY
    for unit in range(n_units):
        spreads[unit] = 0
        if summary.weights[unit] > 0:
            spreads[unit] = summary.scatters[unit] / summary.weights[unit] / move.n_features
    cdef double usual = weighted_median(spreads, summary.weights, n_units)
    has_settled[0] = move.shift <= settling.tol * settling_variance(settling.variance, usual)
    return release(&arena, DONE)


cdef bint fuzzy_has_settled(
    const Settling* settling, const Move* move, double objective
) noexcept nogil:
    """`objective` is that before the move."""
    cdef double usual = objective / settling.weight / move.n_features
    return move.shift <= settling.tol * settling_variance(settling.variance, usual)


cdef Status epoch_has_settled(
    const Settling* settling, const Move* move, const double* hits, double mean_distance,
    bint* has_settled,
) noexcept nogil:
    """For a map or a layer: whether no cell has moved by more than `tol` deviations."""
    cdef double deviation = sqrt(settling.variance)
    has_settled[0] = settling.tol >= 0 and move.widest <= RECOUNT_JITTER * deviation
    if has_settled[0] or settling.tol < 0 or move.widest > settling.tol * deviation:
        return DONE

    # What is usual: the variance of most rows about the busiest unit, as their winners tell it.
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t unit, feature, n_units = move.n_units, n_features = move.n_features
    cdef const real* centers = <const real*>move.after
    cdef double* squares = <double*>take(&arena, n_units, sizeof(double))
    cdef double* busiest = <double*>take(&arena, n_features, sizeof(double))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    unit = place_of_greatest(hits, n_units)
    for feature in range(n_features):
        busiest[feature] = centers[unit * n_features + feature]
    for unit in range(n_units):
        squares[unit] = squared_distance(centers + unit * n_features, 1, busiest, n_features)
    cdef double square = weighted_median(squares, hits, n_units)
    cdef double usual = (square if square > 0 else mean_distance * mean_distance) / n_features
    has_settled[0] = move.widest <= settling.tol * sqrt(settling_variance(settling.variance, usual))
    return release(&arena, DONE)
