# The moves that a sweep does not make, and what a row's weight does to a move.
# A missing cell moves nothing.

cdef extern from *:
    const double GREATEST_REPEATS "1e30"  # which float32 holds, and which leaves nothing to gain
    const double LEAST_POWER "-100.0"  # of 2: it is lost beside 1, yet is no denormal


cdef inline double repeated(double fraction, double weight) noexcept nogil:
    """1 - (1 - fraction)^weight: as far as that many moves would go."""
    if weight == 1 or fraction == 1:
        return fraction
    return -expm1(weight * log1p(-fraction))


cdef inline double relative_weight(double* seen, double weight) noexcept nogil:
    """A row's weight over the mean of all so far. `seen` holds their count and their total."""
    seen[0] += 1
    seen[1] += weight
    return weight * seen[0] / seen[1]


cdef inline void clear_fractions(real* fractions, Py_ssize_t n_units) noexcept nogil:
    """In whole bands, which keeps compilers from making a call of it."""
    cdef Py_ssize_t unit
    cdef int v
    for unit from 0 <= unit < n_units by BAND:
        for v in range(BAND_VECS):
            v_store(fractions + unit + v * LANES, v_set(0))


cdef void repeat_fractions(const Learner* learner, double weight) noexcept nogil:
    """`repeated` for every unit. No push more than doubles a distance."""
    cdef vec one = v_set(1)
    cdef vec repeats = v_set(min(weight, GREATEST_REPEATS))
    cdef vec fraction, rest, lost, logarithm, power
    cdef Py_ssize_t unit
    for unit from 0 <= unit < learner.book.n_units by LANES:
        fraction = v_load(learner.fractions + unit)
        rest = v_max(v_sub(one, fraction), v_set(REAL_EPSILON / 2))
        lost = v_sub(v_sub(one, rest), fraction)  # the digits of a small fraction that 1 - a drops
        logarithm = v_fma(v_div(lost, rest), v_set(1 / LN_2), v_log2(rest))
        power = v_min(v_max(v_mul(logarithm, repeats), v_set(LEAST_POWER)), one)
        v_store(learner.fractions + unit, v_if_less(fraction, one, v_sub(one, v_exp2(power)), one))


cdef inline void move_center(
    double* center, const Table* table, Py_ssize_t row, double fraction
) noexcept nogil:
    """w += fraction (x - w), in float64, where even the moves of a long running mean count."""
    cdef const real* cells = load_row(table, row)
    cdef double way, scale = inverse_length_of(table, row)
    cdef Py_ssize_t feature
    if not has_gaps(table, row):
        for feature in range(table.n_features):
            center[feature] += fraction * (scale * cells[feature] - center[feature])
        return
    for feature in range(table.n_features):
        way = scale * cells[feature] - center[feature]
        center[feature] += fraction * (way if way == way else 0)


cdef inline void count_cells(
    double* cell_weights, const Table* table, Py_ssize_t row, double weight
) noexcept nogil:
    """Add `weight` to those of the cells that the row has."""
    cdef const real* cells = load_row(table, row)
    cdef Py_ssize_t feature
    for feature in range(table.n_features):
        cell_weights[feature] += weight if cells[feature] == cells[feature] else 0


cdef inline void to_unit_length(double* center, Py_ssize_t n_features) noexcept nogil:
    cdef double scale = inverse_root(square_of(center, n_features))
    cdef Py_ssize_t feature
    for feature in range(n_features):
        center[feature] *= scale


cdef inline void repack_unit(Learner* learner, Py_ssize_t unit) noexcept nogil:
    """After a move: back to unit length under COSINE, and into the panel."""
    cdef Py_ssize_t n_features = learner.book.n_features
    if learner.book.metric == COSINE:
        to_unit_length(learner.book.exact + unit * n_features, n_features)
    store_unit(learner, unit)


cdef void move_unit(
    Learner* learner, Py_ssize_t unit, Py_ssize_t row, double fraction
) noexcept nogil:
    """Move one unit towards a row, and bring the panel up to date."""
    move_center(learner.book.exact + unit * learner.book.n_features, learner.table, row, fraction)
    repack_unit(learner, unit)


cdef void average_unit(
    Learner* learner, Py_ssize_t unit, Py_ssize_t row, double weight, const double* cell_weights
) noexcept nogil:
    """`move_unit` for a running mean in each cell, whose weight already counts the row's."""
    cdef Py_ssize_t feature, n_features = learner.book.n_features
    cdef double* center = learner.book.exact + unit * n_features
    cdef const real* cells = load_row(learner.table, row)
    cdef double way, scale = inverse_length_of(learner.table, row)
    for feature in range(n_features):
        way = scale * cells[feature] - center[feature]
        center[feature] += weight / max(cell_weights[feature], weight) * (way if way == way else 0)
    repack_unit(learner, unit)


cdef void average_panel(
    const Learner* learner, const real* row, const double* pulls, double* cell_weights
) noexcept nogil:
    """`average_unit` for every unit, by its own pull. `cell_weights` is laid out as the panel."""
    cdef const Codebook* book = &learner.book
    cdef Py_ssize_t unit, feature, at, n_features = book.n_features
    cdef real fractions[LANES]
    cdef vec cells
    cdef int lane
    for unit from 0 <= unit < book.n_units by LANES:
        for feature in range(n_features):
            if book.has_gaps and row[n_features + feature] == 0:
                continue
            at = unit * n_features + feature * LANES
            for lane in range(LANES):
                cell_weights[at + lane] += pulls[unit + lane]
                fractions[lane] = <real>(pulls[unit + lane] / (cell_weights[at + lane] + DBL_MIN))
            cells = v_load(book.panel + at)
            cells = v_fma(v_sub(v_set(row[feature]), cells), v_load(fractions), cells)
            v_store(book.panel + at, cells)


cdef void move_on_sphere(const Learner* learner, const real* row) noexcept nogil:
    """Move the units by their fractions, and bring those that moved back to unit length."""
    cdef const Codebook* book = &learner.book
    cdef Py_ssize_t unit, feature, n_features = book.n_features
    cdef vec zero = v_set(0), one = v_set(1)
    cdef vec fraction, cells, square, scale, bias
    cdef bint masked = book.has_gaps
    cdef real* strip
    for unit from 0 <= unit < book.n_units by LANES:
        if not any_moves(learner.fractions + unit):
            continue
        strip = book.panel + unit * n_features
        fraction = v_load(learner.fractions + unit)
        square = zero
        for feature in range(n_features):
            cells = v_load(strip + feature * LANES)
            if not masked or row[n_features + feature] != 0:
                cells = v_fma(v_sub(v_set(row[feature]), cells), fraction, cells)
            v_store(strip + feature * LANES, cells)
            square = v_fma(cells, cells, square)

        scale = v_if_less(zero, square, v_div(one, v_sqrt(square)), one)
        scale = v_if_less(zero, v_abs(fraction), scale, one)
        for feature in range(n_features):
            v_store(strip + feature * LANES, v_mul(v_load(strip + feature * LANES), scale))
        bias = v_load(book.bias + unit)
        bias = v_if_less(one, bias, bias, v_if_less(zero, square, zero, one))  # as in `set_bias`
        v_store(book.bias + unit, bias)
