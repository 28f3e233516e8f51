# A round of greedy k-means++. It draws a few trial rows, with odds in proportion to weight times
# squared distance from the centres so far, and proposes the one that lowers that sum most.
#
# A row with gaps is tried with those filled, but is measured by its observed cells alone.

cdef enum:
    SEEDING_SPAN = 1024  # fixed, so that the sums do not follow the thread count
    MOST_TRIALS = 32

cdef extern from *:
    # A row that is nearer its centre than half way to a trial cannot be nearer the trial.
    const double HALF_WAY_SQUARED "0.2499"  # a quarter, less enough for any rounding


# The rows among which a round is held. All arrays go by their slots.
cdef struct Field:
    Py_ssize_t n_rows
    Py_ssize_t* rows
    double* weights
    double* closest  # the squared distance to the nearest centre
    uint32_t* improvers  # a bit for each trial that is nearer than that


cdef struct Proposal:
    Py_ssize_t row  # -1 if every row lies on a centre
    Py_ssize_t trial
    double gain


cdef struct Seeding:
    const Table* table
    const double* fillers
    Field field
    Codebook trials
    Packing packing
    real* points  # of the trials
    Block** blocks
    Py_ssize_t kept  # the trial that becomes a centre
    double* gains  # (spans, MOST_TRIALS): what each trial would take off the potential
    double* potentials  # for each span, the weighted sum of `closest`
    # While the field is the whole table; else null.
    uint32_t* owners  # each row's nearest centre
    Py_ssize_t n_centers
    double* centers  # (n_centers, n_features); null for sparse rows, which are cheap to screen
    double* safe_squares  # for each centre: within this squared distance no trial can be nearer


cdef inline Py_ssize_t n_spans_of(Py_ssize_t n_rows) noexcept nogil:
    return (n_rows + SEEDING_SPAN - 1) // SEEDING_SPAN


cdef void take_seeding(
    Seeding* job, Arena* arena, const Table* table, const double* fillers, Py_ssize_t n_trials,
    const Team* team,
) noexcept nogil:
    memset(job, 0, sizeof(Seeding))
    job.table = table
    job.fillers = fillers
    open_codebook(&job.trials, table, n_trials)
    open_packing(&job.packing, &job.trials, arena, table, NULL)
    job.points = <real*>take(arena, n_trials * table.n_features, sizeof(real))
    job.blocks = take_blocks(arena, &job.trials, table.n_rows, team)
    job.gains = <double*>take(arena, n_spans_of(table.n_rows) * MOST_TRIALS, sizeof(double))
    job.potentials = <double*>take(arena, n_spans_of(table.n_rows), sizeof(double))


