"""The Newton steps against the oracle, and the limits that hold on their route."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs, make_classification, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from xvmqp import Kernel, NotSeparableError, Problem, XVMClassifier, certify, oracle, xchdm
from xvmqp._runtime.threads import Threads
from xvmqp.data import toy
from xvmqp.kernels.low_rank import pivoted_cholesky
from xvmqp.xchdm import plan
from xvmqp.xchdm.gram.products import FactorProducts
from xvmqp.xchdm.gram.symmetric import SymmetricProducts
from xvmqp.xchdm.loop import solve_together
from xvmqp.xchdm.newton import stage
from xvmqp.xchdm.newton.inverses import ExactInverse, LowRankInverse
from xvmqp.xchdm.plan import SMALL
from xvmqp.xchdm.resources import Resources
from xvmqp.xchdm.stopping import StoppingRule
from xvmqp.xchdm.track import Track

X, y = make_moons(SMALL + 400, noise=0.3, random_state=0)
KERNELS = [Kernel("linear"), Kernel("rbf", gamma=2), Kernel("poly", coef0=1)]
MARGINS = [
    {"C": 1},
    {"C": 300},
    {"C": np.geomspace(1e-3, 30, 90)},
    {"C": 3, "loss": "hinge"},
    {"C": 3, "loss": "hinge", "slab_width": 0.5},
]


@pytest.fixture(params=["cold", "handed over"])
def by_newton(request, monkeypatch):
    """The method. Small problems take the large ones' route, or only five pair steps."""
    if request.param == "cold":
        monkeypatch.setattr(plan, "SMALL", 0)
        return "newton"
    monkeypatch.setattr(plan, "FAIR_STEPS", 5)
    monkeypatch.setattr(plan, "FAIR_STEPS_PER_VECTOR", 0)
    monkeypatch.setattr("xvmqp.xchdm.track.LEAST_ROUND", 1)
    monkeypatch.setattr(Track, "cold", property(lambda _: False, lambda *_: None))
    return "auto"


def assert_is_the_oracles(problem, method):
    found, truth = xchdm.solve(problem, ratio=1 - 1e-9, method=method), oracle.solve(problem)
    kinds = [kind for _, kind, _ in found.stages]
    assert kinds[-1] == "newton" and kinds.count("pairs") == (method == "auto")
    proof = certify(problem, found.multipliers)
    assert proof.holds(1e-8)
    assert proof.dual_objective == pytest.approx(truth.certificate.dual_objective, rel=1e-7)
    assert found.scores - found.b == pytest.approx(truth.scores - truth.b, abs=1e-3)


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.name)
@pytest.mark.parametrize("margin", MARGINS, ids=["1", "300", "weights", "hinge", "fixed slab"])
@pytest.mark.parametrize("eta", [0, (0.05, 2)], ids=str)
def test_soft_margins_agree_with_the_oracle(by_newton, kernel, margin, eta):
    problem = Problem(X[:90], 2 * y[:90] - 1, eta=eta, kernel=kernel, **margin)
    assert_is_the_oracles(problem, by_newton)


@pytest.mark.parametrize("eta", [0, 0.3, 2])
def test_hard_margins_agree_with_the_oracle(by_newton, eta):
    points, labels = make_moons(60, noise=0.1, random_state=0)
    problem = Problem(points, 2 * labels - 1, eta=eta, kernel=Kernel("rbf", gamma=3))
    assert_is_the_oracles(problem, by_newton)


def test_one_slab_opens_while_the_other_stays_closed(by_newton):
    assert_is_the_oracles(Problem(*toy.moons(), eta=(0.05, 5), C=100), by_newton)


@pytest.mark.parametrize("ratio", [0.5, 0.999])
def test_overlapping_hulls_are_found_out(by_newton, ratio):
    with pytest.raises(NotSeparableError):
        xchdm.solve(Problem(X[:90], 2 * y[:90] - 1, eta=0.1), ratio=ratio, method=by_newton)


@pytest.mark.parametrize("loss", ["squared_hinge", "hinge"])
def test_unscaled_features_converge(loss):
    points, labels = make_classification(SMALL + 1, 20, flip_y=0.1, random_state=0)
    model = XVMClassifier(eta=0.1, kernel="linear", loss=loss).fit(
        points * np.logspace(0, 4, 20), labels
    )
    assert model.duality_ratio_[0] >= 0.999 and model.n_iter_[0] < 100


@pytest.mark.parametrize("early", [{"ratio": 0.9}, {"stop": "hybrid"}])
def test_an_early_stop_keeps_to_the_pair_steps(early):
    stopped, converged = XVMClassifier(C=0.1, **early).fit(X, y), XVMClassifier(C=0.1).fit(X, y)
    assert stopped.n_iter_[0] > 1000 and stopped.method_[0] == "pairs"
    assert converged.n_iter_[0] < 30 and converged.method_[0] == "newton"


@pytest.mark.parametrize(
    ("features", "megabytes", "method"), [(50, 4, "pairs"), (50, 100, "newton"), (4, 4, "newton")]
)
def test_pair_steps_take_unlike_points_whose_triangle_exceeds_the_cache(
    features, megabytes, method
):
    rows, labels = make_classification(len(X), features, random_state=0)
    model = XVMClassifier(cache_size=megabytes).fit(rows, labels)
    assert model.method_[0] == method and model.duality_ratio_[0] >= 0.999


def test_a_warm_start_reaches_the_model_of_a_cold_one():
    warm = XVMClassifier(warm_start=True).fit(X, y).set_params(C=30, eta=0.02).fit(X, y)
    cold = XVMClassifier(C=30, eta=0.02).fit(X, y)
    assert warm.method_[0] == "newton"
    assert warm.history_[0]["ratio"][0] != cold.history_[0]["ratio"][0]
    assert warm.decision_function(X) == pytest.approx(cold.decision_function(X), abs=0.01)


