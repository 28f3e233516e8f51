# A batch map's Gaussian, which is a product over the axes, along the lines of one axis.
#
# On a long line a wide Gaussian would join every pair of sites. So it goes in two halves, by way of
# a few stations at a spacing q. With g(x) = exp(-x^2 / sigma^2), and m half way from s to t:
#
#   sum_j g(t - j q) g(j q - s) = exp(-(t - s)^2 / 2 sigma^2) sum_j exp(-2 (j q - m)^2 / sigma^2).
#
# By Poisson's formula the last sum is sigma sqrt(pi / 2) / q, whatever m is, to within a share of
# 2 exp(-pi^2 sigma^2 / 2 q^2). All terms are positive, so the far tail keeps its digits too.

cdef extern from *:
    const double STATIONS_PER_SIGMA "2.8"  # which makes that share 3e-17
    const double SIGMAS_PAST_AN_END "4.5"  # stations beyond would add exp(-2 * 4.5^2) = 3e-18
    const double GAUSSIAN_REACH "38.7"  # in sigmas, past which it underflows to zero
    const double ROOT_OF_HALF_PI "1.2533141373155003"


cdef struct Line:  # evenly spaced points along the axis
    double* sums  # (those before the axis, count, those after it, width)
    Py_ssize_t count
    Py_ssize_t first  # the first point's place, in sites
    Py_ssize_t spacing


cdef struct Spreading:
    Line source
    Line result
    Py_ssize_t n_before
    Py_ssize_t n_after
    Py_ssize_t width
    bint wraps
    Py_ssize_t reach  # no tap is farther
    const double* taps  # by the gap in sites, for any that a tile meets


cdef inline void spread_columns(
    int n_vecs, Py_ssize_t count, const double** sources, const double* taps, Py_ssize_t at,
    bint is_first, double** results,
) noexcept nogil:
    cdef wide totals[TILE_ROWS][TILE_VECS]
    cdef wide cells[TILE_VECS]
    cdef Py_ssize_t source
    cdef int r, v
    for r in range(TILE_ROWS):
        for v in range(n_vecs):
            totals[r][v] = w_set(0) if is_first else w_load(results[r] + at + v * WIDE_LANES)
    for source in range(count):
        for v in range(n_vecs):
            cells[v] = w_load(sources[source] + at + v * WIDE_LANES)
        for r in range(TILE_ROWS):
            for v in range(n_vecs):
                totals[r][v] = w_fma(cells[v], w_set(taps[source * TILE_ROWS + r]), totals[r][v])
    for r in range(TILE_ROWS):
        for v in range(n_vecs):
            w_store(results[r] + at + v * WIDE_LANES, totals[r][v])


cdef void spread_tile(
    const Spreading* job, Py_ssize_t before, Py_ssize_t after, Py_ssize_t top
) noexcept nogil:
    """Fill TILE_ROWS points of one line, from `top` on. Past its end, the last is repeated."""
    cdef Line source = job.source, result = job.result
    cdef Py_ssize_t width = job.width, stride = job.n_after * width
    cdef const double* line = source.sums + before * source.count * stride + after * width
    cdef const double* sources[TAPS_AT_ONCE]
    cdef double taps[TAPS_AT_ONCE * TILE_ROWS]
    cdef double* results[TILE_ROWS]
    cdef Py_ssize_t places[TILE_ROWS]
    cdef Py_ssize_t point, first, at, count
    cdef int r
    for r in range(TILE_ROWS):
        point = min(top + r, result.count - 1)
        places[r] = result.first + point * result.spacing - source.first
        results[r] = result.sums + (before * result.count + point) * stride + after * width
    cdef Py_ssize_t start = (places[0] - job.reach) // source.spacing
    cdef Py_ssize_t stop = (places[TILE_ROWS - 1] + job.reach) // source.spacing + 1
    if not job.wraps:
        start, stop = max(start, 0), min(stop, source.count)
    elif stop - start > source.count:
        start, stop = 0, source.count

    for first from start <= first < stop by TAPS_AT_ONCE:
        count = 0
        for point in range(first, min(first + TAPS_AT_ONCE, stop)):
            at = point + source.count * ((point < 0) - (point >= source.count))
            sources[count] = line + at * stride
            for r in range(TILE_ROWS):
                taps[count * TILE_ROWS + r] = job.taps[places[r] - point * source.spacing]
            count += line[at * stride + width - 1] != 0
        at = 0
        while at + TILE_VECS * WIDE_LANES <= width:
            spread_columns(TILE_VECS, count, sources, taps, at, first == start, results)
            at += TILE_VECS * WIDE_LANES
        while at < width:
            spread_columns(1, count, sources, taps, at, first == start, results)
            at += WIDE_LANES


