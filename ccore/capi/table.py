"""The C interface, stated once. After a change here, run `python ccore/capi/generate.py`.

Compiled programs hold these values and signatures, so add to them, but change none.
"""

from typing import NamedTuple

STATUSES = {
    "OK": "done",
    "BAD_ARGUMENT": "a count, choice or setting is out of range, or a needed pointer is null",
    "BAD_VALUE": "an array holds NaN, infinity, or a number or index out of range",
    "NO_MEMORY": "working memory could not be allocated",
    "FULL": "the network needs a greater capacity",
    "NO_TARGET": "this processor runs no target that was built and that INSTAR_SIMD allows",
}

# Each group counts from zero. Its names get the prefix INSTAR_.
CONSTANTS = {
    "Status codes": list(STATUSES),
    "Values of `metric`": ["EUCLIDEAN", "MANHATTAN", "CHEBYSHEV", "COSINE", "DOT"],
    "Values of `lattice`": ["RECT", "HEX"],
    "Values of `neighborhood`": ["GAUSSIAN", "BUBBLE", "EPANECHNIKOV", "MEXICAN_HAT"],
    "Values of `balance`": ["UNBALANCED", "CONSCIENCE", "FREQUENCY", "RIVAL"],
    "Values of `geometry`": ["ART1", "ART2A", "FUZZY_ART"],
    "Values of `init`": ["KMEANS_PLUS_PLUS", "TREE"],
}

WIDTHS = {"f32": "float", "f64": "double"}

# Fortran must know which pointers, by name, lead to one number, and which some call may leave out.
SINGLE = {"blank", "error", "n_categories", "n_iter", "n_sums", "shift"}
MAY_BE_NULL = {
    "choices", "classes", "distances", "error", "labels", "n_iter", "order", "rates",
    "row_classes", "scales", "shares", "shift", "totals", "weights",
}  # fmt: skip


class Function(NamedTuple):
    """A function that is written under this name in a .pxi file here.

    If a parameter's type is `real`, there is a form for each width. The written function then
    takes `real_bytes` first, and `void` in place of `real`.
    """

    name: str
    summary: str
    parameters: str
    result: str = "int"  # a status


ROWS = "const real* rows, Py_ssize_t n_rows, Py_ssize_t n_features"
STRIDES = "Py_ssize_t row_stride, Py_ssize_t feature_stride"
STEPS = "const double* weights, const Py_ssize_t* order, Py_ssize_t n_steps, const double* rates"
MAP = "const Py_ssize_t* shape, int n_axes, int lattice, int wraps, int neighborhood"
FIT = "Py_ssize_t max_iter, double tol, Py_ssize_t* labels, double* error, Py_ssize_t* n_iter"
MOVE = "void* handle, const double* sums, real* centers"
MOVED = "double* totals, double* error, double* shift"

