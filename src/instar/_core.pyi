from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from instar._base.lattice import Grid
from instar._base.types import Floats, Indices
from instar._ops.blend import Mixture
from instar._ops.gas import Graph, Growth
from instar._ops.lvq import LvqRule
from instar._ops.online import Memory
from instar._ops.resonance import Network
from instar._ops.rules import Settling
from instar._ops.sums import Summary

METRICS: tuple[str, ...]
NEIGHBORHOODS: tuple[str, ...]
OUTCOMES: tuple[str, ...]
BALANCES: tuple[str, ...]
NEIGHBORS_PER_UNIT: int
BLEND_WIDTH_MULTIPLE: int
BLEND_AXES: int
SCHEDULES: tuple[str, ...]
CELL_LIMITS: dict[int, float]
WEIGHT_LIMIT: float
CELL_FLOOR: float
WEIGHT_FLOOR: float
LOST_DIGITS_LIMIT: int
IN_PLACE_FLOOR: int
MAX_THREADS: int
MOST_EDGES: int
SCATTER_DIRECTIONS: int

def time_loops(loops: list[tuple[int, float, float]] | None) -> None: ...
def runnable_targets() -> list[str]: ...
def use_target(target: str) -> None: ...
def allocators() -> tuple[int, int]: ...
def set_cpu_count(count: int) -> None: ...
def set_patience(to_join: int, to_stall: int) -> None: ...
def shuffled(order: Indices, generator: np.random.Generator) -> Indices: ...
def schedule_values(
    formula: tuple[int, float, float, float], n_steps: int, steps: Floats, values: Floats
) -> None: ...
def winner_of_row(X: object, prototypes: object, n_threads: object) -> Indices | None: ...
def distance_of_row(X: object, prototypes: object, n_threads: object) -> Floats | None: ...
def net_input_of_row(
    X: object, features: object, weights: Floats, n_threads: object
) -> Floats | None: ...
def group_moments(rows: Rows, groups: Indices, moments: Floats) -> None: ...
def floats_of_lists(X: object) -> Floats | None: ...
def environment(name: bytes) -> str: ...
def padded_width(n_columns: int) -> int: ...

class Rows:
    @property
    def stored(self) -> Any: ...
    @property
    def scaling(self) -> Any: ...
    @property
    def width(self) -> int: ...
    @property
    def readers(self) -> object | None: ...
    @property
    def metric(self) -> str: ...
    @property
    def weights(self) -> Floats | None: ...
    @property
    def n_threads(self) -> int: ...
    @property
    def observed(self) -> Floats | None: ...
    @property
    def factors(self) -> Floats | None: ...
    def __init__(
        self, stored: Any, metric: str, n_threads: int, width: int = 0, scaling: Any = None
    ) -> None: ...
    def set_weights(self, weights: Floats | None) -> None: ...
    def set_observed(self, counts: Floats) -> None: ...
    def keep_observed(self, limit: float, counts: Floats) -> None: ...
    def keep_unit_factors(self, factors: Floats) -> None: ...
    def keep_rounded(self, origin: Floats, roundings: Floats, codes: NDArray[np.int16]) -> None: ...

class Feeder:
    @property
    def n_taken(self) -> int: ...
    @property
    def rows(self) -> Floats: ...
    def __init__(
        self,
        features: object,
        room: int,
        rule: Callable[..., object],
        arguments: tuple[object, ...],
        *,
        limits: Floats | None = None,
        needs_doubles: bool = False,
    ) -> None: ...
    def follow(
        self, formula: tuple[int, float, float, float], step: int, n_steps: int, value: Floats
    ) -> None: ...
    def take(self, X: object) -> bool: ...

def starts_with(state: dict[str, Any], values: tuple[object, ...]) -> bool: ...

