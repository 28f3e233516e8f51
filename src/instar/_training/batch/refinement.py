"""k-means that leaves local minima.

1. Descend by Lloyd's rule with long strides, until the centers are roughly in place.
2. Try swaps. Each trial descends again, and is undone unless the inertia fell.
3. Descend to the end; on a table with few rows a cluster, by Hartigan's rule too.

Each stage is a generator that yields after every pass over the rows, so that passes are counted,
shown and limited as the iterations of the plain rule are.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from instar._base.types import Floats
from instar._data.data import Data
from instar._ops.hartigan import move_single_rows
from instar._ops.rows import Rows
from instar._training.batch.driver import move_to_means
from instar._training.batch.lloyd import Lloyd
from instar._training.batch.swaps import Prices

# A center goes this many times the way to its mean. Any stride under 2 lowers the inertia, and
# a long one crosses the flat stretches on which the plain rule spends most of its iterations.
_STRIDE = 1.9
# The next four are shares of a mean cluster's inertia. To mend a misplaced center saves about one.
_ROUGH_FALL = 0.02  # in an iteration, under which centers are roughly in place
_WORTHWHILE_FALL = 0.02  # for each swap, under which a trial has failed
_FLAT_CHANGE = 0.005  # for each of several swaps, under which it hardly matters where centers are
_CLEAR_FALL = 0.5  # for each swap, over which a trial has mended misplaced centers
_FINAL_FALL = 0.25  # times `tol`, as a share of the whole inertia
# A round of swaps or of Hartigan's rule searches from scratch, which costs more iterations the more
# units there are. It must save `tol` for each of those.
_UNITS_PER_ITERATION = 50
_LEAST_ITERATIONS, _MOST_ITERATIONS = 2, 100
_UNITS_PER_SWAP = 16  # in the first round, as a rule
_CUTS, _PEELS = 0, 1  # the ways to split a cell
_MOST_FAILURES = 3  # of each way
_SWAPS_PER_FAILURE = 4  # a failure of many swaps says more than one of few
_UNITS_PER_FAILURE = 80  # and among many units it costs more
_FADING = 0.7  # of the appeal of a swap that has failed alone
_HOPELESS_ITERATIONS = 8  # a trial is given up if it would need more, at its present pace
_ROUNDING = 1e-10  # a fall under this share of the inertia decides nothing


class Refinement:
    """Its `state` and `error` are the best so far. A trial may be worse."""

    def __init__(
        self,
        data: Data,
        centers: Floats,
        sample: Rows,
        generator: np.random.Generator,
        tol: float,
        max_iter: int,
    ) -> None:
        self._lloyd = Lloyd(data, centers, tol)
        self._stages = _Stages(data, self._lloyd, sample, generator, tol, max_iter)
        self._passes = self._stages.passes()
        self.state = self._lloyd.state

    @property
    def error(self) -> float:
        return self._lloyd.error_of(self.state)

    def advance(self, round_number: int) -> bool:
        has_settled = next(self._passes)
        self._stages.n_passes_left -= 1
        if self._stages.is_finishing or self._lloyd.error < self.error:
            self.state = self._lloyd.state
        return has_settled


class _Stages:
    """Apart from the owner of its generator, for a cycle would keep the rows' memory alive."""

    def __init__(
        self,
        data: Data,
        lloyd: Lloyd,
        sample: Rows,
        generator: np.random.Generator,
        tol: float,
        max_iter: int,
    ) -> None:
        self._data = data
        self._lloyd = lloyd
        self._sample = sample
        self._generator = generator
        self._final_fall = _FINAL_FALL * tol
        self._rough_fall = max(_ROUGH_FALL / len(lloyd.centers), tol)
        n_iterations = len(lloyd.centers) // _UNITS_PER_ITERATION
        self._round_fall = tol * min(max(n_iterations, _LEAST_ITERATIONS), _MOST_ITERATIONS)
        self.n_passes_left = max_iter
        self.is_finishing = False

    def _inertia(self) -> float:
        """What it would be with the centers on their means. A long stride overshoots those."""
        _, means, scatters, *_ = self._lloyd.state.summary
        if self._data.intake.metric == "cosine":  # 2 W (1 - |m|), without the cancellation
            scatters = 2 * scatters / (1 + np.sqrt(np.einsum("uf,uf->u", means, means)))
        return float(scatters.sum())

    def passes(self) -> Iterator[bool]:
        """After each, whether it was the last needed."""
        # The last pass is always a plain one, and the swaps leave a quarter for the final descent.
        n_reserved = 1 + self.n_passes_left // 4
        yield from self._descend(
            self._fall_to_judge(len(self._lloyd.centers) // _UNITS_PER_SWAP), 1
        )
        yield from self._try_swaps(n_reserved)
        if self._hartigan_pays():
            yield from self._move_single_rows()
        else:
            yield from self._descend(self._final_fall, 1)
        yield from self._finish()

    def _fall_to_judge(self, n_swaps: int) -> float:
        """Many swaps together can be judged after a rougher descent than one."""
        return max(self._rough_fall, min(n_swaps * self._rough_fall, self._round_fall))

    def _descend(self, least_fall: float, n_reserved: int, goal: float = np.inf) -> Iterator[bool]:
        """Until an iteration saves at most `least_fall` of the inertia, or `goal` is hopeless."""
        lloyd, is_first = self._lloyd, True
        while self.n_passes_left > n_reserved:
            before = self._inertia()
            lloyd.step(1 if is_first else _STRIDE)
            yield False
            after = self._inertia()
            if before - after <= max(least_fall, _ROUNDING) * after:
                return
            if not is_first and after - goal > _HOPELESS_ITERATIONS * (before - after):
                return
            is_first = False

    def _try_swaps(self, n_reserved: int) -> Iterator[bool]:
        lloyd, n_units = self._lloyd, len(self._lloyd.centers)
        if n_units == 1:
            return
        # Cuts and peels take turns. Each goes on until it has failed a few times.
        n_failures, most_swaps = [0, 0], [n_units, n_units]
        appeal, prices = np.ones((2, n_units)), None
        while min(n_failures) < _MOST_FAILURES and self.n_passes_left > n_reserved + 1:
            before, state = self._inertia(), lloyd.state
            if before == 0 or not state.can_repair:
                return
            way = int(n_failures[_PEELS] < n_failures[_CUTS])
            prices = prices or Prices(self._sample, state.summary, self._data.counts.n_present)
            splits = prices.peels() if way == _PEELS else prices.cuts(self._generator)
            swaps = prices.best_swaps(splits, most_swaps[way], appeal)
            if not swaps:
                n_failures[way] = _MOST_FAILURES
                continue
            centers = self._as_centers(prices.centers_after(swaps, splits))
            del splits  # twice the size of the centers
            lloyd.assign(centers)
            yield False
            yield from self._descend(self._fall_to_judge(len(swaps)), n_reserved, goal=before)

            fall = 1 - self._inertia() / before
            fall_per_swap = fall * n_units / len(swaps)
            if fall > _ROUNDING:
                prices = None
            else:
                lloyd.state = state
            is_worthwhile = fall_per_swap > _WORTHWHILE_FALL and fall > self._round_fall
            if is_worthwhile or fall_per_swap > _CLEAR_FALL:
                continue
            weight = max(len(swaps) // _SWAPS_PER_FAILURE, n_units // _UNITS_PER_FAILURE)
            n_failures[way] += max(1, weight)
            most_swaps[way] = max(1, len(swaps) // 2)
            if len(swaps) == 1:  # so that another is tried next
                removed, partner, split = swaps[0]
                appeal[0, split] *= _FADING
                appeal[1, [removed, partner]] *= _FADING
            elif abs(fall_per_swap) < _FLAT_CHANGE:
                n_failures[way] = _MOST_FAILURES

    def _as_centers(self, means: Floats) -> Floats:
        return move_to_means(self._data, self._lloyd.centers, means, np.ones((len(means), 1)))

    def _hartigan_pays(self) -> bool:
        """A row pulls its own mean by one part in its cluster's count, and that holds it there.

        That matters where clusters have few rows, and then the sample has them all.
        """
        sample, data = self._sample, self._data
        if not self._lloyd.state.can_repair:  # every row lies on a center
            return False
        is_whole = sample.n_present == data.counts.n_present
        return is_whole and sample.observed is None and sample.metric == data.intake.metric

    def _move_single_rows(self) -> Iterator[bool]:
        lloyd = self._lloyd
        while self.n_passes_left > 1:
            before, state = self._inertia(), lloyd.state
            means = move_single_rows(self._sample, state.centers, state.summary)
            lloyd.assign(self._as_centers(means))
            yield False
            fall = before - self._inertia()
            if fall <= _ROUNDING * before:
                lloyd.state = state
            if fall <= max(self._rough_fall, self._round_fall) * before:
                return

    def _finish(self) -> Iterator[bool]:
        """Plain iterations, which leave each center on the mean of its rows."""
        lloyd = self._lloyd
        self.is_finishing = True
        while True:
            before = self._inertia()
            has_settled = lloyd.advance(0)
            is_slow = before - self._inertia() < self._final_fall * before
            yield has_settled or (self._final_fall > 0 and is_slow and lloyd.state.is_whole)
