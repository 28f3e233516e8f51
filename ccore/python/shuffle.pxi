# A random order of rows. It is that of NumPy's `Generator.shuffle`, from the same draws, in half
# the time: a draw that is rejected costs no branch, and the swaps' cache misses overlap.

cdef struct BitGenerator:  # NumPy's `bitgen_t`, as far as it is needed
    void* state
    uint64_t (*next_uint64)(void* state) noexcept nogil
    uint32_t (*next_uint32)(void* state) noexcept nogil

cdef enum:
    SWAPS_AT_ONCE = 256


cdef void shuffle_items(const BitGenerator* bits, Py_ssize_t* items, size_t last) noexcept nogil:
    """Fisher and Yates's, from the end."""
    cdef size_t partners[SWAPS_AT_ONCE]
    cdef size_t at, count, mask = UINT32_MAX
    while last > 0:
        while mask // 2 >= last:
            mask //= 2
        count = min(<size_t>SWAPS_AT_ONCE, last - mask // 2)  # all of which have this mask
        at = 0
        while at < count:
            partners[at] = bits.next_uint32(bits.state) & mask
            at += partners[at] <= last - at
        for at in range(count):
            items[last - at], items[partners[at]] = items[partners[at]], items[last - at]
        last -= count


def shuffled(order, generator):
    """A copy of an array of indices."""
    cdef Py_ssize_t count = len(order)
    if not 1 < count <= <int64_t>UINT32_MAX:
        return generator.permutation(order)
    order, source = order.copy(), generator.bit_generator
    cdef Py_ssize_t* items = indices(order, count, PyBUF_WRITABLE)
    cdef BitGenerator* bits = <BitGenerator*>PyCapsule_GetPointer(source.capsule, "BitGenerator")
    with source.lock, nogil:
        shuffle_items(bits, items, count - 1)
    return order
