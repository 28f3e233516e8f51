# Memory. All that the kernels use comes through `take`.

cdef extern from "allocate.h" nogil:
    void* allocate_block(size_t n_bytes) noexcept

cdef enum:
    CACHE_LINE = 64
    INDICES_PER_LINE = 8

cdef Allocator allocator


cdef Allocator* start_allocator() noexcept nogil:
    allocator.allocate = allocate_block
    allocator.deallocate = free
    return &allocator


# Allocations that are freed together. Check `failed` once, before using any.
cdef struct Arena:
    void* newest  # each block starts with the address of the one before
    bint failed


cdef void* take(Arena* arena, Py_ssize_t count, size_t item_size) noexcept nogil:
    """An array that starts on a cache line, and shares no line with another."""
    cdef char* block = <char*>allocator.allocate(count * item_size + 3 * CACHE_LINE)
    if block == NULL:
        arena.failed = True
        return NULL
    (<void**>block)[0] = arena.newest
    arena.newest = block
    return block + 2 * CACHE_LINE - <uintptr_t>block % CACHE_LINE


cdef inline void* carve(uintptr_t* next, Py_ssize_t count, size_t item_size) noexcept nogil:
    """Place an array at the address `next`, and advance that. Starting from 0 measures a layout."""
    cdef uintptr_t place = (next[0] + CACHE_LINE - 1) // CACHE_LINE * CACHE_LINE
    next[0] = place + count * item_size
    return <void*>place


cdef Status release(Arena* arena, Status status) noexcept nogil:
    """Free all that was taken, and pass `status` on. The arena may lie in one of its own blocks."""
    cdef void* block = arena.newest
    cdef void* older
    arena.newest = NULL
    while block != NULL:
        older = (<void**>block)[0]
        allocator.deallocate(block)
        block = older
    return status
