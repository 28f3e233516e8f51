# A summary as sums that add cell by cell, for callers whose rows lie in several processes.
#
# Deviations are taken from the centers of the step, which all processes share. The sums are: each
# cell's deviations; the units' weights, squared deviations and errors; the distance; and if cells
# may be missing, their weights. See `additive_size`.

cdef inline double weight_behind(
    const Summary* summary, Py_ssize_t unit, Py_ssize_t cell
) noexcept nogil:
    return summary.weights[unit] if summary.cell_weights == NULL else summary.cell_weights[cell]


cdef void to_additive(
    const Summary* summary, const void* centers, Py_ssize_t n_units, Py_ssize_t n_features,
    double* sums,
) noexcept nogil:
    cdef Py_ssize_t unit, cell, n_cells = n_units * n_features
    cdef double* weights = sums + n_cells
    cdef double* squares = weights + n_units
    cdef double* errors = squares + n_units
    cdef double offset
    for unit in range(n_units):
        weights[unit] = summary.weights[unit]
        squares[unit] = summary.scatters[unit]
        errors[unit] = summary.errors[unit]
        for cell in range(unit * n_features, (unit + 1) * n_features):
            offset = summary.means[cell] - (<const real*>centers)[cell]
            sums[cell] = weight_behind(summary, unit, cell) * offset
            squares[unit] += sums[cell] * offset
    errors[n_units] = summary.distance
    if summary.cell_weights != NULL:
        memcpy(errors + n_units + 1, summary.cell_weights, n_cells * sizeof(double))


cdef void from_additive(
    const double* sums, const void* centers, Py_ssize_t n_units, Py_ssize_t n_features,
    Summary* summary,
) noexcept nogil:
    cdef Py_ssize_t unit, cell, n_cells = n_units * n_features
    cdef const double* weights = sums + n_cells
    cdef const double* squares = weights + n_units
    cdef const double* errors = squares + n_units
    cdef double weight, offset, scatter
    summary.distance = errors[n_units]
    if summary.cell_weights != NULL:
        memcpy(summary.cell_weights, errors + n_units + 1, n_cells * sizeof(double))
    for unit in range(n_units):
        summary.weights[unit] = weights[unit]
        summary.errors[unit] = errors[unit]
        scatter = squares[unit]
        for cell in range(unit * n_features, (unit + 1) * n_features):
            weight = weight_behind(summary, unit, cell)
            offset = sums[cell] / weight if weight > 0 else 0
            summary.means[cell] = (<const real*>centers)[cell] + offset
            scatter -= sums[cell] * offset
        summary.scatters[unit] = max(scatter, 0.0)
