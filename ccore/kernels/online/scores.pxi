# Finding units by their scores.
#
# A band is a few strips of units. `lows` holds each band's least score in each lane, so that a
# search reads a vector for each band, and then the scores of one. Scores are padded to whole bands
# with infinities.

cdef enum:
    BAND_VECS = 4  # a multiple of TILE_VECS, with a bit for each lane in one word
    BAND = BAND_VECS * LANES


cdef inline Py_ssize_t count_bands(const Learner* learner) noexcept nogil:
    return (<size_t>learner.book.n_units + BAND - 1) // BAND


cdef inline real find_lows(const Learner* learner) noexcept nogil:
    """Bring `lows` up to date with the scores, and return the least."""
    cdef Py_ssize_t band
    for band in range(count_bands(learner)):
        v_store(learner.lows + band * LANES, lane_lows(learner.scores + band * BAND, BAND_VECS))
    return v_least(lane_lows(learner.lows, count_bands(learner)))


cdef inline real second_score(const Learner* learner, real least) noexcept nogil:
    """The least score but one. Most of the work need not wait for `least`."""
    cdef vec firsts[BAND_VECS]
    cdef vec seconds[BAND_VECS]
    cdef vec score
    cdef Py_ssize_t unit
    cdef int v
    for v in range(BAND_VECS):
        firsts[v], seconds[v] = v_load(learner.scores + v * LANES), v_set(INFINITY)
    for unit from BAND <= unit < learner.book.n_units by BAND:
        for v in range(BAND_VECS):
            score = v_load(learner.scores + unit + v * LANES)
            seconds[v] = v_min(seconds[v], v_max(firsts[v], score))
            firsts[v] = v_min(firsts[v], score)
    for v in range(1, BAND_VECS):
        seconds[0] = v_min(seconds[0], v_min(seconds[v], v_max(firsts[0], firsts[v])))
        firsts[0] = v_min(firsts[0], firsts[v])
    if count_bits(v_not_above(firsts[0], v_set(least))) > 1:
        return least
    return v_least(v_if_less(v_set(least), firsts[0], firsts[0], seconds[0]))


cdef inline Py_ssize_t first_band_within(
    const Learner* learner, vec limit, Py_ssize_t skipped
) noexcept nogil:
    """Or the last, if no other has a score that is not above `limit`.

    Which it is cannot be predicted, so this takes no branch on that.
    """
    cdef Py_ssize_t is_hit, first = count_bands(learner) - 1, band = first - 1
    while band >= 0:
        is_hit = v_not_above(v_load(learner.lows + band * LANES), limit) != 0
        if skipped >= 0:
            is_hit &= band != skipped
        first ^= (first ^ band) & -is_hit
        band -= 1
    return first


cdef inline Py_ssize_t unit_in_band(
    const Learner* learner, Py_ssize_t band, uint64_t bits
) noexcept nogil:
    """The first that has a bit. An overflow may leave NaN in the padding, and so a bit there."""
    return min(band * BAND + lowest_bit(bits | <uint64_t>1 << (BAND - 1)), learner.book.n_units - 1)


cdef inline Py_ssize_t first_unit_at(const Learner* learner, real least) noexcept nogil:
    """The first of this thread's units that has the least score."""
    cdef vec limit = v_set(least)
    cdef Py_ssize_t band = first_band_within(learner, limit, -1)
    return unit_in_band(learner, band, bits_within(learner.scores + band * BAND, BAND_VECS, limit))


cdef inline Py_ssize_t runner_up_at(
    const Learner* learner, size_t winner, real second
) noexcept nogil:
    """The first other unit that has the second score; or the winner, if it is alone."""
    cdef vec limit = v_set(second)
    cdef Py_ssize_t own = winner // BAND, band = first_band_within(learner, limit, own)
    cdef uint64_t own_bits = bits_within(learner.scores + own * BAND, BAND_VECS, limit)
    cdef uint64_t bits = bits_within(learner.scores + band * BAND, BAND_VECS, limit)
    own_bits &= ~(<uint64_t>1 << winner % BAND)
    cdef uint64_t is_own = -<uint64_t>((own_bits != 0) & (own <= band))
    return unit_in_band(learner, band ^ (band ^ own) & is_own, bits ^ (bits ^ own_bits) & is_own)


cdef Py_ssize_t list_units(const Learner* learner, real limit) noexcept nogil:
    """Fill `shortlist`, in order, with the units whose scores are not above `limit`. Returns their
    count.
    """
    cdef Py_ssize_t* shortlist = learner.shortlist
    cdef Py_ssize_t first, count = 0
    cdef uint64_t bits
    for first from 0 <= first < learner.book.n_units by BAND:
        bits = bits_within(learner.scores + first, BAND_VECS, v_set(limit))
        while bits:
            shortlist[count] = first + lowest_bit(bits)
            count += 1
            bits &= bits - 1
    while count > 0 and shortlist[count - 1] >= learner.book.n_units:
        count -= 1
    return count