def interrupt(*_):
    raise KeyboardInterrupt


def interrupt_at_step(monkeypatch, step):
    advance = Track.advance

    def impatient(track, state, steps):
        advance(track, state, steps)
        if steps and track.steps == step:
            interrupt()

    monkeypatch.setattr(Track, "advance", impatient)


@pytest.mark.parametrize("end", ["Ctrl-C", "max_iter"])
def test_a_fit_that_ends_after_one_step_keeps_what_it_reached(monkeypatch, end):
    if end == "Ctrl-C":
        interrupt_at_step(monkeypatch, 1)
    model = XVMClassifier(C=100, max_iter=1 if end == "max_iter" else None)
    with pytest.raises(KeyboardInterrupt) if end == "Ctrl-C" else pytest.warns(ConvergenceWarning):
        model.fit(X, y)
    assert model.n_iter_[0] == 1 and model.method_[0] == "newton"
    assert model.score(X, y) > 0.85


def test_a_second_ctrl_c_keeps_the_last_answer(monkeypatch):
    interrupt_at_step(monkeypatch, XVMClassifier(eta=0, C=100).fit(X, y).n_iter_[0] - 1)
    monkeypatch.setattr(stage, "_hand_back", interrupt)
    model = XVMClassifier(eta=0, C=100)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    at_start, kept = model.history_[0]["dual_margin"]
    assert kept < at_start / 10 and len(model.support_) > 100


@pytest.mark.parametrize("megabytes", [0, 1, 100])
def test_symmetric_products_keep_to_their_room(megabytes):
    kernel, rng = Kernel("rbf"), np.random.default_rng(0)
    room = megabytes * 2**20
    products = SymmetricProducts(kernel, kernel.points(X), room, Threads(), lambda: None)
    K = kernel(X, X)
    for count, used in ((700, 700), (1301, 1301), (1301, 9), (300, 300)):
        rows = np.sort(rng.choice(len(X), count, replace=False))
        values = rng.normal(size=count) * (np.arange(count) < used)
        assert products.among(rows, values) == pytest.approx((K[:, rows] @ values)[rows])
        assert products.everywhere(rows, values) == pytest.approx(K[:, rows] @ values)
        assert sum(strip.nbytes for strip in products._strips if strip is not None) <= room


def test_the_factor_says_what_it_misses():
    K = Kernel("rbf")(X[:300], X[:300])
    L, missed = pivoted_cholesky(
        lambda rows, columns: K[rows][:, columns],
        np.ones(300),
        max_rank=70,
        enough=lambda *_: False,
        threads=Threads(),
    )
    rest = K - L @ L.T
    assert rest.diagonal() == pytest.approx(missed, abs=1e-11)
    assert np.linalg.eigvalsh(rest).min() > -1e-10 and missed.max() < 1e-2


def test_both_inverses_follow_points_that_come_and_go():
    rng = np.random.default_rng(0)
    L = make_blobs(600, 30, random_state=0)[0] / 10
    K, epsilon = L @ L.T, rng.uniform(0.1, 1, 600)
    exact = ExactInverse(lambda rows, columns: K[np.ix_(rows, columns)], 600)
    low_rank = LowRankInverse(FactorProducts(L, Threads()))
    free = np.arange(600) < 450
    for changes in (0, 20, 20, 200, 5):
        free[rng.choice(600, changes, replace=False)] ^= True
        rows = np.flatnonzero(free)
        x = rng.normal(size=(2, len(rows)))
        r = x @ K[np.ix_(rows, rows)] + x * epsilon[rows]
        for inverse in (exact, low_rank):
            assert inverse.on(rows, epsilon[rows])(r) == pytest.approx(x, abs=1e-8)


def test_wide_sparse_rows_need_no_factor_and_reach_the_optimum_of_pair_steps():
    rng = np.random.default_rng(0)
    texts = normalize(sparse.random(len(X), 3000, density=0.005, random_state=0, format="csr"))
    problem = Problem(texts, np.sign(texts @ rng.normal(size=3000) + 1e-9), eta=0.05, C=1)
    found, truth = (xchdm.solve(problem, ratio=1 - 1e-9, method=m) for m in ("auto", "pairs"))
    assert found.method == "newton" and found.steps < 30
    assert found.w == pytest.approx(truth.w, abs=1e-3)


def test_newton_steps_that_fall_back_to_their_start_add_no_false_history(monkeypatch):
    def spoilt(chain, operator, tolerance):
        mass = chain.dual.feasible(np.ones(len(chain.dual.y)))
        alpha = chain.dual.y * mass[0]
        chain._after_step()
        yield mass, operator.products.everywhere(np.arange(len(alpha)), alpha)

    monkeypatch.setattr(stage.Continuation, "answers", spoilt)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = XVMClassifier(C=1000, max_iter=20_000).fit(X[:300], y[:300])
    assert model.method_[0] == "pairs+newton"
    assert np.all(np.diff(model.history_[0]["step"]) > 0)


def test_ctrl_c_keeps_the_work_of_one_rule_while_another_waits_for_its_stage(monkeypatch):
    interrupt_at_step(monkeypatch, 1)
    problem = Problem(X, 2 * y - 1, kernel=Kernel("rbf"), C=1)
    rules = [StoppingRule(0.99), StoppingRule(0.999, "hybrid")]
    [[begun, waiting]] = solve_together([problem], [None], rules, Resources())
    assert (begun.status, begun.steps) == ("interrupted", 1)
    assert (waiting.status, waiting.steps) == ("interrupted", 0) and np.isfinite(waiting.b)
