# Splitting rows from the top down, into cells of about equal count.
#
# A node is a run of rows in `order`, and the leaves that they are to fill. It fits a few centres
# to a sample of its rows, gives every row to the nearest, and shares out its leaves by count.
# Each node depends on its own rows alone, so the tree does not depend on the threads.

cdef struct Node:
    Py_ssize_t start  # in `order`
    Py_ssize_t stop
    Py_ssize_t n_leaves
    Status status


cdef struct Tree:
    const Table* table
    const double* fillers  # for any gaps
    uint64_t seed
    Py_ssize_t* order
    real* centers  # of each leaf; until then, those of a node's children start at its first leaf
    Node* nodes  # each at its first leaf
    Py_ssize_t* children  # for each row, that of its present node
    Py_ssize_t* spare  # as long as `order`: a node's sample, and then its rows in their new order
    Py_ssize_t* waiting  # the first leaves of the nodes that are split side by side


cdef Py_ssize_t draw_from_node(const Tree* tree, const Node* node, Py_ssize_t count) noexcept nogil:
    """List a row from each of `count` even stretches in `spare`, or all rows. Returns how many."""
    cdef Py_ssize_t at, first, length, n_rows = node.stop - node.start
    count = min(count, n_rows)
    for at in range(count):
        first = node.start + at * n_rows // count
        length = node.start + (at + 1) * n_rows // count - first
        first += <Py_ssize_t>(length * scrambled(tree.seed + first + node.n_leaves * n_rows))
        tree.spare[node.start + at] = tree.order[first]
    return count


cdef Status fit_children(
    Team* team, const Tree* tree, const Table* table, const Node* node, real* centers,
    Py_ssize_t n_children,
) noexcept nogil:
    """A few steps of k-means on a sample, from random rows: those make the most even cells."""
    cdef Arena arena = Arena(NULL, False)
    cdef Status status = DONE
    cdef Py_ssize_t at, row, child, n_features = table.n_features
    cdef const Py_ssize_t* sample = tree.spare + node.start
    cdef double weights[MOST_CHILDREN]
    cdef double* sums = <double*>take(&arena, n_children * n_features, sizeof(double))
    cdef real* scratch = <real*>take(&arena, n_features, sizeof(real))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    cdef Py_ssize_t n_sampled = draw_from_node(tree, node, n_children)
    for child in range(n_children):
        copy_filled(table, sample[child % n_sampled], tree.fillers, centers + child * n_features)

    n_sampled = draw_from_node(tree, node, SAMPLED_ROWS_PER_CHILD * n_children)
    for _ in range(N_STEPS_PER_SPLIT):
        status = search_listed(team, table, sample, n_sampled, centers, n_children, tree.children)
        if status != DONE:
            break
        memset(sums, 0, n_children * n_features * sizeof(double))
        memset(weights, 0, sizeof(weights))
        for at in range(n_sampled):
            row = sample[at]
            child = tree.children[row]
            weights[child] += weight_of(table, row)
            add_point(
                table, row, weight_of(table, row), tree.fillers, scratch, sums + child * n_features
            )
        for child in range(n_children):
            if weights[child] > 0:
                for at in range(child * n_features, (child + 1) * n_features):
                    centers[at] = <real>(sums[at] / weights[child])
    return release(&arena, status)


cdef void sort_by_child(
    const Tree* tree, const Node* node, Node* children, Py_ssize_t n_children
) noexcept nogil:
    cdef Py_ssize_t slot, child, start = node.start
    cdef Node* home
    memset(children, 0, n_children * sizeof(Node))
    for slot in range(node.start, node.stop):
        children[tree.children[tree.order[slot]]].stop += 1
    for child in range(n_children):
        children[child].start = start
        start += children[child].stop
        children[child].stop = children[child].start
    for slot in range(node.start, node.stop):
        home = children + tree.children[tree.order[slot]]
        tree.spare[home.stop] = tree.order[slot]
        home.stop += 1
    memcpy(tree.order + node.start, tree.spare + node.start, (start - node.start) * sizeof(start))


cdef void share_leaves(Node* children, Py_ssize_t n_children, Py_ssize_t n_leaves) noexcept nogil:
    """One to each child that has rows. Then each to the child whose cells would be the largest."""
    cdef Py_ssize_t child, largest
    cdef double size, greatest
    for child in range(n_children):
        children[child].n_leaves = children[child].stop > children[child].start
        n_leaves -= children[child].n_leaves
    for _ in range(n_leaves):
        largest, greatest = 0, 0
        for child in range(n_children):
            size = (children[child].stop - children[child].start) / (children[child].n_leaves + 0.5)
            if size > greatest:
                largest, greatest = child, size
        children[largest].n_leaves += 1


