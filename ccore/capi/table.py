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
}

WIDTHS = {"f32": "float", "f64": "double"}

# Fortran must know which pointers, by name, lead to one number, and which some call may leave out.
SINGLE = {"n_categories", "blank"}
MAY_BE_NULL = {
    "choices", "classes", "distances", "order", "rates", "row_classes", "scales", "shares",
    "weights",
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
        "batch_step",
        "Find the winners, and add each weighted row to its winner's sum and total weight.",
        f"""{ROWS}, const double* weights, const real* centers, Py_ssize_t n_units, int metric,
        Py_ssize_t* winners, double* distances, double* sums, double* totals, int n_threads""",
    ),
    Function(
        "som_steps",
        "Take online steps of a self-organizing map.",
        f"""{ROWS}, {STEPS}, const double* sigmas, double* centers, const Py_ssize_t* shape,
        int n_axes, int lattice, int wraps, int neighborhood, int metric""",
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
