"""Unbounded domains, proximal terms and a third party's domain."""

import tracemalloc
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

import internals
import saddlebench as sb
from support import (
    Idle,
    MatrixGame,
    Quadratic,
    code_blocks,
    describe,
    error_bounds,
    facts,
    method,
    on_task,
    problem,
    run_cell,
    slow_except,
)
from test_stepping import both_ways

BILINEAR = "quadratic[sigma=0,radius=inf]"


@cache
def documented(name):
    return _page()[name]


@cache
def _page():
    blocks = code_blocks("reference/domains.md")
    exec("\n".join(blocks), names := {"__name__": __name__})
    return names


def with_terms(for_x, for_y=None, base=Quadratic, domains=None, **options):
    members = {"__module__": __name__, "proximal_terms": lambda self: (for_x, for_y)}
    return type("Termed", (base,), members | ({"domains": lambda self: domains} if domains else {}))(**options)


def soft(values, threshold):
    return np.sign(values) * np.maximum(abs(values) - threshold, 0)


@pytest.mark.parametrize("name", ["quadratic", "policy-evaluation"])
def test_without_bounds_the_risks_are_those_in_a_ball_that_does_not_bind(name):
    free, bounded = f"{name}[radius=inf]", name
    for solver in ("saa", "sgda[warmup=8]"):
        found, wanted = (run_cell(each, solver, 256, 4) for each in (free, bounded))
        np.testing.assert_allclose(found["strong"], wanted["strong"], rtol=1e-9)
        assert (error_bounds(free, found) < 1e-6 * found["strong"]).all()
    assert describe(free)["limit"] == pytest.approx(describe(bounded)["limit"], rel=1e-6)


def test_sgda_spirals_out_on_the_bilinear_game_and_mirror_prox_in():
    game, options = problem("quadratic[sigma=0,radius=inf,variance=0]"), "step_scale=3,averaging=last"
    start, eta = 2.5 * np.sqrt(2), 3 / np.sqrt(100)
    # Each step turns z about the solution and scales it by |1 − iη|, or by |1 − iη − η²|.
    out = run_cell(game, f"sgda[{options}]", 100, 1)["distance"]
    assert out == pytest.approx(start * (1 + eta**2) ** 50) and out > 50 * start
    inward = run_cell(game, f"mirror-prox[draws=same,{options}]", 100, 1)["distance"]
    assert inward == pytest.approx(start * (1 - eta**2 + eta**4) ** 49.5 * (1 + eta**2) ** 0.5) and inward < start / 50
    noisy = [run_cell(BILINEAR, f"{m}{options}]", 100, 8) for m in ("sgda[", "mirror-prox[draws=same,")]
    # Noise holds mirror-prox at a mean squared distance near 2d·variance, whatever the number of steps.
    assert noisy[0]["distance"].min() > 10 * start and np.mean(noisy[1]["distance"] ** 2) < 2 * 10


def test_rows_without_a_gap_have_a_distance_and_the_reason(inline):
    methods = ["saa", "sgda[step_scale=tune]", "universal-mirror-prox"]
    results = sb.run(problems=["quadratic[sigma=0,radius=inf,coupling=2]"], methods=methods, budgets=[64], reps=40)
    saa, sgda = results.summary()["rows"]
    for row in (saa, sgda):
        assert (row["strong"], row["weak"], row["primal"], row["failed"]) == (None, None, None, 0)
        assert "no curvature" in row["unmeasurable"]["strong"]
        assert row["gradient_norm"] == pytest.approx(2 * row["distance"])
    # SAA's error is the mean noise over the coupling, whose length is close to a χ with 10 degrees.
    assert saa["distance_ci"][0] < 3.084 / (2 * 8) < saa["distance_ci"][1]
    assert "bounded domain" in str(results.summary()["skipped"])


def test_the_distance_is_given_only_from_a_saddle_point_that_is_unique():
    def is_given(spec):
        return run_cell(spec, Idle, 1, 1, curves=True).summary["curves"][0]["distance"] is not None

    unique = ["quadratic", BILINEAR, "quadratic[sigma=0]", "matrix-game[lam=0]", "policy-evaluation[rho=0,radius=inf]"]
    assert all(is_given(spec) for spec in unique)
    np.savetxt("twins.csv", [[1, -1], [1, -1], [-1, 1]], delimiter=",")
    several = ["quadratic[sigma_x=0,coupling=0,radius=inf]", "matrix-game[payoff=twins.csv,lam=0]"]
    assert not any(is_given(spec) for spec in several)


