# Fuzzy memberships.
#
# With ratio_j = (nearest distance / distance_j)^2, t_j = ratio_j^(1 / (m - 1)) and S = sum t_j:
#     u_j = t_j / S,    u_j^m = t_j ratio_j / S^m,    sum_j u_j^m distance_j^2 = nearest^2 S / S^m.
# No ratio exceeds 1, so nothing overflows as m nears 1.

cdef inline bint is_sound(real least) noexcept nogil:
    """Whether the scores that matter, those near the least, have all their digits."""
    return REAL_MIN / REAL_EPSILON <= least <= REAL_MAX * REAL_EPSILON


cdef double remeasure_scores(
    const Codebook* book, const Table* table, Py_ssize_t row, real* scores, real* least
) noexcept nogil:
    """Make the scores anew, as multiples of the least. Returns the least squared distance."""
    cdef double measured, multiple, nearest = INFINITY
    cdef Py_ssize_t unit
    least[0] = 1
    if is_blank(table, row):  # which has no weight, but must put no NaN into a sum
        for unit in range(book.n_units):
            scores[unit] = 1
        return 0
    for unit in range(book.n_units):
        nearest = min(nearest, distance_to(book, unit, table, row))
    for unit in range(book.n_units):
        measured = distance_to(book, unit, table, row)
        multiple = measured / nearest if measured > nearest else 1
        scores[unit] = <real>(multiple * multiple)
    return nearest * nearest


cdef inline void raise_abreast(
    int n, const real* ratios, Py_ssize_t count, double exponent, real* terms
) noexcept nogil:
    # Terms too faint to count are zero, as denormals would be slow.
    cdef vec faintest = v_set(-50 if REAL_BITS == 32 else -400), least_ratio = v_set(4 * REAL_MIN)
    cdef vec x[ABREAST]
    cdef Py_ssize_t at
    cdef int i
    for at from 0 <= at < count by n * LANES:
        for i in range(n):
            x[i] = v_max(v_load(ratios + at + i * LANES), least_ratio)
        log2_abreast(n, x)
        for i in range(n):
            v_store(terms + at + i * LANES, v_if_less(
                v_load(ratios + at + i * LANES), least_ratio, faintest,
                v_max(v_mul(x[i], v_set(exponent)), faintest),
            ))
    for at from 0 <= at < count by n * LANES:
        for i in range(n):
            x[i] = v_load(terms + at + i * LANES)
        exp2_abreast(n, x)
        for i in range(n):
            x[i] = v_if_less(faintest, v_load(terms + at + i * LANES), x[i], v_set(0))
            v_store(terms + at + i * LANES, x[i])


cdef inline void reduce_rows(bint adds, real* lanes, Py_ssize_t n_rows, real* out) noexcept nogil:
    """Total each row's vector, or find its least. Both arrays have room for LANES more rows."""
    cdef Py_ssize_t r
    for r in range(n_rows, round_up(n_rows, LANES)):
        v_store(lanes + r * LANES, v_set(0))
    for r from 0 <= r < n_rows by LANES:
        v_store(out + r, v_reduce_each(adds, lanes + r * LANES))


cdef inline const real* fuzzy_terms(
    const Codebook* book, real* scores, Py_ssize_t n_rows, const real* leasts, double m,
    real* ratios, real* totals,
) noexcept nogil:
    """Fill `ratios` and each row's S, and return each t, which may overwrite the scores.

    Ratios and terms are (n_rows, n_units), without the scores' padding, so no lane is wasted.
    `totals` are written in whole vectors.
    """
    cdef Py_ssize_t r, unit, n_units = book.n_units, n_padded = book.n_padded
    cdef Py_ssize_t last = (n_units - 1) // LANES * LANES, count = n_rows * n_units
    cdef Py_ssize_t n_whole = count - count % (ABREAST * LANES)
    cdef const real* terms = ratios if m == 2 else scores
    cdef real lanes[(MOST_BLOCK_ROWS + LANES) * LANES]
    cdef vec score, total, zero = v_set(0), padding = v_load(book.bias + last)
    v_store(ratios + count, zero)
    for unit from last >= unit >= 0 by LANES:  # backwards, to overwrite what the padding spills
        for r in range(n_rows):
            score = v_load(scores + r * n_padded + unit)
            v_store(ratios + r * n_units + unit, v_if_less(
                score, v_set(REAL_MAX / 8), v_quotient(v_set(leasts[r]), score), zero
            ))
    if m != 2:
        raise_abreast(ABREAST, ratios, n_whole, 1 / (m - 1), scores)
        raise_abreast(1, ratios + n_whole, count - n_whole, 1 / (m - 1), scores + n_whole)
    for r in range(n_rows):
        total = v_if_less(zero, padding, zero, v_load(terms + r * n_units + last))
        for unit from 0 <= unit < last by LANES:
            total = v_add(total, v_load(terms + r * n_units + unit))
        v_store(lanes + r * LANES, total)
    reduce_rows(True, lanes, n_rows, totals)
    return terms


cdef inline const real* block_terms(
    const Codebook* book, const Table* table, Block* block, double m, double* squares, real* totals
) noexcept nogil:
    """`fuzzy_terms` for a screened block. Also finds each row's least squared distance."""
    cdef real leasts[MOST_BLOCK_ROWS + LANES]
    cdef real lanes[(MOST_BLOCK_ROWS + LANES) * LANES]
    cdef Py_ssize_t r
    for r in range(block.n_rows):
        v_store(
            lanes + r * LANES, lane_lows(block.lows + r * book.n_padded // TILE_VECS, book.n_tiles)
        )
    reduce_rows(False, lanes, block.n_rows, leasts)
    for r in range(block.n_rows):
        squares[r] = leasts[r] * stretch_of(table, block.rows[r])
        if not is_sound(leasts[r]):
            squares[r] = remeasure_scores(
                book, table, block.rows[r], block.scores + r * book.n_padded, leasts + r
            )
    return fuzzy_terms(book, block.scores, block.n_rows, leasts, m, block.ratios, totals)


cdef void write_memberships(const Transform* job, Block* block) noexcept nogil:
    cdef double squares[MOST_BLOCK_ROWS]
    cdef real totals[MOST_BLOCK_ROWS + LANES]
    cdef const real* terms = block_terms(&job.book, job.table, block, job.m, squares, totals)
    cdef Py_ssize_t r, at, n_units = job.book.n_units
    cdef real* shares = <real*>job.results + block.rows[0] * n_units
    cdef real share
    for r in range(block.n_rows):
        share = 1 / totals[r]
        for at in range(r * n_units, (r + 1) * n_units):
            shares[at] = share * terms[at]


cdef Status memberships(
    Team* team, const Table* table, const void* centers, Py_ssize_t n_units, double m, void* shares
) noexcept nogil:
    """Fill `shares`, (n_rows, n_units), in the table's own precision."""
    cdef Arena arena = Arena(NULL, False)
    cdef Transform job
    job.table = table
    job.write = write_memberships
    job.m = m
    job.results = shares
    job.blocks = open_direct(&job.book, &arena, table, centers, n_units, MEMBERSHIPS, team)
    return transform(team, &job, &arena)