class Batch:
    @property
    def labels(self) -> Indices: ...
    @property
    def route(self) -> str | None: ...
    def __init__(
        self, rows: Rows, n_units: int, labels: Indices, sort: str, axes: Floats | None = None
    ) -> None: ...
    def step(
        self,
        centers: Floats,
        measures: bool,
        means: Floats,
        cell_weights: Floats | None,
        totals: Floats,
    ) -> float: ...
    def run_lloyd(
        self,
        centers: Floats,
        means: Floats,
        cell_weights: Floats | None,
        totals: Floats,
        settling: Settling,
        can_repair: bool,
        history: Floats,
    ) -> tuple[int, bool, bool]: ...
    def run_map(
        self,
        centers: Floats,
        means: Floats,
        cell_weights: Floats | None,
        totals: Floats,
        grid: Grid,
        neighborhood: str,
        sigmas: Floats,
        settling: Settling,
        history: Floats,
    ) -> tuple[int, bool]: ...

class Update:
    @property
    def before(self) -> Floats: ...
    @property
    def after(self) -> Floats: ...
    @property
    def has_moved(self) -> bool: ...
    def __init__(
        self, before: Floats, after: Floats, metric: str, n_threads: int, widest: float = 0
    ) -> None: ...
    def to_means(self, means: Floats, weights: Floats, stride: float) -> None: ...
    def over_map(
        self, means: Floats, weights: Floats, grid: Grid, neighborhood: str, sigma: float
    ) -> None: ...
    def fuzzily(self, sums: Floats) -> None: ...
    def refill(self, weights: Floats, points: Floats) -> bool: ...
    def lloyd_has_settled(self, settling: Settling, summary: Summary, can_repair: bool) -> bool: ...
    def fuzzy_has_settled(self, settling: Settling, objective: float) -> bool: ...
    def epoch_has_settled(self, settling: Settling, hits: Floats, error: float) -> bool: ...

def variance_of(summary: Summary) -> float: ...
def find_misfits(
    rows: Rows, labels: Indices, centers: Floats, points: Floats, distances: Floats
) -> int: ...
def pick_misfits(
    pooled: Rows, pooled_distances: Floats, points: Floats, distances: Floats
) -> int: ...
def find_keenest(rows: Rows, centers: Floats, unit: int, point: Floats) -> float: ...
def smooth(grid: Grid, neighborhood: str, sigma: float, means: Floats, weights: Floats) -> None: ...
def run_bezdek(
    rows: Rows,
    centers: Floats,
    m: float,
    sums: Floats,
    settling: Settling,
    history: Floats,
    more_follow: bool,
    winners: Indices,
    distances: Floats,
) -> tuple[int, bool]: ...
def expand_rows(rows: Rows, cells: Floats) -> None: ...
def transpose_rows(rows: Rows, copy: NDArray[Any], least: int) -> bool: ...
def has_repeats(features: NDArray[np.int32], starts: Indices, last_rows: Indices) -> bool: ...
def find_bad_row(rows: Rows, limit: float) -> int | None: ...
def count_trials(n_units: int) -> int: ...
def rounding_pays(rows: Rows, n_units: int) -> bool: ...
def search(
    rows: Rows, centers: Floats, n_nearest: int, winners: Indices, distances: Floats | None
) -> int: ...

class Prepared:
    def __init__(self, centers: Rows) -> None: ...
    def search(self, rows: Rows, n: int, winners: Indices, distances: Floats) -> int: ...

