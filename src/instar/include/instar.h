/* instar's kernels for C and C++. docs/c-interface.md gives layouts, ownership and threading.
 *
 * With libinstar: link with -linstar, and call instar_search_f32 and the rest, on any thread. Its
 * CMake package and instar.pc define INSTAR_LINKED, which is implied where there is no Python.h.
 *
 * Inside a Python process: link nothing, and call instar_import() once, with the GIL held. After
 * that every source file of the same binary may call the same functions, without the GIL.
 *
 * Generated from ccore/capi/table.py. Do not edit.
 */
#ifndef INSTAR_H
#define INSTAR_H

#define INSTAR_VERSION "0.1.0"

#if !defined(INSTAR_LINKED) && defined(__has_include)
#if !__has_include(<Python.h>)
#define INSTAR_LINKED
#endif
#endif

#ifdef INSTAR_LINKED
#include <stddef.h>
typedef ptrdiff_t instar_index;
#else
#include <Python.h>
#include <string.h>
typedef Py_ssize_t instar_index;
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Status codes */
enum {
    INSTAR_OK, INSTAR_BAD_ARGUMENT, INSTAR_BAD_VALUE, INSTAR_NO_MEMORY, INSTAR_FULL,
    INSTAR_NO_TARGET
};
/* Values of `metric` */
enum {
    INSTAR_EUCLIDEAN, INSTAR_MANHATTAN, INSTAR_CHEBYSHEV, INSTAR_COSINE, INSTAR_DOT
};
/* Values of `lattice` */
enum {
    INSTAR_RECT, INSTAR_HEX
};
/* Values of `neighborhood` */
enum {
    INSTAR_GAUSSIAN, INSTAR_BUBBLE, INSTAR_EPANECHNIKOV, INSTAR_MEXICAN_HAT
};
/* Values of `balance` */
enum {
    INSTAR_UNBALANCED, INSTAR_CONSCIENCE, INSTAR_FREQUENCY, INSTAR_RIVAL
};
/* Values of `geometry` */
enum {
    INSTAR_ART1, INSTAR_ART2A, INSTAR_FUZZY_ART
};
/* Values of `init` */
enum {
    INSTAR_KMEANS_PLUS_PLUS, INSTAR_TREE
};

