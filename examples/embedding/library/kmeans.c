/* k-means from C: finds the clumps among a simulation's particles. */
#include <instar.h>
#include <stdio.h>

#include "particles.h"

enum { N_PARTICLES = 100000, N_THREADS = 2, SEED = 0, MAX_ITER = 300 };

static Particle particles[N_PARTICLES];
static instar_index labels[N_PARTICLES];

int main(void) {
    const double tol = 1e-4;
    double centers[N_CLUMPS][N_AXES], inertia;
    instar_index n_iter;
    void *batch;

    for (long at = 0; at < N_PARTICLES; at++) particles[at] = make_particle(at);

    int status = instar_open_batch_f64(particles[0].position, N_PARTICLES, N_AXES, PARTICLE_STRIDE,
                                       1, NULL, N_CLUMPS, INSTAR_EUCLIDEAN, N_THREADS, &batch);
    if (status == INSTAR_OK) {
        status = instar_seed_centers_f64(batch, INSTAR_KMEANS_PLUS_PLUS, SEED, centers[0]);
    }
    if (status == INSTAR_OK) {
        status = instar_kmeans_fit_f64(batch, centers[0], MAX_ITER, tol, labels, &inertia, &n_iter);
    }
    instar_discard(batch);
    if (status != INSTAR_OK) {
        fprintf(stderr, "instar: %s\n", instar_status_text(status));
        return 1;
    }

    printf("instar %s: inertia %.1f after %td iterations\n", instar_version(), inertia, n_iter);
    for (int at = 0; at < N_CLUMPS; at++) {
        const double *center = centers[labels[at]];
        printf("particle %d is in the clump at %5.2f %5.2f\n", at, center[0], center[1]);
    }
    return 0;
}
