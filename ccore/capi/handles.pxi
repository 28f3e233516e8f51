# What every handle starts with, so that one function frees them all, and none takes a wrong one.

ctypedef void (*Closer)(void* handle) noexcept nogil

cdef struct Handle:
    Closer close  # which frees all but the handle's own block, and tells the kinds apart
    const Kernels* kernels  # that made it, whichever target is in use by now
    Py_ssize_t real_bytes


cdef void* new_handle(Call* call, size_t n_bytes, Closer close) noexcept nogil:
    """All zeros after its start. Null if the call has failed, or does now."""
    cdef Handle* made = <Handle*>allocate(call, 1, n_bytes)
    if made != NULL:
        memset(made, 0, n_bytes)
        made[0] = Handle(close, call.kernels, call.real_bytes)
    return made


cdef bint is_handle(const void* handle, Closer close, Py_ssize_t real_bytes) noexcept nogil:
    cdef const Handle* made = <const Handle*>handle
    return made != NULL and made.close == close and made.real_bytes == real_bytes


cdef int discard(void* handle) noexcept nogil:
    cdef Handle* made = <Handle*>handle
    if made != NULL:
        made.close(made)
        made.kernels.allocator.deallocate(made)
    return INSTAR_OK
