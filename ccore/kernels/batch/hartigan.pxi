# Hartigan's rule for k-means: a row changes cluster if that lowers the inertia once both means
# have followed it. Each move changes what the next row sees, so one thread takes them in order.
#
# It passes over a row that was found to stay, if none of that row's choices has changed since. So
# all threads first look through a run of rows, and leave it only those that may move.

cdef extern from *:
    # A row stays unless it leaves this share of its cluster's weight. Less may be only rounding.
    const double LEAST_SHARE_LEFT "1e-6"
    # A mean's scale stays within this factor of 1, or its square would keep too few digits.
    const double MOST_SCALE "4.0"
    const double MOST_SCALED_SHARE "0.5"  # a row that has more of its cluster is expanded


cdef struct Hartigan:
    const Table* table
    double* means  # (n_units, n_features)
    double* weights
    # For sparse rows, else null. A mean is then its scale times its row of `means`, so that a move
    # changes only the row's own features.
    double* scales
    double* squares  # of those rows
    const Py_ssize_t* choices  # (n_rows, n_choices)
    Py_ssize_t n_choices
    Py_ssize_t* labels
    Py_ssize_t first_row  # of the run
    Py_ssize_t n_moves  # so far, which serves as a clock
    Py_ssize_t* changed_at  # for each unit
    Py_ssize_t* stayed_at  # for each row; -1 at first


cdef inline double square_from_mean(
    const Hartigan* job, Py_ssize_t unit, Py_ssize_t row, double factor
) noexcept nogil:
    cdef const double* mean = job.means + unit * job.table.n_features
    if job.scales == NULL:
        return squared_distance(load_row(job.table, row), factor, mean, job.table.n_features)
    cdef double scale = job.scales[unit]
    cdef double square = sparse_squared_distance(
        job.table, row, factor / scale, mean, job.squares[unit]
    )
    return scale * scale * square


cdef inline double square_of_mean(const Hartigan* job, Py_ssize_t unit) noexcept nogil:
    if job.scales == NULL:
        return square_of(job.means + unit * job.table.n_features, job.table.n_features)
    return job.scales[unit] * job.scales[unit] * job.squares[unit]


cdef inline double rise_in_inertia(
    const Hartigan* job, Py_ssize_t unit, Py_ssize_t row, double factor, double weight
) noexcept nogil:
    """If a row joined the cluster; or left it, given a negative weight."""
    cdef double before = job.weights[unit], after = before + weight
    cdef double rise = weight * (before / after) * square_from_mean(job, unit, row, factor)
    if job.table.metric != COSINE:
        return rise
    # Unit vectors have the scatter S = W (1 - |m|^2) about their mean m, and the inertia
    # 2 W (1 - |m|) = 2 S / (1 + |m|) about its direction.
    cdef double square = square_of_mean(job, unit)
    cdef double scatter = before * (1 - square)
    cdef double new_square = max(0.0, 1 - (scatter + rise) / after)
    return 2 * (scatter + rise) / (1 + sqrt(new_square)) - 2 * scatter / (1 + sqrt(square))


cdef void reset_scale(const Hartigan* job, Py_ssize_t unit) noexcept nogil:
    cdef Py_ssize_t feature, n_features = job.table.n_features
    cdef double* mean = job.means + unit * n_features
    for feature in range(n_features):
        mean[feature] *= job.scales[unit]
    job.scales[unit] = 1
    job.squares[unit] = square_of(mean, n_features)


cdef void shift_scaled_mean(
    const Hartigan* job, Py_ssize_t unit, Cells cells, double factor, double share
) noexcept nogil:
    cdef double* mean = job.means + unit * job.table.n_features
    cdef double change, growth = 0
    cdef Py_ssize_t at
    job.scales[unit] *= 1 - share
    for at in range(cells.count):
        change = share * factor / job.scales[unit] * cells.numbers[at]
        growth += change * (2 * mean[cells.features[at]] + change)
        mean[cells.features[at]] += change
    job.squares[unit] += growth
    if not 1 / MOST_SCALE < job.scales[unit] < MOST_SCALE:
        reset_scale(job, unit)


cdef inline void shift_mean(
    const Hartigan* job, Py_ssize_t unit, Py_ssize_t row, double factor, double weight
) noexcept nogil:
    cdef Py_ssize_t feature, n_features = job.table.n_features
    cdef double* mean = job.means + unit * n_features
    job.weights[unit] += weight
    cdef double share = weight / job.weights[unit]
    if job.scales != NULL:
        if share <= MOST_SCALED_SHARE:
            shift_scaled_mean(job, unit, cells_of(job.table, row), factor, share)
            return
        reset_scale(job, unit)
    cdef const real* cells = load_row(job.table, row)
    for feature in range(n_features):
        mean[feature] += share * (factor * cells[feature] - mean[feature])
    if job.scales != NULL:
        job.squares[unit] = square_of(mean, n_features)


