# Grossberg's instar, for one unit: w += rate y (x - w), where y is 1 if w.x reaches the threshold.

cdef Support instar_support(const void* settings) noexcept nogil:
    return Support(metrics=1 << <int>COSINE, gaps=False, lockstep=False, agreements=0)


cdef inline void instar_step(
    Learner* learner, Py_ssize_t step, const real* cells, real least
) noexcept nogil:
    cdef const InstarSettings* settings = <const InstarSettings*>learner.steps.settings
    cdef const Table* table = learner.table
    cdef Py_ssize_t row = learner.steps.order[step]
    cdef double* weights = learner.book.exact
    cdef double net = -other_distance(
        DOT, load_row(table, row), inverse_length_of(table, row), weights, table.n_features
    )
    if net >= settings.threshold:
        move_center(weights, table, row, learner.steps.rates[step])


cdef Status run_instar(Learner* learner) noexcept nogil:
    return take_steps(learner, instar_step)


cdef void add_instar_rule() noexcept nogil:
    add_online_rule(OnlineRule(
        name="instar", motion=UNSCORED, support=instar_support, open=NULL, run=run_instar,
        close=NULL,
    ))
