"""The gases, and the graph that they learn."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from instar._base.types import Floats
from instar.reference.competition import as_floats, as_seen_by, distances, relative_weights

MOST_EDGES = 16


@dataclass(eq=False)
class Unit:
    w: Floats
    wins: float = 0.0
    own_wins: float = 0.0  # without those that it took over in a split
    spread: float = 0.0  # the mean squared distance of its latest rows
    has_won: bool = False  # since the last turn to split
    # Its edges, each with the wins of this unit since it was last used. None is a free place.
    slots: list[tuple["Unit", int] | None] = field(default_factory=lambda: [None] * MOST_EDGES)

    @property
    def error(self) -> float:
        return self.wins * self.spread

    @property
    def neighbors(self) -> list["Unit"]:
        return [slot[0] for slot in self.slots if slot]

    def part_from(self, other: "Unit") -> None:
        for end, far in ((self, other), (other, self)):
            end.slots = [None if slot and slot[0] is far else slot for slot in end.slots]

    def join(self, other: "Unit") -> None:
        """Renew their edge. A new one takes the first free place at each end, or the oldest."""
        for end, far in ((self, other), (other, self)):
            needs = [
                (slot[0] is far, False, slot[1]) if slot else (False, True, 0) for slot in end.slots
            ]
            place = needs.index(max(needs))
            if (slot := end.slots[place]) and slot[0] is not far:
                end.part_from(slot[0])
            end.slots[place] = far, 0


class Gas:
    """What both share. `units` is what has been learned."""

    def __init__(self, centers: ArrayLike, max_age: int = 50, metric: str = "euclidean") -> None:
        self.units = [Unit(w) for w in as_seen_by(metric, centers)]
        self.max_age = max_age
        self.metric = metric

    @property
    def centers(self) -> Floats:
        return as_floats([unit.w for unit in self.units])

    @property
    def edges(self) -> list[tuple[int, int]]:
        pairs = [
            (a, self.units.index(b)) for a, unit in enumerate(self.units) for b in unit.neighbors
        ]
        return sorted((a, b) for a, b in pairs if a < b)

    def compete(self, x: Floats, weight: float, repeats: float) -> list[Unit]:
        """The units, nearest first. The winner's accounts are brought up to date."""
        d = distances(x, self.centers, self.metric)
        ranked = [self.units[at] for at in np.argsort(d, kind="stable")]
        winner, square = ranked[0], 2 * d.min() if self.metric == "cosine" else d.min() ** 2
        winner.wins += weight
        winner.own_wins += weight
        winner.has_won = True
        winner.spread += max(weight / winner.wins, 1 - 0.95**repeats) * (square - winner.spread)
        return ranked

    def move(self, unit: Unit, x: Floats, fraction: float) -> None:
        unit.w = as_seen_by(self.metric, unit.w + fraction * np.nan_to_num(x - unit.w))

    def link(self, ranked: list[Unit]) -> None:
        """Competitive Hebbian learning: join the nearest two, and age the winner's other edges."""
        if len(ranked) < 2:
            return
        winner, runner_up = ranked[:2]
        winner.join(runner_up)
        for place, slot in enumerate(winner.slots):
            if slot and slot[0] is not runner_up:
                winner.slots[place] = slot[0], slot[1] + 1
                if slot[1] + 1 > self.max_age:
                    winner.part_from(slot[0])

    def steps(self, X: ArrayLike, weights: ArrayLike | None) -> "zip[tuple[Floats, float, float]]":
        """Each row, its weight, and as how many steps it counts."""
        X = as_seen_by(self.metric, X)
        weights = np.ones(len(X)) if weights is None else as_floats(weights)
        return zip(X, weights, relative_weights(X, weights), strict=True)


