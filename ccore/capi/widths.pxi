# The exported functions. Each names its float width, and hands over.
# Generated from ccore/capi/table.py. Do not edit.


cdef int search_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const float* centers,
    Py_ssize_t n_units, int metric, Py_ssize_t n_nearest, Py_ssize_t* winners, double* distances,
    int n_threads,
) noexcept nogil:
    return search(
        real_bytes=sizeof(float), rows=rows, n_rows=n_rows, n_features=n_features, centers=centers,
        n_units=n_units, metric=metric, n_nearest=n_nearest, winners=winners, distances=distances,
        n_threads=n_threads,
    )


cdef int search_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* centers,
    Py_ssize_t n_units, int metric, Py_ssize_t n_nearest, Py_ssize_t* winners, double* distances,
    int n_threads,
) noexcept nogil:
    return search(
        real_bytes=sizeof(double), rows=rows, n_rows=n_rows, n_features=n_features, centers=centers,
        n_units=n_units, metric=metric, n_nearest=n_nearest, winners=winners, distances=distances,
        n_threads=n_threads,
    )


cdef int prepare_f32(
    const float* centers, Py_ssize_t n_units, Py_ssize_t n_features, int metric,
    Py_ssize_t usual_n_rows, void** handle,
) noexcept nogil:
    return prepare(
        real_bytes=sizeof(float), centers=centers, n_units=n_units, n_features=n_features,
        metric=metric, usual_n_rows=usual_n_rows, handle=handle,
    )


cdef int prepare_f64(
    const double* centers, Py_ssize_t n_units, Py_ssize_t n_features, int metric,
    Py_ssize_t usual_n_rows, void** handle,
) noexcept nogil:
    return prepare(
        real_bytes=sizeof(double), centers=centers, n_units=n_units, n_features=n_features,
        metric=metric, usual_n_rows=usual_n_rows, handle=handle,
    )


cdef int search_prepared_f32(
    const void* handle, const float* rows, Py_ssize_t n_rows, Py_ssize_t n_nearest,
    Py_ssize_t* winners, double* distances, int n_threads,
) noexcept nogil:
    return search_prepared(
        real_bytes=sizeof(float), handle=handle, rows=rows, n_rows=n_rows, n_nearest=n_nearest,
        winners=winners, distances=distances, n_threads=n_threads,
    )


cdef int search_prepared_f64(
    const void* handle, const double* rows, Py_ssize_t n_rows, Py_ssize_t n_nearest,
    Py_ssize_t* winners, double* distances, int n_threads,
) noexcept nogil:
    return search_prepared(
        real_bytes=sizeof(double), handle=handle, rows=rows, n_rows=n_rows, n_nearest=n_nearest,
        winners=winners, distances=distances, n_threads=n_threads,
    )


cdef int search_strided_f32(
    const void* handle, const float* rows, Py_ssize_t n_rows, Py_ssize_t row_stride,
    Py_ssize_t feature_stride, Py_ssize_t n_nearest, Py_ssize_t* winners, double* distances,
    int n_threads,
) noexcept nogil:
    return search_strided(
        real_bytes=sizeof(float), handle=handle, rows=rows, n_rows=n_rows, row_stride=row_stride,
        feature_stride=feature_stride, n_nearest=n_nearest, winners=winners, distances=distances,
        n_threads=n_threads,
    )


cdef int search_strided_f64(
    const void* handle, const double* rows, Py_ssize_t n_rows, Py_ssize_t row_stride,
    Py_ssize_t feature_stride, Py_ssize_t n_nearest, Py_ssize_t* winners, double* distances,
    int n_threads,
) noexcept nogil:
    return search_strided(
        real_bytes=sizeof(double), handle=handle, rows=rows, n_rows=n_rows, row_stride=row_stride,
        feature_stride=feature_stride, n_nearest=n_nearest, winners=winners, distances=distances,
        n_threads=n_threads,
    )


