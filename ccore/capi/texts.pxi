# Generated from ccore/capi/table.py. Do not edit.


cdef const char* version() noexcept nogil:
    return "0.1.0"


cdef const char* status_text(int status) noexcept nogil:
    if status == INSTAR_OK:
        return "done"
    if status == INSTAR_BAD_ARGUMENT:
        return "a count, choice or setting is out of range, or a needed pointer is null"
    if status == INSTAR_BAD_VALUE:
        return "an array holds NaN, infinity, or a number or index out of range"
    if status == INSTAR_NO_MEMORY:
        return "working memory could not be allocated"
    if status == INSTAR_FULL:
        return "the network needs a greater capacity"
    if status == INSTAR_NO_TARGET:
        return "this processor runs no target that was built and that INSTAR_SIMD allows"
    return "not a status of instar"
