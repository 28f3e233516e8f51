# Keeping a tally from one step to the next, and reading it.
#
# Rows that leave a sum leave their rounding errors behind. So a unit whose weight or scatter has
# fallen far below its peak is stale, and is counted anew: once to shed that residue, and again for
# a better anchor. With gaps, the same goes for the weight behind each of its cells.

cdef extern from *:
    const double LEAST_SHARE_OF_PEAK "1e-5"  # which leaves a sum eleven of its sixteen digits

cdef enum:
    MOST_RECOUNTS = 3


cdef struct Peak:  # since a unit was last counted anew
    double squares
    double weight


cdef struct Tally:
    Py_ssize_t n_units
    bint can_follow_moves  # else the next update counts afresh
    Py_ssize_t* counted  # the labels that the sums stand for; -1 for a row that is not in them
    uint8_t* marks  # see Counting
    double* anchors  # (n_units, n_features)
    double* sums  # (n_units, tally_width)
    Peak* peaks
    double* cell_peaks  # (n_units, n_features), if the table may have gaps
    bint* is_stale


cdef struct Reading:
    const Table* table
    const Tally* tally
    const Py_ssize_t* labels
    const real* centers
    const Summary* summary
    bint may_recount


cdef Tally take_tally(Arena* arena, const Table* table, Py_ssize_t n_units) noexcept nogil:
    cdef Tally kept
    memset(&kept, 0, sizeof(Tally))
    kept.n_units = n_units
    if is_sparse(table):  # which is counted afresh
        return kept
    kept.counted = <Py_ssize_t*>take(arena, table.n_rows, sizeof(Py_ssize_t))
    kept.marks = <uint8_t*>take(arena, table.n_rows + MARKS_AT_ONCE, 1)
    kept.anchors = <double*>take(arena, n_units * table.n_features, sizeof(double))
    kept.sums = <double*>take(arena, n_units * tally_width(table), sizeof(double))
    kept.peaks = <Peak*>take(arena, n_units, sizeof(Peak))
    kept.cell_peaks = NULL
    if table.observed != NULL:
        kept.cell_peaks = <double*>take(arena, n_units * table.n_features, sizeof(double))
    kept.is_stale = <bint*>take(arena, n_units, sizeof(bint))
    return kept


