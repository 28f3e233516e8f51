# The sums of a batch step, kept up to date by moving only the rows whose winner changed.
#
# Each unit sums its rows' deviations from an anchor near them, which keeps the digits that
# a large offset would cost. See `tally_width` for the layout.

cdef enum:
    LISTING_SPAN = 1 << 14
    MARKS_AT_ONCE = 64  # the bits of a word
    N_STRANDS = 4  # of a span, taken in turn: neighbours often share a unit, and wait for its sums


cdef struct Counting:
    const Table* table
    const Py_ssize_t* labels  # -1 for a row that is not to be counted
    Py_ssize_t* counted  # the labels that the sums stand for
    uint8_t* marks  # 1 for a row where those differ, else 0; in whole MARKS_AT_ONCE
    Codebook anchors
    bint measures  # whether to sum the rows' distances from the anchors too
    double* sums
    Py_ssize_t n_moved
    Py_ssize_t* moved  # null if that is every row, and none has been counted
    Py_ssize_t* counts  # of the moved rows in each LISTING_SPAN
    Py_ssize_t* entries  # unit by unit, each row that comes, and ~row for each that goes
    Py_ssize_t* ends  # of each unit's entries


# A few rows that come or go. Each stage of counting them is a short loop of its own.
cdef struct Entries:
    Py_ssize_t count
    Py_ssize_t rows[MOST_ENTRIES]
    Py_ssize_t units[MOST_ENTRIES]
    double weights[MOST_ENTRIES]  # negative for a row that goes
    Py_ssize_t later_rows[MOST_ENTRIES]  # to be fetched meanwhile
    double squares[MOST_ENTRIES * WIDE_LANES]  # of the deviations, lane by lane


cdef inline Py_ssize_t enter_row(
    Entries* entries, Py_ssize_t count, Py_ssize_t row, Py_ssize_t unit, double sign,
    Py_ssize_t later_row,
) noexcept nogil:
    """Returns the new count."""
    entries.rows[count], entries.units[count] = row, unit
    entries.weights[count], entries.later_rows[count] = sign, later_row
    return count + (unit >= 0)


cdef inline void add_deviations(
    bint masked, bint is_narrow, const Table* table, const double* anchors, Entries* entries,
    double* all_sums,
) noexcept nogil:
    cdef const real* rows[MOST_ENTRIES]
    cdef const char* later[MOST_ENTRIES]
    cdef double factors[MOST_ENTRIES]
    cdef Py_ssize_t entry, at, count = entries.count
    cdef Py_ssize_t n_features = table.n_features, width = tally_width(table)
    cdef Py_ssize_t n_padded = WIDE_LANES if is_narrow else round_up(n_features, WIDE_LANES)
    cdef Py_ssize_t to_weights = round_up(n_features, SUMS_ALIGN)
    cdef const double* anchor
    cdef double* sums
    cdef wide weight, difference, seen, squares
    load_rows(table, entries.rows, count, rows)
    for entry in range(count):
        later[entry] = locate_row(table, entries.later_rows[entry])
    for entry in range(count):
        factors[entry] = inverse_length_of(table, entries.rows[entry])
    for entry in range(count):
        anchor = anchors + entries.units[entry] * n_features
        sums = all_sums + entries.units[entry] * width
        weight, squares = w_set(entries.weights[entry]), w_set(0)
        prefetch_cell(table, later[entry], n_padded - 1)
        for at from 0 <= at < n_padded by WIDE_LANES:
            prefetch_cell(table, later[entry], at)
            difference = deviation(rows[entry], factors[entry], anchor, at, n_features)
            if masked:
                seen = if_observed(difference, weight)
                w_store(sums + to_weights + at, w_add(w_load(sums + to_weights + at), seen))
                difference = if_observed(difference, difference)
            w_store(sums + at, w_fma(difference, weight, w_load(sums + at)))
            squares = w_fma(difference, difference, squares)
        w_store(entries.squares + entry * WIDE_LANES, squares)


cdef inline void measure_entries(
    const Counting* job, const Table* table, const Entries* entries, const double* squares,
    double* distances,
) noexcept nogil:
    cdef Py_ssize_t at, count = entries.count
    cdef wide square
    cdef double least = INFINITY
    for at from 0 <= at < count by WIDE_LANES:
        square = w_load(squares + at)
        w_store(distances + at, w_sqrt(square))
        least = min(least, w_least(square))
    if table.metric == EUCLIDEAN and table.observed == NULL and least > SQUARES_FADE:
        return
    for at in range(count):
        if table.metric != EUCLIDEAN or not squares[at] > SQUARES_FADE:
            distances[at] = distance_to(&job.anchors, entries.units[at], table, entries.rows[at])
        elif table.observed != NULL:
            distances[at] = sqrt(squares[at] * stretch_of(table, entries.rows[at]))


