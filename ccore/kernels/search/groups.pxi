# Many units in groups, most of which a row need not meet.
#
# Each group has a pivot. For the pivots h and g of two groups, let
#
#   t(p) = |p - h|^2 - |p - g|^2.
#
# That is linear in p, with a slope of 2 |g - h|: call this the gradient. Call the least t of any
# unit in g's group its edge. Then for a row x and each unit w of that group,
#
#   gradient |x - w| >= t(w) - t(x) >= edge + |x - g|^2 - |x - h|^2.
#
# So the group holds nothing within u of x if
#
#   |x - g|^2 > |x - h|^2 - edge + gradient u.
#
# Any pivots will do, and any h. The bound is tight where h is the row's nearest pivot: its home.
#
# The squares are scores of the direct screen. Each of the four terms is first moved the safe way by
# a Margin, so a unit that would tie is never passed over.

cdef struct Group:
    Codebook book
    Packing packing
    const Py_ssize_t* units  # the number of each among all


cdef struct Groups:
    Py_ssize_t count  # zero if the units are not grouped
    Group* all
    Codebook pivots
    Codebook widest  # which gives the size of a block that serves them all
    double* origin  # of the rounded screens, or null if none has one
    real* edges  # (count, pivots.n_padded): by home, and then by group
    real* gradients  # the same
    Margin margin


cdef struct Grouping:
    Groups* groups
    Table units  # in the groups' order
    Table like
    Py_ssize_t* order
    const real* centers
    const real* pivots
    Block** blocks


cdef bint grouping_pays(const Table* like, Py_ssize_t n_units) noexcept nogil:
    return (
        is_roundable(like)
        and like.observed == NULL
        and n_units >= LEAST_UNITS_TO_GROUP
        and like.n_rows >= LEAST_ROWS_TO_GROUP
    )


cdef void bound_group(const Grouping* job, Py_ssize_t g, Block* block) noexcept nogil:
    """Find its edge and its gradient from every home."""
    cdef const Groups* groups = job.groups
    cdef Py_ssize_t r, home, n_padded = groups.pivots.n_padded, n_features = job.like.n_features
    cdef Py_ssize_t start = groups.all[g].units - job.order
    cdef Py_ssize_t stop = start + groups.all[g].book.n_units
    cdef real* edges = groups.edges + (groups.count + g) * n_padded
    cdef const real* scores
    cdef vec own, edge
    for home from 0 <= home < groups.count by LANES:
        v_store(edges + home, v_set(INFINITY))
    while start < stop:
        start = fill_block(block, start, stop)
        screen_direct(&groups.pivots, &job.units, block)
        for r in range(block.n_rows):
            scores = block.scores + r * n_padded
            own = v_set(at_most(scores[g], groups.margin))
            for home from 0 <= home < groups.count by LANES:
                edge = v_sub(at_least(v_load(scores + home), groups.margin), own)
                v_store(edges + home, v_min(edge, v_load(edges + home)))

    cdef const real* pivot = job.pivots + g * n_features
    cdef double length, factor = center_factor(&groups.pivots, pivot)
    for home in range(groups.count):
        groups.edges[home * n_padded + g] = edges[home]
        length = sqrt(
            squared_distance(pivot, factor, groups.pivots.exact + home * n_features, n_features)
            + SQUARES_FADE
        )
        groups.gradients[home * n_padded + g] = at_most(2 * length, groups.margin)