cdef int fuzzy_memberships_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const float* centers,
    Py_ssize_t n_units, double m, float* memberships, int n_threads,
) noexcept nogil:
    return fuzzy_memberships(
        real_bytes=sizeof(float), rows=rows, n_rows=n_rows, n_features=n_features, centers=centers,
        n_units=n_units, m=m, memberships=memberships, n_threads=n_threads,
    )


cdef int fuzzy_memberships_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* centers,
    Py_ssize_t n_units, double m, double* memberships, int n_threads,
) noexcept nogil:
    return fuzzy_memberships(
        real_bytes=sizeof(double), rows=rows, n_rows=n_rows, n_features=n_features, centers=centers,
        n_units=n_units, m=m, memberships=memberships, n_threads=n_threads,
    )


cdef int open_batch_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, Py_ssize_t row_stride,
    Py_ssize_t feature_stride, const double* weights, Py_ssize_t n_units, int metric, int n_threads,
    void** handle,
) noexcept nogil:
    return open_batch(
        real_bytes=sizeof(float), rows=rows, n_rows=n_rows, n_features=n_features,
        row_stride=row_stride, feature_stride=feature_stride, weights=weights, n_units=n_units,
        metric=metric, n_threads=n_threads, handle=handle,
    )


cdef int open_batch_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, Py_ssize_t row_stride,
    Py_ssize_t feature_stride, const double* weights, Py_ssize_t n_units, int metric, int n_threads,
    void** handle,
) noexcept nogil:
    return open_batch(
        real_bytes=sizeof(double), rows=rows, n_rows=n_rows, n_features=n_features,
        row_stride=row_stride, feature_stride=feature_stride, weights=weights, n_units=n_units,
        metric=metric, n_threads=n_threads, handle=handle,
    )


cdef int seed_centers_f32(
    void* handle, int init, Py_ssize_t seed, float* centers,
) noexcept nogil:
    return seed_centers(
        real_bytes=sizeof(float), handle=handle, init=init, seed=seed, centers=centers,
    )


cdef int seed_centers_f64(
    void* handle, int init, Py_ssize_t seed, double* centers,
) noexcept nogil:
    return seed_centers(
        real_bytes=sizeof(double), handle=handle, init=init, seed=seed, centers=centers,
    )


cdef int kmeans_fit_f32(
    void* handle, float* centers, Py_ssize_t max_iter, double tol, Py_ssize_t* labels,
    double* error, Py_ssize_t* n_iter,
) noexcept nogil:
    return kmeans_fit(
        real_bytes=sizeof(float), handle=handle, centers=centers, max_iter=max_iter, tol=tol,
        labels=labels, error=error, n_iter=n_iter,
    )


cdef int kmeans_fit_f64(
    void* handle, double* centers, Py_ssize_t max_iter, double tol, Py_ssize_t* labels,
    double* error, Py_ssize_t* n_iter,
) noexcept nogil:
    return kmeans_fit(
        real_bytes=sizeof(double), handle=handle, centers=centers, max_iter=max_iter, tol=tol,
        labels=labels, error=error, n_iter=n_iter,
    )


cdef int fuzzy_fit_f32(
    void* handle, float* centers, double m, Py_ssize_t max_iter, double tol, Py_ssize_t* labels,
    double* error, Py_ssize_t* n_iter,
) noexcept nogil:
    return fuzzy_fit(
        real_bytes=sizeof(float), handle=handle, centers=centers, m=m, max_iter=max_iter, tol=tol,
        labels=labels, error=error, n_iter=n_iter,
    )


cdef int fuzzy_fit_f64(
    void* handle, double* centers, double m, Py_ssize_t max_iter, double tol, Py_ssize_t* labels,
    double* error, Py_ssize_t* n_iter,
) noexcept nogil:
    return fuzzy_fit(
        real_bytes=sizeof(double), handle=handle, centers=centers, m=m, max_iter=max_iter, tol=tol,
        labels=labels, error=error, n_iter=n_iter,
    )


