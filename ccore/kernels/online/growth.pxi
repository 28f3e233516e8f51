# Rules that found units as they go. The steps' `centers` have room for all that may come, and the
# codebook holds those that there are so far. Such a rule cannot run in lockstep.

cdef inline void count_units(Learner* learner, Py_ssize_t n_units) noexcept nogil:
    """A rule's `open` calls this last, so that all scratch has room for every unit."""
    learner.book.n_units = n_units
    learner.book.n_tiles = (n_units + TILE_LANES - 1) // TILE_LANES


cdef inline double* center_of(const Learner* learner, Py_ssize_t unit) noexcept nogil:
    return learner.book.exact + unit * learner.book.n_features


cdef Py_ssize_t add_unit(Learner* learner) noexcept nogil:
    """Returns a new unit. The caller sets its center, and packs it."""
    cdef Py_ssize_t unit = learner.book.n_units, n_features = learner.book.n_features
    if unit % LANES == 0 and not learner.is_rowwise:
        memset(learner.book.panel + unit * n_features, 0, LANES * n_features * sizeof(real))
    count_units(learner, unit + 1)
    return unit
