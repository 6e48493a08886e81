from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import make_moons

from xvmqp import Kernel, XVMClassifier, XVMClassifierCV
from xvmqp.experiments.markdown import stored
from xvmqp.experiments.study import cases, methods
from xvmqp.experiments.study.report import study_page
from xvmqp.plots import plot_validation


def test_the_tuning_budgets_are_equal():
    assert np.prod([len(values) for values in methods.XVM_GRID.values()]) == len(methods.CS)


def test_the_ridge_baseline_is_close_to_the_xvms_limit():
    X, X_test, y, _ = cases.bundled("breast cancer", 0)
    kernel = Kernel("rbf", gamma=0.03)
    limit = XVMClassifier(eta=100, C=2, gamma=0.03).fit(X, y).predict(X_test)
    assert np.mean(methods.ridge(2, kernel(X, X), y, kernel(X_test, X)) == limit) > 0.99


def test_label_noise_touches_only_its_share_of_the_training_rows(mnist_dir):
    (*_, y, y_test), (*_, noisy, noisy_test) = (cases.mnist(500, p, 1) for p in (0, 0.05))
    assert np.sum(y != noisy) == 25 and np.array_equal(y_test, noisy_test)


def test_a_stored_split_comes_out_again():
    errors = methods.compare(cases.cases()["elongation 3"], 2)
    kept = {method: splits[2] for method, splits in stored("study")["elongation 3"].items()}
    for method in ("svc", "ridge", "eta 0.1"):  # an early stop may differ between processors
        assert errors[method] == pytest.approx(kept[method], abs=0.1)
    assert 3 < errors["xvm"] < 15


def test_the_page_is_generated_from_the_stored_results():
    assert list(stored("study")) == list(cases.cases())
    assert study_page() == (Path(__file__).parents[1] / "docs/study.md").read_text("utf-8")


def test_the_validation_plot_draws_the_searchs_errors():
    search = XVMClassifierCV(etas=[30, 0, (0, 1)], Cs=[1, 9], ratios=[0.5, 0.9], cv=3)
    search.fit(*make_moons(90, noise=0.4, random_state=0))
    ax = plot_validation(search, ax=Figure().subplots())
    drawn = {line.get_gid(): line.get_xydata() for line in ax.lines}
    errors = 100 * (1 - search.cv_results_["mean_test_score"].reshape(2, 3, 2))
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0", "0:1", "30"]
    assert drawn["ratio-1"][:, 1] == pytest.approx(errors[int(search.C_ == 9), [1, 2, 0], 1])
    assert drawn["chosen"][0, 1] == pytest.approx(errors.min()) and drawn["saturation"][0, 0] == 1.5
    with pytest.raises(ValueError, match="not in the grid"):
        plot_validation(search, C=2, ax=ax)