cdef int map_fit_f32(
    void* handle, float* centers, const Py_ssize_t* shape, int n_axes, int lattice, int wraps,
    int neighborhood, const double* sigmas, Py_ssize_t n_epochs, Py_ssize_t* labels, double* error,
) noexcept nogil:
    return map_fit(
        real_bytes=sizeof(float), handle=handle, centers=centers, shape=shape, n_axes=n_axes,
        lattice=lattice, wraps=wraps, neighborhood=neighborhood, sigmas=sigmas, n_epochs=n_epochs,
        labels=labels, error=error,
    )


cdef int map_fit_f64(
    void* handle, double* centers, const Py_ssize_t* shape, int n_axes, int lattice, int wraps,
    int neighborhood, const double* sigmas, Py_ssize_t n_epochs, Py_ssize_t* labels, double* error,
) noexcept nogil:
    return map_fit(
        real_bytes=sizeof(double), handle=handle, centers=centers, shape=shape, n_axes=n_axes,
        lattice=lattice, wraps=wraps, neighborhood=neighborhood, sigmas=sigmas, n_epochs=n_epochs,
        labels=labels, error=error,
    )


cdef int kmeans_sums_f32(
    void* handle, const float* centers, Py_ssize_t* labels, double* sums,
) noexcept nogil:
    return kmeans_sums(
        real_bytes=sizeof(float), handle=handle, centers=centers, labels=labels, sums=sums,
    )


cdef int kmeans_sums_f64(
    void* handle, const double* centers, Py_ssize_t* labels, double* sums,
) noexcept nogil:
    return kmeans_sums(
        real_bytes=sizeof(double), handle=handle, centers=centers, labels=labels, sums=sums,
    )


cdef int kmeans_move_f32(
    void* handle, const double* sums, float* centers, double* totals, double* error, double* shift,
) noexcept nogil:
    return kmeans_move(
        real_bytes=sizeof(float), handle=handle, sums=sums, centers=centers, totals=totals,
        error=error, shift=shift,
    )


cdef int kmeans_move_f64(
    void* handle, const double* sums, double* centers, double* totals, double* error, double* shift,
) noexcept nogil:
    return kmeans_move(
        real_bytes=sizeof(double), handle=handle, sums=sums, centers=centers, totals=totals,
        error=error, shift=shift,
    )


cdef int fuzzy_sums_f32(
    void* handle, const float* centers, double m, Py_ssize_t* labels, double* sums,
) noexcept nogil:
    return fuzzy_sums(
        real_bytes=sizeof(float), handle=handle, centers=centers, m=m, labels=labels, sums=sums,
    )


cdef int fuzzy_sums_f64(
    void* handle, const double* centers, double m, Py_ssize_t* labels, double* sums,
) noexcept nogil:
    return fuzzy_sums(
        real_bytes=sizeof(double), handle=handle, centers=centers, m=m, labels=labels, sums=sums,
    )


cdef int fuzzy_move_f32(
    void* handle, const double* sums, float* centers, double* totals, double* error, double* shift,
) noexcept nogil:
    return fuzzy_move(
        real_bytes=sizeof(float), handle=handle, sums=sums, centers=centers, totals=totals,
        error=error, shift=shift,
    )


cdef int fuzzy_move_f64(
    void* handle, const double* sums, double* centers, double* totals, double* error, double* shift,
) noexcept nogil:
    return fuzzy_move(
        real_bytes=sizeof(double), handle=handle, sums=sums, centers=centers, totals=totals,
        error=error, shift=shift,
    )


cdef int map_sums_f32(
    void* handle, const float* centers, Py_ssize_t* labels, double* sums,
) noexcept nogil:
    return map_sums(
        real_bytes=sizeof(float), handle=handle, centers=centers, labels=labels, sums=sums,
    )


