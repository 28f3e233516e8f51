# One call from outside: its checks, its scratch memory and its status.
#
# The first fault sticks, and later helpers then do nothing. So a function lists its checks, and
# tests the status once before it reads what they guard.

cdef enum:
    MOST_SCRATCH = 8  # blocks that any one function takes

cdef extern from *:
    const double MOST_BYTES "((double)PY_SSIZE_T_MAX)"
    const double MOST_CELLS "((double)PY_SSIZE_T_MAX / 16)"  # so that no count of bytes overflows

cdef extern from "float_mode.h" nogil:
    ctypedef struct float_mode:
        pass
    void enter_default_mode(float_mode* callers) noexcept
    void restore_mode(const float_mode* callers) noexcept

cdef struct Call:
    int status
    float_mode callers_mode
    const Kernels* kernels
    Py_ssize_t real_bytes
    Team team
    void* readers  # of the call's one strided table, or null
    int n_scratch
    void* scratch[MOST_SCRATCH]


cdef const Kernels* kernels_for(Py_ssize_t real_bytes) noexcept nogil:
    return engine.float32_kernels[0] if real_bytes == 4 else engine.float64_kernels[0]


cdef void begin(Call* call, Py_ssize_t real_bytes, int n_threads) noexcept nogil:
    enter_default_mode(&call.callers_mode)
    call.status = INSTAR_OK
    call.kernels = kernels_for(real_bytes)
    call.real_bytes = real_bytes
    call.team = engine.team
    call.team.n_threads = min(n_threads, engine.max_threads)
    call.readers = NULL
    call.n_scratch = 0
    require_or(call, call.kernels != NULL, INSTAR_NO_TARGET)
    require(call, n_threads > 0)


cdef void free_scratch(Call* call) noexcept nogil:
    cdef int at
    if call.readers != NULL:
        call.kernels.close_readers(call.readers)
    for at in range(call.n_scratch):
        call.kernels.allocator.deallocate(call.scratch[at])


cdef int end(Call* call) noexcept nogil:
    """Every way out after `begin` leads through this."""
    free_scratch(call)
    restore_mode(&call.callers_mode)
    return call.status


cdef inline bint require_or(Call* call, bint holds, int fault) noexcept nogil:
    """Returns whether the call is still sound."""
    if call.status == INSTAR_OK and not holds:
        call.status = fault
    return call.status == INSTAR_OK


cdef inline bint require(Call* call, bint holds) noexcept nogil:
    return require_or(call, holds, INSTAR_BAD_ARGUMENT)


cdef inline bint require_value(Call* call, bint holds) noexcept nogil:
    return require_or(call, holds, INSTAR_BAD_VALUE)


cdef inline bint succeeded(Call* call, Status status) noexcept nogil:
    require(call, status != REFUSED)
    return require_or(call, status == DONE, INSTAR_NO_MEMORY)  # nothing interrupts these calls


cdef void* allocate(Call* call, Py_ssize_t count, size_t item_size) noexcept nogil:
    cdef void* block = NULL
    if require_or(call, <double>count * item_size < MOST_BYTES, INSTAR_NO_MEMORY):
        block = call.kernels.allocator.allocate(max(count, 1) * item_size)
        require_or(call, block != NULL, INSTAR_NO_MEMORY)
    return block


cdef void* room(Call* call, Py_ssize_t count, size_t item_size) noexcept nogil:
    """Scratch, which `end` frees."""
    cdef void* block = allocate(call, count, item_size)
    if block != NULL:
        call.scratch[call.n_scratch] = block
        call.n_scratch += 1
    return block


cdef void* zeros(Call* call, Py_ssize_t count, size_t item_size) noexcept nogil:
    cdef void* block = room(call, count, item_size)
    if block != NULL:
        memset(block, 0, count * item_size)
    return block


cdef inline bint check_shape(Call* call, Py_ssize_t n_rows, Py_ssize_t n_columns) noexcept nogil:
    return require(call, n_rows > 0 and n_columns > 0 and <double>n_rows * n_columns < MOST_CELLS)


cdef bint check_range(
    Call* call, const double* values, Py_ssize_t count, double most
) noexcept nogil:
    """Require each value to be from 0 to `most`, unless `values` is null."""
    cdef Py_ssize_t at
    cdef bint holds = True
    if values != NULL and call.status == INSTAR_OK:
        for at in range(count):
            holds &= 0 <= values[at] <= most
    return require_value(call, holds)


cdef bint check_indices(
    Call* call, const Py_ssize_t* indices, Py_ssize_t count, Py_ssize_t stop
) noexcept nogil:
    """Require each index to be from 0 to under `stop`, unless `indices` is null."""
    cdef Py_ssize_t at
    cdef bint holds = True
    if indices != NULL and call.status == INSTAR_OK:
        for at in range(count):
            holds &= 0 <= indices[at] < stop
    return require_value(call, holds)