cdef void fill_groups(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Grouping* job = <Grouping*>context
    cdef Py_ssize_t g, first, at, n_features = job.like.n_features
    cdef Group* group
    cdef real* sorted_units
    for g in range(start, stop):
        group = job.groups.all + g
        first = group.units - job.order
        sorted_units = <real*>plain_row(&job.units, first)
        for at in range(group.book.n_units):
            memcpy(
                sorted_units + at * n_features, job.centers + group.units[at] * n_features,
                n_features * sizeof(real),
            )
            if job.units.inverse_lengths != NULL:
                (<double*>job.units.inverse_lengths)[first + at] = inverse_length(
                    sorted_units + at * n_features, n_features
                )
        pack_screens(NULL, &group.packing, &job.like, sorted_units)
        bound_group(job, g, job.blocks[worker])


cdef void take_groups(
    Grouping* job, Arena* keeper, const Py_ssize_t* ends, Py_ssize_t n_leaves, real* pivots
) noexcept nogil:
    """A group for each leaf that has units."""
    cdef Groups* groups = job.groups
    cdef Py_ssize_t leaf, start = 0, widest = n_leaves, n_features = job.like.n_features
    cdef Group* group
    cdef bint any_rounded = False
    for leaf in range(n_leaves):
        if ends[leaf] == start:
            continue
        group = groups.all + groups.count
        group.units = job.order + start
        open_codebook(&group.book, &job.like, ends[leaf] - start)
        open_packing(&group.packing, &group.book, keeper, &job.like, NULL)
        memmove(
            pivots + groups.count * n_features, pivots + leaf * n_features,
            n_features * sizeof(real),
        )
        any_rounded |= group.book.rounded_panel != NULL
        widest = max(widest, group.book.n_units)
        groups.count += 1
        start = ends[leaf]
    groups.origin = job.like.origin if any_rounded else NULL
    open_codebook(&groups.widest, &job.like, widest)


cdef Status group_units(
    Team* team, Arena* keeper, const Table* like, const real* centers, Py_ssize_t n_units,
    Groups* groups,
) noexcept nogil:
    """Fill `groups`, which are zeros, in memory from `keeper`."""
    cdef Arena arena = Arena(NULL, False)
    cdef Py_ssize_t n_features = like.n_features
    cdef Py_ssize_t n_leaves = min(n_units // USUAL_GROUP_SIZE, <Py_ssize_t>(2 * sqrt(n_units)))
    cdef Py_ssize_t n_bounds = n_leaves * round_up(n_leaves, TILE_LANES)
    cdef Grouping job
    cdef Table units
    job.groups = groups
    job.centers = centers
    job.order = <Py_ssize_t*>take(keeper, n_units, sizeof(Py_ssize_t))
    job.like = like[0]
    job.like.origin = <double*>take(keeper, n_features, sizeof(double))
    groups.all = <Group*>take(keeper, n_leaves, sizeof(Group))
    groups.edges = <real*>take(keeper, 2 * n_bounds, sizeof(real))  # and then their transpose
    groups.gradients = <real*>take(keeper, n_bounds, sizeof(real))
    groups.margin = margin_for(like)
    cdef real* pivots = <real*>take(&arena, n_leaves * n_features, sizeof(real))
    cdef Py_ssize_t* ends = <Py_ssize_t*>take(&arena, n_leaves, sizeof(Py_ssize_t))
    job.units = dense_table(
        take(&arena, n_units * n_features, sizeof(real)), n_units, n_features, like.metric
    )
    if like.metric == COSINE:
        job.units.inverse_lengths = <double*>take(&arena, n_units, sizeof(double))
    if arena.failed or keeper.failed:
        return release(&arena, NO_MEMORY)
    memset(groups.edges, 0, n_bounds * sizeof(real))
    memset(groups.gradients, 0, n_bounds * sizeof(real))

    cdef Status status = view_centers(team, &arena, like, centers, n_units, &units)
    if status == DONE:
        status = find_middle(&units, job.like.origin)
    if status == DONE:
        status = split_rows(team, &units, NULL, 0, n_leaves, pivots, job.order, ends)
    if status != DONE:
        return release(&arena, status)
    take_groups(&job, keeper, ends, n_leaves, pivots)
    job.pivots = pivots
    open_codebook(&groups.pivots, like, groups.count)
    take_exact(&groups.pivots, keeper, pivots)
    take_panel(&groups.pivots, keeper)
    cdef Py_ssize_t cost = n_units // groups.count * (groups.count + 32) * n_features
    job.blocks = take_blocks_for(
        threads_for(team, groups.count, cost), &arena, &groups.pivots, USUAL_GROUP_SIZE
    )
    if arena.failed or keeper.failed:
        return release(&arena, NO_MEMORY)
    pack_panel(&groups.pivots)
    return release(&arena, for_spans(team, fill_groups, &job, groups.count, cost, 1))