cdef int map_sums_f64(
    void* handle, const double* centers, Py_ssize_t* labels, double* sums,
) noexcept nogil:
    return map_sums(
        real_bytes=sizeof(double), handle=handle, centers=centers, labels=labels, sums=sums,
    )


cdef int map_move_f32(
    void* handle, const double* sums, float* centers, const Py_ssize_t* shape, int n_axes,
    int lattice, int wraps, int neighborhood, double sigma, double* totals, double* error,
    double* shift,
) noexcept nogil:
    return map_move(
        real_bytes=sizeof(float), handle=handle, sums=sums, centers=centers, shape=shape,
        n_axes=n_axes, lattice=lattice, wraps=wraps, neighborhood=neighborhood, sigma=sigma,
        totals=totals, error=error, shift=shift,
    )


cdef int map_move_f64(
    void* handle, const double* sums, double* centers, const Py_ssize_t* shape, int n_axes,
    int lattice, int wraps, int neighborhood, double sigma, double* totals, double* error,
    double* shift,
) noexcept nogil:
    return map_move(
        real_bytes=sizeof(double), handle=handle, sums=sums, centers=centers, shape=shape,
        n_axes=n_axes, lattice=lattice, wraps=wraps, neighborhood=neighborhood, sigma=sigma,
        totals=totals, error=error, shift=shift,
    )


cdef int batch_step_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* weights,
    const float* centers, Py_ssize_t n_units, int metric, Py_ssize_t* winners, double* distances,
    double* sums, double* totals, int n_threads,
) noexcept nogil:
    return batch_step(
        real_bytes=sizeof(float), rows=rows, n_rows=n_rows, n_features=n_features, weights=weights,
        centers=centers, n_units=n_units, metric=metric, winners=winners, distances=distances,
        sums=sums, totals=totals, n_threads=n_threads,
    )


cdef int batch_step_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* weights,
    const double* centers, Py_ssize_t n_units, int metric, Py_ssize_t* winners, double* distances,
    double* sums, double* totals, int n_threads,
) noexcept nogil:
    return batch_step(
        real_bytes=sizeof(double), rows=rows, n_rows=n_rows, n_features=n_features, weights=weights,
        centers=centers, n_units=n_units, metric=metric, winners=winners, distances=distances,
        sums=sums, totals=totals, n_threads=n_threads,
    )


cdef int som_steps_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* weights,
    const Py_ssize_t* order, Py_ssize_t n_steps, const double* rates, const double* sigmas,
    double* centers, const Py_ssize_t* shape, int n_axes, int lattice, int wraps, int neighborhood,
    int metric,
) noexcept nogil:
    return som_steps(
        real_bytes=sizeof(float), rows=rows, n_rows=n_rows, n_features=n_features, weights=weights,
        order=order, n_steps=n_steps, rates=rates, sigmas=sigmas, centers=centers, shape=shape,
        n_axes=n_axes, lattice=lattice, wraps=wraps, neighborhood=neighborhood, metric=metric,
    )


cdef int som_steps_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* weights,
    const Py_ssize_t* order, Py_ssize_t n_steps, const double* rates, const double* sigmas,
    double* centers, const Py_ssize_t* shape, int n_axes, int lattice, int wraps, int neighborhood,
    int metric,
) noexcept nogil:
    return som_steps(
        real_bytes=sizeof(double), rows=rows, n_rows=n_rows, n_features=n_features, weights=weights,
        order=order, n_steps=n_steps, rates=rates, sigmas=sigmas, centers=centers, shape=shape,
        n_axes=n_axes, lattice=lattice, wraps=wraps, neighborhood=neighborhood, metric=metric,
    )


