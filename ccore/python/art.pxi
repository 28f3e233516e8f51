# Adaptive resonance, as Python calls it.

OUTCOMES = ("taught", "refused", "evicting")


cdef int read_network(Rows rows, Network* network, source) except -1:
    cdef bytes name = source.geometry.encode()
    cdef const Geometry* geometry = rows.kernels.find_geometry(name)
    if geometry == NULL:
        raise ValueError(
            f"the geometry {source.geometry!r} is unknown: its file must call add_geometry, "
            "and kernels/module.pxi start it"
        )
    cdef Py_ssize_t capacity = len(source.sizes)
    cdef Py_ssize_t n_items = capacity * geometry.prototype_length(rows.table.n_features)
    network[0] = Network(
        geometry=geometry,
        vigilance=source.vigilance,
        choice=source.choice,
        learning_rate=source.learning_rate,
        threshold=source.threshold,
        scales=address(source.scales, rows.kind, rows.table.n_features),
        n_categories=min(source.n_categories, capacity),
        capacity=capacity,
        max_categories=source.max_categories,
        zero_category=source.zero_category,
        n_refused=0,
        prototypes=address(source.prototypes, WORD if geometry.holds_bits else rows.kind, n_items),
        sizes=doubles(source.sizes, capacity),
        classes=indices(source.classes, capacity),
        counts=NULL,
        means=NULL,
        halflife=0,
        evicts=False,
        outcomes=NULL,
    )
    return 0


cdef int read_counts(Rows rows, Network* network, source) except -1:
    network.counts = doubles(source.counts, network.capacity)
    network.means = doubles(source.means, network.capacity * rows.table.n_features)
    network.halflife = source.halflife
    network.evicts = source.evicts
    return 0


cdef write_network(const Network* network, source):
    source.n_categories = network.n_categories
    source.zero_category = network.zero_category
    source.n_refused += network.n_refused


def resonate(Rows rows not None, source, classes, labels, Py_ssize_t next_row, outcomes=None):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Network network
    read_network(rows, &network, source)
    read_counts(rows, &network, source)
    network.outcomes = <int16_t*>address(outcomes, INT16, rows.table.n_rows, PyBUF_WRITABLE)
    cdef const Py_ssize_t* targets = indices(classes, rows.table.n_rows)
    cdef Py_ssize_t* out = indices(labels, rows.table.n_rows, PyBUF_WRITABLE)
    with nogil:
        status = rows.kernels.resonate(
            &caller.team, &rows.table, &network, targets, out, &next_row
        )
    finish(status)
    write_network(&network, source)
    return next_row


def resonate_row(Rows row not None, source, classes, labels, outcomes):
    """A feeder's step. Returns False, with nothing changed, if the arrays have no room for it."""
    cdef Network network
    read_network(row, &network, source)
    read_counts(row, &network, source)
    cdef Py_ssize_t* label_out = indices(labels, row.table.n_rows, PyBUF_WRITABLE)
    cdef int16_t* outcome_out = <int16_t*>address(outcomes, INT16, 1, PyBUF_WRITABLE)
    cdef Py_ssize_t label = 0, n_taken = 0
    cdef int16_t outcome = TAUGHT
    network.outcomes = &outcome
    finish(row.kernels.resonate(
        &shared.team, &row.table, &network, indices(classes, 1), &label, &n_taken
    ))
    if n_taken == 0:
        return False
    write_network(&network, source)
    label_out[0] = label
    outcome_out[0] = outcome
    return True


def choose_categories(Rows rows not None, source, labels, choices):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Network network
    read_network(rows, &network, source)
    cdef Py_ssize_t* found = indices(labels, rows.table.n_rows, PyBUF_WRITABLE)
    cdef double* values = doubles(choices, rows.table.n_rows, PyBUF_WRITABLE)
    with nogil:
        status = rows.kernels.choose_categories(
            &caller.team, &rows.table, &network, found, values
        )
    finish(status)


def category_outlier_scores(Rows rows not None, source, scores):
    cdef PythonTeam caller = team_of(rows.n_threads)
    cdef Network network
    read_network(rows, &network, source)
    read_counts(rows, &network, source)
    cdef double* out = doubles(scores, rows.table.n_rows, PyBUF_WRITABLE)
    with nogil:
        status = rows.kernels.category_outlier_scores(&caller.team, &rows.table, &network, out)
    finish(status)
