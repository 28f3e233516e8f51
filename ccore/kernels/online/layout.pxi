# The two ways in which a learner's panel holds its units.
#
# In strips, as for the search, lanes run across the units. Wide units lie rowwise instead: one
# after another, each padded with zeros to whole vectors. Such a unit can move alone, where in a
# strip it would take all its fellows through the cache.

cdef inline bint suits_rowwise(const Codebook* book) noexcept nogil:
    return book.metric == EUCLIDEAN and book.n_features >= LEAST_FEATURES_ROWWISE


cdef inline real* cells_of_unit(const Codebook* book, Py_ssize_t unit) noexcept nogil:
    return book.panel + unit * round_up(book.n_features, LANES)


cdef void take_units(Codebook* book, Arena* arena) noexcept nogil:
    """With room for either way."""
    cdef Py_ssize_t length = round_up(book.n_features, LANES if suits_rowwise(book) else 1)
    book.n_padded = round_up(book.n_units, BAND)
    book.panel = <real*>take(arena, round_up(book.n_units, LANES) * length, sizeof(real))
    book.bias = <real*>take(arena, book.n_padded, sizeof(real))


cdef inline void store_unit(Learner* learner, Py_ssize_t unit) noexcept nogil:
    """From `exact` to the panel."""
    cdef Codebook* book = &learner.book
    cdef Py_ssize_t feature, n_features = book.n_features
    cdef const double* center = book.exact + unit * n_features
    cdef real* cells
    if learner.is_rowwise:
        cells = cells_of_unit(book, unit)
        v_store(cells_of_unit(book, unit + 1) - LANES, v_set(0))
        for feature in range(n_features):
            cells[feature] = <real>center[feature]
    else:
        transpose_units(True, 1, book, unit)
    set_bias(book, unit)


cdef void store_units(Learner* learner) noexcept nogil:
    """All of them, before the first sweep."""
    cdef Py_ssize_t unit
    pad_panel(&learner.book)
    if learner.is_rowwise:
        for unit in range(learner.book.n_units):
            store_unit(learner, unit)
    else:
        pack_units(&learner.book, 0, learner.book.n_units)
    for unit in range(learner.book.n_units, learner.book.n_padded):
        learner.scores[unit] = INFINITY


cdef void fetch_units(const Learner* learner, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Bring `exact` up to date, which under ALL_MOVE lags behind the panel."""
    cdef const Codebook* book = &learner.book
    cdef Py_ssize_t unit, feature, n_features = book.n_features
    cdef const real* cells
    if learner.motion != ALL_MOVE:
        return
    if not learner.is_rowwise:
        unpack_units(book, start, stop)
        return
    for unit in range(start, stop):
        cells = cells_of_unit(book, unit)
        for feature in range(n_features):
            book.exact[unit * n_features + feature] = cells[feature]
