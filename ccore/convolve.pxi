# The neighbourhood of a batch map: each cell of a grid gathers the sums of the cells around it.

cdef struct Convolution:
    const Grid* grid
    const Stencil* stencil
    const double* source
    Py_ssize_t width
    double* result


cdef inline Py_ssize_t cell_at(
    const Grid* grid, const Py_ssize_t* place, const Py_ssize_t* offset
) noexcept nogil:
    """The number of the cell at place + offset, or -1 beyond an edge."""
    cdef Py_ssize_t along, cell = 0
    cdef int axis
    for axis in range(grid.n_axes):
        along = place[axis] + offset[axis]
        if along >= grid.sides[axis] and grid.wraps[axis]:
            along -= grid.sides[axis]
        if not 0 <= along < grid.sides[axis]:
            return -1
        cell = cell * grid.sides[axis] + along
    return cell


cdef void convolve_span(
    void* context, Py_ssize_t start, Py_ssize_t stop, int worker
) noexcept nogil:
    cdef const Convolution* job = <Convolution*>context
    cdef const Grid* grid = job.grid
    cdef Py_ssize_t place[MAX_AXES]
    cdef Py_ssize_t cell, rest, tap, other, at, width = job.width
    cdef const double* source
    cdef double* result
    cdef wide weight
    cdef int axis
    for cell in range(start, stop):
        rest = cell
        for axis in range(grid.n_axes - 1, -1, -1):
            place[axis], rest = rest % grid.sides[axis], rest // grid.sides[axis]
        result = job.result + cell * width
        memset(result, 0, width * sizeof(double))
        for tap in range(job.stencil.n_taps):
            if job.stencil.taps[tap] <= 0:
                continue
            other = cell_at(grid, place, job.stencil.offsets + tap * grid.n_axes)
            source = job.source + max(other, 0) * width
            if other >= 0 and source[width - 1] != 0:
                weight = w_set(job.stencil.taps[tap])
                for at from 0 <= at < width by WIDE_LANES:
                    w_store(result + at, w_fma(w_load(source + at), weight, w_load(result + at)))


cdef Status convolve(
    Team* team, const Grid* grid, const Stencil* stencil, const double* source, Py_ssize_t width,
    double* result,
) noexcept nogil:
    """Both arrays are (n_cells, width), padded to SUMS_ALIGN. The last column is a weight,
    and a cell without weight is passed over.
    """
    cdef Convolution job = Convolution(grid, stencil, source, width, result)
    cdef Py_ssize_t n_cells = 1
    cdef int axis
    for axis in range(grid.n_axes):
        n_cells *= grid.sides[axis]
    return for_spans(team, convolve_span, &job, n_cells, (stencil.n_taps + 1) * (4 * width + 64), 1)
