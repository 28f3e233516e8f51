# The sweep of units that lie rowwise. Those that move do so one by one, ahead of their scoring.

cdef enum:
    ROWWISE_TILE = 4  # units, whose sums hide each other's latency


cdef inline vec load_last(const real* cells, Py_ssize_t count) noexcept nogil:
    """The last vector of `count` cells, which is filled up with zeros."""
    cdef real padded[LANES]
    cdef Py_ssize_t lane, first = (count - 1) // LANES * LANES
    for lane in range(LANES):
        padded[lane] = cells[first + lane] if first + lane < count else 0
    return v_load(padded)


cdef void move_rowwise(const Sweep* job, Py_ssize_t unit) noexcept nogil:
    cdef Py_ssize_t at, n_features = job.n_features, last = round_up(n_features, LANES) - LANES
    cdef real* cells = job.panel + unit * (last + LANES)
    cdef const real* row = job.row
    cdef const real* mask = row + n_features if job.is_masked else NULL
    cdef vec pull, fraction = v_set(job.fractions[unit])
    for at from 0 <= at < last by LANES:
        pull = fraction if mask == NULL else v_mul(fraction, v_load(mask + at))
        v_store(cells + at, moved(v_load(cells + at), v_load(row + at), pull))
    pull = fraction if mask == NULL else v_mul(fraction, load_last(mask, n_features))
    v_store(cells + last, moved(v_load(cells + last), load_last(row, n_features), pull))


cdef inline void score_rowwise(
    bint masked, int n_units, const Sweep* job, vec last_cells, vec last_mask, Py_ssize_t first,
    Py_ssize_t apart,
) noexcept nogil:
    """Units that lie `apart`, so that from tile to tile each reads on where it stopped."""
    cdef vec scores[ROWWISE_TILE]
    cdef vec cells, mask, units
    cdef Py_ssize_t at, stride = round_up(job.n_features, LANES), last = stride - LANES
    cdef const real* panel = job.panel + first * stride
    cdef int u
    for u in range(n_units):
        if job.row != NULL and job.fractions[first + u * apart] != 0:
            move_rowwise(job, first + u * apart)
    for u in range(n_units):
        scores[u] = v_set(0)
    for at from 0 <= at < last by LANES:
        cells = v_load(job.next_row + at)
        mask = v_load(job.next_row + job.n_features + at) if masked else cells
        for u in range(n_units):
            units = v_load(panel + u * apart * stride + at)
            units = v_mul(units, mask) if masked else units
            scores[u] = add_feature(EUCLIDEAN, scores[u], cells, units)
    for u in range(n_units):
        units = v_load(panel + u * apart * stride + last)
        units = v_mul(units, last_mask) if masked else units
        scores[u] = add_feature(EUCLIDEAN, scores[u], last_cells, units)
        job.scores[first + u * apart] = v_total(scores[u])


cdef inline real sweep_rowwise(bint masked, const Sweep* job) noexcept nogil:
    cdef vec cells = load_last(job.next_row, job.n_features)
    cdef vec mask = load_last(job.next_row + job.n_features, job.n_features) if masked else cells
    cdef vec band_low, low = v_set(INFINITY)
    cdef Py_ssize_t band, unit, start, stop, apart
    cdef Py_ssize_t n_bands = (job.stop - job.start + BAND - 1) // BAND
    for band in range(n_bands):
        start = job.start + (n_bands - 1 - band if job.is_backward else band) * BAND
        stop = min(start + BAND, job.stop)
        apart = (stop - start) // ROWWISE_TILE
        for unit in range(start, start + apart):
            score_rowwise(masked, ROWWISE_TILE, job, cells, mask, unit, apart)
        for unit in range(start + ROWWISE_TILE * apart, stop):
            score_rowwise(masked, 1, job, cells, mask, unit, 0)
        band_low = lane_lows(job.scores + start, BAND_VECS)
        v_store(job.lows + start // BAND_VECS, band_low)
        low = v_min(low, band_low)
    return v_least(low)


cdef real sweep_in_rows(const Sweep* job) noexcept nogil:
    return sweep_rowwise(True, job) if job.is_masked else sweep_rowwise(False, job)