def test_a_problem_or_a_sample_without_a_saddle_point_is_refused():
    with pytest.raises(sb.SolverError, match="no saddle point"):
        internals.solve(problem("quadratic[sigma=0,coupling=0,radius=inf]"), method("saa"), 8, [0])

    class Tilted(Quadratic):
        def population(self):
            return super().empirical([np.ones((1, 1, 2, self.d))])

    with pytest.raises(sb.SolverError, match="no saddle point"):
        facts(Tilted(sigma=0, coupling=0, radius=np.inf))


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([5.0, np.inf]), st.floats(-7, 0))
def test_risks_under_l1_agree_with_the_closed_form(seed, radius, exponent):
    rng = np.random.default_rng(seed)
    weights = rng.uniform(0, 2, (2, 5)) * (rng.random((2, 5)) < 0.8)
    instance = with_terms(sb.L1(weights[0]), sb.L1(weights[1]), radius=radius, coupling=0.7)
    B, x0, y0 = internals.quadratic_instance(instance)
    saddle = np.hstack(internals.whole_population(instance).saddle())
    z = saddle + 10**exponent * rng.uniform(-0.5, 0.5, (3, 10))
    x, y = np.hsplit(z.astype(np.longdouble), 2)

    def whole(x, y):
        u, v = x - x0, y - y0
        return np.sum(u * u / 2 + u * (v @ B.T) - v * v / 2 + weights[0] * abs(x) - weights[1] * abs(y), axis=1)

    gap = whole(x, soft(y0 + (x - x0) @ B, weights[1])) - whole(soft(x0 - (y - y0) @ B.T, weights[0]), y)
    found = internals.score_object(instance, *np.hsplit(z, 2))
    assert (abs(found["strong"] - gap) <= np.array(found["numerical"]) + 1e-18).all()
    assert (found["numerical"] < 1e-5 * gap + 1e-13).all()


def test_saa_under_l1_is_sparse_and_meets_the_limit_of_its_free_coordinates():
    instance = with_terms(sb.L1(1.0), coupling=0, radius=np.inf)
    known, wanted = facts(instance), soft(internals.quadratic_instance(instance)[1], 1.0)
    np.testing.assert_allclose(known["x"], wanted, atol=1e-12)
    assert 0 < np.count_nonzero(known["x"]) == np.count_nonzero(wanted) < 5
    assert known["limit"] == pytest.approx((np.count_nonzero(wanted) + 5) / 2, rel=1e-6)
    multiples = 1024 * run_cell(instance, "saa", 1024, 200)["strong"] / known["limit"]
    assert abs(multiples.mean() - 1) < 4 * multiples.std() / np.sqrt(200)


@given(st.integers(0, 10**6), st.sampled_from(["ball", "box", "simplex", "diamond"]), st.booleans())
def test_a_proximal_step_is_the_minimiser_within_the_domain(seed, kind, own_term):
    rng, box = np.random.default_rng(seed), sb.Box([0.2, -1, -1], [1, 1, -0.1])
    domain = {"ball": sb.Ball(3), "box": box, "simplex": sb.Simplex(3), "diamond": documented("Diamond")(3, 1)}[kind]
    term = documented("Length")(0.7) if own_term and kind != "simplex" else sb.L1(rng.uniform(0, 1, 3))
    point, gradient, size = domain.project(rng.normal(size=(1, 3))), 2 * rng.normal(size=(1, 3)), rng.uniform(0.1, 2)

    def cost(u):
        u = domain.project(u[None])
        return (size * (u @ gradient[0] + term.value(u)) + np.sum((u - point) ** 2) / 2)[0]

    found = internals.proximal_step(domain, term, point, gradient, size)[0]
    other = minimize(cost, found, method="Nelder-Mead", options={"maxfev": 150})
    assert domain.contains(found) and cost(found) <= other.fun + 1e-11


@pytest.mark.parametrize("name", ["sgda[step_scale_y=1]", "alternating-gda", "optimistic", "svrg", "adam"])
@pytest.mark.parametrize("radius", [2.0, np.inf])
def test_proximal_steps_agree_compiled_and_in_lockstep(name, radius):
    both_ways(with_terms(sb.L1([0, 1, 2, 0, 0.5]), sb.L1(0.3), radius=radius, offset=2), method(name), reps=3)


