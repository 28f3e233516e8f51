# Scoring a bundle of rounded rows against a list of rounded units.
#
# A row is s q and a unit t p, with quanta s and t and codes q and p. Their squared distance is the
# row's square plus the score, t^2 |p|^2 - 2 s t q.p. Where cells are missing, |p| counts the
# observed ones alone. The sums of codes are exact, so only the last few operations round.
#
# In these proofs, x' and w' are x and w rounded to codes, L is the sum of the bounds on their
# lengths, and e = REAL_EPSILON / 2 is the share by which one operation can err.

# The next cohort's codes, which are fetched while tiles run: no faster than need be, or the tiles
# would wait for memory at first, and then leave it idle.
cdef struct Lookahead:
    const char* start
    const char* stop
    Py_ssize_t pace  # in bytes, for each pair of codes that TILE_VECS units score


cdef inline real score_noise(real length) noexcept nogil:
    """6 e L^2: more than a score and its row's square can together be off, given L.

    |w'|^2 errs by 4 e of itself:     |p|^2 to `real`, t t, their product, the score's sum.
    2 x'.w' errs by 4 e of itself:    q.p to `real`, s t, their product, the score's sum.
    |x'|^2 errs by 2 e of itself:     the two products of `round_to`.
    error <= 4 e (|x'| + |w'|)^2
          <= 4.2 e L^2                by LENGTHENED_BY_ROUNDING.
    """
    return <real>(3 * REAL_EPSILON) * length * length


cdef inline void score_tile(
    bint masked, int n_units, const RoundedPoints* units, const Py_ssize_t* listed,
    const int16_t* bundle, bint folds, const ivec* row_folds, real slope, Lookahead* upcoming,
    real* scores, vec* bests,
) noexcept nogil:
    cdef ivec products[2 * TILE_VECS][2]
    cdef ivec squares[TILE_VECS][2]
    cdef ivec rows[2]
    cdef ivec row_thirds[2][3]
    cdef ivec unit_thirds[3]
    cdef const int16_t* codes[2 * TILE_VECS]
    cdef int32_t spilled_products[BUNDLE]
    cdef int32_t spilled_squares[BUNDLE]
    cdef ivec pair, seen
    cdef vec square, score
    cdef real quantum, unit_square
    cdef const real* quanta = units.quanta  # read before any store of a score can touch them
    cdef const real* unit_squares = units.squares
    cdef const char* ahead = upcoming.start
    cdef Py_ssize_t unit, at, pace = upcoming.pace if ahead < upcoming.stop else 0
    cdef Py_ssize_t third = third_of(units.n_codes) if folds else 0
    cdef int u, v, part
    pace = min(pace * (n_units // TILE_VECS), <Py_ssize_t>CACHE_LINE)
    for u in range(n_units):
        codes[u] = units.codes + listed[u] * units.n_codes
        for v in range(2):
            products[u][v] = i_zero()
            if folds:
                products[u][v] = i_sub_from(units.folds[listed[u]], row_folds[v])
            if masked:
                squares[u][v] = i_zero()

    for at in range(0, third, 2):
        for part in range(3):
            prefetch(ahead)
            ahead += pace
            for v in range(2):
                row_thirds[v][part] = i_load(bundle + (part * third + at + v) * BUNDLE)
        for u in range(n_units):
            for part in range(3):
                unit_thirds[part] = i_set_pair(codes[u] + part * third + at)
            for v in range(2):
                products[u][v] = add_folded(row_thirds[v], unit_thirds, products[u][v])

    for at in range(3 * third, units.n_codes, 2):
        prefetch(ahead)
        ahead += pace
        for v in range(2):
            rows[v] = i_load(bundle + (at + v) * BUNDLE)
        for u in range(n_units):
            pair = i_set_pair(codes[u] + at)
            for v in range(2):
                seen = i_where_observed(rows[v], pair) if masked else pair
                products[u][v] = i_dot_pairs(rows[v], seen, products[u][v])
                if masked:
                    squares[u][v] = i_dot_pairs(seen, seen, squares[u][v])
    upcoming.start = ahead

    for u in range(n_units):
        unit = listed[u]
        quantum, unit_square = quanta[unit], unit_squares[unit]
        for v in range(2):
            i_store(spilled_products + v * INT_LANES, products[u][v])
            if masked:
                i_store(spilled_squares + v * INT_LANES, squares[u][v])
        for v in range(BUNDLE_VECS):
            if masked:
                square = v_mul(v_from_ints(spilled_squares + v * LANES), v_set(quantum * quantum))
            else:
                square = v_set(unit_square)
            score = v_fma(v_from_ints(spilled_products + v * LANES), v_set(slope * quantum), square)
            v_store(scores + u * BUNDLE + v * LANES, score)
            bests[v] = v_min(bests[v], score)


cdef inline bint tile_can_fold(
    const RoundedPoints* units, const Py_ssize_t* listed, int32_t row_peak
) noexcept nogil:
    cdef int32_t peak = 0
    cdef int u
    if can_fold(row_peak, units.highest_peak):
        return True
    for u in range(2 * TILE_VECS):
        peak = max(peak, units.peaks[listed[u]])
    return can_fold(row_peak, peak)


cdef inline void score_bundle(
    bint masked, const RoundedPoints* units, const Py_ssize_t* listed, Py_ssize_t count,
    const RoundedPoints* rows, Py_ssize_t cohort, Py_ssize_t first, Lookahead* upcoming,
    real* scores, vec* bests,
) noexcept nogil:
    """Fill `scores`, (count in whole tiles, BUNDLE), for the cohort's bundle that starts at slot
    `first`, and lower each row's best score.
    """
    cdef const int16_t* bundle = rows.codes + first * rows.n_codes
    cdef real slope = -2 * rows.quanta[cohort]
    cdef const Py_ssize_t* end = listed + count
    cdef bint folds = count > TILE_VECS and not masked and folding_pays(rows.n_codes)
    cdef ivec row_folds[2]
    bundle_folds(bundle, rows.n_codes if folds else 0, row_folds)
    if not masked:  # which leaves registers for tiles of twice the size
        while listed + TILE_VECS < end:
            if folds and tile_can_fold(units, listed, rows.peaks[cohort]):
                score_tile(
                    False, 2 * TILE_VECS, units, listed, bundle, True, row_folds, slope, upcoming,
                    scores, bests,
                )
            else:
                score_tile(
                    False, 2 * TILE_VECS, units, listed, bundle, False, NULL, slope, upcoming,
                    scores, bests,
                )
            listed += 2 * TILE_VECS
            scores += 2 * TILE_VECS * BUNDLE
    while listed < end:
        if masked:
            score_tile(
                True, TILE_VECS, units, listed, bundle, False, NULL, slope, upcoming, scores, bests
            )
        else:
            score_tile(
                False, TILE_VECS, units, listed, bundle, False, NULL, slope, upcoming, scores, bests
            )
        listed += TILE_VECS
        scores += TILE_VECS * BUNDLE
