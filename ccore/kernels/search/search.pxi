# The winner search: whether the units are read in place, packed, or grouped.

cdef struct Prepared:
    Arena arena
    Codebook book  # unless there are groups
    Groups groups


cdef Status prepare_with(
    Team* team, const Table* like, const void* centers, Py_ssize_t n_units, bint may_group,
    Prepared* prepared,
) noexcept nogil:
    """Release its arena afterwards, whatever the status."""
    cdef Packing job
    memset(prepared, 0, sizeof(Prepared))
    if may_group and grouping_pays(like, n_units):
        return group_units(
            team, &prepared.arena, like, <const real*>centers, n_units, &prepared.groups
        )
    open_codebook(&prepared.book, like, n_units)
    open_packing(&job, &prepared.book, &prepared.arena, like, centers)
    if prepared.arena.failed:
        return NO_MEMORY
    pack_screens(team, &job, like, <const real*>centers)
    return DONE


cdef void* prepare(const Table* like, const void* centers, Py_ssize_t n_units) noexcept nogil:
    """Lay prototypes out for any number of dense tables like this one. Null without memory.

    `centers` is not needed afterwards.
    """
    cdef Team alone = lone_team()
    cdef Table lasting = like[0]
    cdef Prepared made
    lasting.n_rows = max(<Py_ssize_t>LEAST_ROWS_TO_ROUND, <Py_ssize_t>LEAST_ROWS_TO_GROUP)
    cdef Status status = prepare_with(&alone, &lasting, centers, n_units, True, &made)
    cdef Prepared* prepared = <Prepared*>take(&made.arena, 1, sizeof(Prepared))
    if status != DONE or made.arena.failed:
        release(&made.arena, NO_MEMORY)
        return NULL
    prepared[0] = made
    return prepared


cdef void discard(void* prepared) noexcept nogil:
    release(&(<Prepared*>prepared).arena, DONE)


cdef Status search_prepared(
    Team* team, const Table* table, const void* handle, Py_ssize_t n_nearest,
    Py_ssize_t* winners, double* distances,
) noexcept nogil:
    """Find each row's nearest units, nearest first. Both results are (n_rows, n_nearest).

    Any number of threads may search the same prepared prototypes.
    """
    cdef const Prepared* prepared = <const Prepared*>handle
    if prepared.groups.count > 0:
        return search_groups(team, table, &prepared.groups, n_nearest, winners, distances)
    return search_book(team, table, &prepared.book, n_nearest, winners, distances)


cdef Status search(
    Team* team, const Table* table, const void* centers, Py_ssize_t n_units, Py_ssize_t n_nearest,
    Py_ssize_t* winners, double* distances,
) noexcept nogil:
    if table.n_rows < LEAST_ROWS_TO_PACK:
        return search_in_place(table, <const real*>centers, n_units, n_nearest, winners, distances)
    cdef Prepared prepared
    cdef bint may_group = n_nearest * LEAST_UNITS_PER_NEAREST <= n_units
    cdef Status status = prepare_with(team, table, centers, n_units, may_group, &prepared)
    if status == DONE:
        status = search_prepared(team, table, &prepared, n_nearest, winners, distances)
    return release(&prepared.arena, status)