def test_a_users_term_is_compiled_where_it_projects_onto_the_domain():
    length = documented("Length")(0.5)
    both_ways(with_terms(length, radius=np.inf), method("mirror-prox"))
    assert "does not project" in run_cell(with_terms(length), "sgda", 8, 1).way[1]


@pytest.mark.parametrize(
    "name", slow_except(["sgda", "mirror-prox", "adam", "proximal-point", "proximal-point[full_batch=true]"], "sgda")
)
def test_methods_solve_the_problem_with_its_terms(name):
    instance = with_terms(sb.L1(1.0), sb.L1(0.5), radius=np.inf, sigma=3)
    blind = facts(Quadratic(radius=np.inf, sigma=3))
    ignoring_them = internals.score_object(instance, np.array([blind["x"]]), np.array([blind["y"]]))["strong"][0]
    assert run_cell(instance, name, 400, 4)["strong"].mean() < ignoring_them / 10


def test_saa_solves_a_sample_with_a_term_and_no_gap():
    found = run_cell(with_terms(sb.L1(0.5), sigma_x=0, radius=np.inf), "saa", 1024, 8)
    assert np.isnan(found["strong"]).all() and found["distance"].max() < 10 / np.sqrt(1024)


def test_svrg_reaches_saas_point_with_its_zeros():
    instance = with_terms(sb.L1(1.0))
    found, exact = (run_cell(instance, name, 64, 3)["x"] for name in ("svrg[epochs=20]", "saa"))
    np.testing.assert_allclose(found, exact, atol=1e-8)
    assert (found == 0).any() and np.array_equal(found == 0, exact == 0)


def test_a_task_gives_whole_subgradients():
    def added_by_the_terms(take):
        plain, termed = (on_task(take, each, n=4, reps=2) for each in (Quadratic(), with_terms(sb.L1(2), sb.L1(3))))
        return np.subtract(termed, plain)

    x, y = np.random.default_rng(0).normal(size=(2, 2, 5))
    for take in (
        lambda task: task.gradient(x, y, 1),
        lambda task: (task.gradient_x(x, y, batch=[0, 2]), task.gradient_y(x, y, 3)),
        lambda task: task.empirical().gradient(x, y),
    ):
        np.testing.assert_allclose(added_by_the_terms(take), [2 * np.sign(x), -3 * np.sign(y)])
    added = added_by_the_terms(lambda task: task.empirical().value(x, y))
    np.testing.assert_allclose(added, 2 * abs(x).sum(axis=1) - 3 * abs(y).sum(axis=1))


def test_l1_on_a_simplex_is_a_constant():
    game = with_terms(sb.L1(0.5), base=MatrixGame)
    assert facts(game)["value"] == pytest.approx(facts(MatrixGame())["value"] + 0.5, abs=1e-11)
    np.testing.assert_allclose(*(run_cell(each, "sgda", 32, 2)["strong"] for each in (game, MatrixGame())), rtol=1e-7)


@pytest.mark.parametrize("d", range(2, 8))
def test_a_term_on_a_simplex_makes_no_risk_of_the_rounding_in_its_weights(d):
    for weight in (0.5, 3.0):
        found = facts(with_terms(sb.L1(weight), base=MatrixGame, d=d))
        assert found["value"] == pytest.approx(facts(MatrixGame(d=d))["value"] + weight, abs=1e-10)


@pytest.mark.filterwarnings("ignore:Field name")
def test_the_hooks_name_may_mean_something_else():
    class Counting(Quadratic):
        proximal_terms: int = 3

    class Helping(Quadratic):
        def proximal_terms(self, x):
            return x

    class Listing(Quadratic):
        def proximal_terms(self):
            return 0.5, 0.25

    assert [facts(each())["value"] for each in (Counting, Helping, Listing)] == [facts(Quadratic())["value"]] * 3


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: sb.L1(-1), "weight ≥ 0"),
        (lambda: facts(with_terms(sb.L1([1, 2]))), "2 weights"),
        (lambda: facts(with_terms(0.1)), "must return a pair"),
        (lambda: facts(with_terms(documented("Length")(1), base=MatrixGame)), "only proximal term is L1"),
    ],
)
def test_a_bad_term_gets_a_clear_error(build, words):
    with pytest.raises(sb.InputError, match=words):
        build()