FUNCTIONS = [
    Function(
        "search",
        "Find each row's nearest units, nearest first.",
        f"""{ROWS}, const real* centers, Py_ssize_t n_units, int metric, Py_ssize_t n_nearest,
        Py_ssize_t* winners, double* distances, int n_threads""",
    ),
    Function(
        "prepare",
        "Copy and lay out prototypes for many searches. Free the handle with `discard`.",
        """const real* centers, Py_ssize_t n_units, Py_ssize_t n_features, int metric,
        Py_ssize_t usual_n_rows, void** handle""",
    ),
    Function(
        "search_prepared",
        "Search prepared prototypes. Any number of threads may share a handle.",
        """const void* handle, const real* rows, Py_ssize_t n_rows, Py_ssize_t n_nearest,
        Py_ssize_t* winners, double* distances, int n_threads""",
    ),
    Function(
        "search_strided",
        "Search prepared prototypes for rows that lie at any strides.",
        f"""const void* handle, const real* rows, Py_ssize_t n_rows, {STRIDES},
        Py_ssize_t n_nearest, Py_ssize_t* winners, double* distances, int n_threads""",
    ),
    Function(
        "fuzzy_memberships",
        "Find each row's membership of each unit, as fuzzy c-means has it.",
        f"""{ROWS}, const real* centers, Py_ssize_t n_units, double m, real* memberships,
        int n_threads""",
    ),
    Function(
        "open_batch",
        "Check rows for many passes. They must outlast the handle. Free that with `discard`.",
        f"""{ROWS}, {STRIDES}, const double* weights, Py_ssize_t n_units, int metric,
        int n_threads, void** handle""",
    ),
    Function(
        "seed_centers",
        "Choose a start from a batch's rows.",
        "void* handle, int init, Py_ssize_t seed, real* centers",
    ),
    Function(
        "kmeans_fit",
        "Run k-means on a batch, from the given centers.",
        f"void* handle, real* centers, {FIT}",
    ),
    Function(
        "fuzzy_fit",
        "Run fuzzy c-means on a batch, from the given centers.",
        f"void* handle, real* centers, double m, {FIT}",
    ),
    Function(
        "map_fit",
        "Train a map on a batch, from the given centers, for an epoch at each sigma.",
        f"""void* handle, real* centers, {MAP}, const double* sigmas, Py_ssize_t n_epochs,
        Py_ssize_t* labels, double* error""",
    ),
    Function(
        "count_sums",
        "Give the length of `sums` in a batch's steps.",
        "const void* handle, Py_ssize_t* n_sums",
    ),
    Function(
        "kmeans_sums",
        "Take half a step of k-means: sums that add, cell by cell, to those of other batches.",
        "void* handle, const real* centers, Py_ssize_t* labels, double* sums",
    ),
    Function("kmeans_move", "Take the other half: move the centers.", f"{MOVE}, {MOVED}"),
    Function(
        "fuzzy_sums",
        "Take half a step of fuzzy c-means.",
        "void* handle, const real* centers, double m, Py_ssize_t* labels, double* sums",
    ),
    Function("fuzzy_move", "Take the other half: move the centers.", f"{MOVE}, {MOVED}"),
    Function(
        "map_sums",
        "Take half an epoch of a batch map.",
        "void* handle, const real* centers, Py_ssize_t* labels, double* sums",
    ),
    Function(
        "map_move",
        "Take the other half: move the centers.",
        f"{MOVE}, {MAP}, double sigma, {MOVED}",
    ),
    Function(
        "batch_step",
        "Find the winners, and add each weighted row to its winner's sum and total weight.",
        f"""{ROWS}, const double* weights, const real* centers, Py_ssize_t n_units, int metric,
        Py_ssize_t* winners, double* distances, double* sums, double* totals, int n_threads""",
    ),
    Function(
        "som_steps",
        "Take online steps of a self-organizing map.",
        f"{ROWS}, {STEPS}, const double* sigmas, double* centers, {MAP}, int metric",
    ),
    Function(
        "competitive_steps",
        "Take online steps of a winner-take-all layer.",
        f"""{ROWS}, {STEPS}, double* centers, Py_ssize_t n_units, double* wins, double* shares,
        int balance, int metric""",
    ),
    Function(
        "art_learn",
        "Present the rows in order to an adaptive resonance network.",
        f"""{ROWS}, const Py_ssize_t* row_classes, int geometry, double vigilance,
        double learning_rate, double choice, double threshold, const real* scales,
        void* prototypes, Py_ssize_t* classes, Py_ssize_t* n_categories, Py_ssize_t* blank,
        Py_ssize_t capacity, Py_ssize_t max_categories, Py_ssize_t* labels, int n_threads""",
    ),
    Function(
        "art_predict",
        "Find each row's best category and its choice value, without vigilance.",
        f"""{ROWS}, int geometry, double choice, double threshold, const real* scales,
        const void* prototypes, Py_ssize_t n_categories, Py_ssize_t blank, Py_ssize_t* labels,
        double* choices, int n_threads""",
    ),
    Function("discard", "Free a handle of any kind and width. Null is allowed.", "void* handle"),
    Function("version", "Return the version of the instar that is running.", "", "const char*"),
    Function("status_text", "Return what a status means.", "int status", "const char*"),
]
