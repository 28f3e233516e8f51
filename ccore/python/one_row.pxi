# Questions about one row, where Python's share of a call would outweigh the arithmetic.
#
# These run the usual kernels on a row that takes the short way in, and return None otherwise.

cdef struct OneRow:
    const Kernels* kernels
    Team team
    Table table
    double inverse_length
    const void* centers
    Py_ssize_t n_units


cdef open_row(OneRow* job, X, features, units, n_threads):
    """Returns the array that the job reads, or None."""
    if not is_plain_count(n_threads):
        return None
    cdef Cells cells
    row = plain_cells(&cells, X, features, False, True)
    if row is None:
        return None
    cdef Py_buffer view
    PyObject_GetBuffer(units, &view, PyBUF_STRIDES | PyBUF_FORMAT)
    cdef bint fits = (
        view.ndim == 2
        and view.shape[1] == cells.n_features
        and view.itemsize == cells.size
        and is_native(view.format, FLOAT64)
        and PyBuffer_IsContiguous(&view, b"C")
        and <size_t>view.buf % cells.size == 0
    )
    job.centers = view.buf
    job.n_units = view.shape[0]
    PyBuffer_Release(&view)
    job.kernels = describe_cells(&job.table, &cells, features.metric)
    job.team = shared.team
    return row if fits and has_direction(job.kernels, &job.table, &job.inverse_length) else None


cdef bint has_direction(const Kernels* kernels, Table* row, double* inverse_length) except -1:
    """False for a row of zeros under cosine. Any other row then points to `inverse_length`."""
    if row.metric != COSINE:
        return True
    row.inverse_lengths = NULL
    finish(kernels.find_inverse_lengths(&shared.team, row, inverse_length))
    row.inverse_lengths = inverse_length
    return inverse_length[0] != 0


cdef Py_ssize_t find_winner(OneRow* job, double* distance) except -1:
    cdef Py_ssize_t winner = 0
    finish(job.kernels.search(
        &job.team, &job.table, job.centers, job.n_units, 1, &winner, distance
    ))
    return winner


cdef label_array(Py_ssize_t winner):
    label = empty(1, INDEX_TYPE)
    (<Py_ssize_t*>data_of(label))[0] = winner
    return label


def winner_of_row(X, prototypes, n_threads):
    cdef OneRow job
    row = open_row(&job, X, prototypes.features, prototypes.units, n_threads)
    if row is None:
        return None
    return label_array(find_winner(&job, NULL))


def distance_of_row(X, prototypes, n_threads):
    cdef OneRow job
    row = open_row(&job, X, prototypes.features, prototypes.units, n_threads)
    if row is None:
        return None
    distance = empty(1)
    find_winner(&job, <double*>data_of(distance))
    return distance


def net_input_of_row(X, features, weights, n_threads):
    """The product of the weights with the row at unit length. The features' metric is cosine."""
    cdef OneRow job
    row = open_row(&job, X, features, weights, n_threads)
    if row is None:
        return None
    cdef double minus_product = 0
    job.table.metric = DOT
    job.table.inverse_lengths = NULL
    find_winner(&job, &minus_product)
    net_input = empty(1)
    (<double*>data_of(net_input))[0] = 0 - minus_product * job.inverse_length
    return net_input


def outlier_score_of_row(X, prototypes, n_threads, counts):
    cdef OneRow job
    row = open_row(&job, X, prototypes.features, prototypes.units, n_threads)
    if row is None:
        return None
    score = empty(1)
    finish(job.kernels.outlier_scores(
        &job.team, &job.table, job.centers, doubles(counts, job.n_units), job.n_units,
        <double*>data_of(score),
    ))
    return score
