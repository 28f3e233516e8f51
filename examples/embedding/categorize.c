/* A C program that embeds Python. It reads points of the unit square from standard input, and
 * prints the Fuzzy ART category of each as it comes. docs/embedding.md shows how to build it. */
#include <instar.h>
#include <stdio.h>

enum { N_FEATURES = 2, CAPACITY = 1000 };

static int categorize(void) {
    static double boxes[CAPACITY][2][N_FEATURES];
    const double scales[N_FEATURES] = {1, 1}, vigilance = 0.8, learning_rate = 1, choice = 1e-3;
    double row[N_FEATURES];
    Py_ssize_t label, n_categories = 0, blank = -1;

    while (scanf("%lf %lf", &row[0], &row[1]) == 2) {
        int status = instar_art_learn_f64(row, 1, N_FEATURES, NULL, INSTAR_FUZZY_ART, vigilance,
                                          learning_rate, choice, 0, scales, boxes, NULL,
                                          &n_categories, &blank, CAPACITY, 0, &label, 1);
        if (status != INSTAR_OK) return status;
        printf("%zd\n", label);
    }
    return INSTAR_OK;
}

int main(void) {
    int status;
    Py_Initialize();
    if (instar_import() < 0) {
        PyErr_Print();
        return 1;
    }
    Py_BEGIN_ALLOW_THREADS
    status = categorize();
    Py_END_ALLOW_THREADS
    if (status != INSTAR_OK) fprintf(stderr, "instar returned status %d\n", status);
    return Py_FinalizeEx() < 0 || status != INSTAR_OK;
}
