# Greedy k-means++. Each round draws a few trial rows, with odds in proportion to weight times
# squared distance from the centres so far, and keeps the one that lowers that sum most.
#
# A row with gaps is tried with those filled, but is measured by its observed cells alone.

cdef enum:
    SEEDING_SPAN = 1024  # fixed, so that the sums do not follow the thread count
    MOST_TRIALS = 32

cdef extern from *:
    # A row that is nearer its centre than half way to a trial cannot be nearer the trial.
    const double HALF_WAY_SQUARED "0.2499"  # a quarter, less enough for any rounding


cdef struct Seeding:
    const Table* table
    Codebook trials
    Block** blocks
    Py_ssize_t n_spans
    Py_ssize_t kept  # the trial that becomes a centre
    double* closest  # each row's squared distance to the nearest centre
    Py_ssize_t n_centers
    double* centers  # (n_centers, n_features); null for sparse rows, which are cheap to screen
    double* safe_squares  # for each centre: within this squared distance no trial can be nearer
    uint32_t* owners  # each row's nearest centre
    uint32_t* improvers  # for each row, a bit for each trial that is nearer than that
    double* gains  # (n_spans, MOST_TRIALS): what each trial would take off the potential
    double* potentials  # for each span, the weighted sum of `closest`


cdef inline double square_to_trial(
    const Seeding* job, const Table* table, Py_ssize_t trial, Py_ssize_t row
) noexcept nogil:
    cdef const double* point = job.trials.exact + trial * table.n_features
    if job.trials.is_sparse:
        return sparse_squared_distance(
            table, row, inverse_length_of(table, row), point, job.trials.squares[trial]
        )
    if has_gaps(table, row):
        return gapped_square(table, row, point)
    return squared_distance(
        load_row(table, row), inverse_length_of(table, row), point, table.n_features
    )


