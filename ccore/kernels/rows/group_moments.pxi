# Statistics of each column, by the group of the row. A cell of NaN counts nowhere.


cdef void sum_groups(
    const Table* table, const Py_ssize_t* groups, double* counts, double* anchors, double* sums
) noexcept nogil:
    """Of the deviations from each group's first cell, so that a large mean costs no digits."""
    cdef Py_ssize_t row, feature, at, n_features = table.n_features
    cdef const real* cells
    cdef double cell, anchor
    for row in range(table.n_rows):
        cells = load_row(table, row)
        for feature in range(n_features):  # without a branch, so that it is vectorized
            at = groups[row] * n_features + feature
            cell, anchor = cells[feature], anchors[at]
            anchor = cell if (counts[at] == 0) & (cell == cell) else anchor
            anchors[at] = anchor
            counts[at] += 1.0 if cell == cell else 0.0
            sums[at] += cell - anchor if cell == cell else 0.0


cdef void scatter_groups(
    const Table* table, const Py_ssize_t* groups, const double* anchors, const double* shifts,
    double* scatters,
) noexcept nogil:
    cdef Py_ssize_t row, feature, at, n_features = table.n_features
    cdef const real* cells
    cdef double deviation
    for row in range(table.n_rows):
        cells = load_row(table, row)
        for feature in range(n_features):
            at = groups[row] * n_features + feature
            deviation = cells[feature] - anchors[at] - shifts[at]
            scatters[at] += deviation * deviation if deviation == deviation else 0.0


cdef Status group_moments(
    const Table* table, const Py_ssize_t* groups, Py_ssize_t n_groups, double* moments
) noexcept nogil:
    """Fill `moments`, (3, n_groups, n_features): the counts, the means and the scatters."""
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t at, n_cells = n_groups * table.n_features
    cdef double* counts = moments
    cdef double* means = moments + n_cells
    cdef double* shifts = <double*>take(&arena, n_cells, sizeof(double))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    memset(moments, 0, 3 * n_cells * sizeof(double))
    memset(shifts, 0, n_cells * sizeof(double))
    sum_groups(table, groups, counts, means, shifts)
    for at in range(n_cells):
        shifts[at] /= max(counts[at], 1.0)
    scatter_groups(table, groups, means, shifts, moments + 2 * n_cells)
    for at in range(n_cells):
        means[at] += shifts[at]
    return release(&arena, DONE)
