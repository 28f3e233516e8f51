# Estimates of missing cells from a blend of units. `reference/blend.py` states the rule.
#
# Vector lanes lie across the units. A pad unit has a prior of 0, and repeats the last unit.

cdef enum:
    BLEND_VECTORS = 4  # side by side; BLEND_ALIGN units are a whole number of such steps
    GRAM_ROWS = 4  # summed side by side; MOST_BLEND_AXES is a whole number of such steps
    LEAST_BLEND_POWER = -100  # of two: a weight that cannot be seen, yet whose square is normal

cdef extern from *:
    const double LEAST_SPREAD_SHARE "1e-12"  # below which it is rounding


cdef struct Blending:
    const Table* table
    const Mixture* mixture
    Py_ssize_t width  # of a row of `mixture.units`
    Py_ssize_t n_scratch
    real* scratch  # for each worker: a weight for each unit, then the blend of each feature
    double* observed_loadings  # for each worker: (n_features, MOST_BLEND_AXES)
    real* estimates


cdef void squares_to_units(
    const Blending* job, const real* cells, double factor, real* squares
) noexcept nogil:
    """Over the observed cells. Under COSINE, each unit's are first brought to the row's length."""
    cdef const Mixture* mixture = job.mixture
    cdef const real* units = <const real*>mixture.units
    cdef bint is_cosine = job.table.metric == COSINE
    cdef Py_ssize_t at, feature, n_features = job.table.n_features
    cdef vec totals[BLEND_VECTORS]
    cdef vec norms[BLEND_VECTORS]
    cdef vec term
    cdef double cell, square
    cdef int k
    for at from 0 <= at < job.width by BLEND_VECTORS * LANES:
        square = 0
        for k in range(BLEND_VECTORS):
            totals[k], norms[k] = v_set(0), v_set(REAL_MIN)
        for feature in range(n_features):
            if isnan(cells[feature]):
                continue
            cell = factor * cells[feature]
            square += cell * cell
            for k in range(BLEND_VECTORS):
                term = v_load(units + feature * job.width + at + k * LANES)
                if is_cosine:
                    term = v_add(term, v_set(mixture.mean[feature]))
                    norms[k] = v_fma(term, term, norms[k])
                    totals[k] = v_fma(term, v_set(cell), totals[k])
                else:
                    term = v_sub(term, v_set(cell - mixture.mean[feature]))
                    totals[k] = v_fma(term, term, totals[k])
        for k in range(BLEND_VECTORS):
            if is_cosine:  # |x - c |x| / |c||^2 = 2 (|x|^2 - |x| x.c / |c|)
                term = v_div(totals[k], v_sqrt(norms[k]))
                term = v_fnma(term, v_set(2 * sqrt(square)), v_set(2 * square))
                totals[k] = v_max(term, v_set(0))
            v_store(squares + at + k * LANES, totals[k])


cdef double weigh_units(const Blending* job, double n_observed, real* weights) noexcept nogil:
    """Turn squared distances into shares. Returns one over the number of rows behind the blend."""
    cdef const Mixture* mixture = job.mixture
    cdef const real* priors = <const real*>mixture.priors
    cdef vec weight, prior, least = v_set(INFINITY), total = v_set(0), spread = v_set(0)
    cdef Py_ssize_t at
    for at from 0 <= at < job.width by LANES:
        least = v_min(least, v_load(weights + at))
    cdef double nearest = v_least(least)
    cdef double variance = mixture.variance + mixture.own_share * nearest / max(n_observed, 1)
    cdef vec slope = v_set(1 / (2 * LN_2 * variance))
    for at from 0 <= at < job.width by LANES:
        weight = v_mul(v_sub(v_set(nearest), v_load(weights + at)), slope)
        weight = v_exp2(v_max(weight, v_set(LEAST_BLEND_POWER)))
        prior = v_load(priors + at)
        spread = v_fma(v_mul(weight, weight), prior, spread)
        weight = v_mul(weight, prior)
        total = v_add(total, weight)
        v_store(weights + at, weight)
    cdef double share = 1 / v_total(total)
    for at from 0 <= at < job.width by LANES:
        v_store(weights + at, v_mul(v_load(weights + at), v_set(share)))
    return v_total(spread) * share * share


