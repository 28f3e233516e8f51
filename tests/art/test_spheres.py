import numpy as np
import pytest
from helpers import assert_close, blobs
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import homogeneity_score

from instar import HypersphereART, reference


@pytest.mark.parametrize(
    ("vigilance", "rate", "choice"), [(0, 1, 1e-3), (0.4, 1, 0.5), (0.6, 0.3, 1e-3), (1, 1, 1)]
)
def test_against_reference(vigilance, rate, choice, target, dtype, rng):
    for n_rows, n_features in [(1, 1), (70, 2), (131, 7), (70, 67), (70, 259)]:
        X, radius = rng.normal(size=(n_rows, n_features)).astype(dtype), 2.2 * n_features**0.5
        X[5::9] = 0
        model = HypersphereART(vigilance, choice=choice, learning_rate=rate, data_radius=radius)
        twin = reference.HypersphereART(vigilance, choice, rate, radius)
        assert_array_equal(model.partial_fit(X).labels_, [twin.present(row) for row in X])
        centers, radii = zip(*map(twin.ball, twin.weights), strict=True)
        assert_close(np.c_[model.cluster_centers_, model.radii_], np.c_[centers, radii], dtype)
        others = rng.normal(0, 2, (20, n_features)).astype(dtype)
        assert_array_equal(model.predict(others), [twin.predict(row) for row in others])


def wide_rows(rng, n_rows, dtype):
    """Wide enough to be screened, but on a plane, so that many balls hold a row or nearly do."""
    plane = np.linalg.qr(rng.normal(size=(259, 2)))[0].T
    return (rng.uniform(-1, 1, (n_rows, 2)) @ plane).astype(dtype)


@pytest.mark.filterwarnings("ignore:.*max_categories")
@pytest.mark.parametrize("most", [None, 9])
@pytest.mark.parametrize("far", [0, 1e3, 1e9])
def test_a_screen_changes_no_label(far, most, target, rng):
    """A far row takes the screen's origin with it, and so blurs every bound."""
    X = wide_rows(rng, 300, np.float64)
    X[1] += far
    model = HypersphereART(0.8, data_radius=1.5, max_categories=most).partial_fit(X)
    plain = HypersphereART(0.8, data_radius=1.5, max_categories=most)
    axes = np.linalg.svd(X[[0, 1, 2]], full_matrices=False)[2]
    assert_array_equal(model.labels_, plain.partial_fit(X @ axes.T).labels_)


def test_a_row_matches_though_rounding_moves_it_as_far_as_can_be(dtype, target):
    """Each cell of both rows is rounded away from the origin, by almost half a quantum."""
    n_features = next(n for n in range(256, 999) if 0.5 < 32000 / n**0.5 % 1 < 0.52)
    X = np.outer([1, -1], np.ones(n_features)).astype(dtype)
    model = HypersphereART(0.5 - 1e-6, data_radius=4 * n_features**0.5)
    assert model.partial_fit(X).n_categories_ == 1


@given(cuts=st.sets(st.integers(1, 199), max_size=6), is_single=st.booleans())
def test_a_wide_stream_may_be_cut_anywhere(cuts, is_single):
    X = wide_rows(np.random.default_rng(0), 200, "f" if is_single else "d")
    whole, parts = (HypersphereART(0.8, data_radius=1.5) for _ in range(2))
    labels = [parts.partial_fit(chunk).labels_ for chunk in np.split(X, sorted(cuts))]
    assert_array_equal(np.concatenate(labels), whole.partial_fit(X).labels_)
    assert_array_equal(parts.cluster_centers_, whole.cluster_centers_)


def test_a_given_data_radius_holds_once_it_is_left_to_the_model(rng):
    X = blobs(rng)[0]
    model = HypersphereART(data_radius=70).partial_fit(X).set_params(data_radius="auto")
    assert model.partial_fit(X).data_radius_ == pytest.approx(70)


@pytest.mark.filterwarnings("ignore")
def test_it_agrees_with_artlib(rng):
    artlib, X = pytest.importorskip("artlib"), rng.random((300, 3))
    theirs = artlib.HypersphereART(0.6, 1e-9, 1.0, 0.8).fit(X)
    ours = HypersphereART(0.6, choice=1e-9 / 0.8, data_radius=0.8, n_epochs=1).fit(X)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(np.c_[ours.cluster_centers_, ours.radii_], theirs.W, atol=1e-6)


@given(seed=st.integers(0, 2**32), vigilance=st.floats(0, 1), width=st.integers(1, 9))
def test_a_ball_holds_its_rows_and_stays_within_the_vigilance(seed, vigilance, width):
    X = np.random.default_rng(seed).normal(size=(80, width))
    model = HypersphereART(vigilance).partial_fit(X)
    distances = np.linalg.norm(X - model.cluster_centers_[model.labels_], axis=1)
    assert (distances <= model.radii_[model.labels_] + 1e-12).all()
    assert model.radii_.max() <= (1 - vigilance) * model.data_radius_ + 1e-12


@pytest.mark.parametrize(("dtype", "power"), [("f", 83), ("f", -83), ("d", 300), ("d", -300)])
def test_defaults_part_blobs_at_any_scale(dtype, power, rng):
    X, labels = blobs(rng, dtype=dtype)
    plain, scaled = HypersphereART().fit(X), HypersphereART().fit(X * 2.0**power)
    assert homogeneity_score(labels, plain.labels_) == pytest.approx(1)
    assert_array_equal(scaled.labels_, plain.labels_)
    assert_allclose(scaled.radii_ / 2.0**power, plain.radii_, rtol=1e-6)


def test_a_ball_at_its_limit_still_matches(dtype, rng):
    X = rng.uniform(-1, 1, (20_000, 1)).astype(dtype)
    assert HypersphereART(0.7, data_radius=1.1).fit(X).n_categories_ <= 6


def test_a_far_row_is_novel_and_finite(dtype):
    model = HypersphereART().fit(np.array([[0], [1e-9]], dtype))
    assert 1e9 < model.novelty_score(np.array([[1e36]], dtype))[0] < np.inf


@pytest.mark.parametrize("radius", [0, "wide", 1e-3])
def test_a_bad_data_radius_is_refused(radius, rng):
    X = blobs(rng)[0]
    with pytest.raises(ValueError, match=r"^data_radius"):
        HypersphereART().fit(X).set_params(data_radius=radius).partial_fit(X)