cdef void count_entries(
    const Counting* job, const Table* table, Entries* entries, Py_ssize_t count, double* sums
) noexcept nogil:
    cdef Py_ssize_t at, width = tally_width(table)
    cdef double squares[MOST_ENTRIES]
    cdef double distances[MOST_ENTRIES]
    cdef double* end
    entries.count = count
    if table.weights != NULL:
        for at in range(count):
            entries.weights[at] *= table.weights[entries.rows[at]]
    if table.observed != NULL:
        add_deviations(True, False, table, job.anchors.exact, entries, sums)
    elif table.n_features <= WIDE_LANES:
        add_deviations(False, True, table, job.anchors.exact, entries, sums)
    else:
        add_deviations(False, False, table, job.anchors.exact, entries, sums)

    for at in range(count, round_up(count, WIDE_LANES)):
        w_store(entries.squares + at * WIDE_LANES, w_set(1))
    for at from 0 <= at < count by WIDE_LANES:
        w_store(squares + at, w_total_each(entries.squares + at * WIDE_LANES))
    cdef bint measures = job.measures
    if measures:
        measure_entries(job, table, entries, squares, distances)
    for at in range(count):
        end = sums + (entries.units[at] + 1) * width
        end[SQUARE_SUM] += entries.weights[at] * squares[at]
        end[WEIGHT_SUM] += entries.weights[at]
        if measures:
            end[DISTANCE_SUM] += entries.weights[at] * distances[at]


