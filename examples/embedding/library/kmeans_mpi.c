/* k-means over MPI. Each rank holds some of the particles, and only sums travel between them. */
#include <instar.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "particles.h"

enum { N_PARTICLES = 100000, N_TO_SEED = 1000, N_CLUSTERS = 12, SEED = 0, MAX_ITER = 300 };

static void check(int status) {
    if (status == INSTAR_OK) return;
    fprintf(stderr, "instar: %s\n", instar_status_text(status));
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void *open_batch(const Particle *particles, long count) {
    void *batch;
    check(instar_open_batch_f64(particles->position, count, N_AXES, PARTICLE_STRIDE, 1, NULL,
                                N_CLUSTERS, INSTAR_EUCLIDEAN, 1, &batch));
    return batch;
}

static void seed(const Particle *particles, long count, double *centers) {
    void *sample = open_batch(particles, count < N_TO_SEED ? count : N_TO_SEED);
    check(instar_seed_centers_f64(sample, INSTAR_KMEANS_PLUS_PLUS, SEED, centers));
    instar_discard(sample);
}

/* Returns the number of iterations. `counts` gets the size of each cluster, over all ranks. */
static int train(void *batch, double *centers, double *counts) {
    instar_index n_sums;
    check(instar_count_sums(batch, &n_sums));
    double *sums = malloc(n_sums * sizeof *sums), shift;
    check(sums == NULL ? INSTAR_NO_MEMORY : INSTAR_OK);
    int n_iter = 0;
    do {
        check(instar_kmeans_sums_f64(batch, centers, NULL, sums));
        MPI_Allreduce(MPI_IN_PLACE, sums, (int)n_sums, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        check(instar_kmeans_move_f64(batch, sums, centers, counts, NULL, &shift));
    } while (++n_iter < MAX_ITER && shift > 1e-8);
    free(sums);
    return n_iter;
}

int main(int argc, char **argv) {
    int rank, n_ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &n_ranks);

    long first = (long)N_PARTICLES * rank / n_ranks;
    long count = (long)N_PARTICLES * (rank + 1) / n_ranks - first;
    Particle *particles = malloc(count * sizeof *particles);
    check(particles == NULL ? INSTAR_NO_MEMORY : INSTAR_OK);
    for (long at = 0; at < count; at++) particles[at] = make_particle(first + at);

    double centers[N_CLUSTERS][N_AXES], counts[N_CLUSTERS];
    if (rank == 0) seed(particles, count, centers[0]);
    MPI_Bcast(centers, N_CLUSTERS * N_AXES, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    void *batch = open_batch(particles, count);
    int n_iter = train(batch, centers[0], counts);
    instar_discard(batch);
    free(particles);

    if (rank == 0) {
        printf("%d iterations\n", n_iter);
        for (int unit = 0; unit < N_CLUSTERS; unit++) {
            printf("%5.0f particles at", counts[unit]);
            for (int axis = 0; axis < N_AXES; axis++) printf(" %13.10f", centers[unit][axis]);
            putchar('\n');
        }
    }
    MPI_Finalize();
    return 0;
}
