/* Stands in for a simulation: its particles lie in five clumps on the unit circle. */
#ifndef PARTICLES_H
#define PARTICLES_H

#include <math.h>

enum { N_AXES = 3, N_CLUMPS = 5 };

typedef struct {
    double position[N_AXES];
    double velocity[N_AXES];
} Particle;

/* instar reads the positions where they lie, given the count of numbers from one to the next. */
enum { PARTICLE_STRIDE = sizeof(Particle) / sizeof(double) };

static inline Particle make_particle(long number) {
    const double angle = 8 * atan(1) * (number % N_CLUMPS) / N_CLUMPS;
    const double primes[N_AXES] = {2, 3, 7};
    Particle particle = {{cos(angle), sin(angle), 0}, {-sin(angle), cos(angle), 0}};
    for (int axis = 0; axis < N_AXES; axis++) {
        particle.position[axis] += 0.4 * (fmod(number * sqrt(primes[axis]), 1) - 0.5);
    }
    return particle;
}

#endif
