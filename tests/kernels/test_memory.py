"""Every allocation of a kernel may fail, and none is leaked."""

import ctypes
import gc
import pickle
from functools import partial

import numpy as np
import pytest
from c_calls import ON_BATCHES, Arguments, code, function
from models import MODELS, for_each, learned
from numpy.testing import assert_array_equal

import instar
from instar import SOM, KMeans
from instar._base.runtime import core
from instar._ops.batch import Batch
from instar._ops.rows import make_rows
from instar._ops.search import find_winners

Allocate = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)
Deallocate = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class Heap:
    """Stands in for the kernels' allocator. It tracks live blocks, and can refuse one request."""

    def __init__(self, allocate, deallocate):
        self._allocate, self._deallocate = Allocate(allocate), Deallocate(deallocate)
        self.live, self.n_requests, self.refused_request = set(), 0, None

    def allocate(self, n_bytes):
        self.n_requests += 1
        if self.n_requests == self.refused_request:
            return None
        block = self._allocate(n_bytes)
        self.live.add(block)
        return block

    def deallocate(self, block):
        self.live.discard(block)
        self._deallocate(block)

    def fail_each_in_turn(self, call, check):
        """Refuse the first request, then the second, and so on, until `call` needs no more."""
        refused = 0
        while True:
            refused += 1
            self.n_requests, self.refused_request = 0, refused
            try:
                result = call()
            except MemoryError:
                self.refused_request = None
            else:
                self.refused_request = None
                assert 0 < self.n_requests < refused
                return result
            check()


@pytest.fixture
def heap():
    allocators = [(ctypes.c_void_p * 2).from_address(address) for address in core.allocators()]
    originals = [allocator[:] for allocator in allocators]
    heap = Heap(*originals[0])
    hooks = Allocate(heap.allocate), Deallocate(heap.deallocate)
    for allocator in allocators:
        allocator[:] = [ctypes.cast(hook, ctypes.c_void_p).value for hook in hooks]
    gc.disable()  # memory must come back at once, and not only when cycles are collected
    yield heap
    gc.enable()
    for allocator, original in zip(allocators, originals, strict=True):
        allocator[:] = original
    assert not heap.live


def assert_survives(heap, model, method, *arguments):
    before = pickle.dumps(model)
    twin = pickle.loads(before)
    expected = getattr(twin, method)(*arguments)

    def check():
        assert not heap.live
        assert pickle.dumps(model) == before

    found = heap.fail_each_in_turn(partial(getattr(model, method), *arguments), check)
    assert not heap.live
    assert learned(model) == learned(twin)
    if found is not model:
        assert_array_equal(found, expected)


@for_each(MODELS)
def test_a_failed_allocation_leaves_a_model_as_it_was(make, heap, rng):
    X, y = rng.random((40, 3)), np.arange(40) % 2
    seed = {"random_state": 0} if "random_state" in make().get_params() else {}
    model = make(n_threads=1, **seed).fit(X, y)
    assert_survives(heap, model, "fit", X[::-1].copy(), y)
    assert_survives(heap, model, "partial_fit", X, y)
    for method in ("predict", "predict_proba", "transform"):
        if hasattr(model, method):
            assert_survives(heap, model, method, X)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["euclidean", "cosine", "gaps"])
def test_nor_does_one_in_a_fit_that_takes_the_shortcuts(kind, heap, rng):
    X = rng.random((1100, 40), np.float32)
    model = KMeans(16, metric=kind, max_iter=2, random_state=0)
    if kind == "gaps":
        X[::3, ::4], model = np.nan, SOM((4, 4), n_epochs=2, random_state=0)
    assert_survives(heap, model, "fit", X)


def test_nor_in_a_search_by_the_rounded_screen(heap, rng):
    X = rng.random((300, 40))
    found, _ = heap.fail_each_in_turn(
        partial(instar.nearest, X, X[:200]), lambda: assert_array_equal(len(heap.live), 0)
    )
    assert_array_equal(found[:200], np.arange(200))


def test_nor_in_the_making_and_search_of_groups(heap, rng):
    X = rng.random((1030, 3), np.float32)
    found, _ = heap.fail_each_in_turn(
        lambda: instar.Codebook(X, "cosine", n_threads=1).search(X), lambda: None
    )
    assert_array_equal(found[:, 0], np.arange(1030))


@pytest.mark.parametrize("init", ["k-means++", "tree"])
def test_nor_in_the_start_of_many_centers(init, heap, rng):
    model = KMeans(256, init=init, refine=False, max_iter=1, random_state=0, n_threads=1)
    assert_survives(heap, model, "fit", rng.random((2048, 2), np.float32))


@pytest.mark.parametrize(("n_features", "route"), [(3, "cohorts"), (190, "sketched cohorts")])
@pytest.mark.parametrize("n_steps_before", [0, 2])
def test_a_handle_serves_again_after_any_failure(n_features, route, n_steps_before, heap, rng):
    X = np.tile(rng.random((4100, 3), np.float32), 64)[:, :n_features].copy()
    rows, batches = make_rows(X, "cosine", 1), []
    expected = find_winners(rows, X[48:96])

    def step():
        batches.clear()
        assert not heap.live
        refused, heap.refused_request = heap.refused_request, None
        batches.append(Batch(rows, 48, may_copy=True))
        for _ in range(n_steps_before):
            batches[0].step(rows, X[:48], False)
        heap.n_requests, heap.refused_request = 0, refused
        batches[0].step(rows, X[48:96], False)

    def check():
        for _ in range(2):
            labels, summary = batches[0].step(rows, X[48:96], False)
            assert_array_equal(labels, expected)
            assert_array_equal(summary.weights, np.bincount(expected, minlength=48))
        assert batches[0].handle.route == route

    heap.fail_each_in_turn(step, check)
    batches.clear()


def call_c(given, name):
    status = given.status(name)
    if status == code("no_memory"):
        raise MemoryError
    assert status == code("ok")


@pytest.mark.parametrize("name", ["prepare", "open_batch"])
def test_nor_in_the_making_of_a_handle_in_c(name, heap, rng):
    given = Arguments(np.asfortranarray(rng.random((40, 3))), metric=code("cosine"))

    def check():
        assert not heap.live
        assert given["handle"] == 0

    heap.fail_each_in_turn(partial(call_c, given, name), check)
    function("discard")(int(given["handle"][0]))


@pytest.mark.parametrize(
    ("name", "init"),
    [(name, 0) for name in ON_BATCHES if name != "open_batch"] + [("seed_centers", code("tree"))],
)
def test_nor_does_one_write_anything_in_a_call_on_a_batch(name, init, heap, rng):
    with Arguments(rng.random((1100, 9)), n_threads=1, max_iter=2, init=init).opened() as given:
        if name.endswith("_move"):
            given.run(name.replace("_move", "_sums"))
        before = given.arrays()
        heap.fail_each_in_turn(partial(call_c, given, name), lambda: given.assert_as(before))
        found = given.arrays()
        given["centers"] = before["centers"]
        given.run(name)
        for key, value in found.items():
            np.testing.assert_allclose(given[key], value, atol=1e-9)
