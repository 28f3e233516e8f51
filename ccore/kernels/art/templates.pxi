# ART1: categories are templates z of packed bits. The overlap is #(I & z), and a size is #.
#
# The first feature is the lowest bit of the first word.

cdef enum:
    WORD_BITS = 64
    TEMPLATE_TILE_ROWS = 8  # that meet a template together


cdef inline Py_ssize_t word_count(Py_ssize_t n_features) noexcept nogil:
    return (n_features + WORD_BITS - 1) // WORD_BITS


cdef inline uint64_t* words_of(const Inputs* inputs, Py_ssize_t r) noexcept nogil:
    """Row r of the panel. Its words lie PANEL_ROWS apart."""
    return <uint64_t*>inputs.panel + r


cdef void encode_bits(const Network* network, Inputs* inputs, Py_ssize_t r) noexcept nogil:
    cdef const real* cells = load_row(inputs.table, inputs.first_row + r)
    cdef Py_ssize_t n_features = inputs.table.n_features
    cdef Py_ssize_t word, at, n_cells, n_ones = 0
    cdef real threshold = <real>network.threshold
    cdef uint64_t bits, all_lanes = (<uint64_t>1 << LANES) - 1
    for word in range(word_count(n_features)):
        n_cells = min(n_features - WORD_BITS * word, <Py_ssize_t>WORD_BITS)
        bits = 0
        for at from 0 <= at <= n_cells - LANES by LANES:
            bits |= (all_lanes ^ v_not_above(v_load(cells + at), v_set(threshold))) << at
        for at in range(n_cells - n_cells % LANES, n_cells):
            bits |= <uint64_t>(cells[at] > threshold) << at
        words_of(inputs, r)[word * PANEL_ROWS] = bits
        n_ones += count_bits(bits)
        cells += WORD_BITS
    inputs.sizes[r] = n_ones


cdef void overlap_templates(
    const Network* network, const Inputs* inputs, Py_ssize_t r, Py_ssize_t start, Py_ssize_t stop,
    double* overlaps,
) noexcept nogil:
    cdef Py_ssize_t category, top, word, n_words = word_count(inputs.table.n_features)
    cdef const uint64_t* template
    cdef const uint64_t* words
    cdef int counts[TEMPLATE_TILE_ROWS]
    cdef int row
    for category in range(start, stop):
        template = <const uint64_t*>network.prototypes + category * n_words
        for top from r - r % TEMPLATE_TILE_ROWS <= top < inputs.n_rows by TEMPLATE_TILE_ROWS:
            words = words_of(inputs, top)
            for row in range(TEMPLATE_TILE_ROWS):
                counts[row] = 0
            for word in range(n_words):
                for row in range(TEMPLATE_TILE_ROWS):
                    counts[row] += count_bits(words[word * PANEL_ROWS + row] & template[word])
            for row in range(TEMPLATE_TILE_ROWS):
                overlaps[top + row] = counts[row]
        overlaps += PANEL_ROWS


cdef void copy_bits(
    const Network* network, const Inputs* inputs, Py_ssize_t r, void* prototype
) noexcept nogil:
    cdef Py_ssize_t word
    for word in range(word_count(inputs.table.n_features)):
        (<uint64_t*>prototype)[word] = words_of(inputs, r)[word * PANEL_ROWS]


cdef bint prune_template(
    const Network* network, const Inputs* inputs, Py_ssize_t r, void* prototype
) noexcept nogil:
    """z &= I"""
    cdef uint64_t* template = <uint64_t*>prototype
    cdef uint64_t bits, lost = 0
    cdef Py_ssize_t word
    for word in range(word_count(inputs.table.n_features)):
        bits = words_of(inputs, r)[word * PANEL_ROWS]
        lost |= template[word] & ~bits
        template[word] &= bits
    return lost != 0


cdef double template_size(
    const Network* network, Py_ssize_t n_features, const void* prototype
) noexcept nogil:
    cdef Py_ssize_t word, n_ones = 0
    for word in range(word_count(n_features)):
        n_ones += count_bits((<const uint64_t*>prototype)[word])
    return n_ones


cdef void add_templates() noexcept nogil:
    cdef Formulas formulas = Formulas(
        encode_bits, overlap_templates, copy_bits, prune_template, template_size, NULL
    )
    add_geometry("templates", formulas, word_count, holds_bits=True)
