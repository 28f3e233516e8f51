# Fuzzy ART: categories are boxes, kept in the data's own units as a low and a high corner.
#
# For a scaled, complement-coded input I = (x, 1 - x) and category w = (low, 1 - high),
#     |I| = d,    |w| = d - the box's extent,    sum min(I, w) = d - its extent if grown to hold x,
# where an extent is the sum of the scaled sides. So nothing needs scaling or coding beforehand.

cdef Py_ssize_t box_length(Py_ssize_t n_features) noexcept nogil:
    return 2 * n_features


cdef void encode_point(const Network* network, Inputs* inputs, Py_ssize_t r) noexcept nogil:
    cdef Py_ssize_t feature, n_features = inputs.table.n_features
    cdef const real* cells = load_row(inputs.table, inputs.first_row + r)
    cdef const real* scales = <const real*>network.scales
    cdef const real* constants = <const real*>network.prototypes  # as every box holds them
    cdef real* column = panel_column(inputs, r)
    for feature in range(n_features):
        column[feature * LANES] = cells[feature]
    # A feature that has been constant has no scale: any change in it counts as its whole range.
    cdef Py_ssize_t n_changed = 0
    if network.n_categories > 0:
        for feature in range(n_features):
            n_changed += (scales[feature] == 0) & (cells[feature] != constants[feature])
    inputs.sizes[r] = n_features
    inputs.offsets[r] = n_features - n_changed


cdef inline vec grown_side_term(
    vec total, vec cells, const real* low, const real* scale, Py_ssize_t n_features
) noexcept nogil:
    # The subtraction goes to the multipliers, as the adders have the least and greatest to find.
    cdef vec side = v_fnma(
        v_min(cells, v_set(low[0])), v_set(1), v_max(cells, v_set(low[n_features]))
    )
    return v_fma(side, v_set(scale[0]), total)


cdef void overlap_boxes(
    const Network* network, const Inputs* inputs, Py_ssize_t r, Py_ssize_t start, Py_ssize_t stop,
    double* overlaps,
) noexcept nogil:
    overlap_tiles(grown_side_term, -1, network, inputs, r, start, stop, overlaps)


cdef void copy_point(
    const Network* network, const Inputs* inputs, Py_ssize_t r, void* prototype
) noexcept nogil:
    cdef size_t n_bytes = inputs.table.n_features * sizeof(real)
    memcpy(prototype, load_row(inputs.table, inputs.first_row + r), n_bytes)
    memcpy(<char*>prototype + n_bytes, prototype, n_bytes)


cdef bint grow_box(
    const Network* network, const Inputs* inputs, Py_ssize_t r, void* prototype
) noexcept nogil:
    """w -= eta (w - min(I, w))"""
    cdef Py_ssize_t feature, n_features = inputs.table.n_features
    cdef const real* cells = load_row(inputs.table, inputs.first_row + r)
    cdef real* low = <real*>prototype
    cdef real* high = low + n_features
    cdef real least, most, lag = <real>(1 - network.learning_rate)
    cdef int is_outside = 0
    for feature in range(n_features):
        is_outside |= (cells[feature] < low[feature]) | (cells[feature] > high[feature])
    if not is_outside:
        return False
    # Counted from the grown corner, which fast learning must reach exactly.
    for feature in range(n_features):
        least, most = min(cells[feature], low[feature]), max(cells[feature], high[feature])
        low[feature] = min(low[feature], least + lag * (low[feature] - least))
        high[feature] = max(high[feature], most + lag * (high[feature] - most))
    return True


cdef double box_size(
    const Network* network, Py_ssize_t n_features, const void* prototype
) noexcept nogil:
    # Summed as the tile sums, so that a row inside a box overlaps it by exactly its size.
    cdef const real* low = <const real*>prototype
    cdef vec extent = v_set(0)
    cdef Py_ssize_t feature
    for feature in range(n_features):
        extent = grown_side_term(
            extent, v_set(low[feature]), low + feature, <const real*>network.scales + feature,
            n_features,
        )
    return max(0.0, n_features - <double>v_least(extent))


cdef void add_boxes() noexcept nogil:
    cdef Formulas formulas = Formulas(
        encode_point, overlap_boxes, copy_point, grow_box, box_size, NULL
    )
    add_geometry("boxes", formulas, box_length, holds_bits=False)
