"""Checks of single arguments. Each returns the value in its plain type."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np


def check_count(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int | Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, got {value!r}")
    return int(value)


def check_number(name: str, value: object, least: float = 0, most: float = math.inf) -> float:
    if not isinstance(value, bool) and isinstance(value, float | int | Real):
        number = float(value)
        if least <= number <= most and math.isfinite(number):
            return number
    limits = f" of at least {least:g}" if most == math.inf else f" from {least:g} to {most:g}"
    raise ValueError(f"{name} must be a finite number{limits * (least > -math.inf)}, got {value!r}")


def check_positive(name: str, value: object) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, float | int | Real)
        or not 0 < float(value) < math.inf
    ):
        raise ValueError(f"{name} must be a finite number above 0, got {value!r}")
    return float(value)


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def check_choice(name: str, value: object, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")
    return value


def make_generator(random_state: object) -> np.random.Generator:
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return np.random.default_rng(int(random_state))
    raise ValueError(
        "random_state must be an integer of at least 0, a NumPy generator or None, "
        f"got {random_state!r}"
    )
