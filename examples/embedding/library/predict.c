/* Predicts in C with a model that train.py has trained: predict prototypes.txt < rows.txt
 *
 * The file holds the counts of units and features, the features' offsets, their spreads, and then
 * the scaled prototypes. */
#include <instar.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_FEATURES = 64, MOST_UNITS = 100000 };

typedef struct {
    int n_features;
    double offsets[MOST_FEATURES], spreads[MOST_FEATURES];
    void *codebook;
} Model;

static int read_numbers(FILE *file, double *numbers, int count) {
    for (int at = 0; at < count; at++) {
        if (fscanf(file, "%lf", &numbers[at]) != 1) return 0;
    }
    return 1;
}

static int read_model(FILE *file, Model *model) {
    int n_units, n_features, status = INSTAR_BAD_VALUE;
    if (fscanf(file, "%d %d", &n_units, &n_features) != 2 || n_units < 1 || n_units > MOST_UNITS ||
        n_features < 1 || n_features > MOST_FEATURES) {
        return status;
    }
    double *centers = malloc(n_units * n_features * sizeof *centers);
    if (centers == NULL) return INSTAR_NO_MEMORY;
    model->n_features = n_features;
    if (read_numbers(file, model->offsets, n_features) &&
        read_numbers(file, model->spreads, n_features) &&
        read_numbers(file, centers, n_units * n_features)) {
        status = instar_prepare_f64(centers, n_units, n_features, INSTAR_EUCLIDEAN, 1,
                                    &model->codebook);
    }
    free(centers);
    return status;
}

static int predict(const Model *model, double *row, instar_index *unit) {
    for (int at = 0; at < model->n_features; at++) {
        row[at] = (row[at] - model->offsets[at]) / model->spreads[at];
    }
    return instar_search_prepared_f64(model->codebook, row, 1, 1, unit, NULL, 1);
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (file == NULL) {
        fputs("usage: predict prototypes.txt < rows.txt\n", stderr);
        return 2;
    }
    Model model = {0};
    int status = read_model(file, &model);
    fclose(file);

    double row[MOST_FEATURES];
    instar_index unit;
    while (status == INSTAR_OK && read_numbers(stdin, row, model.n_features)) {
        status = predict(&model, row, &unit);
        if (status == INSTAR_OK) printf("%td\n", unit);
    }
    instar_discard(model.codebook);
    if (status != INSTAR_OK) fprintf(stderr, "instar: %s\n", instar_status_text(status));
    return status != INSTAR_OK;
}
