# Whole fits over the rows of a batch handle.

# A loop of the kernels keeps the error of each round, so a long fit takes several such loops.
cdef enum:
    ROUNDS_AT_ONCE = 256

cdef struct Progress:
    Rounds rounds  # of the latest loop
    Py_ssize_t most
    Py_ssize_t count  # of the loops before that
    double history[ROUNDS_AT_ONCE]


cdef void begin_progress(Call* call, Progress* progress, Py_ssize_t most) noexcept nogil:
    memset(progress, 0, sizeof(Progress))
    progress.rounds.history = progress.history
    progress.most = most
    require(call, most > 0)


cdef bint goes_on(const Call* call, Progress* progress) noexcept nogil:
    """Count the rounds of the latest loop, and set up the next."""
    cdef Rounds* rounds = &progress.rounds
    progress.count += rounds.count
    cdef Py_ssize_t n_left = progress.most - progress.count
    rounds.most = min(n_left, <Py_ssize_t>ROUNDS_AT_ONCE)
    rounds.more_follow = n_left > ROUNDS_AT_ONCE
    return call.status == INSTAR_OK and n_left > 0 and not rounds.has_settled


cdef Settling settling_at(Call* call, double tol) noexcept nogil:
    cdef Settling settling
    memset(&settling, 0, sizeof(Settling))
    settling.tol = tol
    require(call, 0 <= tol <= DBL_MAX)
    return settling


cdef void give_fit(
    const Batch* batch, const Progress* progress, void* centers, Py_ssize_t* n_iter
) noexcept nogil:
    memcpy(centers, batch.centers, center_bytes(batch))
    if n_iter != NULL:
        n_iter[0] = progress.count


cdef int kmeans_fit(
    Py_ssize_t real_bytes, void* handle, void* centers, Py_ssize_t max_iter, double tol,
    Py_ssize_t* labels, double* error, Py_ssize_t* n_iter,
) noexcept nogil:
    cdef Call call
    cdef Progress progress
    cdef Batch* batch = begin_on_batch(&call, real_bytes, handle)
    if batch == NULL:
        return INSTAR_BAD_ARGUMENT
    check_kmeans(&call, batch)
    require(&call, batch.n_units <= batch.n_teaching)
    begin_progress(&call, &progress, max_iter)
    cdef Settling settling = settling_at(&call, tol)
    take_centers(&call, batch, centers)
    check_trainable(&call, batch)
    cdef Summary* summary = &batch.summary
    if find_winners(&call, batch, False):
        settling.variance = call.kernels.variance_of(summary, batch.n_units, batch.table.n_features)
    cdef bint can_repair = True
    while goes_on(&call, &progress):
        succeeded(&call, call.kernels.run_lloyd(
            &call.team, batch.stepper, batch.centers, summary, &settling, &can_repair,
            &progress.rounds,
        ))
    if call.status == INSTAR_OK:
        give_fit(batch, &progress, centers, n_iter)
        give_labels(batch, batch.labels, labels)
        give(error, inertia_of(batch))
    return end(&call)


cdef double variance_of_rows(Call* call, Batch* batch) noexcept nogil:
    """From a summary in which the first center has won all rows."""
    cdef Py_ssize_t* labels = <Py_ssize_t*>zeros(call, batch.table.n_rows, sizeof(Py_ssize_t))
    if labels == NULL or not succeeded(call, call.kernels.summarize(
        &call.team, &batch.table, labels, batch.centers, 1, &batch.summary
    )):
        return 0
    return call.kernels.variance_of(&batch.summary, 1, batch.table.n_features)


cdef int fuzzy_fit(
    Py_ssize_t real_bytes, void* handle, void* centers, double m, Py_ssize_t max_iter, double tol,
    Py_ssize_t* labels, double* error, Py_ssize_t* n_iter,
) noexcept nogil:
    cdef Call call
    cdef Progress progress
    cdef Batch* batch = begin_on_batch(&call, real_bytes, handle)
    if batch == NULL:
        return INSTAR_BAD_ARGUMENT
    check_fuzzy(&call, batch, m)
    require(&call, batch.n_units <= batch.n_teaching)
    begin_progress(&call, &progress, max_iter)
    cdef Settling settling = settling_at(&call, tol)
    take_centers(&call, batch, centers)
    check_trainable(&call, batch)
    settling.weight = batch.weight
    settling.variance = variance_of_rows(&call, batch) if tol > 0 else 0
    cdef Nearest nearest = take_nearest(&call, batch, labels != NULL)
    cdef double* sums = fuzzy_sums_of(&call, batch, m, Nearest(NULL, NULL))
    while goes_on(&call, &progress):
        succeeded(&call, call.kernels.run_bezdek(
            &call.team, &batch.table, batch.centers, batch.n_units, m, sums, &settling,
            &progress.rounds, nearest.winners, nearest.distances,
        ))
    if call.status == INSTAR_OK:
        give_fit(batch, &progress, centers, n_iter)
        give_labels(batch, nearest.winners, labels)
        give(error, objective_in(batch, sums))
    return end(&call)


cdef int map_fit(
    Py_ssize_t real_bytes, void* handle, void* centers, const Py_ssize_t* shape, int n_axes,
    int lattice, int wraps, int neighborhood, const double* sigmas, Py_ssize_t n_epochs,
    Py_ssize_t* labels, double* error,
) noexcept nogil:
    cdef Call call
    cdef Progress progress
    cdef Batch* batch = begin_on_batch(&call, real_bytes, handle)
    if batch == NULL:
        return INSTAR_BAD_ARGUMENT
    cdef MapRule rule = map_rule_of(&call, batch, shape, n_axes, lattice, wraps, neighborhood)
    require(&call, sigmas != NULL)
    check_shape(&call, n_epochs, 1)
    check_range(&call, sigmas, n_epochs, DBL_MAX)
    begin_progress(&call, &progress, n_epochs)
    cdef Settling settling = Settling(-1, 0, False, 0)  # every epoch is run
    take_centers(&call, batch, centers)
    check_trainable(&call, batch)
    find_winners(&call, batch, False)
    while goes_on(&call, &progress):
        succeeded(&call, call.kernels.run_map(
            &call.team, batch.stepper, batch.centers, &batch.summary, &rule,
            sigmas + progress.count, &settling, &progress.rounds,
        ))
    if call.status == INSTAR_OK:
        give_fit(batch, &progress, centers, NULL)
        give_labels(batch, batch.labels, labels)
        give(error, batch.summary.distance / batch.weight)
    return end(&call)
