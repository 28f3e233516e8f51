# Preparing prototypes for the screens that suit a table.

cdef struct Packing:
    Codebook* book
    const real* centers
    double* squares  # of the units' distances from the origin


cdef void open_packing(
    Packing* job, Codebook* book, Arena* arena, const Table* table, const void* lasting
) noexcept nogil:
    """Any `lasting` centres will be packed, and outlast the book."""
    job.book = book
    if suits_sparse_screen(table):
        take_sparse_book(book, arena, table, lasting, True)
        return
    take_exact(book, arena, NULL)
    take_panel(book, arena)
    if rounding_pays(table, book.n_units, table.origin != NULL):
        take_rounded_panel(book, arena)
        job.squares = <double*>take(arena, book.n_units, sizeof(double))


cdef void pack_span(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Packing* job = <Packing*>context
    cdef Codebook* book = job.book
    cdef Py_ssize_t unit, n_features = book.n_features
    cdef const real* center
    for unit in range(start, stop):
        center = job.centers + unit * n_features
        copy_exact(book, unit, center)
        if book.rounded_panel != NULL:
            job.squares[unit] = squared_distance(
                center, center_factor(book, center), book.origin, n_features
            )
    pack_units(book, start, stop)


cdef void round_units(void* context, Py_ssize_t start, Py_ssize_t stop, int worker) noexcept nogil:
    cdef const Packing* job = <Packing*>context
    cdef Py_ssize_t unit
    for unit in range(start, stop):
        round_unit(job.book, unit, job.centers + unit * job.book.n_features)


cdef void over_units(const Team* team, Span span, void* job, const Codebook* book) noexcept nogil:
    if book.metric == DOT:  # whose `longest` needs one thread
        team = NULL
    for_short_spans(team, span, job, book.n_units, 32 * book.n_features, INT_LANES)


cdef void pack_screens(
    const Team* team, Packing* job, const Table* table, const real* centers
) noexcept nogil:
    """`team` may be null."""
    cdef Codebook* book = job.book
    if book.is_sparse:
        pack_sparse_book(team, book, centers)
        return
    job.centers = centers
    pad_panel(book)
    if book.rounded_panel != NULL:
        choose_origin(book, table, centers)
    over_units(team, pack_span, job, book)
    if book.rounded_panel != NULL:
        choose_quantum(book, job.squares)
    if book.quantum > 0:
        over_units(team, round_units, job, book)
