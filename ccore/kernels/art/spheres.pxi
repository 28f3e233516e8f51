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


cdef inline wide scaled_way(
    const real* cells, const real* center, Py_ssize_t n_left, double scale
) noexcept nogil:
    return w_mul(w_sub(widen(cells, n_left), widen(center, n_left)), w_set(scale))


cdef double square_from_center(
    const real* cells, const real* center, Py_ssize_t n_features, double scale
) noexcept nogil:
    """The scaled distance's, in float64."""
    cdef wide totals[4]  # four chains hide the latency of one
    cdef wide way
    cdef Py_ssize_t at = 0
    cdef int chain
    for chain in range(4):
        totals[chain] = w_set(0)
    while at + 4 * WIDE_LANES <= n_features:
        for chain in range(4):
            way = scaled_way(cells + at, center + at, WIDE_LANES, scale)
            totals[chain] = w_fma(way, way, totals[chain])
            at += WIDE_LANES
    while at < n_features:
        way = scaled_way(cells + at, center + at, n_features - at, scale)
        totals[0] = w_fma(way, way, totals[0])
        at += WIDE_LANES
    return w_total(w_add(w_add(totals[0], totals[1]), w_add(totals[2], totals[3])))


cdef bint grow_sphere(
    const Network* network, const Inputs* inputs, Py_ssize_t r, void* prototype
) noexcept nogil:
    """The center and the radius each go eta / 2 of the row's way from the surface."""
    cdef Py_ssize_t feature, n_features = inputs.table.n_features
    cdef const real* cells = load_row(inputs.table, inputs.first_row + r)
    cdef real* center = <real*>prototype
    cdef double length = sqrt(square_from_center(cells, center, n_features, 1))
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


cdef double measure_sphere(
    const Network* network, const Inputs* inputs, Py_ssize_t r, Py_ssize_t category
) noexcept nogil:
    cdef double square = square_from_center(
        load_row(inputs.table, inputs.first_row + r),
        <const real*>prototype_of(network, inputs, category),
        inputs.table.n_features,
        (<const real*>network.scales)[0],
    )
    return min(1 - sqrt(min(square, <double>REAL_MAX)), network.sizes[category])


cdef Screen sphere_screen


cdef void add_spheres() noexcept nogil:
    global sphere_screen
    sphere_screen = Screen(
        open_rounded_spheres, round_position, round_sphere, bound_spheres, measure_sphere
    )
    cdef Formulas formulas = Formulas(
        encode_position, overlap_spheres, copy_position, grow_sphere, sphere_size, &sphere_screen
    )
    add_geometry("spheres", formulas, sphere_length, holds_bits=False)
