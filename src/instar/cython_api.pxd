# instar's kernels for Cython callers. docs/embedding.md gives layouts and threading.
# Generated from ccore/capi/table.py. Do not edit.
#
# Arrays belong to the caller. No function needs the GIL.

# Status codes
cpdef enum:
    INSTAR_OK = 0
    INSTAR_BAD_ARGUMENT = 1
    INSTAR_BAD_VALUE = 2
    INSTAR_NO_MEMORY = 3
    INSTAR_FULL = 4
    INSTAR_NO_TARGET = 5

# Values of `metric`
cpdef enum:
    INSTAR_EUCLIDEAN = 0
    INSTAR_MANHATTAN = 1
    INSTAR_CHEBYSHEV = 2
    INSTAR_COSINE = 3
    INSTAR_DOT = 4

# Values of `lattice`
cpdef enum:
    INSTAR_RECT = 0
    INSTAR_HEX = 1

# Values of `neighborhood`
cpdef enum:
    INSTAR_GAUSSIAN = 0
    INSTAR_BUBBLE = 1
    INSTAR_EPANECHNIKOV = 2
    INSTAR_MEXICAN_HAT = 3

# Values of `balance`
cpdef enum:
    INSTAR_UNBALANCED = 0
    INSTAR_CONSCIENCE = 1
    INSTAR_FREQUENCY = 2
    INSTAR_RIVAL = 3

# Values of `geometry`
cpdef enum:
    INSTAR_ART1 = 0
    INSTAR_ART2A = 1
    INSTAR_FUZZY_ART = 2

# Find each row's nearest units, nearest first.
cdef int search_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const float* centers,
    Py_ssize_t n_units, int metric, Py_ssize_t n_nearest, Py_ssize_t* winners, double* distances,
    int n_threads,
) noexcept nogil
cdef int search_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* centers,
    Py_ssize_t n_units, int metric, Py_ssize_t n_nearest, Py_ssize_t* winners, double* distances,
    int n_threads,
) noexcept nogil

# Copy and lay out prototypes for many searches. Free the handle with `discard`.
cdef int prepare_f32(
    const float* centers, Py_ssize_t n_units, Py_ssize_t n_features, int metric,
    Py_ssize_t usual_n_rows, void** handle,
) noexcept nogil
cdef int prepare_f64(
    const double* centers, Py_ssize_t n_units, Py_ssize_t n_features, int metric,
    Py_ssize_t usual_n_rows, void** handle,
) noexcept nogil

# Search prepared prototypes. Any number of threads may share a handle.
cdef int search_prepared_f32(
    const void* handle, const float* rows, Py_ssize_t n_rows, Py_ssize_t n_nearest,
    Py_ssize_t* winners, double* distances, int n_threads,
) noexcept nogil
cdef int search_prepared_f64(
    const void* handle, const double* rows, Py_ssize_t n_rows, Py_ssize_t n_nearest,
    Py_ssize_t* winners, double* distances, int n_threads,
) noexcept nogil

# Search prepared prototypes for rows that lie at any strides.
cdef int search_strided_f32(
    const void* handle, const float* rows, Py_ssize_t n_rows, Py_ssize_t row_stride,
    Py_ssize_t feature_stride, Py_ssize_t n_nearest, Py_ssize_t* winners, double* distances,
    int n_threads,
) noexcept nogil
cdef int search_strided_f64(
    const void* handle, const double* rows, Py_ssize_t n_rows, Py_ssize_t row_stride,
    Py_ssize_t feature_stride, Py_ssize_t n_nearest, Py_ssize_t* winners, double* distances,
    int n_threads,
) noexcept nogil

# Find the winners, and add each weighted row to its winner's sum and total weight.
cdef int batch_step_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* weights,
    const float* centers, Py_ssize_t n_units, int metric, Py_ssize_t* winners, double* distances,
    double* sums, double* totals, int n_threads,
) noexcept nogil
cdef int batch_step_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* weights,
    const double* centers, Py_ssize_t n_units, int metric, Py_ssize_t* winners, double* distances,
    double* sums, double* totals, int n_threads,
) noexcept nogil

# Take online steps of a self-organizing map.
cdef int som_steps_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* weights,
    const Py_ssize_t* order, Py_ssize_t n_steps, const double* rates, const double* sigmas,
    double* centers, const Py_ssize_t* shape, int n_axes, int lattice, int wraps, int neighborhood,
    int metric,
) noexcept nogil
cdef int som_steps_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* weights,
    const Py_ssize_t* order, Py_ssize_t n_steps, const double* rates, const double* sigmas,
    double* centers, const Py_ssize_t* shape, int n_axes, int lattice, int wraps, int neighborhood,
    int metric,
) noexcept nogil

# Take online steps of a winner-take-all layer.
cdef int competitive_steps_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* weights,
    const Py_ssize_t* order, Py_ssize_t n_steps, const double* rates, double* centers,
    Py_ssize_t n_units, double* wins, double* shares, int balance, int metric,
) noexcept nogil
cdef int competitive_steps_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* weights,
    const Py_ssize_t* order, Py_ssize_t n_steps, const double* rates, double* centers,
    Py_ssize_t n_units, double* wins, double* shares, int balance, int metric,
) noexcept nogil

# Present the rows in order to an adaptive resonance network.
cdef int art_learn_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const Py_ssize_t* row_classes,
    int geometry, double vigilance, double learning_rate, double choice, double threshold,
    const float* scales, void* prototypes, Py_ssize_t* classes, Py_ssize_t* n_categories,
    Py_ssize_t* blank, Py_ssize_t capacity, Py_ssize_t max_categories, Py_ssize_t* labels,
    int n_threads,
) noexcept nogil
cdef int art_learn_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const Py_ssize_t* row_classes,
    int geometry, double vigilance, double learning_rate, double choice, double threshold,
    const double* scales, void* prototypes, Py_ssize_t* classes, Py_ssize_t* n_categories,
    Py_ssize_t* blank, Py_ssize_t capacity, Py_ssize_t max_categories, Py_ssize_t* labels,
    int n_threads,
) noexcept nogil

# Find each row's best category and its choice value, without vigilance.
cdef int art_predict_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, int geometry, double choice,
    double threshold, const float* scales, const void* prototypes, Py_ssize_t n_categories,
    Py_ssize_t blank, Py_ssize_t* labels, double* choices, int n_threads,
) noexcept nogil
cdef int art_predict_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, int geometry, double choice,
    double threshold, const double* scales, const void* prototypes, Py_ssize_t n_categories,
    Py_ssize_t blank, Py_ssize_t* labels, double* choices, int n_threads,
) noexcept nogil

# Free a handle of any kind and width. Null is allowed.
cdef int discard(void* handle) noexcept nogil

# Return the version of the instar that is running.
cdef const char* version() noexcept nogil

# Return what a status means.
cdef const char* status_text(int status) noexcept nogil
