"""Memory and time are bounded as the manual says."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning

from xvmqp import XVMClassifier, load_model, save_model
from xvmqp._runtime import memory
from xvmqp.estimator import footprint, model, training
from xvmqp.xchdm import stopping

VERSION_1 = "memory.usage_in_bytes", "total_inactive_file", "total_active_file"
VERSION_2 = "memory.current", "inactive_file", "active_file"


@pytest.mark.parametrize(
    ("line", "folder", "limit", "names"),
    [
        ("0::/pod/job", "pod/job", "memory.max", VERSION_2),
        ("0::/pod/job", "pod", "memory.max", VERSION_2),
        ("0::/pod/job", "pod", "memory.high", VERSION_2),
        ("4:memory:/docker/1", "memory", "memory.limit_in_bytes", VERSION_1),
        ("4:cpu,memory:/a:b", "cpu,memory/a:b", "memory.limit_in_bytes", VERSION_1),
    ],
)
def test_a_containers_limit_counts_its_page_cache_as_free(tmp_path, line, folder, limit, names):
    use, inactive, active = names
    (group := tmp_path / "sys/fs/cgroup" / folder).mkdir(parents=True)
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text(f"3:pids:/\n{line}\n")
    (group / use).write_text("3000\n")
    (group / "memory.stat").write_text(f"anon 7\n{inactive} 500\n{active} 40\n")
    (group / limit).write_text("10000\n")
    assert memory.available_memory(tmp_path) == 7540
    (group / limit).write_text("max\n")
    assert memory.available_memory(tmp_path) > 10**6


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_an_automatic_cache_keeps_within_ulimit():
    """The whole kernel matrix would take 1.6 GB, and the process may take 0.6 GB more."""
    code = """
import resource, psutil
from sklearn.datasets import make_blobs
from xvmqp import XVMClassifier
from xvmqp._runtime.memory import available_memory
X, y = make_blobs(20_000, 40, centers=2, cluster_std=8, random_state=0)
model = XVMClassifier(eta=0, ratio=0.5, n_jobs=2)
model.fit(X[:3000], y[:3000])
limit = psutil.Process().memory_info().vms + 600_000_000
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
print(available_memory(), model.fit(X, y).duality_ratio_[0])
"""
    free, ratio = map(float, subprocess.check_output([sys.executable, "-c", code]).split())
    assert 5e8 < free <= 6e8 and ratio >= 0.5


def traced(action):
    """The result, and the most memory that was held on the way to it."""
    tracemalloc.start()
    try:
        return action(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_one_vs_one_takes_no_more_than_the_estimate_and_holds_no_dense_array(tmp_path):
    X, y = make_blobs(1200, 10, centers=30, cluster_std=3, random_state=0)
    estimator, path = XVMClassifier(multiclass="ovo"), tmp_path / "model.xvm"
    estimator.fit(X[:99], y[:99] % 3)  # loads the code
    _, peak = traced(lambda: estimator.fit(X, y))
    assert peak < footprint._model_bytes(435, 1200 * 29)
    assert peak < 2 * estimator.dual_coef_.nbytes  # of which the attributes would need five
    save_model(estimator, path)
    assert np.array_equal(load_model(path).predict(X), estimator.predict(X))


def test_predict_never_holds_all_the_scores(monkeypatch):
    monkeypatch.setattr(model, "SCORES_AT_ONCE", 5000)
    X, y = make_blobs(100, centers=50, random_state=0)
    estimator, rows = XVMClassifier(ratio=0.5, n_jobs=1).fit(X, y), X.repeat(200, axis=0)
    scores = estimator.decision_function(rows)
    labels, peak = traced(lambda: estimator.predict(rows))
    assert np.array_equal(labels, scores.argmax(axis=1)) and peak < scores.nbytes / 4


@pytest.mark.parametrize(("multiclass", "most_solves"), [("ovo", 0), ("ovr", 1)])
def test_too_many_classes_are_refused_with_the_memory_needed(monkeypatch, multiclass, most_solves):
    solves, solve = [], training._solve
    monkeypatch.setattr(training, "_solve", lambda *a: solves.append(solve(*a)))
    monkeypatch.setattr(memory, "available_memory", lambda: 10**6)
    monkeypatch.setattr(footprint, "MOST_WORKING_MEGABYTES", 3)
    X = np.random.default_rng(0).normal(size=(400, 5))
    with pytest.raises(MemoryError, match=r"200 classes on 400 rows needs about [\d,]+ MB"):
        XVMClassifier(multiclass=multiclass).fit(X, np.arange(400) // 2)
    assert len(solves) == most_solves


class Clock:
    """Time passes only as the solver asks for it, so a busy machine changes nothing."""

    now = 0

    def monotonic(self):
        self.now += 1
        return self.now


def test_unfinished_classifiers_get_the_time_that_the_others_left(monkeypatch):
    """The first of 66 pairs is far harder than the rest, and needs more than its share."""
    monkeypatch.setattr(stopping, "time", clock := Clock())
    X, y = make_blobs([400, 400] + [2] * 10, 10, cluster_std=8, random_state=0)
    solves, solve = [], training._solve
    monkeypatch.setattr(training, "_solve", lambda *a: solves.append(solve(*a)))
    estimator = XVMClassifier(multiclass="ovo", C=10, n_jobs=1)
    steps = estimator.set_params(max_time=10**9).fit(X, y).n_iter_
    enough = 1.5 * clock.now
    assert len(solves) == 66

    # So that the first turn is too short whatever the solver's pace.
    share = stopping.Budget.share
    monkeypatch.setattr(stopping.Budget, "share", lambda b, n: share(b, 10**9 if n == 66 else n))
    estimator.set_params(max_time=enough).fit(X, y)
    assert len(solves) > 2 * 66 and estimator.duality_ratio_.min() >= 0.999
    assert estimator.history_[0]["step"][-1] == estimator.n_iter_[0] > steps[0] / 2

    start = clock.now
    with pytest.warns(ConvergenceWarning, match="max_time"):
        estimator.set_params(max_time=enough / 4).fit(X, y)
    assert clock.now - start >= enough / 4


@pytest.mark.parametrize("solves", [1, 2, 3, 10])
def test_solves_that_use_up_their_shares_leave_time_for_the_last(monkeypatch, solves):
    budget, now = stopping.Budget(deadline=100.0), 0.0
    monkeypatch.setattr(stopping.time, "monotonic", lambda: now)
    for left in range(solves, 1, -1):
        now = budget.share(left).deadline
    assert budget.share(1).seconds_left == pytest.approx(200 / (solves * (solves + 1)))
