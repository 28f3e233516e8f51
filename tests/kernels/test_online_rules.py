"""What the online driver refuses and how it shuffles; and a geometry that is not known."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from instar._base.runtime import core
from instar._ops.resonance import Network

ORDER, RATES = np.arange(4), np.full(4, 0.5)
RULES = {
    "winner": lambda rows, centers: core.learn_winners(
        rows, ORDER, centers, RATES, np.zeros(1), "rival"
    ),
    "fuzzy": lambda rows, centers: core.learn_fuzzily(rows, ORDER, centers, np.ones(1), 2),
    "instar": lambda rows, centers: core.learn_instar(rows, ORDER, centers, RATES, 0),
}


@pytest.mark.parametrize("rule", RULES)
def test_an_unsupported_metric_is_refused(rule, dtype):
    rows, centers = core.Rows(np.ones((4, 3), dtype), "dot", 1), np.zeros((1, 3))
    with pytest.raises(ValueError, match=f"'{rule}' does not support this metric"):
        RULES[rule](rows, centers)
    assert_array_equal(centers, 0)


@pytest.mark.parametrize(
    ("rule", "reason"),
    [("instar", "'instar' does not support missing values"), ("fuzzy", "the wins of each cell")],
)
def test_unsupported_gaps_are_refused(rule, reason, dtype):
    X, centers = np.ones((4, 3), dtype), np.zeros((1, 3))
    X[2, 1] = np.nan
    rows = core.Rows(X, "cosine" if rule == "instar" else "euclidean", 1)
    rows.keep_observed(10, np.empty(4))
    with pytest.raises(ValueError, match=reason):
        RULES[rule](rows, centers)
    assert_array_equal(centers, 0)


def test_an_unknown_geometry_is_refused(dtype):
    rows = core.Rows(np.ones((4, 3), dtype), "euclidean", 1)
    network = Network("rings", np.empty((0, 3), dtype))
    with pytest.raises(ValueError, match=r"'rings' is unknown.*add_geometry.*module.pxi"):
        core.resonate(rows, network, None, np.empty(4, np.intp), 0)


@pytest.mark.parametrize("bits", [np.random.PCG64, np.random.MT19937, np.random.Philox])
@pytest.mark.parametrize("count", [0, 1, 2, 3, 256, 257, 258, 5000])
def test_rows_are_shuffled_as_by_numpy(bits, count):
    ours, theirs = (np.random.Generator(bits(count)) for _ in range(2))
    order = 3 * np.arange(count, dtype=np.intp)
    assert core.shuffled(order, ours).tolist() == theirs.permutation(order).tolist()
    assert ours.random() == theirs.random()