cdef inline Py_ssize_t tiles_of(const Line* line) noexcept nogil:
    return (line.count + TILE_ROWS - 1) // TILE_ROWS


cdef void spread_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Spreading* job = <Spreading*>context
    cdef Py_ssize_t tile, line, n_tiles = tiles_of(&job.result)
    for tile in range(start, stop):
        line = tile // n_tiles
        spread_tile(job, line // job.n_after, line % job.n_after, tile % n_tiles * TILE_ROWS)


cdef Status spread_lines(Team* team, Spreading* job, Line source, Line result) noexcept nogil:
    cdef Py_ssize_t n_tiles = job.n_before * job.n_after * tiles_of(&result)
    cdef Py_ssize_t n_taps = min(2 * job.reach // source.spacing + TILE_ROWS, source.count)
    job.source, job.result = source, result
    return for_spans(team, spread_span, job, n_tiles, TILE_ROWS * n_taps * (2 * job.width + 16), 1)


cdef Line stations_for(Py_ssize_t side, double sigma, double* sums) noexcept nogil:
    """There are none, unless they save half the work."""
    cdef Line stations = Line(sums, 0, 0, 1)
    if not STATIONS_PER_SIGMA <= sigma <= 2 * side:
        return stations
    stations.spacing = <Py_ssize_t>(sigma / STATIONS_PER_SIGMA)
    stations.first = -<Py_ssize_t>(SIGMAS_PAST_AN_END * sigma) - 1
    cdef Py_ssize_t count = (side - 2 * stations.first) // stations.spacing + 2
    cdef double window = 2 * GAUSSIAN_REACH * sigma
    if count <= side and 4 * min(count, window / stations.spacing) < min(side, window):
        stations.count = count
    return stations


cdef Status spread_gaussian(
    Team* team, const Grid* grid, int axis, double sigma, Py_ssize_t width, double** sums,
    double** spare,
) noexcept nogil:
    """Both arrays are as for `convolve`, and may be swapped. The result is in `sums`."""
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t gap, side = grid.sides[axis]
    cdef Spreading job
    cdef int other
    job.n_before = job.n_after = 1
    for other in range(axis):
        job.n_before *= grid.sides[other]
    for other in range(axis + 1, grid.n_axes):
        job.n_after *= grid.sides[other]
    job.width, job.wraps = width, grid.wraps[axis]

    cdef double in_sites = sigma / sqrt(grid.squared_spacings[axis])
    cdef Line sites = Line(sums[0], side, 0, 1), stations = stations_for(side, in_sites, spare[0])
    cdef bint goes_by_stations = stations.count > 0 and not job.wraps  # a ring cuts the tails off
    cdef double height = 1, divisor = -2 * (sigma * sigma)
    cdef Py_ssize_t widest_gap = side
    if goes_by_stations:
        height, divisor = sqrt(stations.spacing / (ROOT_OF_HALF_PI * in_sites)), divisor / 2
        widest_gap = stations.count * stations.spacing
    cdef double* taps = <double*>take(&arena, 2 * widest_gap + 1, sizeof(double))
    if arena.failed:
        return NO_MEMORY
    memset(taps, 0, (2 * widest_gap + 1) * sizeof(double))
    job.taps = taps = taps + widest_gap
    for gap in range(side // 2 + 1 if job.wraps else widest_gap):
        taps[gap] = height * exp(<double>gap * gap * grid.squared_spacings[axis] / divisor)
        if taps[gap] == 0:
            break
        taps[-gap], job.reach = taps[gap], gap
        if job.wraps:
            taps[side - gap] = taps[gap - side] = taps[gap]

    if not goes_by_stations:
        sums[0], spare[0] = spare[0], sums[0]
        return release(&arena, spread_lines(team, &job, sites, Line(sums[0], side, 0, 1)))
    cdef Status status = spread_lines(team, &job, sites, stations)
    if status == DONE:
        status = spread_lines(team, &job, stations, sites)
    return release(&arena, status)
