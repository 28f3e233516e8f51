# instar's kernels for Cython callers. docs/c-interface.md gives layouts and threading.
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

# Values of `init`
cpdef enum:
    INSTAR_KMEANS_PLUS_PLUS = 0
    INSTAR_TREE = 1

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

# Find each row's membership of each unit, as fuzzy c-means has it.
cdef int fuzzy_memberships_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const float* centers,
    Py_ssize_t n_units, double m, float* memberships, int n_threads,
) noexcept nogil
cdef int fuzzy_memberships_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* centers,
    Py_ssize_t n_units, double m, double* memberships, int n_threads,
) noexcept nogil

# Check rows for many passes. They must outlast the handle. Free that with `discard`.
cdef int open_batch_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, Py_ssize_t row_stride,
    Py_ssize_t feature_stride, const double* weights, Py_ssize_t n_units, int metric, int n_threads,
    void** handle,
) noexcept nogil
cdef int open_batch_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, Py_ssize_t row_stride,
    Py_ssize_t feature_stride, const double* weights, Py_ssize_t n_units, int metric, int n_threads,
    void** handle,
) noexcept nogil

# Choose a start from a batch's rows.
cdef int seed_centers_f32(
    void* handle, int init, Py_ssize_t seed, float* centers,
) noexcept nogil
cdef int seed_centers_f64(
    void* handle, int init, Py_ssize_t seed, double* centers,
) noexcept nogil

# Run k-means on a batch, from the given centers.
cdef int kmeans_fit_f32(
    void* handle, float* centers, Py_ssize_t max_iter, double tol, Py_ssize_t* labels,
    double* error, Py_ssize_t* n_iter,
) noexcept nogil
cdef int kmeans_fit_f64(
    void* handle, double* centers, Py_ssize_t max_iter, double tol, Py_ssize_t* labels,
    double* error, Py_ssize_t* n_iter,
) noexcept nogil

# Run fuzzy c-means on a batch, from the given centers.
cdef int fuzzy_fit_f32(
    void* handle, float* centers, double m, Py_ssize_t max_iter, double tol, Py_ssize_t* labels,
    double* error, Py_ssize_t* n_iter,
) noexcept nogil
cdef int fuzzy_fit_f64(
    void* handle, double* centers, double m, Py_ssize_t max_iter, double tol, Py_ssize_t* labels,
    double* error, Py_ssize_t* n_iter,
) noexcept nogil

# Train a map on a batch, from the given centers, for an epoch at each sigma.
cdef int map_fit_f32(
    void* handle, float* centers, const Py_ssize_t* shape, int n_axes, int lattice, int wraps,
    int neighborhood, const double* sigmas, Py_ssize_t n_epochs, Py_ssize_t* labels, double* error,
) noexcept nogil
cdef int map_fit_f64(
    void* handle, double* centers, const Py_ssize_t* shape, int n_axes, int lattice, int wraps,
    int neighborhood, const double* sigmas, Py_ssize_t n_epochs, Py_ssize_t* labels, double* error,
) noexcept nogil

# Give the length of `sums` in a batch's steps.
cdef int count_sums(
    const void* handle, Py_ssize_t* n_sums,
) noexcept nogil

# Take half a step of k-means: sums that add, cell by cell, to those of other batches.
cdef int kmeans_sums_f32(
    void* handle, const float* centers, Py_ssize_t* labels, double* sums,
) noexcept nogil
cdef int kmeans_sums_f64(
    void* handle, const double* centers, Py_ssize_t* labels, double* sums,
) noexcept nogil

# Take the other half: move the centers.
cdef int kmeans_move_f32(
    void* handle, const double* sums, float* centers, double* totals, double* error, double* shift,
) noexcept nogil
cdef int kmeans_move_f64(
    void* handle, const double* sums, double* centers, double* totals, double* error, double* shift,
) noexcept nogil

# Take half a step of fuzzy c-means.
cdef int fuzzy_sums_f32(
    void* handle, const float* centers, double m, Py_ssize_t* labels, double* sums,
) noexcept nogil
cdef int fuzzy_sums_f64(
    void* handle, const double* centers, double m, Py_ssize_t* labels, double* sums,
) noexcept nogil

# Take the other half: move the centers.
cdef int fuzzy_move_f32(
    void* handle, const double* sums, float* centers, double* totals, double* error, double* shift,
) noexcept nogil
cdef int fuzzy_move_f64(
    void* handle, const double* sums, double* centers, double* totals, double* error, double* shift,
) noexcept nogil

# Take half an epoch of a batch map.
cdef int map_sums_f32(
    void* handle, const float* centers, Py_ssize_t* labels, double* sums,
) noexcept nogil
cdef int map_sums_f64(
    void* handle, const double* centers, Py_ssize_t* labels, double* sums,
) noexcept nogil

# Take the other half: move the centers.
cdef int map_move_f32(
    void* handle, const double* sums, float* centers, const Py_ssize_t* shape, int n_axes,
    int lattice, int wraps, int neighborhood, double sigma, double* totals, double* error,
    double* shift,
) noexcept nogil
cdef int map_move_f64(
    void* handle, const double* sums, double* centers, const Py_ssize_t* shape, int n_axes,
    int lattice, int wraps, int neighborhood, double sigma, double* totals, double* error,
    double* shift,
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
