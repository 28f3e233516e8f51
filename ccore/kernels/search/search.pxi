# The winner search: whether the units are read in place, packed, or grouped.

cdef struct Prepared:
    Arena arena
    Codebook book  # unless there are groups
    Groups groups


cdef Status prepare_with(
    Team* team, const Table* like, const void* centers, Py_ssize_t n_units, const Table* trial,
    Py_ssize_t n_nearest, Prepared* prepared,
) noexcept nogil:
    """Groups are kept if they serve rows of `trial`. Release the arena, whatever the status."""
    cdef Packing job
    cdef Status status
    cdef bint do_pay = False
    memset(prepared, 0, sizeof(Prepared))
    if grouping_pays(like, n_units) and n_nearest * LEAST_UNITS_PER_NEAREST <= n_units:
        status = group_units(
            team, &prepared.arena, like, <const real*>centers, n_units, &prepared.groups
        )
        if status == DONE:
            status = try_groups(trial, &prepared.groups, n_nearest, &do_pay)
        if status != DONE or do_pay:
            return status
        release(&prepared.arena, DONE)
        prepared.groups.count = 0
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
    cdef Table units = dense_table(centers, n_units, like.n_features, like.metric)
    cdef Prepared made
    lasting.n_rows = max(<Py_ssize_t>LEAST_ROWS_TO_ROUND, <Py_ssize_t>LEAST_ROWS_TO_GROUP)
    # The units stand in for rows. The nearest to each is itself, so it asks for two.
    cdef Status status = prepare_with(&alone, &lasting, centers, n_units, &units, 2, &made)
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
    if suits_in_place(table):
        return search_in_place(table, <const real*>centers, n_units, n_nearest, winners, distances)
    cdef Prepared prepared
    cdef Status status = prepare_with(team, table, centers, n_units, table, n_nearest, &prepared)
    if status == DONE:
        status = search_prepared(team, table, &prepared, n_nearest, winners, distances)
    return release(&prepared.arena, status)
