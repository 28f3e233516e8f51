# ART 2-A: categories are unit vectors, and both choice and match are I.w.
#
# That is computed as 1 - |I - w|^2 / 2, so that a row matches its own copy at exactly 1.

cdef Py_ssize_t direction_length(Py_ssize_t n_features) noexcept nogil:
    return n_features


cdef void encode_direction(const Network* network, Inputs* inputs, Py_ssize_t r) noexcept nogil:
    """Take the row at unit length, zero its noise, and take it at unit length again."""
    cdef Py_ssize_t feature, n_features = inputs.table.n_features
    cdef const real* cells = load_row(inputs.table, inputs.first_row + r)
    cdef real* column = panel_column(inputs, r)
    cdef double scale = inverse_length(cells, n_features)
    cdef double second_scale = 1
    cdef double cell, square = 0
    if network.threshold > 0:
        for feature in range(n_features):
            cell = scale * cells[feature]
            square += cell * cell if fabs(cell) > network.threshold else 0
        second_scale = inverse_root(square)
    for feature in range(n_features):
        cell = scale * cells[feature]
        cell = cell * second_scale if fabs(cell) > network.threshold else 0
        column[feature * LANES] = <real>cell
    inputs.sizes[r] = scale * second_scale > 0
    inputs.offsets[r] = 1 + 4 * <double>REAL_EPSILON * REAL_EPSILON  # forgives float32's rounding


cdef inline vec squared_difference_term(
    vec total, vec cells, const real* prototype, const real* scale, Py_ssize_t n_features
) noexcept nogil:
    return add_feature(EUCLIDEAN, total, cells, v_set(prototype[0]))


cdef void overlap_directions(
    const Network* network, const Inputs* inputs, Py_ssize_t r, Py_ssize_t start, Py_ssize_t stop,
    double* overlaps,
) noexcept nogil:
    overlap_tiles(squared_difference_term, -0.5, network, inputs, r, start, stop, overlaps)


cdef void copy_direction(
    const Network* network, const Inputs* inputs, Py_ssize_t r, void* prototype
) noexcept nogil:
    cdef Py_ssize_t feature
    for feature in range(inputs.table.n_features):
        (<real*>prototype)[feature] = panel_column(inputs, r)[feature * LANES]


cdef bint turn_direction(
    const Network* network, const Inputs* inputs, Py_ssize_t r, void* prototype
) noexcept nogil:
    """w = unit(eta unit(P) + (1 - eta) w), where P is I with zeros where w is noise."""
    cdef Py_ssize_t feature, n_features = inputs.table.n_features
    cdef const real* column = panel_column(inputs, r)
    cdef real* weights = <real*>prototype
    cdef double rate = network.learning_rate
    cdef double cell, square = 0
    for feature in range(n_features):
        cell = column[feature * LANES] if fabs(weights[feature]) >= network.threshold else 0
        square += cell * cell
    cdef double pull = rate * inverse_root(square)
    square = 0
    for feature in range(n_features):
        cell = column[feature * LANES] if fabs(weights[feature]) >= network.threshold else 0
        cell = pull * cell + (1 - rate) * weights[feature]
        square += cell * cell
    if pull == 0 or square == 0:  # nothing to turn towards
        return False
    cdef double scale = inverse_root(square)
    for feature in range(n_features):
        cell = column[feature * LANES] if fabs(weights[feature]) >= network.threshold else 0
        weights[feature] = <real>(scale * (pull * cell + (1 - rate) * weights[feature]))
    return True


cdef double direction_size(
    const Network* network, Py_ssize_t n_features, const void* prototype
) noexcept nogil:
    return 1


cdef void add_directions() noexcept nogil:
    cdef Formulas formulas = Formulas(
        encode_direction, overlap_directions, copy_direction, turn_direction, direction_size, NULL
    )
    add_geometry("directions", formulas, direction_length, holds_bits=False)