cdef int competitive_steps_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* weights,
    const Py_ssize_t* order, Py_ssize_t n_steps, const double* rates, double* centers,
    Py_ssize_t n_units, double* wins, double* shares, int balance, int metric,
) noexcept nogil:
    return competitive_steps(
        real_bytes=sizeof(float), rows=rows, n_rows=n_rows, n_features=n_features, weights=weights,
        order=order, n_steps=n_steps, rates=rates, centers=centers, n_units=n_units, wins=wins,
        shares=shares, balance=balance, metric=metric,
    )


cdef int competitive_steps_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const double* weights,
    const Py_ssize_t* order, Py_ssize_t n_steps, const double* rates, double* centers,
    Py_ssize_t n_units, double* wins, double* shares, int balance, int metric,
) noexcept nogil:
    return competitive_steps(
        real_bytes=sizeof(double), rows=rows, n_rows=n_rows, n_features=n_features, weights=weights,
        order=order, n_steps=n_steps, rates=rates, centers=centers, n_units=n_units, wins=wins,
        shares=shares, balance=balance, metric=metric,
    )


cdef int art_learn_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const Py_ssize_t* row_classes,
    int geometry, double vigilance, double learning_rate, double choice, double threshold,
    const float* scales, void* prototypes, Py_ssize_t* classes, Py_ssize_t* n_categories,
    Py_ssize_t* blank, Py_ssize_t capacity, Py_ssize_t max_categories, Py_ssize_t* labels,
    int n_threads,
) noexcept nogil:
    return art_learn(
        real_bytes=sizeof(float), rows=rows, n_rows=n_rows, n_features=n_features,
        row_classes=row_classes, geometry=geometry, vigilance=vigilance,
        learning_rate=learning_rate, choice=choice, threshold=threshold, scales=scales,
        prototypes=prototypes, classes=classes, n_categories=n_categories, blank=blank,
        capacity=capacity, max_categories=max_categories, labels=labels, n_threads=n_threads,
    )


cdef int art_learn_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, const Py_ssize_t* row_classes,
    int geometry, double vigilance, double learning_rate, double choice, double threshold,
    const double* scales, void* prototypes, Py_ssize_t* classes, Py_ssize_t* n_categories,
    Py_ssize_t* blank, Py_ssize_t capacity, Py_ssize_t max_categories, Py_ssize_t* labels,
    int n_threads,
) noexcept nogil:
    return art_learn(
        real_bytes=sizeof(double), rows=rows, n_rows=n_rows, n_features=n_features,
        row_classes=row_classes, geometry=geometry, vigilance=vigilance,
        learning_rate=learning_rate, choice=choice, threshold=threshold, scales=scales,
        prototypes=prototypes, classes=classes, n_categories=n_categories, blank=blank,
        capacity=capacity, max_categories=max_categories, labels=labels, n_threads=n_threads,
    )


cdef int art_predict_f32(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t n_features, int geometry, double choice,
    double threshold, const float* scales, const void* prototypes, Py_ssize_t n_categories,
    Py_ssize_t blank, Py_ssize_t* labels, double* choices, int n_threads,
) noexcept nogil:
    return art_predict(
        real_bytes=sizeof(float), rows=rows, n_rows=n_rows, n_features=n_features,
        geometry=geometry, choice=choice, threshold=threshold, scales=scales, prototypes=prototypes,
        n_categories=n_categories, blank=blank, labels=labels, choices=choices, n_threads=n_threads,
    )


cdef int art_predict_f64(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t n_features, int geometry, double choice,
    double threshold, const double* scales, const void* prototypes, Py_ssize_t n_categories,
    Py_ssize_t blank, Py_ssize_t* labels, double* choices, int n_threads,
) noexcept nogil:
    return art_predict(
        real_bytes=sizeof(double), rows=rows, n_rows=n_rows, n_features=n_features,
        geometry=geometry, choice=choice, threshold=threshold, scales=scales, prototypes=prototypes,
        n_categories=n_categories, blank=blank, labels=labels, choices=choices, n_threads=n_threads,
    )
