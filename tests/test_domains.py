import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

import saddlebench as sb

seeds, scales = st.integers(0, 10**6), st.sampled_from([1e-3, 1.0, 30.0, 1e3, 1e9])
simplices = st.builds(lambda d, share: sb.Simplex(d, share / d), st.integers(1, 13), st.sampled_from([0, 0.05, 0.9]))
balls = st.builds(sb.Ball, st.integers(1, 9), st.sampled_from([0.1, 5.0]))
boxes = st.builds(lambda d: sb.Box(-np.arange(1.0, d + 1), np.ones(d)), st.integers(1, 4))
parts = st.one_of(simplices, balls, boxes)
domains = st.one_of(
    parts, st.builds(sb.Product, parts, parts), st.builds(sb.Product, st.builds(sb.Product, parts, parts), parts)
)


@given(domains, seeds, scales)
def test_a_projection_is_feasible_and_no_point_is_nearer(domain, seed, scale):
    outside = scale * np.random.default_rng(seed).standard_normal((7, domain.dim))
    nearest = domain.project(outside)
    assert domain.contains(nearest).all()
    normal = outside - nearest
    assert (np.sum(normal * (domain.extreme(normal) - nearest), axis=1) <= 1e-11 * max(scale, 1)).all()


@pytest.mark.parametrize("height", [3.3, 90.3, 54321.3])
def test_a_projection_keeps_its_digits_beside_one_high_entry_among_many(height):
    point = np.zeros((1, 100_000))
    point[0, :2] = height, height - 0.25
    nearest = sb.Simplex(100_000).project(point)[0]
    np.testing.assert_allclose(nearest[:3], [0.625, 0.375, 0.0], rtol=1e-13)


@pytest.mark.parametrize("offset", [0.0, 0.9, 5.0, 1e6])
def test_a_projection_of_many_entries_sums_to_one_whatever_their_offset(offset):
    dim = 1_000_000
    point = offset + np.random.default_rng(0).standard_normal((1, dim)) * (1e-3 / dim)
    rounding_of_a_sum = dim * np.finfo(float).eps
    for floor in (0.0, 0.05 / dim):
        assert math.fsum(sb.Simplex(dim, floor).project(point)[0]) == pytest.approx(1, abs=rounding_of_a_sum)


@given(simplices, seeds, scales)
def test_the_entropic_step_and_softmax_match_a_root_finder(simplex, seed, scale):
    rng = np.random.default_rng(seed)
    point = simplex.floor + (1 - simplex.dim * simplex.floor) * rng.dirichlet(np.ones(simplex.dim))
    gradient = scale * rng.standard_normal(simplex.dim)
    scores = np.log(point) - 0.5 * (gradient - gradient.min())

    def weights(shift):
        return np.maximum(simplex.floor, np.exp(scores - scores.max() + shift))

    expected = weights(brentq(lambda shift: weights(shift).sum() - 1, -50, 1, xtol=1e-15))
    np.testing.assert_allclose(simplex.step(point, gradient, 0.5), expected, rtol=1e-11, atol=1e-150)
    np.testing.assert_allclose(simplex.softmax(scores), expected, rtol=1e-11, atol=1e-150)


def test_the_compiled_exponential_is_exact_to_rounding():
    gradient = np.column_stack([np.linspace(-99, 99, 5001), np.zeros(5001)])
    stepped = sb.Simplex(2).step(np.full_like(gradient, 0.5), gradient, 1.0)
    np.testing.assert_allclose(stepped[:, 0] / stepped[:, 1], np.exp(-gradient[:, 0]), rtol=1e-15)


@given(domains, seeds, st.sampled_from([np.nan, np.inf, -np.inf]), st.sampled_from([None, "euclidean"]))
def test_a_bad_gradient_spoils_its_own_row_only(domain, seed, bad, geometry):
    rng = np.random.default_rng(seed)
    point, gradient = np.tile(domain.centre, (3, 1)), rng.standard_normal((3, domain.dim))
    clean = domain.step(point, gradient, 0.1, geometry)
    gradient[1, rng.integers(domain.dim)] = bad
    stepped = domain.step(point, gradient, 0.1, geometry)
    assert not np.isfinite(stepped[1]).all()
    np.testing.assert_array_equal(stepped[[0, 2]], clean[[0, 2]])


@given(domains, seeds)
def test_each_repetition_may_have_its_own_step_size(domain, seed):
    gradient, sizes = np.random.default_rng(seed).standard_normal((3, domain.dim)), np.array([0.1, -2.0, 0.0])
    together = domain.step(np.tile(domain.centre, (3, 1)), gradient, sizes)
    apart = [domain.step(domain.centre, own, size) for own, size in zip(gradient, sizes, strict=True)]
    np.testing.assert_allclose(together, apart, atol=1e-14)


def test_a_weight_that_vanished_can_grow_again():
    simplex = sb.Simplex(2)
    gone = simplex.step(simplex.centre, np.array([1e6, 0.0]), 1.0)
    assert simplex.step(gone, np.array([-1e6, 0.0]), 1.0)[0] == pytest.approx(1)


def test_a_misshapen_step_is_refused_before_it_reaches_a_kernel():
    with pytest.raises(ValueError, match="one shape"):
        sb.Ball(3).step(np.zeros((4, 3)), np.zeros((2, 3)), 1.0)


@pytest.mark.parametrize("make", [lambda: sb.Simplex(4, 0.3), lambda: sb.Ball(2, 0), lambda: sb.Box([1], [0])])
def test_an_empty_domain_is_refused(make):
    with pytest.raises(sb.InputError):
        make()


@pytest.mark.parametrize(
    ("domain", "geometry", "norm", "dual_norm", "size"),
    [
        (sb.Ball(3, 2.5), None, 26**0.5, 26**0.5, 2.5),
        (sb.Box([0, -1, 1], [2, 3, 5]), None, 26**0.5, 26**0.5, 3),
        (sb.Simplex(3), None, 8, 3.5, (2 * np.log(3)) ** 0.5),
        (sb.Simplex(3), "euclidean", 26**0.5, 26**0.5, (2 / 3) ** 0.5),
        (sb.Simplex(3, 0.25), "entropy", 8, 3.5, np.log(9 / 8) ** 0.5),
        (sb.Product(sb.Simplex(2), sb.Ball(1, 2)), None, 50**0.5, 13.25**0.5, (2 * np.log(2) + 4) ** 0.5),
    ],
)
def test_norms_and_sizes_by_hand(domain, geometry, norm, dual_norm, size):
    vector = np.array([[3.0, -4.0, 1.0]])
    found = domain.norm(vector, geometry)[0], domain.dual_norm(vector, geometry)[0], domain.size(geometry)
    assert found == pytest.approx((norm, dual_norm, size))


@given(st.integers(2, 9), seeds)
def test_a_simplexs_dual_norm_is_the_largest_change_along_a_unit_move(dim, seed):
    simplex, gradient = sb.Simplex(dim), np.random.default_rng(seed).standard_normal(dim)
    moves = (np.eye(dim)[:, None] - np.eye(dim))[~np.eye(dim, dtype=bool)]
    assert simplex.dual_norm(gradient) == pytest.approx(max(moves @ gradient / simplex.norm(moves)))
    level = gradient - gradient.mean()
    assert simplex.dual_norm(gradient, "euclidean") == pytest.approx(gradient @ level / np.linalg.norm(level))