cdef inline bint may_move(const Hartigan* job, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t at, latest = job.changed_at[job.labels[row]]
    for at in range(row * job.n_choices, (row + 1) * job.n_choices):
        latest = max(latest, job.changed_at[job.choices[at]])
    return latest > job.stayed_at[row]


cdef Py_ssize_t best_choice(const Hartigan* job, Py_ssize_t row) noexcept nogil:
    """Which may be the row's own cluster; and then that is noted."""
    cdef const Py_ssize_t* choices = job.choices + row * job.n_choices
    cdef Py_ssize_t at, home = job.labels[row], best = home
    cdef double weight = weight_of(job.table, row), factor = inverse_length_of(job.table, row)
    cdef double rise, least
    if 0 < weight < (1 - LEAST_SHARE_LEFT) * job.weights[home]:
        least = -rise_in_inertia(job, home, row, factor, -weight)
        for at in range(job.n_choices):
            if choices[at] != home:
                rise = rise_in_inertia(job, choices[at], row, factor, weight)
                if rise < least:
                    best = choices[at]
                    least = rise
    if best == home:
        job.stayed_at[row] = job.n_moves
    return best


cdef void look_ahead(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef Hartigan job = (<Hartigan*>context)[0]
    cdef Py_ssize_t row
    job.table = reader_of(job.table, worker)
    for row in range(job.first_row + start, job.first_row + stop):
        if may_move(&job, row):
            best_choice(&job, row)


cdef void move_row(Hartigan* job, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t home = job.labels[row], best = best_choice(job, row)
    cdef double weight = weight_of(job.table, row), factor = inverse_length_of(job.table, row)
    if best != home:
        shift_mean(job, home, row, factor, -weight)
        shift_mean(job, best, row, factor, weight)
        job.labels[row] = best
        job.n_moves += 1
        job.changed_at[home] = job.changed_at[best] = job.n_moves


cdef Status sweep_rows(Team* team, Hartigan* job, Py_ssize_t n_units) noexcept nogil:
    cdef Py_ssize_t first, row, count, n_rows = job.table.n_rows
    cdef Py_ssize_t cost = 16 * job.n_choices * (cells_per_row(job.table) + MEASURING_OVERHEAD)
    cdef Py_ssize_t run = min(n_units // UNITS_PER_ROW_AHEAD, MOST_TASK_COST // cost) + 1
    cdef bint is_shared = threads_for(team, run, cost) > 1
    if not is_shared:
        run = MOST_TASK_COST // cost + 1
    for first from 0 <= first < n_rows by run:
        job.first_row = first
        count = min(run, n_rows - first)
        if team.should_stop(team):
            return INTERRUPTED
        if is_shared:
            for_short_spans(team, look_ahead, job, count, cost, INDICES_PER_LINE)
        for row in range(first, first + count):
            if may_move(job, row):
                move_row(job, row)
    return DONE


cdef Status hartigan(
    Team* team, const Table* table, const Py_ssize_t* choices, Py_ssize_t n_choices,
    Py_ssize_t* labels, double* means, double* weights, Py_ssize_t n_units, Py_ssize_t most_sweeps,
) noexcept nogil:
    """Sweep the rows until none moves. `choices` is (n_rows, n_choices).

    `labels`, and the clusters' `means` and `weights`, must agree, and are updated in place.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef Hartigan job = Hartigan(
        table, means, weights, NULL, NULL, choices, n_choices, labels, 0, 0, NULL, NULL
    )
    cdef Py_ssize_t unit, n_scaled = n_units if is_sparse(table) else 0, n_moves_before = -1
    cdef Status status = DONE
    job.changed_at = <Py_ssize_t*>take(&arena, n_units, sizeof(Py_ssize_t))
    job.stayed_at = <Py_ssize_t*>take(&arena, table.n_rows, sizeof(Py_ssize_t))
    if is_sparse(table):
        job.scales = <double*>take(&arena, n_units, sizeof(double))
        job.squares = <double*>take(&arena, n_units, sizeof(double))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    memset(job.changed_at, 0, n_units * sizeof(Py_ssize_t))
    memset(job.stayed_at, -1, table.n_rows * sizeof(Py_ssize_t))
    for unit in range(n_scaled):
        job.scales[unit] = 1
        reset_scale(&job, unit)
    for _ in range(most_sweeps):
        if status == DONE and job.n_moves > n_moves_before:
            n_moves_before = job.n_moves
            status = sweep_rows(team, &job, n_units)
    for unit in range(n_scaled):
        reset_scale(&job, unit)
    return release(&arena, status)
