# Rows that come one to a call, and are learned in place: see `_models/base/feed.py`.
#
# No Python runs during a step, so an interrupt finds a row either learned or not.

cdef enum:
    MOST_SCHEDULES = 2


cdef struct Followed:
    Decay decay
    double start
    double end
    double first_step
    double n_steps
    double* value


cdef class Feeder:
    """Calls `rule(row, *arguments)` for up to `room` rows, and keeps them.

    A rule that returns False has not taken its row. `limits`, of shape (2, n_features), are the
    least and the greatest cells to take.
    """

    cdef object features, rule, limits, kept
    cdef tuple arguments
    cdef Rows row
    cdef char* kept_cells
    cdef Py_ssize_t room
    cdef readonly Py_ssize_t n_taken
    cdef double inverse_length
    cdef Followed schedules[MOST_SCHEDULES]
    cdef int n_schedules

    def __init__(
        self, features, Py_ssize_t room, rule, tuple arguments, *, limits=None,
        bint needs_doubles=False,
    ):
        cdef Py_ssize_t n_features = features.n_features
        array = empty((1, n_features), DOUBLE_TYPE if needs_doubles else features.dtype)
        cdef Cells cells = Cells(data_of(array), array.itemsize, 1, n_features)
        self.row = rows_of(Rows, array, &cells, features.metric, 1)
        self.row.is_fed = True
        self.features = features
        self.rule = rule
        self.arguments = (self.row,) + arguments
        self.limits = limits
        self.room = room
        self.kept = empty((room, n_features), features.dtype)
        self.kept_cells = <char*>data_of(self.kept)

    @property
    def rows(self):
        """Those that were taken, as the kernels see them."""
        return self.kept[:self.n_taken]

    def follow(self, tuple formula, double step, double n_steps, value):
        """Before each step, set `value`, which is one of the arguments, by a schedule."""
        if self.n_schedules == MOST_SCHEDULES:
            raise ValueError(f"a feeder follows {MOST_SCHEDULES} schedules at most")
        cdef double share = formula[3]
        self.schedules[self.n_schedules] = Followed(
            formula[0], formula[1], formula[2], step, n_steps * share,
            doubles(value, 1, PyBUF_WRITABLE),
        )
        self.n_schedules += 1

    def take(self, X):
        """Learn X, if it is one plain row within the limits, and there is room."""
        cdef Cells cells
        if self.n_taken == self.room:
            return False
        array = plain_cells(&cells, X, self.features, True, True)
        if array is None or not self.is_within_limits(&cells):
            return False
        cdef Py_ssize_t at
        cdef Table* table = &self.row.table
        for at in range(cells.n_features):
            set_cell(<void*>table.values, self.row.width, at, cell_at(cells.values, cells.size, at))
        if not has_direction(self.row.kernels, table, &self.inverse_length):
            return False
        cdef Py_ssize_t n_bytes = cells.n_features * cells.size
        memcpy(self.kept_cells + self.n_taken * n_bytes, cells.values, n_bytes)
        self.set_schedules()
        if self.rule(*self.arguments) is False:
            return False
        self.n_taken += 1
        return True

    cdef bint is_within_limits(self, const Cells* cells) except -1:
        cdef Py_ssize_t at, count = cells.n_features
        cdef const double* limits = doubles(self.limits, 2 * count)
        if limits == NULL:
            return True
        for at in range(count):
            if not limits[at] <= cell_at(cells.values, cells.size, at) <= limits[count + at]:
                return False
        return True

    cdef void set_schedules(self) noexcept:
        cdef int at
        cdef double step
        cdef const Followed* each
        for at in range(self.n_schedules):
            each = &self.schedules[at]
            step = each.first_step + self.n_taken
            fill_schedule(each.decay, each.start, each.end, each.n_steps, &step, 1, each.value)


def starts_with(dict state not None, tuple values not None):
    """Whether the dict holds these very objects, in order, and then one more."""
    cdef Py_ssize_t at = 0, count = len(values)
    if len(state) != count + 1:
        return False
    for value in state.values():
        if at < count and value is not values[at]:
            return False
        at += 1
    return True
