"""The path that full MNIST takes: working sets, cached float32 rows and threads."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_classification
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info

import xvmqp
from xvmqp import Kernel, Multipliers, Problem, XVMClassifier, certify
from xvmqp._runtime.threads import Threads, start_threads
from xvmqp.estimator import training
from xvmqp.kernels import integer_products
from xvmqp.xchdm import loop
from xvmqp.xchdm.gram import cache
from xvmqp.xchdm.gram.base import Source
from xvmqp.xchdm.plan import SMALL, Memory, Precision
from xvmqp.xchdm.track import Track

X, y = make_classification(SMALL + 150, 12, n_informative=8, n_classes=3, random_state=0)
WHOLE = np.round(4 * X)  # their products are exact, in whatever order BLAS adds them
DIGITS, DIGIT = load_digits(return_X_y=True)


def scores():
    return XVMClassifier(ratio=0.9).fit(X, y).decision_function(X)


@pytest.fixture(scope="module")
def expected():
    return scores()


@pytest.mark.parametrize("loss", ["squared_hinge", "hinge"])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_working_sets_find_the_optimum_of_the_whole_matrix(monkeypatch, kernel, loss):
    model = XVMClassifier(kernel=kernel, loss=loss, C=0.5, normalize=True, ratio=1 - 1e-9)
    model.set_params(method="pairs")
    images, odd = DIGITS[:700], DIGIT[:700] % 2
    whole = model.fit(images, odd).decision_function(DIGITS)
    monkeypatch.setattr("xvmqp.xchdm.plan.SMALL", 0)
    assert model.fit(images, odd).decision_function(DIGITS) == pytest.approx(whole, abs=1e-4)


@pytest.fixture
def grams(monkeypatch):
    """Every Gram matrix that the solver opens."""
    opened, open_gram = [], loop.open_gram

    def watched(*arguments, **keywords):
        opened.append(open_gram(*arguments, **keywords))
        return opened[-1]

    monkeypatch.setattr(loop, "open_gram", watched)
    return opened


@pytest.mark.parametrize("as_bytes", [True, False])
@pytest.mark.parametrize("kernel", [Kernel("poly", 4, 1e-3), Kernel("rbf", gamma=1e-3)], ids=str)
def test_the_ratio_from_float32_rows_is_the_float64_certificates(
    monkeypatch, grams, kernel, as_bytes
):
    monkeypatch.setattr("xvmqp.xchdm.plan.SMALL", 0)
    if not as_bytes:
        monkeypatch.setattr(integer_products, "AVAILABLE", False)
    labels = np.where(DIGIT == 8, 1, -1)
    model = XVMClassifier(eta=1, C=np.inf, kernel=kernel.name, degree=4, gamma=1e-3, ratio=0.5)
    model.fit(DIGITS, labels)
    assert grams[-1].precision == Precision.FLOAT32
    problem, beta = Problem(DIGITS, labels, eta=1, kernel=kernel), np.zeros((2, len(labels)))
    beta[:, model.support_] = model.beta_[0], model.beta_hat_[0]
    proof = certify(problem, Multipliers.from_simplices(problem, *beta))
    assert model.duality_ratio_[0] == pytest.approx(proof.ratio, abs=1e-4)


@pytest.mark.parametrize("megabytes", [0, 1, 8])
def test_a_small_cache_gives_the_same_model(megabytes, grams):
    small, large = (
        XVMClassifier(kernel="poly", degree=2, C=0.1, ratio=0.5, cache_size=size).fit(WHOLE, y)
        for size in (megabytes, 100)
    )
    assert grams[-1].precision == Precision.FLOAT32 and np.array_equal(small.beta_, large.beta_)


@pytest.mark.parametrize("megabytes", [0, 1, 8])
@pytest.mark.parametrize("ratio", [0.5, 0.999])
def test_on_real_values_a_small_cache_reaches_the_same_ratio(megabytes, ratio):
    """BLAS may round a row by its place in a batch, so the paths may differ. The bounds hold."""
    small, large = (
        XVMClassifier(ratio=ratio, cache_size=size).fit(X, y == 0) for size in (megabytes, 100)
    )
    problem = Problem(X, 2 * (y == 0) - 1, eta=0.1, C=1, kernel=Kernel("rbf", gamma=small.gamma_))
    beta = np.zeros((2, len(y)))
    beta[:, small.support_] = small.beta_[0], small.beta_hat_[0]
    proof = certify(problem, Multipliers.from_simplices(problem, *beta))
    assert small.duality_ratio_[0] >= ratio
    assert small.duality_ratio_[0] == pytest.approx(proof.ratio, abs=1e-4)
    assert ratio <= proof.dual_margin / large.history_[0]["dual_margin"][-1] <= 1 / ratio


def cached(kernel, memory, precision=Precision.FLOAT32):
    return cache.CachedGram(Source.of(kernel, X, Threads()), precision, memory)


@pytest.mark.parametrize("megabytes", [0, 0.5, 100])
def test_the_cache_gives_true_products_and_keeps_its_bound(megabytes):
    kernel, rng = Kernel("rbf", gamma=0.05), np.random.default_rng(0)
    gram, K, seen = cached(kernel, Memory(int(megabytes * 2**20))), kernel(X, X), set()
    for count in (30, 1500, 200, 200):
        asked = [(np.sort(rng.choice(len(X), count, False)), rng.normal(size=count)) for _ in "ab"]
        seen.update(*(rows for rows, _ in asked))
        true = np.array([values @ K[rows] for rows, values in asked])
        assert gram.products(asked) == pytest.approx(true, abs=1e-4)
    assert gram._store.nbytes <= megabytes * 2**20
    assert (gram.computed == len(seen)) == (megabytes == 100)


@pytest.mark.parametrize(("left", "grows"), [(2**30, True), (2**20, False)])
def test_an_automatic_cache_stops_growing_when_others_take_the_memory(monkeypatch, left, grows):
    gram = cached(Kernel("rbf"), Memory(room=2**29, reserve=2**28))
    monkeypatch.setattr(cache, "available_memory", lambda: left)
    for rows in np.array_split(np.arange(len(X)), 20):
        gram.products([(rows, np.ones(len(rows)))])
    assert len(gram._occupant) == len(X) if grows else len(gram._occupant) < cache.BATCH


@pytest.mark.parametrize("rows", [200, len(y)])
def test_a_rows_scores_do_not_depend_on_its_batch(rows):
    model = XVMClassifier(kernel="poly", ratio=0.5).fit(WHOLE[:rows], y[:rows])
    together = model.decision_function(WHOLE)
    for part in (slice(5, 6), slice(1000, 1037), slice(None, None, -1)):
        assert model.decision_function(WHOLE[part]) == pytest.approx(together[part], abs=1e-12)


@pytest.mark.parametrize(("rows", "share"), [(200, 1e-13), (len(y), 1e-6)])
def test_on_real_values_a_batch_moves_scores_only_in_their_seventh_digit(rows, share):
    model = XVMClassifier(ratio=0.5).fit(X[:rows], y[:rows])
    together = model.decision_function(X)
    for part in (slice(5, 6), slice(1000, 1037), slice(None, None, -1)):
        moved = np.abs(model.decision_function(X[part]) - together[part])
        assert moved.max() <= share * np.abs(together).max()


@pytest.mark.parametrize(("rows", "threads"), [(600, 1), (900, 2)])
def test_small_pairs_of_classes_get_no_threads_under_the_hinge_loss(rows, threads, monkeypatch):
    counts = []
    monkeypatch.setattr(
        training, "_take_turns", lambda *given: counts.append(given[2].threads.count)
    )
    XVMClassifier(loss="hinge", multiclass="ovo", n_jobs=2).fit(X[:rows], y[:rows])
    assert counts == [threads]


def test_two_threads_at_once_on_read_only_arrays(expected, monkeypatch):
    frozen = X.copy()
    frozen.flags.writeable = False
    monkeypatch.setitem(globals(), "X", frozen)
    before = threadpool_info()
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: scores(), range(2)))
    assert all(np.array_equal(result, expected) for result in results)
    assert threadpool_info() == before


def test_blas_is_serial_from_the_first_fit_in_to_the_last_one_out_whatever_their_threads():
    def limits():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    before = limits()  # empty where threadpoolctl does not see the BLAS, as with Apple's
    with ThreadPoolExecutor(1) as other:
        for _ in range(2):
            first, second = start_threads(2, 10**9), start_threads(2, 10**9)
            first.__enter__()
            threads = other.submit(second.__enter__).result()
            first.__exit__(None, None, None)
            assert threads.map(lambda _: limits(), range(2)) == [{1} if before else set()] * 2
            other.submit(second.__exit__, None, None, None).result()
            assert limits() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the system has no fork")
def test_after_a_fork(expected):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(scores).get(timeout=300), expected)


def test_inside_a_parallel_grid_search():
    searches = [GridSearchCV(XVMClassifier(), {"eta": [0, 1]}, cv=2, n_jobs=n) for n in (1, 2)]
    serial, parallel = (s.fit(X[:1200], y[:1200]).cv_results_["mean_test_score"] for s in searches)
    assert np.array_equal(serial, parallel)


def test_from_an_install_with_nowhere_to_write(tmp_path):
    """Files stand where the cache folders would, which stops root too."""
    package = tmp_path / "xvmqp"
    shutil.copytree(Path(xvmqp.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    for folder in (tmp_path, *{path.parent for path in package.rglob("*.py")}):
        (folder / "__pycache__").touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "__pycache__"))
    code = (
        "import xvmqp; model = xvmqp.XVMClassifier().fit([[0], [1]], [3, 4]);"
        "print(xvmqp.__file__, *model.predict([[0.9]]))"
    )
    environment = os.environ | nowhere | {"NUMBA_CACHE_DIR": "", "PYTHONPATH": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output.strip() == f"{package / '__init__.py'} 4" and not list(package.rglob("*.nbi"))


def test_an_interrupted_fit_keeps_its_progress(monkeypatch):
    advance, rounds = Track.advance, iter(range(18))

    def impatient(*arguments):
        if next(rounds, None) is None:
            raise KeyboardInterrupt
        advance(*arguments)

    model = XVMClassifier(ratio=0.9, warm_start=True)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Track, "advance", impatient)
        model.fit(X, y)
    assert model.n_iter_.all() and np.isnan(model.duality_ratio_).all()
    reached = model.history_[0]["dual_margin"][-1]
    assert model.fit(X, y).history_[0]["dual_margin"][0] == pytest.approx(reached, rel=1e-4)
    assert model.duality_ratio_.min() >= 0.9


def test_one_cache_is_freed_before_the_next_is_opened(monkeypatch):
    opened, open_gram = [], loop.open_gram

    def watched(*arguments, **keywords):
        assert not any(earlier() for earlier in opened)
        gram = open_gram(*arguments, **keywords)
        opened.append(weakref.ref(gram))
        return gram

    monkeypatch.setattr(loop, "open_gram", watched)
    XVMClassifier(ratio=1 - 1e-8, method="pairs").fit(X, y == 0)
    assert len(opened) == 2  # float32, and then float64
