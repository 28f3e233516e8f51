# Rows with gaps: missing cells. Distances use the observed cells, scaled up to the full width.

cdef extern from *:
    # Less is only the rounding of two unit vectors, which must not decide between parallel units.
    const double LEAST_SQUARED_CHORD "(16 * DBL_EPSILON * DBL_EPSILON)"


cdef double observed_square(
    const real* row, double factor, const double* center, Py_ssize_t n_features
) noexcept nogil:
    """`squared_distance` over the observed cells."""
    cdef wide difference, total = w_set(0)
    cdef Py_ssize_t at
    for at from 0 <= at < n_features by WIDE_LANES:
        difference = deviation(row, factor, center, at, n_features)
        difference = if_observed(difference, difference)
        total = w_fma(difference, difference, total)
    return w_total(total)


cdef inline double stretch_of(const Table* table, Py_ssize_t row) noexcept nogil:
    """What scales a sum over a row's observed cells up to the full width. A blank row has 1."""
    if not has_gaps(table, row) or is_blank(table, row):
        return 1
    return table.n_features / table.observed[row]


cdef double gapped_angle(
    const real* row, double factor, const double* center, Py_ssize_t n_features
) noexcept nogil:
    """1 - cos between the observed parts of both. `factor` takes the row's to unit length."""
    cdef wide x, w, product = w_set(0), square = product, chord = product
    cdef Py_ssize_t at
    for at from 0 <= at < n_features by WIDE_LANES:
        x = w_mul(widen(row + at, n_features - at), w_set(factor))
        w = if_observed(x, w_load_some(center + at, n_features - at))
        product = w_fma(if_observed(x, x), w, product)
        square = w_fma(w, w, square)
    cdef double scale = inverse_root(w_total(square)), cosine = scale * w_total(product)
    if cosine < SMALL_ANGLE_COSINE:  # as in `other_distance`
        return 1 - cosine
    for at from 0 <= at < n_features by WIDE_LANES:
        x = w_mul(widen(row + at, n_features - at), w_set(factor))
        x = w_sub(x, w_mul(w_load_some(center + at, n_features - at), w_set(scale)))
        x = if_observed(x, x)
        chord = w_fma(x, x, chord)
    return w_total(chord) / 2 if w_total(chord) > LEAST_SQUARED_CHORD else 0


cdef double gapped_distance(
    const Table* table, Py_ssize_t row, const double* center
) noexcept nogil:
    """NaN for a blank row."""
    if is_blank(table, row):
        return NAN
    cdef Py_ssize_t at, n_features = table.n_features
    cdef const real* cells = load_row(table, row)
    cdef double stretch = stretch_of(table, row)
    if table.metric == EUCLIDEAN:
        return sqrt(stretch * observed_square(cells, 1, center, n_features))
    if table.metric == COSINE:
        return gapped_angle(
            cells, sqrt(stretch) * inverse_length_of(table, row), center, n_features
        )
    cdef wide x, w, difference, total = w_set(0), most = total, product = total
    for at from 0 <= at < n_features by WIDE_LANES:
        x = widen(cells + at, n_features - at)
        w = if_observed(x, w_load_some(center + at, n_features - at))
        x = if_observed(x, x)
        difference = w_abs(w_sub(x, w))
        total = w_add(total, difference)
        most = w_max(most, difference)
        product = w_fma(x, w, product)
    if table.metric == MANHATTAN:
        return stretch * w_total(total)
    if table.metric == DOT:
        return 0 - stretch * w_total(product)
    return fabs(w_least(w_sub(w_set(0), most)))


cdef inline double gapped_square(
    const Table* table, Py_ssize_t row, const double* center
) noexcept nogil:
    """A row's term in an inertia: its squared distance, or chord. A blank row has none."""
    if is_blank(table, row):
        return 0
    if table.metric == COSINE:
        return 2 * gapped_distance(table, row, center)
    cdef double square = observed_square(load_row(table, row), 1, center, table.n_features)
    return stretch_of(table, row) * square


cdef inline double squared_radius(
    const Table* table, Py_ssize_t row, const double* origin
) noexcept nogil:
    """From `origin`, over the observed cells, and not scaled up."""
    cdef const real* cells = load_row(table, row)
    if has_gaps(table, row):
        return observed_square(cells, inverse_length_of(table, row), origin, table.n_features)
    return fold(EUCLIDEAN, cells, inverse_length_of(table, row), origin, table.n_features, 1)


cdef const real* staged_row(const Table* table, Py_ssize_t row, real* scratch) noexcept nogil:
    """The row as the tiles read it: at unit length under COSINE, and in a table with gaps,
    with zeros for them, followed by a mask of zeros and ones.
    """
    cdef const real* cells = hold_row(table, row, scratch)
    cdef double factor = inverse_length_of(table, row)
    cdef Py_ssize_t feature, n_features = table.n_features
    cdef vec values, size, zero = v_set(0), beyond = v_set(INFINITY)
    if table.inverse_lengths != NULL:
        for feature in range(n_features):
            scratch[feature] = <real>(factor * cells[feature])
        cells = scratch
    if table.observed == NULL:
        return cells
    for feature from 0 <= feature <= n_features - LANES by LANES:
        values = v_load(cells + feature)
        size = v_abs(values)
        v_store(scratch + n_features + feature, v_if_less(size, beyond, v_set(1), zero))
        v_store(scratch + feature, v_if_less(size, beyond, values, zero))
    for feature in range(n_features - n_features % LANES, n_features):
        scratch[n_features + feature] = not isnan(cells[feature])
        scratch[feature] = 0 if isnan(cells[feature]) else cells[feature]
    return scratch


cdef void copy_filled(
    const Table* table, Py_ssize_t row, const double* fillers, real* point
) noexcept nogil:
    """A row as a unit, with `fillers` in any gaps."""
    cdef const real* cells = load_row(table, row)
    cdef double factor = inverse_length_of(table, row)
    cdef Py_ssize_t at
    if not has_gaps(table, row):
        memcpy(point, cells, table.n_features * sizeof(real))
        return
    for at in range(table.n_features):
        point[at] = <real>(fillers[at] if isnan(cells[at]) else factor * cells[at])


cdef void add_point(
    const Table* table, Py_ssize_t row, double weight, const double* fillers, real* scratch,
    double* sums,
) noexcept nogil:
    """Add a row to `sums`, at unit length under COSINE, and with `fillers` in any gaps."""
    cdef Py_ssize_t at
    cdef Cells stored
    cdef const real* cells = scratch
    if has_gaps(table, row):
        copy_filled(table, row, fillers, scratch)
    else:
        weight *= inverse_length_of(table, row)
    if is_sparse(table):
        stored = cells_of(table, row)
        for at in range(stored.count):
            sums[stored.features[at]] += weight * stored.numbers[at]
        return
    if not has_gaps(table, row):
        cells = load_row(table, row)
    for at in range(table.n_features):
        sums[at] += weight * cells[at]


cdef Py_ssize_t list_gaps(const Table* table, Py_ssize_t row, Py_ssize_t* features) noexcept nogil:
    cdef const real* cells = load_row(table, row)
    cdef Py_ssize_t at, count = 0, n_features = table.n_features
    cdef uint64_t bits
    for at from 0 <= at <= n_features - LANES by LANES:
        bits = v_not_above(v_set(INFINITY), v_load(cells + at))
        while bits:
            features[count] = at + lowest_bit(bits)
            count += 1
            bits &= bits - 1
    for at in range(n_features - n_features % LANES, n_features):
        features[count] = at
        count += isnan(cells[at]) != 0
    return count
