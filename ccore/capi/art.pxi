# Adaptive resonance. The caller keeps the categories; their sizes are measured anew in each call.

cdef void check_scales(Call* call, const void* scales, Py_ssize_t n_features) noexcept nogil:
    cdef Py_ssize_t feature
    if require(call, scales != NULL):
        for feature in range(n_features):
            require_value(call, 0 <= cell_of(call, scales, feature) <= DBL_MAX)


cdef void check_constants(Call* call, const Table* table, const Network* network) noexcept nogil:
    """A feature without a scale must have one value, in the rows to be learned and the boxes."""
    if call.status != INSTAR_OK or network.scales == NULL:
        return
    cdef const void* first = network.prototypes if network.n_categories else <void*>table.values
    cdef Py_ssize_t row, feature
    cdef double cell
    for feature in range(table.n_features):
        if cell_of(call, network.scales, feature) != 0:
            continue
        for row in range(table.n_rows):
            cell = cell_of(call, table.values, row * table.n_features + feature)
            require_value(call, cell == cell_of(call, first, feature))


cdef Network network_of(
    Call* call, Py_ssize_t n_features, int geometry, double choice, double threshold,
    const void* scales, const void* prototypes, Py_ssize_t n_categories, Py_ssize_t capacity,
    Py_ssize_t blank,
) noexcept nogil:
    cdef Network network
    memset(&network, 0, sizeof(Network))
    check_shape(call, capacity, n_features)
    require(call, prototypes != NULL and 0 <= n_categories <= capacity)
    if not require(call, -1 <= blank < n_categories):
        return network
    if geometry == INSTAR_ART1:
        require(call, 0 < choice <= DBL_MAX and fabs(threshold) <= DBL_MAX)
        network.geometry = call.kernels.find_geometry("templates")
        network.choice = choice
        network.threshold = threshold
    elif geometry == INSTAR_ART2A:
        require(call, 0 <= threshold <= 1)
        network.geometry = call.kernels.find_geometry("directions")
        network.threshold = threshold
    elif geometry == INSTAR_FUZZY_ART:
        require(call, 0 <= choice <= DBL_MAX and blank == -1)
        check_scales(call, scales, n_features)
        network.geometry = call.kernels.find_geometry("boxes")
        network.choice = choice
        network.scales = scales
    if not require(call, network.geometry != NULL):
        return network

    if n_categories > 0 and not network.geometry.holds_bits:
        check_centers(call, prototypes, n_categories, network.geometry.prototype_length(n_features))
    network.prototypes = <void*>prototypes
    network.zero_category = blank
    network.n_categories, network.capacity = n_categories, capacity
    network.sizes = <double*>zeros(call, capacity, sizeof(double))
    cdef Py_ssize_t category
    if call.status == INSTAR_OK:
        for category in range(n_categories):
            network.sizes[category] = NAN
    return network


cdef int art_learn(
    Py_ssize_t real_bytes, const void* rows, Py_ssize_t n_rows, Py_ssize_t n_features,
    const Py_ssize_t* row_classes, int geometry, double vigilance, double learning_rate,
    double choice, double threshold, const void* scales, void* prototypes, Py_ssize_t* classes,
    Py_ssize_t* n_categories, Py_ssize_t* blank, Py_ssize_t capacity, Py_ssize_t max_categories,
    Py_ssize_t* labels, int n_threads,
) noexcept nogil:
    cdef Call call
    cdef Py_ssize_t row, next_row = 0
    begin(&call, real_bytes, n_threads)
    require(&call, n_categories != NULL and blank != NULL and labels != NULL)
    require(&call, 0 <= vigilance <= 1 and 0 <= learning_rate <= 1 and max_categories >= 0)
    require(&call, (row_classes == NULL) == (classes == NULL))
    require(&call, classes == NULL or geometry == INSTAR_FUZZY_ART)
    cdef Table table = admit(&call, rows, n_rows, n_features, INSTAR_EUCLIDEAN, NULL)
    if call.status != INSTAR_OK or not require(&call, 0 <= n_categories[0] <= capacity):
        return end(&call)
    # Scratch follows the capacity, of which these rows can fill only so much.
    cdef Network network = network_of(
        &call, n_features, geometry, choice, threshold, scales, prototypes, n_categories[0],
        n_categories[0] + min(capacity - n_categories[0], n_rows), blank[0],
    )
    network.vigilance = vigilance
    network.learning_rate = learning_rate
    network.classes = classes
    network.max_categories = max_categories if max_categories else PY_SSIZE_T_MAX
    check_constants(&call, &table, &network)
    check_indices(&call, row_classes, n_rows, PY_SSIZE_T_MAX)
    if check_indices(&call, classes, network.n_categories, PY_SSIZE_T_MAX):
        succeeded(&call, call.kernels.resonate(
            &call.team, &table, &network, row_classes, labels, &next_row
        ))
        n_categories[0] = network.n_categories
        blank[0] = network.zero_category
        for row in range(next_row, n_rows):
            labels[row] = -1
        require_or(&call, next_row == n_rows, INSTAR_FULL)
    return end(&call)


cdef int art_predict(
    Py_ssize_t real_bytes, const void* rows, Py_ssize_t n_rows, Py_ssize_t n_features,
    int geometry, double choice, double threshold, const void* scales, const void* prototypes,
    Py_ssize_t n_categories, Py_ssize_t blank, Py_ssize_t* labels, double* choices, int n_threads,
) noexcept nogil:
    cdef Call call
    begin(&call, real_bytes, n_threads)
    require(&call, labels != NULL)
    cdef Table table = admit(&call, rows, n_rows, n_features, INSTAR_EUCLIDEAN, NULL)
    cdef Network network = network_of(
        &call, n_features, geometry, choice, threshold, scales, prototypes, n_categories,
        n_categories, blank,
    )
    if choices == NULL:
        choices = <double*>zeros(&call, n_rows, sizeof(double))
    if call.status == INSTAR_OK:
        succeeded(&call, call.kernels.choose_categories(
            &call.team, &table, &network, labels, choices
        ))
    return end(&call)