cdef void add_all_rows(
    void* context, Py_ssize_t start, Py_ssize_t stop, int worker, double* sums
) noexcept nogil:
    cdef const Counting* job = <Counting*>context
    cdef const Table* table = reader_of(job.table, worker)
    cdef const Py_ssize_t* labels = job.labels
    cdef Py_ssize_t* counted = job.counted
    cdef Py_ssize_t first, at, row, count, n_ahead = rows_ahead(table)
    cdef Py_ssize_t length = (stop - start + N_STRANDS - 1) // N_STRANDS
    cdef Entries entries
    cdef int strand
    for first from 0 <= first < length by MOST_ENTRIES // N_STRANDS:
        count = 0
        for at in range(first, min(first + MOST_ENTRIES // N_STRANDS, length)):
            for strand in range(N_STRANDS):
                row = start + strand * length + at
                if row < stop:
                    counted[row] = labels[row]
                    count = enter_row(
                        &entries, count, row, labels[row], 1, min(row + n_ahead, stop - 1)
                    )
        count_entries(job, table, &entries, count, sums)


cdef void move_rows(
    void* context, Py_ssize_t start, Py_ssize_t stop, int worker, double* sums
) noexcept nogil:
    cdef const Counting* job = <Counting*>context
    cdef const Table* table = reader_of(job.table, worker)
    cdef const Py_ssize_t* labels = job.labels
    cdef const Py_ssize_t* moved = job.moved
    cdef Py_ssize_t* counted = job.counted
    cdef Py_ssize_t first, at, row, later, count, n_ahead = rows_ahead(table)
    cdef Entries entries
    for first from start <= first < stop by MOST_ENTRIES // 2:
        count = 0
        for at in range(first, min(first + MOST_ENTRIES // 2, stop)):
            row, later = moved[at], moved[min(at + n_ahead, stop - 1)]
            prefetch(labels + later)
            prefetch_to_write(counted + later)
            count = enter_row(&entries, count, row, labels[row], 1, later)
            count = enter_row(&entries, count, row, counted[row], -1, later)
            counted[row] = labels[row]
        count_entries(job, table, &entries, count, sums)


cdef inline Py_ssize_t row_in(Py_ssize_t entry) noexcept nogil:
    return max(entry, ~entry)


cdef void enter_units(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Counting* job = <Counting*>context
    cdef const Table* table = reader_of(job.table, worker)
    cdef Py_ssize_t unit, at, entry, later, count = 0, last = job.ends[stop - 1] - 1
    cdef Py_ssize_t n_ahead = rows_ahead(table)
    cdef Entries entries
    for unit in range(start, stop):
        for at in range(job.ends[unit - 1], job.ends[unit]):
            entry = job.entries[at]
            later = row_in(job.entries[min(at + n_ahead, last)])
            count = enter_row(&entries, count, row_in(entry), unit, -1 if entry < 0 else 1, later)
            if count == MOST_ENTRIES or at == last:
                count_entries(job, table, &entries, count, job.sums)
                count = 0


cdef void sort_entries(Counting* job, Arena* arena) noexcept nogil:
    cdef Py_ssize_t at, row, n_units = job.anchors.n_units
    cdef bint all_come = job.moved == NULL
    cdef Py_ssize_t* places = <Py_ssize_t*>take(arena, n_units + 2, sizeof(Py_ssize_t))
    cdef Py_ssize_t n_entries = job.n_moved if all_come else 2 * job.n_moved
    job.entries = <Py_ssize_t*>take(arena, n_entries, sizeof(Py_ssize_t))
    if arena.failed:
        return
    memset(places, 0, (n_units + 2) * sizeof(Py_ssize_t))
    job.ends = places + 1  # unit -1 comes first
    for at in range(job.n_moved):
        row = at if all_come else job.moved[at]
        job.ends[job.labels[row] + 1] += 1
        if not all_come:
            job.ends[job.counted[row] + 1] += 1
    for at in range(n_units):
        job.ends[at] += job.ends[at - 1]
    for at in range(job.n_moved):
        row = at if all_come else job.moved[at]
        job.entries[job.ends[job.labels[row]]] = row
        job.ends[job.labels[row]] += 1
        if not all_come:
            job.entries[job.ends[job.counted[row]]] = ~row
            job.ends[job.counted[row]] += 1
        job.counted[row] = job.labels[row]


cdef inline uint64_t bits_of_marks(const uint8_t* marks) noexcept nogil:
    cdef uint64_t word, bits = 0
    cdef int first, at
    for first from 0 <= first < MARKS_AT_ONCE by 8:
        word = 0
        for at in range(8):  # one load, in any byte order
            word |= <uint64_t>marks[first + at] << 8 * at
        bits |= word * 0x0102040810204080ULL >> 56 << first  # each byte lands on a bit of the top
    return bits


cdef void list_moved(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    """List a span's marked rows at its own place in the list, count them, and clear the marks."""
    cdef const Counting* job = <Counting*>context
    cdef Py_ssize_t* moved = job.moved + start
    cdef Py_ssize_t first, count = 0
    cdef uint64_t bits
    for first from start <= first < stop by MARKS_AT_ONCE:
        bits = bits_of_marks(job.marks + first)
        while bits:
            moved[count] = first + lowest_bit(bits)
            count += 1
            bits &= bits - 1
    memset(job.marks + start, 0, stop - start)
    job.counts[start // LISTING_SPAN] = count


cdef Status list_all_moved(Team* team, Counting* job, Arena* arena) noexcept nogil:
    cdef Py_ssize_t start, count, n_rows = job.table.n_rows
    job.moved = <Py_ssize_t*>take(arena, n_rows, sizeof(Py_ssize_t))
    job.counts = <Py_ssize_t*>take(arena, n_rows // LISTING_SPAN + 1, sizeof(Py_ssize_t))
    if arena.failed:
        return NO_MEMORY
    cdef Status status = for_spans_of(LISTING_SPAN, team, list_moved, job, n_rows, 16)
    if status != DONE:
        return status
    job.n_moved = 0
    for start from 0 <= start < n_rows by LISTING_SPAN:
        count = job.counts[start // LISTING_SPAN]
        memmove(job.moved + job.n_moved, job.moved + start, count * sizeof(Py_ssize_t))
        job.n_moved += count
    return DONE


cdef void clear_sums(void* sums, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    memset(<double*>sums + start, 0, (stop - start) * sizeof(double))


cdef Status tally_marked(
    Team* team, const Table* table, const Py_ssize_t* labels, Py_ssize_t* counted, uint8_t* marks,
    const double* anchors, Py_ssize_t n_units, Count count, double* sums,
) noexcept nogil:
    """Bring `sums` and `counted`, where -1 means uncounted, to `labels`. Only MOVES needs marks."""
    cdef Arena arena = Arena(NULL, False)
    cdef Status status = DONE
    cdef Py_ssize_t n_features = table.n_features, n_sums = n_units * tally_width(table)
    cdef Counting job
    job.table = table
    job.labels, job.counted, job.marks = labels, counted, marks
    job.sums = sums
    job.measures = count == MEASURED
    open_codebook(&job.anchors, table, n_units)
    job.anchors.exact = <double*>anchors
    if count == MOVES:
        status = list_all_moved(team, &job, &arena)
    if status != DONE:
        return release(&arena, status)
    # A move takes a row from one sum and adds it to another: past half, a recount is less work.
    if count != MOVES or 2 * job.n_moved > table.n_rows:
        job.moved, job.n_moved = NULL, table.n_rows
        for_short_spans(team, clear_sums, sums, n_sums, 32, SUMS_ALIGN)

    if n_features < LEAST_FEATURES_TO_SUM_BY_UNIT or n_units < LEAST_UNITS_TO_SUM_BY_UNIT:
        status = add_up(
            team, add_all_rows if job.moved == NULL else move_rows, &job, job.n_moved,
            16 * n_features + 256, sums, n_sums,
        )
        return release(&arena, status)
    sort_entries(&job, &arena)
    if arena.failed:
        return release(&arena, NO_MEMORY)
    cdef Py_ssize_t unit_cost = 16 * job.n_moved * n_features // n_units + 1
    return release(&arena, for_spans(team, enter_units, &job, n_units, unit_cost, 1))


cdef Status tally(
    Team* team, const Table* table, const Py_ssize_t* labels, Py_ssize_t* counted,
    const double* anchors, Py_ssize_t n_units, Count count, double* sums,
) noexcept nogil:
    if count == MOVES:
        return REFUSED
    return tally_marked(team, table, labels, counted, NULL, anchors, n_units, count, sums)
