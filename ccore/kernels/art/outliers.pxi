# Outlier scores of a network: see search/outliers.pxi.
#
# The distance to a category is 1 - overlap / max(|I|, |w|). Where the network keeps means, each
# category stands as the one that its mean would found, for a box says little of where its rows lie.

cdef struct CategoryOutliers:
    Resonance resonance
    const double* shares
    double* overlaps  # (n_workers, n_categories, PANEL_ROWS)
    double* distances  # (n_workers, n_categories and their pads)
    double* scores


cdef void shrink_to_means(Resonance* job, Arena* arena) noexcept nogil:
    """Give the job's network new arrays, of such categories."""
    cdef Network* network = job.network
    cdef Inputs inputs = job.inputs[0]
    cdef Py_ssize_t at, first, r, n_features = inputs.table.n_features
    cdef Py_ssize_t count = network.n_categories
    cdef real* means = <real*>take(arena, count * n_features, sizeof(real))
    cdef char* prototypes = <char*>take(arena, count, inputs.prototype_bytes)
    cdef double* sizes = <double*>take(arena, count, sizeof(double))
    if arena.failed:
        return
    for at in range(count * n_features):
        means[at] = <real>network.means[at]
    cdef Table table = dense_table(means, count, n_features, EUCLIDEAN)
    inputs.table = &table
    for first from 0 <= first < count by PANEL_ROWS:
        load_panel(job, &inputs, first, count)
        for r in range(inputs.n_rows):
            at = first + r
            job.formulas.copy(network, &inputs, r, prototypes + at * inputs.prototype_bytes)
            sizes[at] = inputs.sizes[r]
    network.prototypes = prototypes
    network.sizes = sizes


cdef void category_outlier_span(
    void* context, Py_ssize_t start, Py_ssize_t stop, int worker
) noexcept nogil:
    cdef const CategoryOutliers* outliers = <CategoryOutliers*>context
    cdef const Resonance* job = &outliers.resonance
    cdef const Network* network = job.network
    cdef Inputs inputs = job.inputs[worker]
    cdef Py_ssize_t row, r, category, count = network.n_categories
    cdef double* overlaps = outliers.overlaps + worker * count * PANEL_ROWS
    cdef double* distances = outliers.distances + worker * round_up(count, WIDE_LANES)
    cdef double distance, size
    for row from start <= row < stop by PANEL_ROWS:
        load_panel(job, &inputs, row, stop)
        job.formulas.overlap(network, &inputs, 0, 0, count, overlaps)
        for r in range(inputs.n_rows):
            for category in range(count):
                size = max(inputs.sizes[r], network.sizes[category])
                distance = max(1 - overlaps[category * PANEL_ROWS + r] / size, 0.0)
                distances[category] = 1 if inputs.sizes[r] == 0 else min(distance, DBL_MAX)
            if network.zero_category >= 0:
                distances[network.zero_category] = inputs.sizes[r] > 0
            outliers.scores[row + r] = mean_to_bulk(distances, outliers.shares, count)


cdef Status category_outlier_scores(
    Team* team, const Table* table, Network* network, double* scores
) noexcept nogil:
    cdef Arena arena = Arena(NULL, False)
    cdef CategoryOutliers outliers
    cdef Network own = network[0]
    cdef Py_ssize_t count = network.n_categories, n_padded = round_up(count, WIDE_LANES)
    cdef int n_panels = <int>min(<Py_ssize_t>team.n_threads, table.n_rows // PANEL_ROWS + 1)
    open_resonance(&outliers.resonance, &arena, table, &own, n_panels)
    if own.means != NULL and not arena.failed:
        shrink_to_means(&outliers.resonance, &arena)
    outliers.shares = take_shares(&arena, network.counts, count)
    outliers.overlaps = <double*>take(&arena, n_panels * count * PANEL_ROWS, sizeof(double))
    outliers.distances = <double*>take(&arena, n_panels * n_padded, sizeof(double))
    outliers.scores = scores
    if arena.failed:
        return release(&arena, NO_MEMORY)
    cdef Py_ssize_t cost = (count + 16) * (pair_cost(&outliers.resonance) + 24)
    return release(
        &arena, for_spans(team, category_outlier_span, &outliers, table.n_rows, cost, PANEL_ROWS)
    )
