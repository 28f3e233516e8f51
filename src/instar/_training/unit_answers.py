"""What each unit of a map answers: the mean target of the rows around it."""

from __future__ import annotations

import math

import numpy as np

from instar._base.lattice import Lattice
from instar._base.types import Floats, Indices
from instar._ops.rules import smooth

_SIGMAS = (0.3, 0.45, 0.7, 1.0, 1.5, 2.2, 3.3)  # of the smoothings to choose from
_LEAST_ROWS = 30  # fewer cannot choose among them, and get the sharpest
_LEAST_SHARE_OF_OTHERS = 1e-6  # in a unit's answer, for a row to be left out of it


def bin_sums(bins: Indices, values: Floats, n_bins: int) -> Floats:
    return np.asarray(np.bincount(bins, values, n_bins), np.float64)


def best_answers(
    lattice: Lattice, winners: Indices, weights: Floats, sums: Floats, squares: Floats | float
) -> Floats:
    """The smoothing with the least leave-one-out squared error.

    `sums` has the units' weighted sums of targets, and `squares` each row's squared target. A
    linear smoother gives that error in closed form: each residual over one less the row's own
    share in its answer.
    """
    n_units = lattice.n_units
    hits = bin_sums(winners, weights, n_units)
    divisors = np.where(hits > 0, hits, 1)
    means = sums / divisors[:, None]
    n_rows = np.count_nonzero(weights)
    if n_rows < _LEAST_ROWS:
        return smoothed(lattice, _SIGMAS[0], means, hits)[0]
    scatters = bin_sums(winners, weights * squares, n_units) - hits * (means**2).sum(axis=1)
    row_weights = bin_sums(winners, weights**2, n_units) / divisors  # of each unit's usual row
    # One heavy row must not choose for all. This is the cap of truncated importance sampling.
    cap = hits.sum() / math.sqrt(n_rows)
    says = bin_sums(winners, np.minimum(weights, cap), n_units) / divisors

    def errors_of(answers: Floats) -> Floats:
        return np.asarray(says * (scatters + hits * ((means - answers) ** 2).sum(axis=1)))

    errors_without_map = errors_of(np.average(means, 0, hits))

    def held_out_error(smoothing: tuple[Floats, Floats]) -> float:
        answers, weights_behind = smoothing
        others = 1 - row_weights / np.maximum(weights_behind, row_weights + (hits == 0))
        errors = errors_of(answers) / np.maximum(others, _LEAST_SHARE_OF_OTHERS) ** 2
        return float(np.where(others > _LEAST_SHARE_OF_OTHERS, errors, errors_without_map).sum())

    return min((smoothed(lattice, sigma, means, hits) for sigma in _SIGMAS), key=held_out_error)[0]


def smoothed(
    lattice: Lattice, sigma: float, means: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Gaussian means over the lattice, and the weight behind each. Where the tail does not reach,
    a wider Gaussian answers.
    """
    found, shares = smooth(lattice.grid, sigma, means, weights)
    if not shares.all():
        wider = smoothed(lattice, 4 * sigma, means, weights)[0]
        found = np.where(shares[:, None] > 0, found, wider)
    return found, shares * weights.sum()
