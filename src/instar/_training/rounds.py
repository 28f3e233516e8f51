"""The loop of rounds that every `fit` runs: iterations of a batch rule, or epochs of an online."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import numpy as np

from instar._base.types import Floats

_MOST_ROUNDS_A_CALL = 1024  # for each has a place in an array, and the limit may be huge


class Training(Protocol):
    @property
    def error(self) -> float: ...

    def advance(self, round_number: int) -> bool:
        """Train for one round, and bring `error` up to date. True if that was the last needed."""


class Looping:
    """Training whose rounds a kernel takes without Python, if the rows are one part in memory."""

    can_loop: bool

    def loop(self, rounds: range, more_follow: bool) -> tuple[Floats, bool]:
        """`advance` until settled, for these rounds at most. Also returns the error after each."""
        raise NotImplementedError


class Rounds:
    """Training that never settles, by a function that takes one round and returns the error."""

    error: float

    def __init__(self, train: Callable[[], float]) -> None:
        self._train = train

    def advance(self, round_number: int) -> bool:
        self.error = self._train()
        return False


def run_rounds(training: Training, n_rounds: int, title: str | None) -> Floats:
    """Train until settled, and return the error after each round. A `title` shows a bar."""
    history: list[float] = []
    bar = None
    if title is not None:
        from tqdm.auto import tqdm

        bar = tqdm(desc=title, total=n_rounds)
    try:
        has_settled, n_at_once = False, _MOST_ROUNDS_A_CALL if bar is None else 1
        while len(history) < n_rounds and not has_settled:
            if isinstance(training, Looping) and training.can_loop:
                rounds = range(len(history), min(len(history) + n_at_once, n_rounds))
                errors, has_settled = training.loop(rounds, rounds.stop < n_rounds)
                history += errors.tolist()
            else:
                has_settled = training.advance(len(history))
                history.append(training.error)
            if bar is not None:
                bar.set_postfix(error=training.error, refresh=False)
                bar.total = len(history) if has_settled else n_rounds
                bar.update()
    finally:
        if bar is not None:
            bar.close()
    return np.array(history)
