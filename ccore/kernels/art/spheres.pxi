# Hypersphere ART: categories are balls, kept in the data's own units as a center and a radius.
#
# With r the radius and d the row's distance from the center, both as shares of the data's radius,
#     |I| = 1,    |w| = 1 - r,    overlap = 1 - max(r, d).
# Every one of the network's `scales` is one over the data's radius.

cdef Py_ssize_t sphere_length(Py_ssize_t n_features) noexcept nogil:
    return n_features + 1


cdef void encode_position(const Network* network, Inputs* inputs, Py_ssize_t r) noexcept nogil:
    cdef const real* cells = load_row(inputs.table, inputs.first_row + r)
    cdef real* column = panel_column(inputs, r)
    cdef Py_ssize_t feature
    for feature in range(inputs.table.n_features):
        column[feature * LANES] = cells[feature]
    inputs.sizes[r] = 1
    inputs.offsets[r] = 0


cdef inline vec scaled_square_term(
    vec total, vec cells, const real* center, const real* scale, Py_ssize_t n_features
) noexcept nogil:
    cdef vec way = v_mul(v_sub(cells, v_set(center[0])), v_set(scale[0]))
    return v_fma(way, way, total)


cdef inline double size_at(const Network* network, real radius) noexcept nogil:
    return 1 - <double>radius * (<const real*>network.scales)[0]


cdef void overlap_spheres(
    const Network* network, const Inputs* inputs, Py_ssize_t r, Py_ssize_t start, Py_ssize_t stop,
    double* overlaps,
) noexcept nogil:
    cdef wide square, size, overlap, one = w_set(1), greatest = w_set(REAL_MAX)
    cdef Py_ssize_t category, at
    overlap_tiles(scaled_square_term, 1, network, inputs, r, start, stop, overlaps)
    for category in range(start, stop):
        size = w_set(network.sizes[category])
        for at from r - r % LANES <= at < inputs.n_rows by WIDE_LANES:
            square = w_load(overlaps + at)
            overlap = w_sub(one, w_sqrt(w_if_less(square, greatest, square, greatest)))
            w_store(overlaps + at, w_if_less(overlap, size, overlap, size))
        overlaps += PANEL_ROWS


cdef void copy_position(
    const Network* network, const Inputs* inputs, Py_ssize_t r, void* prototype
) noexcept nogil:
    cdef Py_ssize_t n_features = inputs.table.n_features
    memcpy(prototype, load_row(inputs.table, inputs.first_row + r), n_features * sizeof(real))
    (<real*>prototype)[n_features] = 0


cdef bint grow_sphere(
    const Network* network, const Inputs* inputs, Py_ssize_t r, void* prototype
) noexcept nogil:
    """The center and the radius each go eta / 2 of the row's way from the surface."""
    cdef Py_ssize_t feature, n_features = inputs.table.n_features
    cdef const real* cells = load_row(inputs.table, inputs.first_row + r)
    cdef real* center = <real*>prototype
    cdef wide way, total = w_set(0)
    for feature from 0 <= feature < n_features by WIDE_LANES:
        way = widen(cells + feature, n_features - feature)
        way = w_sub(way, widen(center + feature, n_features - feature))
        total = w_fma(way, way, total)
    cdef double length = sqrt(w_total(total))
    cdef double growth = network.learning_rate / 2 * (length - center[n_features])
    if growth <= 0:
        return False
    cdef double fraction = growth / length
    for feature in range(n_features):
        center[feature] = <real>(
            center[feature] + fraction * (<double>cells[feature] - center[feature])
        )
    # Radii creep up to the vigilance's limit. Rounded past it, a ball would never match again.
    cdef real radius = <real>(center[n_features] + growth)
    if size_at(network, radius) >= network.vigilance:
        center[n_features] = radius
    return True


cdef double sphere_size(
    const Network* network, Py_ssize_t n_features, const void* prototype
) noexcept nogil:
    return max(0.0, size_at(network, (<const real*>prototype)[n_features]))


cdef void add_spheres() noexcept nogil:
    cdef Formulas formulas = Formulas(
        encode_position, overlap_spheres, copy_position, grow_sphere, sphere_size
    )
    add_geometry("spheres", formulas, sphere_length, holds_bits=False)
