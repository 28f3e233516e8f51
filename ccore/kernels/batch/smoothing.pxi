# The neighbourhood of a batch map: each unit j gets the mean of all units' means, weighted by
# h(r_jc) * weights[c].

cdef extern from *:
    # Weights are raised to this sum, so that the Gaussian's far tail, which places the empty units,
    # does not underflow in products with them.
    const double TOTAL_WEIGHT "1e190"
    const double LEAST_SIGMA "1e-10"  # between these, its square neither fades nor overflows
    const double MOST_SIGMA "1e100"


cdef struct Smoother:
    const MapRule* rule
    Py_ssize_t n_units
    Py_ssize_t n_sites
    Py_ssize_t n_means  # of a unit
    Py_ssize_t n_weights  # 1, or one for each of its means
    # A site's row has its weighted means, its weights, padding, and whether it has any weight.
    Py_ssize_t width
    double* sums
    double* spare
    Py_ssize_t* offsets
    double* taps
    # Of the present call
    double total_weight
    const double* means
    const double* weights


cdef Smoother take_smoother(
    Arena* arena, const MapRule* rule, Py_ssize_t n_units, Py_ssize_t n_means, Py_ssize_t n_weights
) noexcept nogil:
    cdef Smoother smoother
    cdef Py_ssize_t n_sites = 1, most_taps = 1
    cdef int axis
    for axis in range(rule.grid.n_axes):
        n_sites *= rule.grid.sides[axis]
        if rule.neighborhood != GAUSSIAN:
            most_taps *= 2 * rule.grid.sides[axis]
    memset(&smoother, 0, sizeof(Smoother))
    smoother.rule = rule
    smoother.n_units, smoother.n_sites = n_units, n_sites
    smoother.n_means, smoother.n_weights = n_means, n_weights
    smoother.width = round_up(n_means + n_weights + 1, SUMS_ALIGN)
    smoother.sums = <double*>take(arena, n_sites * smoother.width, sizeof(double))
    smoother.spare = <double*>take(arena, n_sites * smoother.width, sizeof(double))
    smoother.offsets = <Py_ssize_t*>take(arena, most_taps * rule.grid.n_axes, sizeof(Py_ssize_t))
    smoother.taps = <double*>take(arena, most_taps, sizeof(double))
    return smoother


cdef double tap_at(const MapRule* rule, const Py_ssize_t* offset, double sigma) noexcept nogil:
    cdef const Grid* grid = &rule.grid
    cdef double gap, square = 0
    cdef int axis
    for axis in range(grid.n_axes):
        gap = offset[axis]
        if grid.wraps[axis]:
            gap = min(gap, grid.sides[axis] - gap)
        square += gap * gap * grid.squared_spacings[axis]
    if rule.neighborhood == BUBBLE:
        return square <= (sigma + BUBBLE_SLACK) * (sigma + BUBBLE_SLACK)
    return 1 - square / (sigma * sigma)


cdef Stencil list_taps(const Smoother* smoother, double sigma) noexcept nogil:
    """The offsets that have weight."""
    cdef const Grid* grid = &smoother.rule.grid
    cdef Py_ssize_t firsts[MAX_AXES]
    cdef Py_ssize_t counts[MAX_AXES]
    cdef Py_ssize_t number, rest, n_offsets = 1, n_taps = 0
    cdef Py_ssize_t* offset
    cdef int axis
    for axis in range(grid.n_axes):
        firsts[axis] = 0 if grid.wraps[axis] else 1 - grid.sides[axis]
        counts[axis] = grid.sides[axis] - firsts[axis]
        n_offsets *= counts[axis]
    for number in range(n_offsets):
        offset, rest = smoother.offsets + n_taps * grid.n_axes, number
        for axis in range(grid.n_axes - 1, -1, -1):
            offset[axis] = firsts[axis] + rest % counts[axis]
            rest //= counts[axis]
        smoother.taps[n_taps] = tap_at(smoother.rule, offset, sigma)
        n_taps += smoother.taps[n_taps] > 0
    return Stencil(n_taps, smoother.offsets, smoother.taps)


cdef inline double* sums_of_unit(const Smoother* smoother, Py_ssize_t unit) noexcept nogil:
    cdef const Grid* grid = &smoother.rule.grid
    cdef Py_ssize_t site = 0
    cdef int axis
    for axis in range(grid.n_axes):
        site = site * grid.sides[axis] + grid.coordinates[unit * grid.n_axes + axis]
    return smoother.sums + site * smoother.width


