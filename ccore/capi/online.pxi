# Online steps of a map and of a competitive layer.

cdef extern from *:
    const double ROUNDING_SLACK "1e-3"  # by which a length or a share may be off 1


cdef void check_start(Call* call, const Table* table, const OnlineSteps* steps) noexcept nogil:
    """The centers are float64 in either width, and under COSINE at unit length or zero."""
    cdef const Kernels* kernels = kernels_for(sizeof(double))
    cdef Table units = table_of(call, steps.centers, steps.n_units, table.n_features, table.metric)
    cdef Py_ssize_t unit
    cdef double inverse
    check_cells(call, kernels, &units)
    if add_inverse_lengths(call, kernels, &units) and units.metric == COSINE:
        for unit in range(units.n_rows):
            inverse = units.inverse_lengths[unit]
            require_value(call, inverse == 0 or fabs(inverse - 1) < ROUNDING_SLACK)


cdef void check_steps(Call* call, const Table* table, const OnlineSteps* steps) noexcept nogil:
    check_shape(call, steps.n_steps, 1)
    require(call, steps.order != NULL or steps.n_steps <= table.n_rows)
    check_indices(call, steps.order, steps.n_steps, table.n_rows)
    check_range(call, steps.rates, steps.n_steps, 1)
    check_start(call, table, steps)


cdef inline Py_ssize_t row_at(const OnlineSteps* steps, Py_ssize_t step) noexcept nogil:
    return step if steps.order == NULL else steps.order[step]


cdef const double* of_teaching_steps(
    Call* call, const Table* table, const OnlineSteps* steps, const double* values
) noexcept nogil:
    """Of a value for each checked step, those of the steps whose rows teach. Null stays null."""
    if values == NULL:
        return NULL
    cdef double* kept = <double*>zeros(call, steps.n_steps, sizeof(double))
    cdef Py_ssize_t step, n_kept = 0
    if call.status == INSTAR_OK:
        for step in range(steps.n_steps):
            kept[n_kept] = values[step]
            n_kept += teaches(table, row_at(steps, step))
    return kept


cdef void learn(Call* call, const Table* table, const OnlineSteps* steps) noexcept nogil:
    """Take those of the checked steps whose rows teach."""
    cdef OnlineSteps kept = steps[0]
    kept.rates = of_teaching_steps(call, table, steps, steps.rates)
    cdef Py_ssize_t* order = <Py_ssize_t*>zeros(call, steps.n_steps, sizeof(Py_ssize_t))
    if call.status != INSTAR_OK:
        return
    cdef Py_ssize_t step, row
    kept.order, kept.n_steps = order, 0
    for step in range(steps.n_steps):
        row = row_at(steps, step)
        order[kept.n_steps] = row
        kept.n_steps += teaches(table, row)
    cdef OnlineReport report
    succeeded(call, call.kernels.learn_online(&call.team, table, &kept, &report))


cdef Py_ssize_t lay_grid(
    Call* call, Grid* grid, const Py_ssize_t* shape, int n_axes, int lattice, int wraps
) noexcept nogil:
    """The grid of `instar.Lattice`. Returns the number of units."""
    cdef Py_ssize_t unit, rest, n_units = 1
    cdef int axis
    if not require(call, shape != NULL and 1 <= n_axes <= MAX_AXES and 0 <= wraps < 1 << n_axes):
        return 0
    grid.n_axes = n_axes
    for axis in range(n_axes):
        if check_shape(call, n_units, shape[axis]):
            n_units *= shape[axis]
        grid.sides[axis] = shape[axis]
        grid.squared_spacings[axis] = 1
        grid.wraps[axis] = wraps >> axis & 1
    require(call, lattice == INSTAR_RECT or (
        lattice == INSTAR_HEX and n_axes == 2 and not (grid.wraps[0] and shape[0] % 2)
    ))
    cdef Py_ssize_t* coordinates = <Py_ssize_t*>zeros(call, n_units, n_axes * sizeof(Py_ssize_t))
    if coordinates == NULL:
        return 0
    for unit in range(n_units):
        rest = unit
        for axis in reversed(range(n_axes)):
            coordinates[unit * n_axes + axis] = rest % shape[axis]
            rest //= shape[axis]
    if lattice == INSTAR_HEX:  # whose coordinates count halves along a line
        grid.sides[1] *= 2
        grid.squared_spacings[0], grid.squared_spacings[1] = 0.75, 0.25
        for unit in range(n_units):
            coordinates[2 * unit + 1] = 2 * coordinates[2 * unit + 1] + coordinates[2 * unit] % 2
    grid.coordinates = coordinates
    return n_units


cdef int som_steps(
    Py_ssize_t real_bytes, const void* rows, Py_ssize_t n_rows, Py_ssize_t n_features,
    const double* weights, const Py_ssize_t* order, Py_ssize_t n_steps, const double* rates,
    const double* sigmas, double* centers, const Py_ssize_t* shape, int n_axes, int lattice,
    int wraps, int neighborhood, int metric,
) noexcept nogil:
    cdef Call call
    begin(&call, real_bytes, 1)
    cdef KohonenSettings settings
    memset(&settings, 0, sizeof(settings))
    if require(&call, rates != NULL and sigmas != NULL and 0 <= neighborhood <= INSTAR_MEXICAN_HAT):
        settings.neighborhood = <Neighborhood>neighborhood
    cdef Py_ssize_t n_units = lay_grid(&call, &settings.grid, shape, n_axes, lattice, wraps)
    cdef Table table = admit(&call, rows, n_rows, n_features, metric, weights)
    cdef OnlineSteps steps = OnlineSteps(
        "kohonen", &settings, n_steps, order, rates, n_units, centers, NULL, 0, NULL
    )
    check_steps(&call, &table, &steps)
    check_range(&call, sigmas, n_steps, DBL_MAX)
    settings.sigmas = of_teaching_steps(&call, &table, &steps, sigmas)
    learn(&call, &table, &steps)
    return end(&call)


cdef int competitive_steps(
    Py_ssize_t real_bytes, const void* rows, Py_ssize_t n_rows, Py_ssize_t n_features,
    const double* weights, const Py_ssize_t* order, Py_ssize_t n_steps, const double* rates,
    double* centers, Py_ssize_t n_units, double* wins, double* shares, int balance, int metric,
) noexcept nogil:
    cdef Call call
    begin(&call, real_bytes, 1)
    cdef WinnerSettings settings = WinnerSettings(UNBALANCED, wins, NULL, shares)
    require(&call, wins != NULL and (shares != NULL or balance != INSTAR_CONSCIENCE))
    if require(&call, 0 <= balance <= INSTAR_RIVAL):
        settings.balance = <Balance>balance
    check_shape(&call, n_units, n_features)
    check_range(&call, wins, n_units, DBL_MAX)
    if balance == INSTAR_CONSCIENCE:
        check_range(&call, shares, n_units, 1 + ROUNDING_SLACK)
    cdef Table table = admit(&call, rows, n_rows, n_features, metric, weights)
    cdef OnlineSteps steps = OnlineSteps(
        "winner", &settings, n_steps, order, rates, n_units, centers, NULL, 0, NULL
    )
    check_steps(&call, &table, &steps)
    learn(&call, &table, &steps)
    return end(&call)