class NeuralGas(Gas):
    def learn(
        self, X: ArrayLike, eta: float, reach: float, weights: ArrayLike | None = None
    ) -> Self:
        """w += eta exp(-rank / reach) (x - w), within ten reaches (Martinetz and Schulten 1991)."""
        for x, weight, repeats in self.steps(X, weights):
            ranked = self.compete(x, weight, repeats)
            for rank, unit in enumerate(ranked[: int(1 + 10 * reach)]):
                self.move(unit, x, 1 - (1 - eta * np.exp(-rank / reach)) ** repeats)
            self.link(ranked)
        return self


class GrowingNeuralGas(Gas):
    def learn(
        self,
        X: ArrayLike,
        eta: float,
        max_units: int,
        split_every: int,
        weights: ArrayLike | None = None,
    ) -> Self:
        """After Fritzke 1995."""
        next_turn = 10 * (len(self.units) - 1) + split_every  # given units settle first
        for t, (x, weight, repeats) in enumerate(self.steps(X, weights)):
            if t == next_turn:
                next_turn += self.grow(max_units, n_seen=t) * split_every
            ranked = self.compete(x, weight, repeats)
            winner = ranked[0]
            self.move(winner, x, max(1 - (1 - eta) ** repeats, weight / winner.wins))
            rates = dict.fromkeys(winner.neighbors, eta / 100)
            rates |= {unit: eta for unit in ranked[1:2] if unit.own_wins == 0}
            for unit, rate in rates.items():
                self.move(unit, x, 1 - (1 - rate) ** repeats)
            self.link(ranked)
        return self

    def grow(self, max_units: int, n_seen: int) -> int:
        """Returns the turns until the next try: more, if an old gas finds nothing to merge."""
        worst = max(self.units, key=lambda unit: unit.error * unit.has_won)
        error = worst.error * worst.has_won
        for unit in self.units:
            unit.has_won = False
        if error == 0:
            return 1
        if len(self.units) < max_units:
            self.units.append(Unit(worst.w))
            self.split(worst, self.units[-1])
        elif (freed := self.merge_two(error / 4, worst)) is not None:
            self.split(worst, freed)
        else:
            return 1 + min(n_seen // (100 * len(self.units)), 7)
        return 1

    def split(self, worst: Unit, new: Unit) -> None:
        """Half way to the worst neighbour, but no farther than the unit's rows lie."""
        partner = max(worst.neighbors, key=lambda unit: unit.error, default=worst)
        way = partner.w - worst.w
        fraction = min(0.5, float(np.sqrt(worst.spread / (way @ way)))) if way.any() else 0
        new.w = as_seen_by(self.metric, worst.w + fraction * way)
        worst.part_from(partner)
        worst.join(new)
        worst.wins, worst.own_wins = worst.wins / 2, worst.own_wins / 2
        new.wins, new.own_wins, new.spread = worst.wins, 0, worst.spread

    def merge_two(self, most_error: float, worst: Unit) -> Unit | None:
        """Free the unit that hands the least error to a neighbour, if that is little enough."""
        pairs = []
        if loners := [unit for unit in self.units if not unit.neighbors and unit is not worst]:
            loner = min(loners, key=lambda unit: unit.own_wins)  # it may lie between groups
            others = [other for other in self.units if other is not loner]
            nearest = min(others, key=lambda other: sum((other.w - loner.w) ** 2))
            pairs.append((loner, loner.own_wins, nearest))
        pairs += [(unit, unit.wins, far) for unit in self.units for far in unit.neighbors]
        mergers = []
        for unit, wins, other in pairs:
            share = wins / (wins + other.wins) if wins else 0
            ward = share * other.wins * sum((other.w - unit.w) ** 2)
            mergers.append((wins * unit.spread + ward, wins, share, unit, other))
        best = min(mergers, key=lambda merger: merger[0], default=None)
        if best is None or best[0] >= most_error:
            return None
        error, wins, share, leaving, staying = best
        for neighbor in leaving.neighbors:
            leaving.part_from(neighbor)
        staying.w = as_seen_by(self.metric, staying.w + share * (leaving.w - staying.w))
        error += staying.error
        staying.spread = error / (wins + staying.wins) if error else 0
        staying.wins += leaving.wins
        staying.own_wins += leaving.own_wins
        return leaving
