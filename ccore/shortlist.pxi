# From scores to the few units that must be measured exactly.

cdef inline real score_limit(const Margin* margin, double rival) noexcept nogil:
    """The highest score of a unit that may be as near as a rival, whose s is given.

    After an overflow this is infinite or NaN, and lets every unit through.
    """
    cdef double reach = rival * margin.growth + margin.noise
    if margin.slack > 0:
        reach = sqrt(reach) + margin.slack
        reach *= reach
    return <real>(reach + margin.noise - margin.offset)


cdef inline uint64_t group_bits(const real* scores, vec limit) noexcept nogil:
    cdef uint64_t bits = 0
    cdef int v
    for v in range(TILE_VECS):
        bits |= v_not_above(v_load(scores + v * LANES), limit) << (v * LANES)
    return bits


cdef inline Py_ssize_t make_shortlist(
    const real* scores, Py_ssize_t n_units, real limit, Py_ssize_t* shortlist
) noexcept nogil:
    """List, in order, the units whose scores are not above `limit`, and count them.

    Scores are read in whole groups, and one entry past the count may be written.
    """
    cdef vec limits = v_set(limit)
    cdef uint64_t bits, top_bit = <uint64_t>1 << 63
    cdef Py_ssize_t first, count = 0
    for first from 0 <= first < n_units by GROUP:
        bits = group_bits(scores + first, limits)
        if n_units - first < GROUP:
            bits &= (<uint64_t>1 << (n_units - first)) - 1
        # Which group holds the winner cannot be predicted, so its first unit takes no branch.
        shortlist[count] = first + lowest_bit(bits | top_bit)
        count += bits != 0
        bits &= bits - 1
        while bits:
            shortlist[count] = first + lowest_bit(bits)
            count += 1
            bits &= bits - 1
    return count


cdef void prepare_screens(Codebook* book, const Table* table, Block* block) noexcept nogil:
    pack_panel(book)
    if book.rounded_panel != NULL:
        pack_rounded_panel(book, table, block.cells)


cdef Block* take_screens(
    Codebook* book, Arena* arena, const Table* table, const Team* team
) noexcept nogil:
    """Allocate the screens that suit the table, and a block for each worker."""
    take_panel(book, arena)
    if rounding_pays(table, book.n_units, table.cells != NULL):
        take_rounded_panel(book, arena)
    return take_blocks(arena, book, table.n_rows, threads_for(team, table.n_rows, row_cost(book)))
