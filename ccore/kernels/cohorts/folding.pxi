# Winograd's inner product, for processors that can add while they multiply.
#
# Cut a row's codes into thirds a, b and c, and a unit's into p, q and r. Then
#
#   a.p + b.q + c.r = (a + q).(b + p) + c.r - a.b - p.q.
#
# The last two terms, the folds, each belong to one point. So two multiplications and two additions
# do the work of three multiplications. The int32 sums may wrap on the way, and end exactly as the
# plain ones do. But the int16 sums must not wrap: see `can_fold`.

cdef bint has_spare_adders


cdef void start_folding() noexcept nogil:
    global has_spare_adders
    has_spare_adders = find_spare_adders()


cdef inline bint folding_pays(Py_ssize_t n_codes) noexcept nogil:
    return MAY_HAVE_SPARE_ADDERS and has_spare_adders and n_codes >= LEAST_CODES_TO_FOLD


cdef inline Py_ssize_t third_of(Py_ssize_t n_codes) noexcept nogil:
    """In whole pairs. The codes past three of these are multiplied plainly."""
    return n_codes // 6 * 2


cdef int32_t peak_of(const int16_t* codes, Py_ssize_t count) noexcept nogil:
    cdef int16_t least = 0, most = 0
    cdef Py_ssize_t at
    for at in range(count):
        least, most = min(least, codes[at]), max(most, codes[at])
    return max(<int32_t>most, -<int32_t>least)


cdef inline bint can_fold(int32_t row_peak, int32_t unit_peak) noexcept nogil:
    return row_peak + unit_peak <= INT16_MAX


cdef int32_t unit_fold(const int16_t* codes, Py_ssize_t n_codes) noexcept nogil:
    """-p.q, which is at most half the square of the codes' length."""
    cdef Py_ssize_t at, third = third_of(n_codes)
    cdef int32_t total = 0
    for at in range(third):
        total += <int32_t>codes[at] * codes[third + at]
    return -total


cdef inline void bundle_folds(
    const int16_t* bundle, Py_ssize_t n_codes, ivec* folds
) noexcept nogil:
    """a.b for each row."""
    cdef Py_ssize_t at, third = third_of(n_codes)
    cdef int v
    for v in range(2):
        folds[v] = i_zero()
    for at in range(0, third, 2):
        for v in range(2):
            folds[v] = i_dot_pairs(
                i_load(bundle + (at + v) * BUNDLE), i_load(bundle + (third + at + v) * BUNDLE),
                folds[v],
            )


cdef inline ivec add_folded(const ivec* row, const ivec* unit, ivec total) noexcept nogil:
    """For one pair of codes from each third."""
    total = i_dot_pairs(i_add_codes(row[0], unit[1]), i_add_codes(row[1], unit[0]), total)
    return i_dot_pairs(row[2], unit[2], total)