cdef inline double blend_power(
    const real* weights, const real* cells, Py_ssize_t width, int power
) noexcept nogil:
    """The weighted mean of one feature over the units, or of its square."""
    cdef vec totals[BLEND_VECTORS]
    cdef vec term
    cdef Py_ssize_t at
    cdef int k
    for k in range(BLEND_VECTORS):
        totals[k] = v_set(0)
    for at from 0 <= at < width by BLEND_VECTORS * LANES:
        for k in range(BLEND_VECTORS):
            term = v_load(cells + at + k * LANES)
            if power == 2:
                term = v_mul(term, term)
            totals[k] = v_fma(term, v_load(weights + at + k * LANES), totals[k])
    for k in range(1, BLEND_VECTORS):
        totals[0] = v_add(totals[0], totals[k])
    return v_total(totals[0])


cdef double length_ratio(const Blending* job, const real* cells, const real* blend) noexcept nogil:
    """The length of the blend over that of the row, in the observed cells."""
    cdef double cell, square = 0
    cdef Py_ssize_t feature
    for feature in range(job.table.n_features):
        if not isnan(cells[feature]):
            cell = blend[feature] + job.mixture.mean[feature]
            square += cell * cell
    cdef double length = length_of(cells, job.table.n_features)
    return sqrt(square) / length if length > 0 else 0


cdef double ridge_of(const Blending* job, const real* weights, const real* blend) noexcept nogil:
    """The less the blended units spread, the less a row can differ from them along the axes."""
    cdef const Mixture* mixture = job.mixture
    cdef double spread = blend_power(weights, <const real*>mixture.squares, job.width, 1)
    cdef Py_ssize_t feature
    for feature in range(job.table.n_features):
        spread -= blend[feature] * blend[feature]
    return mixture.residual / max(spread / mixture.spread, LEAST_SPREAD_SHARE)


cdef void sum_gram(
    const double* loadings, Py_ssize_t count, Py_ssize_t n_axes, double* gram
) noexcept nogil:
    """From the diagonal on. The rows of both tables are MOST_BLEND_AXES long."""
    cdef wide totals[GRAM_ROWS]
    cdef wide term
    cdef const double* own
    cdef Py_ssize_t top, left, feature
    cdef int k
    for top from 0 <= top < n_axes by GRAM_ROWS:
        for left from top - top % WIDE_LANES <= left < n_axes by WIDE_LANES:
            for k in range(GRAM_ROWS):
                totals[k] = w_set(0)
            for feature in range(count):
                own = loadings + feature * MOST_BLEND_AXES
                term = w_load(own + left)
                for k in range(GRAM_ROWS):
                    totals[k] = w_fma(w_set(own[top + k]), term, totals[k])
            for k in range(GRAM_ROWS):
                w_store(gram + (top + k) * MOST_BLEND_AXES + left, totals[k])


cdef void solve_in_place(double* gram, Py_ssize_t n_axes, double* slopes) noexcept nogil:
    """The matrix is positive definite, so elimination needs no pivots."""
    cdef const double* upper
    cdef double* lower
    cdef double ratio
    cdef Py_ssize_t i, j, at
    for i in range(n_axes):
        upper = gram + i * MOST_BLEND_AXES
        for j in range(i + 1, n_axes):
            lower = gram + j * MOST_BLEND_AXES
            ratio = -upper[j] / upper[i]
            slopes[j] += ratio * slopes[i]
            for at from j - j % WIDE_LANES <= at < n_axes by WIDE_LANES:
                w_store(lower + at, w_fma(w_set(ratio), w_load(upper + at), w_load(lower + at)))
    for i in range(n_axes - 1, -1, -1):
        slopes[i] /= gram[i * MOST_BLEND_AXES + i]
        for j in range(i):
            slopes[j] -= gram[j * MOST_BLEND_AXES + i] * slopes[i]


