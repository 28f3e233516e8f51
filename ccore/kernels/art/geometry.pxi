# What a geometry of adaptive resonance must supply, and the tile that it may build on.
#
# A geometry gives an input I and a category w an overlap, and each a size. Then
#     choice T = overlap / (choice + |w|),    match = overlap / |I|.
# A negative overlap is divided by choice + |I| instead, or the smallest category would win any row
# that is far from all. A row of size zero has no match, so all such rows share the zero category.
#
# Vector lanes run across the rows of a panel, so a category that has just learned is rescored
# for all of them at once, and each overlap has the same bits however it is reached. `r` counts the
# rows of a panel.
#
# A geometry's file ends with a function that calls `add_geometry`.

cdef enum:
    PANEL_ROWS = (32 + TILE_LANES - 1) // TILE_LANES * TILE_LANES
    TILE_CATEGORIES = 4
    MOST_GEOMETRIES = 16


cdef struct Inputs:
    const Table* table
    Py_ssize_t first_row
    Py_ssize_t n_rows
    Py_ssize_t prototype_bytes
    void* panel  # the geometry's own, with room for PANEL_ROWS rows of reals
    double sizes[PANEL_ROWS]  # |I|
    double offsets[PANEL_ROWS]  # for `overlap_tiles`
    void* screen  # the geometry's own


# Put row r into the panel, and set its size.
ctypedef void (*Encode)(const Network*, Inputs*, Py_ssize_t r) noexcept nogil
# Fill `overlaps`, (stop - start, PANEL_ROWS), for some categories and the rows from r on.
ctypedef void (*Overlap)(
    const Network*, const Inputs*, Py_ssize_t r, Py_ssize_t start, Py_ssize_t stop, double* overlaps
) noexcept nogil


# A cheaper way to learn: overlaps are bounded from above, and only those that may win are measured.
cdef struct Screen:
    # False if it does not suit the table. The arena may fail at any point.
    bint (*open)(const Network*, Inputs*, Arena*) noexcept nogil
    Encode encode
    # Take note of a category that is new to the screen, or has changed.
    void (*follow)(const Network*, const Inputs*, Py_ssize_t category) noexcept nogil
    Overlap bound
    double (*measure)(
        const Network*, const Inputs*, Py_ssize_t r, Py_ssize_t category
    ) noexcept nogil


cdef struct Formulas:
    Encode encode
    Overlap overlap
    # Make a category a copy of row r.
    void (*copy)(const Network*, const Inputs*, Py_ssize_t r, void* prototype) noexcept nogil
    # Teach row r to a category. True if that changed it.
    bint (*learn)(const Network*, const Inputs*, Py_ssize_t r, void* prototype) noexcept nogil
    double (*size)(const Network*, Py_ssize_t n_features, const void* prototype) noexcept nogil
    const Screen* screen  # or null


cdef Geometry geometries[MOST_GEOMETRIES]
cdef Formulas formulas_of_geometries[MOST_GEOMETRIES]
cdef int n_geometries


cdef void add_geometry(
    const char* name, Formulas formulas, PrototypeLength prototype_length, bint holds_bits
) noexcept nogil:
    global n_geometries
    cdef Formulas* kept = formulas_of_geometries + n_geometries
    if n_geometries < MOST_GEOMETRIES:
        kept[0] = formulas
        geometries[n_geometries] = Geometry(name, holds_bits, prototype_length, kept)
        n_geometries += 1


cdef const Geometry* find_geometry(const char* name) noexcept nogil:
    cdef int at
    for at in range(n_geometries):
        if strcmp(geometries[at].name, name) == 0:
            return &geometries[at]
    return NULL


cdef inline void* prototype_of(
    const Network* network, const Inputs* inputs, Py_ssize_t category
) noexcept nogil:
    return <char*>network.prototypes + category * inputs.prototype_bytes


cdef inline real* panel_column(const Inputs* inputs, Py_ssize_t r) noexcept nogil:
    """Row r of a panel of reals. Its cells lie LANES apart."""
    return <real*>inputs.panel + panel_index(r, inputs.table.n_features)


# Adds one feature's share to a sum, for a vector of rows and one category.
ctypedef vec (*Term)(
    vec total, vec cells, const real* prototype, const real* scale, Py_ssize_t n_features
) noexcept nogil


cdef inline void overlap_tile(
    Term term, double slope, int n_vecs, int n_categories, const Network* network,
    const Inputs* inputs, Py_ssize_t r, Py_ssize_t category, double* overlaps,
) noexcept nogil:
    cdef vec totals[TILE_CATEGORIES][TILE_VECS]
    cdef const real* prototypes[TILE_CATEGORIES]
    cdef real spilled[LANES]
    cdef Py_ssize_t feature, at, n_features = inputs.table.n_features
    cdef const real* panel = panel_column(inputs, r)
    cdef const real* scales = <const real*>network.scales
    cdef int c, v, part
    for c in range(n_categories):
        prototypes[c] = <const real*>prototype_of(network, inputs, category + c)
        for v in range(n_vecs):
            totals[c][v] = v_set(0)
    for feature in range(n_features):
        for c in range(n_categories):
            for v in range(n_vecs):
                totals[c][v] = term(
                    totals[c][v], v_load(panel + (v * n_features + feature) * LANES),
                    prototypes[c] + feature, scales + feature, n_features,
                )
    for c in range(n_categories):
        for v in range(n_vecs):
            v_store(spilled, totals[c][v])
            for part in range(LANES // WIDE_LANES):
                at = r + v * LANES + part * WIDE_LANES
                w_store(overlaps + c * PANEL_ROWS + at, w_fma(
                    widen(spilled + part * WIDE_LANES, WIDE_LANES), w_set(slope),
                    w_load(inputs.offsets + at),
                ))


cdef inline void overlap_rows(
    Term term, double slope, int n_categories, const Network* network, const Inputs* inputs,
    Py_ssize_t r, Py_ssize_t category, double* overlaps,
) noexcept nogil:
    r -= r % LANES
    while r + TILE_LANES - LANES < inputs.n_rows:
        overlap_tile(term, slope, TILE_VECS, n_categories, network, inputs, r, category, overlaps)
        r += TILE_LANES
    while r < inputs.n_rows:
        overlap_tile(term, slope, 1, n_categories, network, inputs, r, category, overlaps)
        r += LANES


cdef inline void overlap_tiles(
    Term term, double slope, const Network* network, const Inputs* inputs, Py_ssize_t r,
    Py_ssize_t start, Py_ssize_t stop, double* overlaps,
) noexcept nogil:
    """A geometry's `overlap`, where that is the row's offset + slope * a sum of terms."""
    while start + TILE_CATEGORIES <= stop:
        overlap_rows(term, slope, TILE_CATEGORIES, network, inputs, r, start, overlaps)
        start += TILE_CATEGORIES
        overlaps += TILE_CATEGORIES * PANEL_ROWS
    while start < stop:
        overlap_rows(term, slope, 1, network, inputs, r, start, overlaps)
        start += 1
        overlaps += PANEL_ROWS