def nearest_to_row(
    X: object, by_width: dict[int, Prepared], n_features: int, n: object
) -> tuple[Indices, Floats] | None: ...
def all_distances(rows: Rows, centers: Floats, distances: Floats) -> None: ...
def paired_distances(rows: Rows, centers: Floats, labels: Indices, distances: Floats) -> None: ...
def kmeans_plus_plus(
    rows: Rows, draws: Floats, chosen: Indices, fillers: Floats | None = None
) -> int: ...
def summarize(
    rows: Rows,
    labels: Indices,
    centers: Floats,
    means: Floats,
    cell_weights: Floats | None,
    totals: Floats,
) -> None: ...
def split_rows(
    rows: Rows, fillers: Floats | None, seed: int, centers: Floats, order: Indices, ends: Indices
) -> None: ...
def split_cells(
    rows: Rows,
    labels: Indices,
    means: Floats,
    keys: Floats,
    shares: tuple[float, float],
    n_steps: int,
    halves: Floats,
    scatters: Floats,
) -> None: ...
def hartigan(
    rows: Rows, choices: Indices, labels: Indices, means: Floats, weights: Floats, most_sweeps: int
) -> None: ...
def add_moments(rows: Rows, anchor: Floats, sums: Floats) -> None: ...
def link_rows(
    rows: Rows,
    labels: Indices,
    means: Floats,
    neighbors: Indices,
    sharpness: Floats,
    strengths: Floats,
) -> None: ...
def blend_rows(rows: Rows, source: Mixture, estimates: Floats) -> None: ...
def scatter(rows: Rows, mean: Floats, directions: Floats, products: Floats) -> None: ...
def learn_map(
    rows: Rows,
    order: Indices,
    centers: Floats,
    rates: Floats,
    grid: Grid,
    neighborhood: str,
    sigmas: Floats,
    targets: Floats | None,
    averages: Floats | None,
    memory: Memory | None = None,
) -> tuple[int, int]: ...
def learn_winners(
    rows: Rows,
    order: Indices,
    centers: Floats,
    rates: Floats | None,
    wins: Floats,
    balance: str | None = None,
    shares: Floats | None = None,
    cell_wins: Floats | None = None,
    memory: Memory | None = None,
) -> tuple[int, int]: ...
def learn_fuzzily(
    rows: Rows,
    order: Indices,
    centers: Floats,
    wins: Floats,
    m: float,
    cell_wins: Floats | None = None,
    memory: Memory | None = None,
) -> tuple[int, int]: ...
def learn_instar(
    rows: Rows, order: Indices, centers: Floats, rates: Floats, threshold: float
) -> tuple[int, int]: ...
def fuzzy_tally_height(rows: Rows) -> int: ...
def learn_gas(
    rows: Rows,
    order: Indices,
    centers: Floats,
    rates: Floats,
    reaches: Floats,
    wins: Floats,
    graph: Graph,
    max_age: int,
    memory: Memory | None,
) -> tuple[int, int]: ...
def learn_growing_gas(
    rows: Rows,
    order: Indices,
    centers: Floats,
    rates: Floats,
    wins: Floats,
    graph: Graph,
    max_age: int,
    growth: Growth,
    intervals: tuple[int, int],
    n_units: Indices,
    memory: Memory | None,
) -> tuple[int, int]: ...
def learn_classes(
    rows: Rows,
    order: Indices,
    centers: Floats,
    rates: Floats,
    classes: Indices,
    rule: LvqRule,
    wins: Floats,
    state: object,
    n_units: Indices,
) -> tuple[int, int]: ...
def fuzzy_tally(
    rows: Rows,
    centers: Floats,
    m: float,
    pulls: bool,
    sums: Floats,
    winners: Indices | None,
    distances: Floats | None,
) -> None: ...
def memberships(rows: Rows, centers: Floats, m: float, shares: Floats) -> None: ...
def resonate(
    rows: Rows,
    source: Network,
    classes: Indices | None,
    labels: Indices,
    next_row: int,
    outcomes: NDArray[np.int16] | None = None,
) -> int: ...
def choose_categories(rows: Rows, source: Network, labels: Indices, choices: Floats) -> None: ...
def category_outlier_scores(rows: Rows, source: Network, scores: Floats) -> None: ...
def outlier_scores(rows: Rows, centers: Floats, counts: Floats, scores: Floats) -> None: ...
def outlier_score_of_row(
    X: object, prototypes: object, n_threads: object, counts: Floats
) -> Floats | None: ...
def plain_rows(
    rows_class: type,
    X: object,
    features: object,
    learns: bool,
    n_threads: object,
    thread_count: Callable[[object], int],
) -> Any: ...
def is_plain_row(X: object, features: object) -> bool: ...
def resonate_row(
    row: Rows,
    source: Network,
    classes: Indices | None,
    labels: Indices,
    outcomes: NDArray[np.int16],
) -> bool: ...
def renewal_length(n_units: int, n_features: int) -> int: ...
