# From scores to the few units that must be measured exactly.

cdef inline void widen_limits(Block* block) noexcept nogil:
    """Turn each row's limit from a rival's s to the highest score of a unit that may be as near.

    After an overflow that is infinite or NaN, and lets every unit through.
    """
    cdef wide noise, reach
    cdef Py_ssize_t r
    for r from 0 <= r < block.n_rows by WIDE_LANES:
        noise = w_load(block.noises + r)
        reach = w_fma(w_load(block.limits + r), w_set(block.growth), noise)
        if block.has_slack:
            reach = w_add(w_sqrt(reach), w_load(block.slacks + r))
            reach = w_mul(reach, reach)
        w_store(block.limits + r, w_sub(w_add(reach, noise), w_load(block.offsets + r)))


cdef inline vec lane_lows(const real* lows, Py_ssize_t n_tiles) noexcept nogil:
    cdef vec low = v_load(lows)
    cdef Py_ssize_t tile
    for tile in range(1, n_tiles):
        low = v_min(low, v_load(lows + tile * LANES))
    return low


cdef inline uint64_t bits_within(const real* scores, int n_vecs, vec limit) noexcept nogil:
    cdef uint64_t bits = 0
    cdef int v
    for v in range(n_vecs):
        bits |= v_not_above(v_load(scores + v * LANES), limit) << (v * LANES)
    return bits


cdef inline Py_ssize_t lone_unit(
    const real* scores, const real* lows, Py_ssize_t n_tiles, int n_vecs, real limit
) noexcept nogil:
    """The one unit whose score is not above `limit`, or -1 if there are several.

    Which tile holds it cannot be predicted, so this takes no branch.
    """
    cdef vec limits = v_set(limit)
    cdef Py_ssize_t tile, is_hit, first = 0, n_hit = 0
    if n_tiles > 1:
        for tile in range(n_tiles):
            is_hit = v_not_above(v_load(lows + tile * LANES), limits) != 0
            n_hit += is_hit
            first |= -is_hit & (tile * TILE_LANES)
        if n_hit != 1:
            return -1
    cdef uint64_t bits = bits_within(scores + first, n_vecs, limits)
    return -1 if bits & (bits - 1) else first + lowest_bit(bits)


cdef Py_ssize_t make_shortlist(
    const real* scores, const real* lows, Py_ssize_t n_units, real limit, Py_ssize_t* shortlist
) noexcept nogil:
    """List, in order, the units whose scores are not above `limit`, and count them."""
    cdef vec limits = v_set(limit)
    cdef uint64_t bits
    cdef Py_ssize_t first, count = 0
    for first from 0 <= first < n_units by TILE_LANES:
        if v_not_above(v_load(lows + first // TILE_VECS), limits):
            bits = bits_within(scores + first, TILE_VECS, limits)
            while bits and first + lowest_bit(bits) < n_units:
                shortlist[count] = first + lowest_bit(bits)
                count += 1
                bits &= bits - 1
    return count


cdef inline Py_ssize_t shortlist_row(
    const Codebook* book, Block* block, Py_ssize_t r
) noexcept nogil:
    return make_shortlist(
        block.scores + r * book.n_padded, block.lows + r * book.n_padded // TILE_VECS,
        book.n_units, block.limits[r], block.shortlist,
    )