/* X(result, name, parameters) for each function. An int result is a status. */
#define INSTAR_FUNCTIONS(X) \
    /* Find each row's nearest units, nearest first. */ \
    X(int, search_f32, \
      (float const *rows, instar_index n_rows, instar_index n_features, float const *centers, \
       instar_index n_units, int metric, instar_index n_nearest, instar_index *winners, \
       double *distances, int n_threads)) \
    X(int, search_f64, \
      (double const *rows, instar_index n_rows, instar_index n_features, double const *centers, \
       instar_index n_units, int metric, instar_index n_nearest, instar_index *winners, \
       double *distances, int n_threads)) \
    /* Copy and lay out prototypes for many searches. Free the handle with `discard`. */ \
    X(int, prepare_f32, \
      (float const *centers, instar_index n_units, instar_index n_features, int metric, \
       instar_index usual_n_rows, void **handle)) \
    X(int, prepare_f64, \
      (double const *centers, instar_index n_units, instar_index n_features, int metric, \
       instar_index usual_n_rows, void **handle)) \
    /* Search prepared prototypes. Any number of threads may share a handle. */ \
    X(int, search_prepared_f32, \
      (void const *handle, float const *rows, instar_index n_rows, instar_index n_nearest, \
       instar_index *winners, double *distances, int n_threads)) \
    X(int, search_prepared_f64, \
      (void const *handle, double const *rows, instar_index n_rows, instar_index n_nearest, \
       instar_index *winners, double *distances, int n_threads)) \
    /* Search prepared prototypes for rows that lie at any strides. */ \
    X(int, search_strided_f32, \
      (void const *handle, float const *rows, instar_index n_rows, instar_index row_stride, \
       instar_index feature_stride, instar_index n_nearest, instar_index *winners, \
       double *distances, int n_threads)) \
    X(int, search_strided_f64, \
      (void const *handle, double const *rows, instar_index n_rows, instar_index row_stride, \
       instar_index feature_stride, instar_index n_nearest, instar_index *winners, \
       double *distances, int n_threads)) \
    /* Find each row's membership of each unit, as fuzzy c-means has it. */ \
    X(int, fuzzy_memberships_f32, \
      (float const *rows, instar_index n_rows, instar_index n_features, float const *centers, \
       instar_index n_units, double m, float *memberships, int n_threads)) \
    X(int, fuzzy_memberships_f64, \
      (double const *rows, instar_index n_rows, instar_index n_features, double const *centers, \
       instar_index n_units, double m, double *memberships, int n_threads)) \
    /* Check rows for many passes. They must outlast the handle. Free that with `discard`. */ \
    X(int, open_batch_f32, \
      (float const *rows, instar_index n_rows, instar_index n_features, instar_index row_stride, \
       instar_index feature_stride, double const *weights, instar_index n_units, int metric, \
       int n_threads, void **handle)) \
    X(int, open_batch_f64, \
      (double const *rows, instar_index n_rows, instar_index n_features, \
       instar_index row_stride, instar_index feature_stride, double const *weights, \
       instar_index n_units, int metric, int n_threads, void **handle)) \
    /* Choose a start from a batch's rows. */ \
    X(int, seed_centers_f32, \
      (void *handle, int init, instar_index seed, float *centers)) \
    X(int, seed_centers_f64, \
      (void *handle, int init, instar_index seed, double *centers)) \
    /* Run k-means on a batch, from the given centers. */ \
    X(int, kmeans_fit_f32, \
      (void *handle, float *centers, instar_index max_iter, double tol, instar_index *labels, \
       double *error, instar_index *n_iter)) \
    X(int, kmeans_fit_f64, \
      (void *handle, double *centers, instar_index max_iter, double tol, instar_index *labels, \
       double *error, instar_index *n_iter)) \
    /* Run fuzzy c-means on a batch, from the given centers. */ \
    X(int, fuzzy_fit_f32, \
      (void *handle, float *centers, double m, instar_index max_iter, double tol, \
       instar_index *labels, double *error, instar_index *n_iter)) \
    X(int, fuzzy_fit_f64, \
      (void *handle, double *centers, double m, instar_index max_iter, double tol, \
       instar_index *labels, double *error, instar_index *n_iter)) \
    /* Train a map on a batch, from the given centers, for an epoch at each sigma. */ \
    X(int, map_fit_f32, \
      (void *handle, float *centers, instar_index const *shape, int n_axes, int lattice, \
       int wraps, int neighborhood, double const *sigmas, instar_index n_epochs, \
       instar_index *labels, double *error)) \
    X(int, map_fit_f64, \
      (void *handle, double *centers, instar_index const *shape, int n_axes, int lattice, \
       int wraps, int neighborhood, double const *sigmas, instar_index n_epochs, \
       instar_index *labels, double *error)) \
    /* Give the length of `sums` in a batch's steps. */ \
    X(int, count_sums, \
      (void const *handle, instar_index *n_sums)) \
    /* Take half a step of k-means: sums that add, cell by cell, to those of other batches. */ \
    X(int, kmeans_sums_f32, \
      (void *handle, float const *centers, instar_index *labels, double *sums)) \
    X(int, kmeans_sums_f64, \
      (void *handle, double const *centers, instar_index *labels, double *sums)) \
    /* Take the other half: move the centers. */ \
    X(int, kmeans_move_f32, \
      (void *handle, double const *sums, float *centers, double *totals, double *error, \
       double *shift)) \
    X(int, kmeans_move_f64, \
      (void *handle, double const *sums, double *centers, double *totals, double *error, \
       double *shift)) \
    /* Take half a step of fuzzy c-means. */ \
    X(int, fuzzy_sums_f32, \
      (void *handle, float const *centers, double m, instar_index *labels, double *sums)) \
    X(int, fuzzy_sums_f64, \
      (void *handle, double const *centers, double m, instar_index *labels, double *sums)) \
    /* Take the other half: move the centers. */ \
    X(int, fuzzy_move_f32, \
      (void *handle, double const *sums, float *centers, double *totals, double *error, \
       double *shift)) \
    X(int, fuzzy_move_f64, \
      (void *handle, double const *sums, double *centers, double *totals, double *error, \
       double *shift)) \
    /* Take half an epoch of a batch map. */ \
    X(int, map_sums_f32, \
      (void *handle, float const *centers, instar_index *labels, double *sums)) \
    X(int, map_sums_f64, \
      (void *handle, double const *centers, instar_index *labels, double *sums)) \
    /* Take the other half: move the centers. */ \
    X(int, map_move_f32, \
      (void *handle, double const *sums, float *centers, instar_index const *shape, int n_axes, \
       int lattice, int wraps, int neighborhood, double sigma, double *totals, double *error, \
       double *shift)) \
    X(int, map_move_f64, \
      (void *handle, double const *sums, double *centers, instar_index const *shape, int n_axes, \
       int lattice, int wraps, int neighborhood, double sigma, double *totals, double *error, \
       double *shift)) \
    /* Find the winners, and add each weighted row to its winner's sum and total weight. */ \
    X(int, batch_step_f32, \
      (float const *rows, instar_index n_rows, instar_index n_features, double const *weights, \
       float const *centers, instar_index n_units, int metric, instar_index *winners, \
       double *distances, double *sums, double *totals, int n_threads)) \
    X(int, batch_step_f64, \
      (double const *rows, instar_index n_rows, instar_index n_features, double const *weights, \
       double const *centers, instar_index n_units, int metric, instar_index *winners, \
       double *distances, double *sums, double *totals, int n_threads)) \
    /* Take online steps of a self-organizing map. */ \
    X(int, som_steps_f32, \
      (float const *rows, instar_index n_rows, instar_index n_features, double const *weights, \
       instar_index const *order, instar_index n_steps, double const *rates, \
       double const *sigmas, double *centers, instar_index const *shape, int n_axes, \
       int lattice, int wraps, int neighborhood, int metric)) \
    X(int, som_steps_f64, \
      (double const *rows, instar_index n_rows, instar_index n_features, double const *weights, \
       instar_index const *order, instar_index n_steps, double const *rates, \
       double const *sigmas, double *centers, instar_index const *shape, int n_axes, \
       int lattice, int wraps, int neighborhood, int metric)) \
    /* Take online steps of a winner-take-all layer. */ \
    X(int, competitive_steps_f32, \
      (float const *rows, instar_index n_rows, instar_index n_features, double const *weights, \
       instar_index const *order, instar_index n_steps, double const *rates, double *centers, \
       instar_index n_units, double *wins, double *shares, int balance, int metric)) \
    X(int, competitive_steps_f64, \
      (double const *rows, instar_index n_rows, instar_index n_features, double const *weights, \
       instar_index const *order, instar_index n_steps, double const *rates, double *centers, \
       instar_index n_units, double *wins, double *shares, int balance, int metric)) \
    /* Present the rows in order to an adaptive resonance network. */ \
    X(int, art_learn_f32, \
      (float const *rows, instar_index n_rows, instar_index n_features, \
       instar_index const *row_classes, int geometry, double vigilance, double learning_rate, \
       double choice, double threshold, float const *scales, void *prototypes, \
       instar_index *classes, instar_index *n_categories, instar_index *blank, \
       instar_index capacity, instar_index max_categories, instar_index *labels, int n_threads)) \
    X(int, art_learn_f64, \
      (double const *rows, instar_index n_rows, instar_index n_features, \
       instar_index const *row_classes, int geometry, double vigilance, double learning_rate, \
       double choice, double threshold, double const *scales, void *prototypes, \
       instar_index *classes, instar_index *n_categories, instar_index *blank, \
       instar_index capacity, instar_index max_categories, instar_index *labels, int n_threads)) \
    /* Find each row's best category and its choice value, without vigilance. */ \
    X(int, art_predict_f32, \
      (float const *rows, instar_index n_rows, instar_index n_features, int geometry, \
       double choice, double threshold, float const *scales, void const *prototypes, \
       instar_index n_categories, instar_index blank, instar_index *labels, double *choices, \
       int n_threads)) \
    X(int, art_predict_f64, \
      (double const *rows, instar_index n_rows, instar_index n_features, int geometry, \
       double choice, double threshold, double const *scales, void const *prototypes, \
       instar_index n_categories, instar_index blank, instar_index *labels, double *choices, \
       int n_threads)) \
    /* Free a handle of any kind and width. Null is allowed. */ \
    X(int, discard, \
      (void *handle)) \
    /* Return the version of the instar that is running. */ \
    X(char const *, version, \
      (void)) \
    /* Return what a status means. */ \
    X(char const *, status_text, \
      (int status))