cdef void regress_on_axes(
    const Blending* job, const real* cells, double factor, const real* blend, double ridge,
    double* observed_loadings, double* slopes,
) noexcept nogil:
    """Ridge regression, on the axes, of what the blend leaves of the observed cells."""
    cdef const Mixture* mixture = job.mixture
    cdef double gram[MOST_BLEND_AXES * MOST_BLEND_AXES]
    cdef wide loadings, residual
    cdef Py_ssize_t feature, at, n_observed = 0, n_axes = mixture.n_axes
    memset(slopes, 0, MOST_BLEND_AXES * sizeof(double))
    for feature in range(job.table.n_features):
        if isnan(cells[feature]):
            continue
        residual = w_set(factor * cells[feature] - mixture.mean[feature] - blend[feature])
        for at from 0 <= at < n_axes by WIDE_LANES:
            loadings = w_load_some(mixture.loadings + feature * n_axes + at, n_axes - at)
            w_store(observed_loadings + n_observed * MOST_BLEND_AXES + at, loadings)
            w_store(slopes + at, w_fma(loadings, residual, w_load(slopes + at)))
        n_observed += 1
    sum_gram(observed_loadings, n_observed, n_axes, gram)
    for at in range(n_axes):
        gram[at * MOST_BLEND_AXES + at] += ridge
    solve_in_place(gram, n_axes, slopes)


cdef void blend_row(
    const Blending* job, const Table* table, Py_ssize_t row, real* weights,
    double* observed_loadings,
) noexcept nogil:
    cdef const Mixture* mixture = job.mixture
    cdef const real* cells = load_row(table, row)
    cdef const real* units = <const real*>mixture.units
    cdef real* blend = weights + job.width
    cdef double slopes[MOST_BLEND_AXES]
    cdef double factor = inverse_length_of(table, row)
    cdef double shift, spread, residual, noise, along, cell, low, high
    cdef Py_ssize_t feature, axis, n_features = table.n_features
    squares_to_units(job, cells, factor, weights)
    cdef double doubt = weigh_units(job, table.observed[row], weights)
    for feature in range(n_features):
        blend[feature] = blend_power(weights, units + feature * job.width, job.width, 1)
    if table.metric == COSINE:
        factor = length_ratio(job, cells, blend)
    cdef double ridge = ridge_of(job, weights, blend)
    regress_on_axes(job, cells, factor, blend, ridge, observed_loadings, slopes)

    for feature in range(n_features):
        if not isnan(cells[feature]):
            continue
        shift = blend[feature]  # from the mean
        spread = blend_power(weights, units + feature * job.width, job.width, 2) - shift * shift
        low, high = mixture.bounds[2 * feature], mixture.bounds[2 * feature + 1]
        # A feature of small scale or weight has no share in the others' residual. Its own
        # deviation is about a quarter of its range.
        residual = min(mixture.residual, (high - low) * (high - low) / 16)
        noise = mixture.caution * doubt * (max(spread, 0.0) + residual) + DBL_MIN
        along = 0
        for axis in range(mixture.n_axes):
            along += mixture.loadings[feature * mixture.n_axes + axis] * slopes[axis]
        shift += mixture.trusts[feature] * along
        cell = mixture.mean[feature] + shift * (shift * shift / (shift * shift + noise))
        cell = min(max(cell, low), high)
        if table.metric == COSINE and table.observed[row] > 0:
            cell = cell / factor if factor > 0 else 0
        job.estimates[row * n_features + feature] = <real>cell


cdef void blend_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Blending* job = <Blending*>context
    cdef const Table* table = reader_of(job.table, worker)
    cdef double* loadings = job.observed_loadings + worker * table.n_features * MOST_BLEND_AXES
    cdef Py_ssize_t row
    for row in range(start, stop):
        if has_gaps(table, row):
            blend_row(job, table, row, job.scratch + worker * job.n_scratch, loadings)


cdef Status blend_rows(
    Team* team, const Table* table, const Mixture* mixture, void* estimates
) noexcept nogil:
    """Write an estimate for each missing cell. Made for float64, whose squares cannot overflow."""
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t width = mixture.n_units
    cdef Py_ssize_t n_scratch = width + round_up(table.n_features, BLEND_ALIGN)
    cdef real* scratch = <real*>take(&arena, team.n_threads * n_scratch, sizeof(real))
    cdef Py_ssize_t n_loadings = team.n_threads * table.n_features * MOST_BLEND_AXES
    cdef double* loadings = <double*>take(&arena, n_loadings, sizeof(double))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    memset(loadings, 0, n_loadings * sizeof(double))  # beyond the axes they stay so
    cdef Blending job = Blending(
        table, mixture, width, n_scratch, scratch, loadings, <real*>estimates
    )
    cdef Py_ssize_t cost = (4 * width + 1024) * (table.n_features + 8)
    return release(&arena, for_spans(team, blend_span, &job, table.n_rows, cost, 1))
