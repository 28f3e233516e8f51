# What an online rule must supply, and what the driver gives it to work with.
#
# In a step, the driver scores every unit for one row, and the rule decides which units move, and
# by what fraction of their way to the row. A rule's file ends with a function that calls
# `add_online_rule`.

cdef enum:
    MOST_ONLINE_RULES = 16
    MOST_FADING = 4
    ALL_METRICS = ~0


cdef enum Motion:
    ALL_MOVE  # the rule fills `fractions`, and the next sweep moves the panel, but not `exact`
    FEW_MOVE  # the rule calls `move_unit`
    UNSCORED  # the units do not compete, so they get no scores; the rule calls `move_center`


cdef struct Fading:  # see `let_fade`
    double* sums
    Py_ssize_t width
    bint is_panel


# One thread's units, and its scratch. In lockstep each thread has a run of the units, and counts
# them from its own first; a thread on its own has them all.
cdef struct Learner:
    const Table* table
    OnlineSteps steps  # whose arrays cover all units
    Py_ssize_t next_step
    Motion motion
    Py_ssize_t first_unit  # of this thread's, among all
    Codebook book  # this thread's units; its `exact` lies in the steps' `centers`
    bint is_rowwise  # see layout.pxi; a rule's `open` may clear it
    void* state  # the rule's own
    real* scores  # of each unit, for the row of this step
    real* lows  # see scores.pxi
    real* fractions  # under ALL_MOVE, how far each unit goes towards the row
    Py_ssize_t* shortlist
    real* staged  # this row and the next, for `staged_row`
    double retention  # the share of a sum that outlasts a step
    Fading fading[MOST_FADING]
    int n_fading
    Team* team
    void* lockstep  # null for a thread on its own
    int member
    bint is_stalled  # whether the lockstep should end
    void* crew  # null, unless other threads help with this one's sweeps
    Py_ssize_t n_shared_steps  # that they have helped with


# The driver refuses other rows, and only with `lockstep` does more than one thread take steps.
cdef struct Support:
    int metrics  # the bit 1 << metric for each
    bint gaps
    bint lockstep
    int agreements  # in lockstep, about how often the threads must agree in a step: 1 or more


# Takes one step. `cells` is its row as the sweep reads it, and `least` this thread's least score.
ctypedef void (*Step)(Learner*, Py_ssize_t step, const real* cells, real least) noexcept nogil

cdef struct OnlineRule:
    const char* name
    Motion motion
    Support (*support)(const void* settings) noexcept nogil
    # Make `state` and, under ALL_MOVE, `fractions`; otherwise it may be null. The arena may fail
    # at any point.
    void (*open)(Learner*, Arena*) noexcept nogil
    # Call `take_steps` with the rule's Step, which as a constant is compiled into the loop.
    Status (*run)(Learner*) noexcept nogil
    # Write the state back to the settings' arrays, from which a later `open` goes on. May be null.
    void (*close)(Learner*) noexcept nogil


cdef OnlineRule online_rules[MOST_ONLINE_RULES]
cdef int n_online_rules


cdef void add_online_rule(OnlineRule rule) noexcept nogil:
    global n_online_rules
    if n_online_rules < MOST_ONLINE_RULES:
        online_rules[n_online_rules] = rule
        n_online_rules += 1


cdef const OnlineRule* find_online_rule(const char* name) noexcept nogil:
    cdef int at
    for at in range(n_online_rules):
        if strcmp(online_rules[at].name, name) == 0:
            return &online_rules[at]
    return NULL


cdef void take_fractions(Learner* learner, Arena* arena, Py_ssize_t margin) noexcept nogil:
    """Zeros, with `margin` more items on either side, which may be written but are never read."""
    cdef Py_ssize_t n_padded = learner.book.n_padded
    cdef real* block = <real*>take(arena, n_padded + 2 * margin, sizeof(real))
    if not arena.failed:
        learner.fractions = block + margin
        memset(learner.fractions, 0, n_padded * sizeof(real))
