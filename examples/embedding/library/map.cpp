// A batch map from C++: lays a ring of units through the particles, then places new ones on it.
#include <instar.h>

#include <iostream>
#include <memory>
#include <stdexcept>
#include <vector>

#include "particles.h"

using Handle = std::unique_ptr<void, int (*)(void *)>;

constexpr instar_index n_units = 20;
constexpr int n_threads = 2;

static void check(int status) {
    if (status != INSTAR_OK) throw std::runtime_error(instar_status_text(status));
}

static std::vector<double> train_ring(const std::vector<Particle> &particles) {
    void *opened;
    check(instar_open_batch_f64(particles[0].position, particles.size(), N_AXES, PARTICLE_STRIDE, 1,
                                nullptr, n_units, INSTAR_EUCLIDEAN, n_threads, &opened));
    Handle batch(opened, instar_discard);

    // Seeds come in no order, so the neighbourhood starts wide.
    std::vector<double> centers(n_units * N_AXES), sigmas;
    for (double sigma = n_units / 3.0; sigma > 0.5; sigma *= 0.9) sigmas.push_back(sigma);
    const int n_sides = 1, wraps = 1, seed = 0;
    double error;
    check(instar_seed_centers_f64(batch.get(), INSTAR_KMEANS_PLUS_PLUS, seed, centers.data()));
    check(instar_map_fit_f64(batch.get(), centers.data(), &n_units, n_sides, INSTAR_RECT, wraps,
                             INSTAR_GAUSSIAN, sigmas.data(), sigmas.size(), nullptr, &error));
    std::cout << "quantization error " << error << '\n';
    return centers;
}

int main() {
    std::vector<Particle> particles;
    for (long at = 0; at < 50000; at++) particles.push_back(make_particle(at));
    const std::vector<double> centers = train_ring(particles);

    void *prepared;
    check(instar_prepare_f64(centers.data(), n_units, N_AXES, INSTAR_EUCLIDEAN, 1, &prepared));
    Handle codebook(prepared, instar_discard);
    for (int clump = 0; clump < N_CLUMPS; clump++) {
        const Particle added = make_particle(particles.size() + clump);
        instar_index unit;
        check(instar_search_prepared_f64(codebook.get(), added.position, 1, 1, &unit, nullptr, 1));
        std::cout << "a new particle of clump " << clump << " is at unit " << unit << '\n';
    }
}