#ifdef INSTAR_LINKED

#define INSTAR_DECLARE(result, name, parameters) \
    __attribute__((visibility("default"))) result instar_##name parameters;
INSTAR_FUNCTIONS(INSTAR_DECLARE)
#undef INSTAR_DECLARE

#else

/* The linker keeps one copy of each pointer, however many files include this header. */
#if defined(_WIN32) || defined(__CYGWIN__)
#define INSTAR_SHARED __declspec(selectany)
#else
#define INSTAR_SHARED __attribute__((weak, visibility("hidden")))
#endif

#define INSTAR_DEFINE(result, name, parameters) \
    INSTAR_SHARED result(*instar_##name) parameters = NULL;
INSTAR_FUNCTIONS(INSTAR_DEFINE)
#undef INSTAR_DEFINE

/* Whether a signature with parameter names is the same as one without. */
static inline int instar_same_signature_(const char *named, const char *bare) {
    for (; *bare != '\0'; named++, bare++) {
        if (*bare == ',' || *bare == ')') {
            named += *named == ' ';
            while (*named == '_' || (*named >= 'a' && *named <= 'z')) named++;
        }
        if (*named != *bare) return 0;
    }
    return *named == '\0';
}

static inline void *instar_find_(PyObject *table, const char *name, const char *result,
                                 const char *parameters) {
    PyObject *capsule = PyDict_GetItemString(table, name);
    const char *found = capsule == NULL ? NULL : PyCapsule_GetName(capsule);
    if (found != NULL && strncmp(found, result, strlen(result)) == 0 &&
        instar_same_signature_(parameters, strchr(found, '('))) {
        return PyCapsule_GetPointer(capsule, found);
    }
    PyErr_Format(PyExc_ImportError,
                 "The installed instar has no %s as this code knows it. Rebuild with its instar.h",
                 name);
    return NULL;
}

/* Returns 0, or -1 with a Python exception set. */
static inline int instar_import(void) {
    PyObject *table, *module = PyImport_ImportModule("instar.cython_api");
    void *address;
    int status = 0;
    if (module == NULL) return -1;
    table = PyObject_GetAttrString(module, "__pyx_capi__");
    Py_DECREF(module);
    if (table == NULL) return -1;
#define instar_index Py_ssize_t /* as the module spells it */
#define INSTAR_TEXT(code) #code
#define INSTAR_LOAD(result, name, parameters)                                            \
    address = status == 0 ? instar_find_(table, #name, #result, INSTAR_TEXT(parameters)) \
                          : NULL;                                                        \
    if (address == NULL) status = -1;                                                    \
    else memcpy(&instar_##name, &address, sizeof address); /* ISO C has no such cast */
    INSTAR_FUNCTIONS(INSTAR_LOAD)
#undef INSTAR_LOAD
#undef INSTAR_TEXT
#undef instar_index
    Py_DECREF(table);
    return status;
}

#endif

#ifdef __cplusplus
}
#endif

#endif
