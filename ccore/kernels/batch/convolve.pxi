# A batch map's neighbourhood of any shape: each site gathers the sums of the sites around it.

cdef enum:
    TAPS_AT_ONCE = 64


cdef struct Stencil:  # the weights that a site gives to the sites around it
    Py_ssize_t n_taps
    const Py_ssize_t* offsets  # (n_taps, n_axes); on a wrapped axis, not negative
    const double* taps  # all above 0


cdef struct Taps:  # that fall on sites with weight
    int count
    const double* sources[TAPS_AT_ONCE]
    double weights[TAPS_AT_ONCE]


cdef struct Convolution:
    const Grid* grid
    const Stencil* stencil
    const double* source
    Py_ssize_t width
    double* result


cdef inline Py_ssize_t site_at(
    const Grid* grid, const Py_ssize_t* place, const Py_ssize_t* offset
) noexcept nogil:
    """The number of the site at place + offset, or -1 beyond an edge."""
    cdef Py_ssize_t along, site = 0
    cdef int axis
    for axis in range(grid.n_axes):
        along = place[axis] + offset[axis]
        if along >= grid.sides[axis] and grid.wraps[axis]:
            along -= grid.sides[axis]
        if not 0 <= along < grid.sides[axis]:
            return -1
        site = site * grid.sides[axis] + along
    return site


cdef inline void gather_columns(
    int n_vecs, const Taps* taps, Py_ssize_t at, bint is_first, double* result
) noexcept nogil:
    cdef wide totals[2 * TILE_VECS]
    cdef int tap, v
    for v in range(n_vecs):
        totals[v] = w_set(0) if is_first else w_load(result + at + v * WIDE_LANES)
    for tap in range(taps.count):
        for v in range(n_vecs):
            totals[v] = w_fma(
                w_load(taps.sources[tap] + at + v * WIDE_LANES), w_set(taps.weights[tap]), totals[v]
            )
    for v in range(n_vecs):
        w_store(result + at + v * WIDE_LANES, totals[v])


cdef void gather_site(const Convolution* job, Py_ssize_t site) noexcept nogil:
    cdef const Grid* grid = job.grid
    cdef const Stencil* stencil = job.stencil
    cdef Py_ssize_t place[MAX_AXES]
    cdef Py_ssize_t first, tap, other, at, rest = site, width = job.width
    cdef Taps taps
    cdef int axis
    for axis in range(grid.n_axes - 1, -1, -1):
        place[axis], rest = rest % grid.sides[axis], rest // grid.sides[axis]
    for first from 0 <= first < stencil.n_taps by TAPS_AT_ONCE:
        taps.count = 0
        for tap in range(first, min(first + TAPS_AT_ONCE, stencil.n_taps)):
            other = site_at(grid, place, stencil.offsets + tap * grid.n_axes)
            if other >= 0 and job.source[(other + 1) * width - 1] != 0:
                taps.sources[taps.count] = job.source + other * width
                taps.weights[taps.count] = stencil.taps[tap]
                taps.count += 1
        at = 0
        while at + 2 * TILE_VECS * WIDE_LANES <= width:
            gather_columns(2 * TILE_VECS, &taps, at, first == 0, job.result + site * width)
            at += 2 * TILE_VECS * WIDE_LANES
        while at < width:
            gather_columns(1, &taps, at, first == 0, job.result + site * width)
            at += WIDE_LANES


cdef void convolve_span(
    void* context, Py_ssize_t start, Py_ssize_t stop, int worker
) noexcept nogil:
    cdef Py_ssize_t site
    for site in range(start, stop):
        gather_site(<Convolution*>context, site)


cdef Status convolve(
    Team* team, const Grid* grid, const Stencil* stencil, const double* source, Py_ssize_t width,
    double* result,
) noexcept nogil:
    """Both arrays are (n_sites, width), padded to SUMS_ALIGN. The last column is a weight,
    and a site without weight is passed over.
    """
    cdef Convolution job = Convolution(grid, stencil, source, width, result)
    cdef Py_ssize_t n_sites = 1
    cdef int axis
    for axis in range(grid.n_axes):
        n_sites *= grid.sides[axis]
    return for_spans(team, convolve_span, &job, n_sites, (stencil.n_taps + 1) * (4 * width + 64), 1)