cdef void weigh_means(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Smoother* job = <Smoother*>context
    cdef Py_ssize_t unit, at, n_means = job.n_means, n_weights = job.n_weights
    cdef const double* means
    cdef double* sums
    cdef double* weights
    cdef double weight
    for unit in range(start, stop):
        means, sums = job.means + unit * n_means, sums_of_unit(job, unit)
        weights = sums + n_means
        memset(weights, 0, (job.width - n_means) * sizeof(double))
        for at in range(n_weights):
            weights[at] = job.weights[unit * n_weights + at] / job.total_weight * TOTAL_WEIGHT
        if total_of(weights, n_weights) > 0:
            sums[job.width - 1] = TOTAL_WEIGHT
        if n_weights == 1:
            weight = weights[0]
            for at in range(n_means):
                sums[at] = means[at] * weight
        else:
            for at in range(n_means):
                sums[at] = means[at] * weights[at]


cdef inline double* smoothed_shares(const Smoother* smoother) noexcept nogil:
    return smoother.spare + smoother.n_units * smoother.n_means


cdef void divide_sums(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Smoother* job = <Smoother*>context
    cdef Py_ssize_t unit, at, n_means = job.n_means, n_weights = job.n_weights
    cdef double* sums
    cdef double* totals
    cdef double* means
    cdef double* shares
    cdef double total
    cdef bint is_reached
    for unit in range(start, stop):
        sums, means = sums_of_unit(job, unit), job.spare + unit * n_means
        totals, shares = sums + n_means, smoothed_shares(job) + unit * n_weights
        for at in range(n_weights):
            is_reached = totals[at] > TOTAL_WEIGHT * DBL_MIN
            shares[at] = totals[at] / TOTAL_WEIGHT if is_reached else 0
            totals[at] = totals[at] if is_reached else 1
        if n_weights == 1:
            total = totals[0]
            for at in range(n_means):
                means[at] = sums[at] / total
        else:
            for at in range(n_means):
                means[at] = sums[at] / totals[at]


cdef Status smooth_with(
    Team* team, Smoother* smoother, double sigma, const double* means, const double* weights
) noexcept nogil:
    """Leaves the means in `spare`, and in `smoothed_shares` the weight that reached each, as a
    share of the whole. Where that is zero, the mean is meaningless.
    """
    cdef const Grid* grid = &smoother.rule.grid
    cdef Py_ssize_t site, n_units = smoother.n_units, width = smoother.width
    cdef Stencil stencil
    cdef int axis
    smoother.means, smoother.weights = means, weights
    smoother.total_weight = total_of(weights, n_units * smoother.n_weights)
    if smoother.total_weight == 0:
        smoother.total_weight = 1
    if smoother.n_sites > n_units:  # those between the units of a hex map
        for site in range(smoother.n_sites):
            smoother.sums[(site + 1) * width - 1] = 0
    sigma = min(max(sigma, LEAST_SIGMA), MOST_SIGMA)
    cdef Status status = for_spans(team, weigh_means, smoother, n_units, 16 * width, 1)
    if smoother.rule.neighborhood == GAUSSIAN:
        for axis in range(grid.n_axes):
            if status == DONE:
                status = spread_gaussian(
                    team, grid, axis, sigma, width, &smoother.sums, &smoother.spare
                )
    elif status == DONE:
        stencil = list_taps(smoother, sigma)
        status = convolve(team, grid, &stencil, smoother.sums, width, smoother.spare)
        smoother.sums, smoother.spare = smoother.spare, smoother.sums
    if status != DONE:
        return status
    return for_spans(team, divide_sums, smoother, n_units, 32 * width, 1)


cdef Status smooth(
    Team* team, const MapRule* rule, double sigma, Py_ssize_t n_units, Py_ssize_t n_means,
    double* means, double* weights,
) noexcept nogil:
    """`smooth_with` in place, for one weight a unit."""
    cdef Arena arena = Arena(NULL, False)
    cdef Smoother smoother = take_smoother(&arena, rule, n_units, n_means, 1)
    if arena.failed:
        return release(&arena, NO_MEMORY)
    cdef Status status = smooth_with(team, &smoother, sigma, means, weights)
    if status == DONE:
        memcpy(means, smoother.spare, n_units * n_means * sizeof(double))
        memcpy(weights, smoothed_shares(&smoother), n_units * sizeof(double))
    return release(&arena, status)