cdef inline void clear_peaks(
    const Tally* kept, Py_ssize_t n_features, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Py_ssize_t n_cells = (stop - start) * n_features
    memset(kept.peaks + start, 0, (stop - start) * sizeof(Peak))
    if kept.cell_peaks != NULL:
        memset(kept.cell_peaks + start * n_features, 0, n_cells * sizeof(double))


cdef inline double read_unit(const Reading* job, Py_ssize_t unit) noexcept nogil:
    """Fill in a unit's summary. Returns its scatter, which rounding may have made negative."""
    cdef const Summary* summary = job.summary
    cdef Py_ssize_t feature, n_features = job.table.n_features, width = tally_width(job.table)
    cdef const double* sums = job.tally.sums + unit * width
    cdef const double* anchor = job.tally.anchors + unit * n_features
    cdef double* mean = summary.means + unit * n_features
    cdef double weight = sums[width + WEIGHT_SUM]
    for feature in range(n_features):  # for now, the mean is taken from the anchor
        mean[feature] = sums[feature] / (weight if weight > 0 else 1)
    cdef double scatter = sums[width + SQUARE_SUM] - weight * square_of(mean, n_features)
    for feature in range(n_features):
        mean[feature] += anchor[feature]

    cdef double offset = squared_distance(job.centers + unit * n_features, 1, mean, n_features)
    summary.weights[unit] = weight
    summary.scatters[unit] = max(scatter, 0.0)
    summary.errors[unit] = summary.scatters[unit] + weight * offset
    return scatter


cdef inline double read_cells(const Reading* job, Py_ssize_t unit) noexcept nogil:
    """`read_unit` where each cell has its own weight. Negative if one is far below its peak."""
    cdef const Summary* summary = job.summary
    cdef Py_ssize_t feature, n_features = job.table.n_features, width = tally_width(job.table)
    cdef const double* sums = job.tally.sums + unit * width
    cdef const double* counted = sums + round_up(n_features, SUMS_ALIGN)
    cdef const double* anchor = job.tally.anchors + unit * n_features
    cdef const real* center = job.centers + unit * n_features
    cdef double* peaks = job.tally.cell_peaks + unit * n_features
    cdef double* mean = summary.means + unit * n_features
    cdef double* weights = summary.cell_weights + unit * n_features
    cdef double shift, offset, offsets = 0, scatter = sums[width + SQUARE_SUM]
    cdef double factor = inverse_length(center, n_features) if job.table.metric == COSINE else 1
    cdef bint is_residue, has_residue = False
    for feature in range(n_features):
        peaks[feature] = max(peaks[feature], counted[feature])
        is_residue = counted[feature] < LEAST_SHARE_OF_PEAK * peaks[feature]
        has_residue |= is_residue
        weights[feature] = 0 if is_residue else counted[feature]
        shift = sums[feature] / weights[feature] if weights[feature] > 0 else 0
        mean[feature] = anchor[feature] + shift
        offset = factor * center[feature] - mean[feature]
        scatter -= weights[feature] * shift * shift
        offsets += weights[feature] * offset * offset
    summary.weights[unit] = sums[width + WEIGHT_SUM]
    summary.scatters[unit] = max(scatter, 0.0)
    summary.errors[unit] = summary.scatters[unit] + offsets
    return -1 if has_residue else scatter


cdef void read_units(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    """Also clears the sums of each stale unit, and moves its anchor."""
    cdef const Reading* job = <Reading*>context
    cdef const Tally* kept = job.tally
    cdef Py_ssize_t unit, n_features = job.table.n_features, width = tally_width(job.table)
    cdef double* sums
    cdef Peak* peak
    cdef double weight, scatter
    for unit in range(start, stop):
        scatter = read_unit(job, unit) if job.table.observed == NULL else read_cells(job, unit)
        sums = kept.sums + unit * width
        weight = sums[width + WEIGHT_SUM]
        peak = kept.peaks + unit
        peak.squares = max(peak.squares, sums[width + SQUARE_SUM])
        peak.weight = max(peak.weight, weight)
        kept.is_stale[unit] = job.may_recount and (
            scatter < LEAST_SHARE_OF_PEAK * peak.squares
            or weight < LEAST_SHARE_OF_PEAK * peak.weight
        )
        if not kept.is_stale[unit]:
            continue
        if weight > LEAST_SHARE_OF_PEAK * peak.weight:  # else the mean is mostly residue
            memcpy(
                kept.anchors + unit * n_features, job.summary.means + unit * n_features,
                n_features * sizeof(double),
            )
        memset(sums, 0, width * sizeof(double))
        clear_peaks(kept, n_features, unit, unit + 1)


cdef bint any_stale(const Tally* kept) noexcept nogil:
    cdef Py_ssize_t unit
    for unit in range(kept.n_units):
        if kept.is_stale[unit]:
            return True
    return False


cdef void anchor_units(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Reading* job = <Reading*>context
    cdef Py_ssize_t n_features = job.table.n_features, at = start * n_features
    copy_centers(job.table, job.centers + at, stop - start, job.tally.anchors + at)
    clear_peaks(job.tally, n_features, start, stop)


cdef void mark_moved(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Reading* job = <Reading*>context
    cdef const Py_ssize_t* labels = job.labels
    cdef const Py_ssize_t* counted = job.tally.counted
    cdef uint8_t* marks = job.tally.marks
    cdef Py_ssize_t row
    for row in range(start, stop):
        marks[row] = labels[row] != counted[row]


cdef void mark_stale(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    """The rows of stale units are uncounted."""
    cdef const Reading* job = <Reading*>context
    cdef const Py_ssize_t* labels = job.labels
    cdef Tally kept = job.tally[0]
    cdef Py_ssize_t row
    for row in range(start, stop):
        if labels[row] >= 0 and kept.is_stale[labels[row]]:
            kept.counted[row], kept.marks[row] = -1, 1


cdef Status count_into(Team* team, const Reading* job, Count count) noexcept nogil:
    cdef const Tally* kept = job.tally
    if count != MOVES:
        memset(kept.marks, 0, job.table.n_rows + MARKS_AT_ONCE)
    return tally_marked(
        team, job.table, job.labels, kept.counted, kept.marks, kept.anchors, kept.n_units, count,
        kept.sums,
    )


cdef Status update_tally(
    Team* team, const Table* table, const Py_ssize_t* labels, bint are_marked, const void* centers,
    bint measures, Tally* kept, Summary* summary,
) noexcept nogil:
    """Bring a tally up to date with `labels`, in which only a blank row may have -1.

    They `are_marked` if the tally's marks show just those that have changed since the last update.
    """
    cdef Py_ssize_t unit, n_units = kept.n_units, width = tally_width(table)
    if is_sparse(table):
        return summarize_sparse(team, table, labels, centers, n_units, measures, summary)
    cdef Count count = MEASURED if measures else MOVES if kept.can_follow_moves else AFRESH
    kept.can_follow_moves = False  # until this has succeeded
    cdef Reading job = Reading(table, kept, labels, <const real*>centers, summary, False)
    cdef Status status = DONE
    if count != MOVES:
        status = for_spans(team, anchor_units, &job, n_units, 32 * table.n_features, 1)
    elif not are_marked:
        status = for_spans(team, mark_moved, &job, table.n_rows, 8, CACHE_LINE)
    if status == DONE:
        status = count_into(team, &job, count)
    summary.distance = 0
    if status == DONE and measures:
        for unit in range(n_units):
            summary.distance += kept.sums[(unit + 1) * width + DISTANCE_SUM]

    cdef int n_recounts = 0
    while status == DONE:
        job.may_recount = n_recounts < MOST_RECOUNTS
        status = for_spans(team, read_units, &job, n_units, 48 * table.n_features, 1)
        if status != DONE or not any_stale(kept):
            break
        status = for_spans(team, mark_stale, &job, table.n_rows, 16, CACHE_LINE)
        if status == DONE:
            status = count_into(team, &job, MOVES)
        n_recounts += 1
    kept.can_follow_moves = status == DONE
    return status


cdef Status summarize(
    Team* team, const Table* table, const Py_ssize_t* labels, const void* centers,
    Py_ssize_t n_units, Summary* summary,
) noexcept nogil:
    """Summarize each unit's rows, under labels that the caller chose."""
    cdef Arena arena = Arena(NULL, False)
    cdef Tally kept = take_tally(&arena, table, n_units)
    if arena.failed:
        return release(&arena, NO_MEMORY)
    return release(&arena, update_tally(team, table, labels, False, centers, False, &kept, summary))