def test_the_documented_plugins_and_the_unbounded_problems_pass_check(monkeypatch):
    monkeypatch.setattr(documented("SparseMean"), "population_size", 500)
    for plugin in ("SparseMean", "Confined", "Shrunken"):
        sb.check(documented(plugin), **{"problems": ["quadratic", "matrix-game"]} if plugin == "Shrunken" else {})
    for spec in ("quadratic[radius=inf]", BILINEAR, "policy-evaluation[radius=inf]"):
        sb.check(spec)


def test_a_third_partys_ball_gives_the_figures_of_ours():
    class Round(sb.Domain):
        dim, centre = 5, np.zeros(5)

        def project(self, point):
            return point / np.maximum(np.linalg.norm(point, axis=-1, keepdims=True) / 5, 1)

        def extreme(self, direction):
            return self.project(1e100 * direction)

        def size(self, geometry=None):
            return 5.0

    class Theirs(Quadratic):
        def domains(self):
            return Round(), sb.Product(Round())

        def population(self):
            return Quadratic.population(self)

        def covariance(self, x, y):
            return np.eye(10)

    theirs, ours = Theirs(offset=2), Quadratic(offset=2)
    assert facts(theirs)["limit"] == pytest.approx(facts(ours)["limit"], rel=1e-5)
    # The generic solver leaves a gap of 10⁻⁸ of the risk, which moves the risk by the root of that.
    for name, share in (("saa", 2e-4), ("sgda", 1e-9)):
        np.testing.assert_allclose(*(run_cell(each, name, 32, 3)["strong"] for each in (theirs, ours)), rtol=share)


@pytest.mark.parametrize(
    ("base", "member", "wrong", "words"),
    [
        ("Diamond", "project", lambda s, p: p / np.maximum(abs(p).sum(axis=-1, keepdims=True), 1), "nearest point"),
        ("Diamond", "extreme", lambda s, direction: s.project(direction), "extreme does not maximise"),
        ("Diamond", "size", lambda s, geometry=None: 0.5, "size is 0.5"),
        ("Diamond", "centre", np.ones(5), "centre lies outside"),
        ("Length", "subgradient", lambda s, point: np.sign(point), "plane beneath"),
        ("Length", "prox", lambda s, point, size: soft(point, size), "prox does not minimise"),
        ("Length", "row_prox", lambda s: (documented("shrink"), [2.0]), "row_prox"),
        ("Length", "projects_onto", lambda s, domain: True, "projects_onto"),
    ],
)
def test_check_finds_a_planted_fault(base, member, wrong, words):
    faulty, box = type("Faulty", (documented(base),), {member: wrong}), sb.Box(np.ones(5), np.full(5, 2))
    term, domain = (faulty(1.0), box) if base == "Length" else (None, faulty(5, 1.0))
    with pytest.raises(AssertionError, match=words):
        sb.check(with_terms(term, domains=(domain, sb.Ball(5))))


@pytest.mark.slow
def test_a_wide_problem_is_scored_without_a_square_matrix():
    dim, mean = 100_000, np.linspace(-1, 1, 100_000)

    class Wide(documented("SparseMean")):
        def domains(self):
            return sb.Space(dim), sb.Space(1)

        def support(self):
            return np.array([0.0, 2.0]), np.array([0.5, 0.5])

        def sample(self, rng, size):
            return 2.0 * rng.integers(2, size=size)

        def loss(self, x, y, draws):
            return np.sum(x * (x / 2 - draws[:, None] * mean), axis=1) - y[:, 0] ** 2 / 2

        def gradient(self, x, y, draws):
            return x - draws[:, None] * mean, -y

    tracemalloc.start()
    known, found = facts(Wide()), internals.score_object(Wide(), np.zeros((1, dim)), np.zeros((1, 1)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert known["limit"] is None and "2,500 coordinates" in known["limit_reason"] and peak < 200 * 8 * dim
    assert found["strong"][0] == pytest.approx(np.sum(soft(mean, 0.3) ** 2) / 2, rel=1e-12)


def test_the_terminal_says_why_there_is_no_gap(cli):
    np.savetxt("points.csv", np.zeros((1, 10)), delimiter=",")
    ran, scored = (
        cli("run", "-p", BILINEAR, "-m", "saa", "-m", "sgda", "-r", "10"),
        cli("score", "-p", BILINEAR, "points.csv"),
    )
    for outcome in (ran, scored, cli("describe", BILINEAR)):
        assert outcome.status == 0 and "no curvature" in " ".join(outcome.out.split())
    assert "3.535533906e+00" in scored.out and "In distance, saa scores" in " ".join(ran.out.split())
