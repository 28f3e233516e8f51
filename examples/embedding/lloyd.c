/* A C extension: k-means by Lloyd's algorithm. lloyd.iterate(rows, centers, n_iterations) moves
 * `centers` in place. Both arrays are float64, C-contiguous and two-dimensional. */
#include <instar.h>

static int run(const Py_buffer *rows, Py_buffer *units, int n_iterations) {
    Py_ssize_t n_rows = rows->shape[0], n_features = rows->shape[1], n_units = units->shape[0];
    Py_ssize_t n_cells = n_units * n_features;
    size_t n_bytes = (n_cells + n_units) * sizeof(double);
    Py_ssize_t *winners = malloc(n_rows * sizeof *winners);
    double *centers = units->buf, *sums = malloc(n_bytes);
    int status = winners != NULL && sums != NULL ? INSTAR_OK : INSTAR_NO_MEMORY;

    while (status == INSTAR_OK && n_iterations-- > 0) {
        double *totals = sums + n_cells;
        memset(sums, 0, n_bytes);
        status = instar_batch_step_f64(rows->buf, n_rows, n_features, NULL, centers, n_units,
                                       INSTAR_EUCLIDEAN, winners, NULL, sums, totals, 2);
        for (Py_ssize_t at = 0; at < n_cells; at++) {
            if (totals[at / n_features] > 0) centers[at] = sums[at] / totals[at / n_features];
        }
    }
    free(winners);
    free(sums);
    return status;
}

static int is_table(const Py_buffer *view) {
    return view->ndim == 2 && strcmp(view->format, "d") == 0;
}

static PyObject *iterate(PyObject *module, PyObject *arguments) {
    const int flags = PyBUF_C_CONTIGUOUS | PyBUF_FORMAT;
    PyObject *given_rows, *given_centers;
    Py_buffer rows, centers;
    int n_iterations, status = INSTAR_BAD_ARGUMENT;

    if (!PyArg_ParseTuple(arguments, "OOi", &given_rows, &given_centers, &n_iterations) ||
        PyObject_GetBuffer(given_rows, &rows, flags) < 0) {
        return NULL;
    }
    if (PyObject_GetBuffer(given_centers, &centers, flags | PyBUF_WRITABLE) < 0) {
        PyBuffer_Release(&rows);
        return NULL;
    }
    if (is_table(&rows) && is_table(&centers) && rows.shape[1] == centers.shape[1]) {
        Py_BEGIN_ALLOW_THREADS
        status = run(&rows, &centers, n_iterations);
        Py_END_ALLOW_THREADS
    }
    PyBuffer_Release(&rows);
    PyBuffer_Release(&centers);
    if (status != INSTAR_OK) return PyErr_Format(PyExc_ValueError, "instar status %d", status);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"iterate", iterate, METH_VARARGS, NULL}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "lloyd", NULL, -1, methods};

PyMODINIT_FUNC PyInit_lloyd(void) {
    return instar_import() < 0 ? NULL : PyModule_Create(&definition);
}