cdef inline Py_ssize_t fill_with_unsafe_rows(
    const Seeding* job, Block* block, Py_ssize_t* slots, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """Take the next rows that a trial may be nearer to. Returns the first slot that is left."""
    cdef Py_ssize_t count = 0
    cdef double safe_square = 0
    while start < stop and count < block.capacity:
        slots[count] = start
        block.rows[count] = job.field.rows[start]
        # Over the observed cells alone, a trial may be much nearer the centre.
        if job.owners != NULL:
            safe_square = 0 if has_gaps(job.table, start) else job.safe_squares[job.owners[start]]
        count += job.field.closest[start] > safe_square
        start += 1
    block.n_rows = count
    return start


cdef inline void fetch_upcoming(
    const Seeding* job, Block* block, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef const Table* table = job.table
    cdef Py_ssize_t slot, n_bytes = round_up(table.n_features, 2) * sizeof(int16_t)
    cdef const char* codes = <const char*>table.codes
    if job.owners != NULL:  # so the rows lie in order
        if codes != NULL:
            block.upcoming = Prefetch(codes + start * n_bytes, codes + stop * n_bytes)
        return
    for slot in range(start, stop):
        if codes == NULL:
            prefetch_row(table, job.field.rows[slot])
        else:
            prefetch_bytes(codes + job.field.rows[slot] * n_bytes, n_bytes)
            prefetch(table.roundings + job.field.rows[slot])


cdef inline void screen_trials(
    const Seeding* job, const Table* table, Block* block, const Py_ssize_t* slots
) noexcept nogil:
    """Score the trials, and set each row's limit by its nearest centre."""
    cdef const Codebook* book = &job.trials
    cdef const double* closest = job.field.closest
    cdef Py_ssize_t r
    cdef double to_score = 1
    if book.quantum > 0:
        screen_rounded(book, table, block)
        to_score = 1 / (book.quantum * book.quantum)
    else:
        screen_direct(book, table, block)
    for r in range(block.n_rows):
        block.limits[r] = closest[slots[r]] * to_score
    if book.has_gaps:  # the scores are not scaled up; or they are chords, which have no quantum
        for r in range(block.n_rows):
            if book.metric != COSINE:
                block.limits[r] /= stretch_of(table, block.rows[r])
            elif has_gaps(table, block.rows[r]):
                block.limits[r] = closest[slots[r]]
    widen_limits(block)


cdef inline void add_gains(
    const Seeding* job, const Table* table, const Block* block, Py_ssize_t* slots, double* gains
) noexcept nogil:
    """Measure the trials that a screened block leaves within each row's limit."""
    cdef const Field* field = &job.field
    cdef uint64_t shortlists[MOST_BLOCK_ROWS]  # a bit for each trial
    cdef Py_ssize_t r, slot, trial, count = 0, n_trials = job.trials.n_units
    cdef uint64_t bits, all_trials = (<uint64_t>1 << n_trials) - 1
    cdef const real* scores
    cdef double gain
    for r in range(block.n_rows):
        scores = block.scores + r * job.trials.n_padded
        bits = 0
        for trial from 0 <= trial < n_trials by LANES:
            bits |= v_not_above(v_load(scores + trial), v_set(block.limits[r])) << trial
        slots[count], shortlists[count] = slots[r], bits & all_trials
        count += shortlists[count] != 0
    for r in range(count):
        prefetch_row(table, field.rows[slots[r]])
    for r in range(count):
        slot, bits = slots[r], shortlists[r]
        while bits:
            trial = lowest_bit(bits)
            bits &= bits - 1
            gain = field.closest[slot] - square_to(&job.trials, trial, table, field.rows[slot])
            gains[trial] += field.weights[slot] * max(0.0, gain)
            field.improvers[slot] |= <uint32_t>(gain > 0) << trial


cdef void try_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Seeding* job = <Seeding*>context
    cdef const Table* table = reader_of(job.table, worker)
    cdef Block* block = job.blocks[worker]
    cdef Py_ssize_t slots[MOST_BLOCK_ROWS]
    cdef double* gains = job.gains + start // SEEDING_SPAN * MOST_TRIALS
    memset(gains, 0, MOST_TRIALS * sizeof(double))
    memset(job.field.improvers + start, 0, (stop - start) * sizeof(uint32_t))
    while start < stop:
        start = fill_with_unsafe_rows(job, block, slots, start, stop)
        if block.n_rows > 0:
            fetch_upcoming(job, block, start, min(start + block.n_rows, job.field.n_rows))
            screen_trials(job, table, block, slots)
            add_gains(job, table, block, slots, gains)


cdef void sum_potential(const Seeding* job, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef wide weights, total = w_set(0)
    cdef Py_ssize_t slot
    for slot from start <= slot < stop by WIDE_LANES:
        weights = w_load_some(job.field.weights + slot, stop - slot)
        total = w_fma(w_load_some(job.field.closest + slot, stop - slot), weights, total)
    job.potentials[start // SEEDING_SPAN] = w_total(total)


cdef void sum_potentials(const Seeding* job) noexcept nogil:
    cdef Py_ssize_t start
    for start from 0 <= start < job.field.n_rows by SEEDING_SPAN:
        sum_potential(job, start, min(start + SEEDING_SPAN, job.field.n_rows))


cdef void keep_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Seeding* job = <Seeding*>context
    cdef const Table* table = reader_of(job.table, worker)
    cdef const Field* field = &job.field
    cdef uint32_t kept = <uint32_t>1 << job.kept
    cdef Py_ssize_t slot
    for slot in range(start, stop):
        if field.improvers[slot] & kept:
            field.closest[slot] = square_to(&job.trials, 0, table, field.rows[slot])
            if job.owners != NULL:
                job.owners[slot] = <uint32_t>job.n_centers - 1
    sum_potential(job, start, stop)


cdef Status keep_proposal(Team* team, Seeding* job, Proposal proposal) noexcept nogil:
    """Make the field's last proposal a centre."""
    cdef Py_ssize_t n_features = job.table.n_features
    copy_filled(job.table, proposal.row, job.fillers, job.points)
    set_exact(&job.trials, 0, job.points)
    if job.centers != NULL:
        memcpy(
            job.centers + job.n_centers * n_features, job.trials.exact, n_features * sizeof(double)
        )
    job.n_centers += 1
    job.kept = proposal.trial
    return for_spans_of(SEEDING_SPAN, team, keep_span, job, job.field.n_rows, 32)


cdef Py_ssize_t draw_row(const Seeding* job, double uniform) noexcept nogil:
    """The row at which the running potential passes a share of the whole; -1 if that is zero."""
    cdef const Field* field = &job.field
    cdef Py_ssize_t span, slot, found = -1, start = 0, n_spans = n_spans_of(field.n_rows)
    cdef double share, left = 0, left_at_start = 0
    for span in range(n_spans):
        left += job.potentials[span]
    left *= uniform
    for span in range(n_spans):
        if job.potentials[span] > 0 and left >= 0:
            start, left_at_start = span * SEEDING_SPAN, left
            left -= job.potentials[span]
    left = left_at_start
    for slot in range(start, min(start + SEEDING_SPAN, field.n_rows)):
        share = field.weights[slot] * field.closest[slot]
        if share > 0:
            found = field.rows[slot]
            left -= share
            if left < 0:
                break
    return found


cdef void find_safe_squares(const Seeding* job) noexcept nogil:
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
        cells = job.points + trial * table.n_features
        factor = center_factor(&job.trials, cells)
        for center in range(job.n_centers):
            square = squared_distance(
                cells, factor, job.centers + center * table.n_features, table.n_features
            )
            job.safe_squares[center] = min(job.safe_squares[center], square * HALF_WAY_SQUARED)


cdef Status propose(
    Team* team, Seeding* job, const double* draws, Proposal* best
) noexcept nogil:
    """Hold a round, with a uniform draw for each trial. The potentials must be up to date."""
    cdef Py_ssize_t rows[MOST_TRIALS]
    cdef Py_ssize_t trial, span, n_rows = job.field.n_rows, n_features = job.table.n_features
    cdef double gain
    best[0] = Proposal(-1, 0, 0)
    for trial in range(job.trials.n_units):
        rows[trial] = draw_row(job, draws[trial])
        if rows[trial] < 0:
            return DONE
        copy_filled(job.table, rows[trial], job.fillers, job.points + trial * n_features)
    if job.owners != NULL:
        find_safe_squares(job)
    pack_screens(NULL, &job.packing, job.table, job.points)
    cdef Status status = for_spans_of(
        SEEDING_SPAN, team, try_span, job, n_rows, row_cost(&job.trials)
    )
    for trial in range(job.trials.n_units if status == DONE else 0):
        gain = 0
        for span in range(n_spans_of(n_rows)):
            gain += job.gains[span * MOST_TRIALS + trial]
        if trial == 0 or gain > best.gain:
            best[0] = Proposal(rows[trial], trial, gain)
    return status