cdef inline Py_ssize_t fill_with_unsafe_rows(
    const Seeding* job, Block* block, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """Take the next rows that a trial may be nearer to. Returns the first that is left."""
    cdef Py_ssize_t count = 0
    cdef double safe_square
    while start < stop and count < block.capacity:
        block.rows[count] = start
        # Over the observed cells alone, a trial may be much nearer the centre.
        safe_square = 0 if has_gaps(job.table, start) else job.safe_squares[job.owners[start]]
        count += job.closest[start] > safe_square
        start += 1
    block.n_rows = count
    return start


cdef inline void screen_trials(
    const Seeding* job, const Table* table, Block* block, Py_ssize_t next_row
) noexcept nogil:
    """Score the trials, and set each row's limit by its nearest centre."""
    cdef const Codebook* book = &job.trials
    cdef Py_ssize_t r, n_codes = round_up(book.n_features, 2)
    cdef double to_score = 1
    if book.quantum > 0:
        if table.codes != NULL:
            block.upcoming.start = <const char*>(table.codes + next_row * n_codes)
            block.upcoming.stop = <const char*>(table.codes + (next_row + block.n_rows) * n_codes)
        screen_rounded(book, table, block)
        to_score = 1 / (book.quantum * book.quantum)
    else:
        screen_direct(book, table, block)
    for r in range(block.n_rows):
        block.limits[r] = job.closest[block.rows[r]] * to_score
    if book.has_gaps:  # the scores are not scaled up; or they are chords, which have no quantum
        for r in range(block.n_rows):
            if book.metric != COSINE:
                block.limits[r] /= stretch_of(table, block.rows[r])
            elif has_gaps(table, block.rows[r]):
                block.limits[r] = job.closest[block.rows[r]]
    widen_limits(block)


cdef inline void add_gains(
    const Seeding* job, const Table* table, const Block* block, double* gains
) noexcept nogil:
    """Measure the trials that a screened block leaves within each row's limit."""
    cdef Py_ssize_t rows[MOST_BLOCK_ROWS]
    cdef uint64_t shortlists[MOST_BLOCK_ROWS]  # a bit for each trial
    cdef Py_ssize_t r, row, trial, count = 0, n_trials = job.trials.n_units
    cdef uint64_t bits, all_trials = (<uint64_t>1 << n_trials) - 1
    cdef const real* scores
    cdef double gain
    for r in range(block.n_rows):
        scores = block.scores + r * job.trials.n_padded
        bits = 0
        for trial from 0 <= trial < n_trials by LANES:
            bits |= v_not_above(v_load(scores + trial), v_set(block.limits[r])) << trial
        rows[count], shortlists[count] = block.rows[r], bits & all_trials
        count += shortlists[count] != 0
    for r in range(count):
        prefetch_row(table, rows[r])
    for r in range(count):
        row, bits = rows[r], shortlists[r]
        while bits:
            trial = lowest_bit(bits)
            bits &= bits - 1
            gain = max(0.0, job.closest[row] - square_to_trial(job, table, trial, row))
            gains[trial] += weight_of(table, row) * gain
            job.improvers[row] |= <uint32_t>(gain > 0) << trial


cdef void try_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Seeding* job = <Seeding*>context
    cdef const Table* table = reader_of(job.table, worker)
    cdef Block* block = job.blocks[worker]
    cdef double* gains = job.gains + start // SEEDING_SPAN * MOST_TRIALS
    memset(gains, 0, MOST_TRIALS * sizeof(double))
    memset(job.improvers + start, 0, (stop - start) * sizeof(uint32_t))
    while start < stop:
        start = fill_with_unsafe_rows(job, block, start, stop)
        if block.n_rows > 0:
            screen_trials(job, table, block, start)
            add_gains(job, table, block, gains)


cdef void sum_potential(const Seeding* job, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef wide weights = w_set(1), total = w_set(0)
    cdef Py_ssize_t row
    for row from start <= row < stop by WIDE_LANES:
        if job.table.weights != NULL:
            weights = w_load_some(job.table.weights + row, stop - row)
        total = w_fma(w_load_some(job.closest + row, stop - row), weights, total)
    job.potentials[start // SEEDING_SPAN] = w_total(total)


cdef void keep_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Seeding* job = <Seeding*>context
    cdef const Table* table = reader_of(job.table, worker)
    cdef uint32_t kept = <uint32_t>1 << job.kept
    cdef Py_ssize_t row
    for row in range(start, stop):
        if job.improvers[row] & kept:
            job.closest[row] = square_to_trial(job, table, job.kept, row)
            job.owners[row] = <uint32_t>job.n_centers - 1
    sum_potential(job, start, stop)


cdef Py_ssize_t draw_row(const Seeding* job, double uniform) noexcept nogil:
    """The row at which the running potential passes a share of the whole; -1 if that is zero."""
    cdef Py_ssize_t span, row, found = -1, start = 0
    cdef double share, left = 0, left_at_start = 0
    for span in range(job.n_spans):
        left += job.potentials[span]
    left *= uniform
    for span in range(job.n_spans):
        if job.potentials[span] > 0 and left >= 0:
            start, left_at_start = span * SEEDING_SPAN, left
            left -= job.potentials[span]
    left = left_at_start
    for row in range(start, min(start + SEEDING_SPAN, job.table.n_rows)):
        share = weight_of(job.table, row) * job.closest[row]
        if share > 0:
            found = row
            left -= share
            if left < 0:
                break
    return found


cdef void find_safe_squares(const Seeding* job, const real* trials) noexcept nogil:
    cdef const Table* table = job.table
    cdef Py_ssize_t center, trial, n_trials = job.trials.n_units
    cdef const real* cells
    cdef double factor, square
    if job.centers == NULL or ROWS_PER_PAIR_TO_BOUND * job.n_centers * n_trials >= table.n_rows:
        memset(job.safe_squares, 0, job.n_centers * sizeof(double))
        return
    for center in range(job.n_centers):
        job.safe_squares[center] = INFINITY
    for trial in range(n_trials):
        cells = trials + trial * table.n_features
        factor = center_factor(&job.trials, cells)
        for center in range(job.n_centers):
            square = squared_distance(
                cells, factor, job.centers + center * table.n_features, table.n_features
            )
            job.safe_squares[center] = min(job.safe_squares[center], square * HALF_WAY_SQUARED)


cdef Py_ssize_t best_trial(const Seeding* job) noexcept nogil:
    cdef Py_ssize_t span, trial, best = 0
    cdef double gain, best_gain = 0
    for trial in range(job.trials.n_units):
        gain = 0
        for span in range(job.n_spans):
            gain += job.gains[span * MOST_TRIALS + trial]
        if gain > best_gain:
            best, best_gain = trial, gain
    return best


cdef Status kmeans_plus_plus(
    Team* team, const Table* table, const double* draws, Py_ssize_t n_units, Py_ssize_t n_trials,
    const double* fillers, Py_ssize_t* chosen,
) noexcept nogil:
    """Choose `n_units` rows, given (n_units, n_trials) uniform draws, and `fillers` for any gaps.

    Once every row lies on a centre, the first choice is repeated.
    """
    cdef Arena arena = Arena(NULL, False)
    cdef Status status = DONE
    cdef Py_ssize_t trial_rows[MOST_TRIALS]
    cdef Py_ssize_t unit, trial, row, n_rows = table.n_rows
    cdef Seeding job
    cdef Packing packing
    job.table = table
    job.n_spans = (n_rows + SEEDING_SPAN - 1) // SEEDING_SPAN
    open_codebook(&job.trials, table, n_trials)
    open_packing(&packing, &job.trials, &arena, table, NULL)
    cdef real* trials = <real*>take(&arena, n_trials * table.n_features, sizeof(real))
    job.blocks = take_blocks(&arena, &job.trials, n_rows, team)
    job.closest = <double*>take(&arena, n_rows, sizeof(double))
    job.centers = NULL
    if not job.trials.is_sparse:
        job.centers = <double*>take(&arena, n_units * table.n_features, sizeof(double))
    job.safe_squares = <double*>take(&arena, n_units, sizeof(double))
    job.owners = <uint32_t*>take(&arena, n_rows, sizeof(uint32_t))
    job.improvers = <uint32_t*>take(&arena, n_rows, sizeof(uint32_t))
    job.gains = <double*>take(&arena, job.n_spans * MOST_TRIALS, sizeof(double))
    job.potentials = <double*>take(&arena, job.n_spans, sizeof(double))
    if arena.failed:
        return release(&arena, NO_MEMORY)
    cdef Py_ssize_t cost = row_cost(&job.trials)

    # The first centre is drawn by weight alone, and is every row's nearest.
    for row in range(n_rows):
        job.closest[row] = 1
        job.improvers[row] = 1
    for row from 0 <= row < n_rows by SEEDING_SPAN:
        sum_potential(&job, row, min(row + SEEDING_SPAN, n_rows))
    job.kept = 0
    chosen[0] = max(0, draw_row(&job, draws[0]))
    copy_filled(table, chosen[0], fillers, trials)
    copy_exact(&job.trials, 0, trials)
    if job.trials.is_sparse:
        job.trials.squares[0] = square_of(job.trials.exact, table.n_features)

    for unit in range(1, n_units):
        job.n_centers = unit
        if job.centers != NULL:
            memcpy(
                job.centers + (unit - 1) * table.n_features,
                job.trials.exact + job.kept * table.n_features, table.n_features * sizeof(double),
            )
        status = for_spans_of(SEEDING_SPAN, team, keep_span, &job, n_rows, 32)
        if status != DONE:
            break
        for trial in range(n_trials):
            row = draw_row(&job, draws[unit * n_trials + trial])
            trial_rows[trial] = row if row >= 0 else chosen[0]
            copy_filled(table, trial_rows[trial], fillers, trials + trial * table.n_features)
        find_safe_squares(&job, trials)
        pack_screens(NULL, &packing, table, trials)
        status = for_spans_of(SEEDING_SPAN, team, try_span, &job, n_rows, cost)
        if status != DONE:
            break
        job.kept = best_trial(&job)
        chosen[unit] = trial_rows[job.kept]
    report_rounded(table, job.blocks, threads_for(team, n_rows, cost))
    return release(&arena, status)
