# The search of a few rows, which would not repay the packing of the units.

cdef inline bint can_screen_in_place(const Table* table) noexcept nogil:
    """In float64, to score a unit is to measure it."""
    return (
        REAL_BITS == 32
        and table.n_features >= LEAST_VECTORS_TO_SCREEN_IN_PLACE * LANES
        and table.metric == EUCLIDEAN
        and table.observed == NULL
        and is_plain_table(table)
    )


cdef inline bint suits_in_place(const Table* table) noexcept nogil:
    return table.n_rows < LEAST_ROWS_TO_PACK or (
        table.n_rows < LEAST_SCREENED_ROWS_TO_PACK and can_screen_in_place(table)
    )


cdef inline real partial_score(
    const real* row, const real* center, Py_ssize_t n_features
) noexcept nogil:
    """The squared distance over whole vectors of features. The rest could only add to it."""
    cdef vec gap, a = v_set(0), b = a, c = a, d = a  # four chains hide the latency of one
    cdef Py_ssize_t at
    for at from 0 <= at <= n_features - LANES by LANES:
        gap = v_sub(v_load(row + at), v_load(center + at))
        a, b, c, d = b, c, d, v_fma(gap, gap, a)
    return v_total(v_add(v_add(a, b), v_add(c, d)))


cdef Status search_in_place(
    const Table* table, const real* centers, Py_ssize_t n_units, Py_ssize_t n_nearest,
    Py_ssize_t* winners, double* distances,
) noexcept nogil:
    """Each unit in turn meets all the rows."""
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t row, unit, n = n_nearest, n_features = table.n_features
    cdef double own_distances[LEAST_SCREENED_ROWS_TO_PACK]
    cdef real bars[LEAST_SCREENED_ROWS_TO_PACK]  # the highest score of a unit that may be of use
    cdef double value
    cdef const real* center
    cdef Codebook book
    cdef Margin margin = margin_for(table)
    cdef bint is_exact = REAL_BITS == 64 and table.metric != COSINE
    cdef bint is_copied, screens = can_screen_in_place(table)
    open_codebook(&book, table, 1)
    if not is_exact:
        take_exact(&book, &arena, NULL)
    if arena.failed:
        return NO_MEMORY
    if distances == NULL:
        distances = own_distances
    clear_heap(distances, winners, table.n_rows * n)
    for row in range(table.n_rows):
        bars[row] = INFINITY
    for unit in range(n_units):
        center = centers + unit * n_features
        is_copied = is_exact
        if is_exact:
            book.exact = <double*>center
        for row in range(table.n_rows):
            if screens and partial_score(plain_row(table, row), center, n_features) > bars[row]:
                continue
            if not is_copied:
                copy_exact(&book, 0, center)
                is_copied = True
            value = distance_to(&book, 0, table, row)
            if value < distances[row * n]:
                replace_farthest(distances + row * n, winners + row * n, n, value, unit)
                bars[row] = at_most(distances[row * n] * distances[row * n], margin)
    for row in range(table.n_rows):
        sort_heap(distances + row * n, winners + row * n, n)
    return release(&arena, DONE)
