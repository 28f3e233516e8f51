# What every handle starts with, so that one function frees them all, and none takes a wrong one.

ctypedef void (*Closer)(void* handle) noexcept nogil

cdef struct Handle:
    Closer close  # which frees all but the handle's own block, and tells the kinds apart
    const Kernels* kernels  # that made it, whichever target is in use by now
    Py_ssize_t real_bytes


cdef bint is_handle(const void* handle, Closer close, Py_ssize_t real_bytes) noexcept nogil:
    cdef const Handle* made = <const Handle*>handle
    return made != NULL and made.close == close and made.real_bytes == real_bytes


cdef int discard(void* handle) noexcept nogil:
    if handle != NULL:
        (<Handle*>handle).close(handle)
        free(handle)
    return INSTAR_OK