cdef Status split_node(
    Team* team, const Tree* tree, const Table* table, Py_ssize_t first_leaf
) noexcept nogil:
    """Put its children in its place. Rows that will not part keep one leaf, and the rest repeat
    that one's centre.
    """
    cdef Node children[MOST_CHILDREN]
    cdef Node node = tree.nodes[first_leaf]
    cdef Py_ssize_t child, leaf, n_children = node.n_leaves, n_features = table.n_features
    cdef real* centers = tree.centers + first_leaf * n_features
    if n_children > MOST_CHILDREN:
        n_children = min(n_children // USUAL_CHILDREN + 1, <Py_ssize_t>USUAL_CHILDREN)
    cdef Status status = fit_children(team, tree, table, &node, centers, n_children)
    if status == DONE:
        status = search_listed(
            team, table, tree.order + node.start, node.stop - node.start, centers, n_children,
            tree.children,
        )
    if status != DONE:
        return status
    sort_by_child(tree, &node, children, n_children)
    share_leaves(children, n_children, node.n_leaves)

    # The centres are first moved up over those without rows, so that none is overwritten below.
    cdef Py_ssize_t n_kept = 0, n_bytes = n_features * sizeof(real)
    for child in range(n_children):
        if children[child].n_leaves > 0:
            memmove(centers + n_kept * n_features, centers + child * n_features, n_bytes)
            children[n_kept] = children[child]
            n_kept += 1
    if n_kept == 1:
        for leaf in range(node.n_leaves):
            memmove(centers + leaf * n_features, centers, n_bytes)
            tree.nodes[first_leaf + leaf] = Node(node.stop, node.stop, 1, DONE)
        tree.nodes[first_leaf].start = node.start
        return DONE
    leaf = node.n_leaves
    for child in range(n_kept - 1, -1, -1):
        leaf -= children[child].n_leaves
        memmove(centers + leaf * n_features, centers + child * n_features, n_bytes)
        tree.nodes[first_leaf + leaf] = children[child]
    return DONE


cdef void split_waiting(
    void* context, Py_ssize_t start, Py_ssize_t stop, int worker
) noexcept nogil:
    cdef const Tree* tree = <Tree*>context
    cdef Team alone = lone_team()
    cdef Py_ssize_t first_leaf = tree.waiting[start]
    cdef Status status = split_node(&alone, tree, reader_of(tree.table, worker), first_leaf)
    tree.nodes[first_leaf].status = status


cdef Status split_level(
    Team* team, const Tree* tree, Py_ssize_t n_leaves, bint* has_split
) noexcept nogil:
    """Threads share the rows of a large node, and take the small nodes one each."""
    cdef Py_ssize_t at, leaf = 0, n_waiting = 0, n_rows = tree.table.n_rows
    cdef Py_ssize_t cost = USUAL_CHILDREN * (cells_per_row(tree.table) + MEASURING_OVERHEAD)
    cdef Status status = DONE
    cdef Node node
    has_split[0] = False
    while leaf < n_leaves and status == DONE:
        node = tree.nodes[leaf]
        if node.n_leaves > 1:
            has_split[0] = True
            if (node.stop - node.start) * NODES_PER_THREAD * team.n_threads > n_rows:
                status = split_node(team, tree, tree.table, leaf)
            else:
                tree.waiting[n_waiting] = leaf
                n_waiting += 1
        leaf += node.n_leaves
    if status != DONE or n_waiting == 0:
        return status
    cost *= n_rows // n_waiting + 1
    status = for_spans_of(1, team, split_waiting, <void*>tree, n_waiting, cost)
    for at in range(n_waiting):
        if status == DONE:
            status = tree.nodes[tree.waiting[at]].status
    return status


cdef Status split_rows(
    Team* team, const Table* table, const double* fillers, uint64_t seed, Py_ssize_t n_leaves,
    void* centers, Py_ssize_t* order, Py_ssize_t* ends,
) noexcept nogil:
    """Split the rows that have weight, of which there must be one, among `n_leaves` centres.

    `order`, (n_rows), gets those rows leaf by leaf, and `ends` the end of each leaf in that.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef Status status = DONE
    cdef Py_ssize_t row, leaf, n_listed = 0
    cdef Tree tree = Tree(table, fillers, seed, order, <real*>centers, NULL, NULL, NULL, NULL)
    tree.nodes = <Node*>take(&arena, n_leaves, sizeof(Node))
    tree.children = <Py_ssize_t*>take(&arena, table.n_rows, sizeof(Py_ssize_t))
    tree.spare = <Py_ssize_t*>take(&arena, table.n_rows, sizeof(Py_ssize_t))
    tree.waiting = <Py_ssize_t*>take(&arena, n_leaves, sizeof(Py_ssize_t))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    for row in range(table.n_rows):
        order[n_listed] = row
        n_listed += weight_of(table, row) > 0
    if n_listed == 0:
        return release(&arena, REFUSED)
    tree.nodes[0] = Node(0, n_listed, n_leaves, DONE)
    cdef bint has_split = n_leaves > 1
    if not has_split:
        status = split_node(team, &tree, table, 0)
    while has_split and status == DONE:
        status = split_level(team, &tree, n_leaves, &has_split)
    if status == DONE:
        for leaf in range(n_leaves):
            ends[leaf] = tree.nodes[leaf].stop
    return release(&arena, status)
