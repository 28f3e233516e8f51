# The axes of a sketch: near the leading principal axes of a sample, by subspace iteration.

cdef extern from *:
    # Between these, a sample's cells can be scaled to 1 in float32.
    const double LEAST_SAMPLE_SIZE "1e-15"
    const double MOST_SAMPLE_SIZE "1e15"
    # What is left of a vector below this share of its length is rounding error, in no direction.
    const double LEAST_NEW_SHARE "1e-10"


cdef struct Sample:
    Table by_row  # under DOT
    Table by_feature  # the same, transposed
    double square  # of all its cells; zero if it is of no use
    real* products  # scratch for `multiply`


cdef bint sketch_may_pay(const Table* table, Py_ssize_t n_units) noexcept nogil:
    cdef Py_ssize_t least_features = LEAST_FEATURES_TO_SKETCH
    if n_units >= LEAST_UNITS_TO_GROUP:
        least_features = LEAST_FEATURES_TO_SKETCH_MANY
    return (
        table.observed == NULL
        and table.n_rows >= LEAST_ROWS_TO_SKETCH
        and least_features <= table.n_features <= MOST_FEATURES_TO_SKETCH
        and n_units >= LEAST_UNITS_TO_SKETCH
    )


cdef void transpose(
    const real* source, Py_ssize_t n_rows, Py_ssize_t n_columns, real* result
) noexcept nogil:
    cdef Py_ssize_t top, row, column
    for top from 0 <= top < n_rows by LANES:  # a few rows at a time, which stay in cache
        for column in range(n_columns):
            for row in range(top, min(top + LANES, n_rows)):
                result[column * n_rows + row] = source[row * n_columns + column]


cdef void take_sample(
    Sample* sample, Arena* arena, const Table* table, const double* origin
) noexcept nogil:
    """Evenly spaced rows, taken from the origin, and scaled to a greatest cell of 1."""
    cdef Py_ssize_t r, at, n_features = table.n_features, stride = table.n_rows // N_SAMPLE_ROWS
    cdef Py_ssize_t n_rows = (table.n_rows + stride - 1) // stride, n_cells = n_rows * n_features
    cdef real* values = <real*>take(arena, n_cells, sizeof(real))
    cdef real* transposed = <real*>take(arena, n_cells, sizeof(real))
    sample.products = <real*>take(arena, N_SKETCH_AXES * max(n_rows, n_features), sizeof(real))
    sample.by_row = dense_table(values, n_rows, n_features, DOT)
    sample.by_feature = dense_table(transposed, n_features, n_rows, DOT)
    sample.square = 0
    if arena.failed:
        return
    cdef const real* cells
    cdef double factor, size = 0
    for r in range(n_rows):
        cells = load_row(table, r * stride)
        factor = inverse_length_of(table, r * stride)
        for at in range(n_features):
            values[r * n_features + at] = <real>(factor * cells[at] - origin[at])
        size = max(size, fold(CHEBYSHEV, cells, factor, origin, n_features, 1))
    if not LEAST_SAMPLE_SIZE < size < MOST_SAMPLE_SIZE:
        return
    for at in range(n_cells):
        values[at] *= <real>(1 / size)
    transpose(values, n_rows, n_features, transposed)
    sample.square = pow(length_of(values, n_cells), 2)


cdef Status multiply(
    Team* team, const Table* points, const real* vectors, real* products, real* result
) noexcept nogil:
    """Fill `result`, (N_SKETCH_AXES, n_points), with each vector's products, negated."""
    cdef Status status = all_distances(team, points, vectors, N_SKETCH_AXES, products)
    if status == DONE:
        transpose(products, points.n_rows, N_SKETCH_AXES, result)
    return status


cdef inline void remove_component(
    double* vector, const double* axis, Py_ssize_t n_features
) noexcept nogil:
    cdef wide products = w_set(0)
    cdef Py_ssize_t at
    for at from 0 <= at < n_features by WIDE_LANES:
        products = w_fma(
            w_load_some(vector + at, n_features - at), w_load_some(axis + at, n_features - at),
            products,
        )
    cdef double along = w_total(products)
    for at in range(n_features):
        vector[at] -= along * axis[at]


cdef void orthonormalize(real* axes, Py_ssize_t n_features, double* basis) noexcept nogil:
    """Gram-Schmidt in float64, twice over. An axis that adds nothing becomes zeros."""
    cdef Py_ssize_t axis, earlier, at
    cdef double* vector
    cdef double length, rest, factor
    for axis in range(N_SKETCH_AXES):
        vector = basis + axis * n_features
        for at in range(n_features):
            vector[at] = axes[axis * n_features + at]
        length = sqrt(square_of(vector, n_features))
        for _ in range(2):
            for earlier in range(axis):
                remove_component(vector, basis + earlier * n_features, n_features)
        rest = sqrt(square_of(vector, n_features))
        factor = 1 / rest if rest > LEAST_NEW_SHARE * length else 0
        for at in range(n_features):
            vector[at] *= factor
            axes[axis * n_features + at] = <real>vector[at]


cdef Status fit_axes(
    Team* team, const Table* table, const double* origin, real* axes, Py_ssize_t* n_axes
) noexcept nogil:
    """Fill `axes`, (N_SKETCH_AXES, n_features). `n_axes` is zero if they hold too little."""
    cdef Arena arena = Arena(NULL, False)
    cdef Sample sample
    n_axes[0] = 0
    take_sample(&sample, &arena, table, origin)
    cdef Py_ssize_t axis, n_features = table.n_features, n_rows = sample.by_row.n_rows
    cdef real* along = <real*>take(&arena, N_SKETCH_AXES * n_rows, sizeof(real))
    cdef double* basis = <double*>take(&arena, N_SKETCH_AXES * n_features, sizeof(double))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    if sample.square == 0:
        return release(&arena, DONE)

    cdef const real* cells
    for axis in range(N_SKETCH_AXES):
        cells = load_row(&sample.by_row, axis * (n_rows // N_SKETCH_AXES))
        memcpy(axes + axis * n_features, cells, n_features * sizeof(real))
    cdef Status status = multiply(team, &sample.by_row, axes, sample.products, along)
    for _ in range(N_POWER_ITERATIONS):
        if status == DONE:
            status = multiply(team, &sample.by_feature, along, sample.products, axes)
        if status == DONE:
            orthonormalize(axes, n_features, basis)
            status = multiply(team, &sample.by_row, axes, sample.products, along)
    if status != DONE:
        return release(&arena, status)
    if pow(length_of(along, N_SKETCH_AXES * n_rows), 2) > LEAST_SKETCHED_VARIANCE * sample.square:
        n_axes[0] = N_SKETCH_AXES
    return release(&arena, DONE)
