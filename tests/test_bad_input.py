import warnings

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.exceptions import ConvergenceWarning

from xvmqp import NotSeparableError, XVMClassifier
from xvmqp.data import TOY_SETS

X, y = make_moons(30, noise=0.1, random_state=0)
HARD = {"C": np.inf}


def with_row(row, values):
    changed = X.copy()
    changed[row] = values
    return changed


@pytest.mark.parametrize(
    ("params", "points", "labels", "message"),
    [
        ({}, with_row(3, np.nan), y, "NaN"),
        ({}, X, 0 * y, "only one class"),
        ({"eta": -0.1}, X, y, "eta must be finite and not negative"),
        ({"eta": (1, 2, 3)}, X, y, "a number or a pair"),
        ({"C": 0}, X, y, "C must be a positive"),
        ({"ratio": 1}, X, y, "ratio must be strictly between"),
        ({"kernel": "sigmoid"}, X, y, "indefinite"),
        ({"slab_width": 1}, X, y, "slab_width needs loss='hinge'"),
        ({"stop": "hybrid", "loss": "hinge"}, X, y, "hybrid"),
        ({"decoder": "dag"}, X, y, "needs multiclass='ovo'"),
        ({"normalize": True}, with_row(7, 0), y, "Row 7 .* zero vector"),
        ({"kernel": "precomputed"}, X, y, r"expected \(30, 30\)"),
        ({"kernel": "precomputed"}, X @ X.T - np.eye(30), y, "indefinite"),
        ({"kernel": "precomputed"}, np.triu(X @ X.T), y, "not symmetric"),
        (HARD, with_row(9, X[2]), np.arange(30) > 5, "Rows 2 and 9 .* different labels"),
        (HARD | {"kernel": "linear"}, X, y, "even at eta = 0. Set a finite C"),
    ],
)
def test_the_error_names_the_cause(params, points, labels, message):
    with pytest.raises(ValueError, match=message):
        XVMClassifier(**params).fit(points, labels)


@pytest.mark.parametrize("solver", ["xchdm", "clarabel"])
def test_overlapping_hulls_give_the_largest_eta_that_works(solver):
    model = XVMClassifier(eta=2.5, kernel="linear", solver=solver, **HARD)
    with pytest.raises(NotSeparableError, match=r"just under 2\. Set a finite C"):
        model.fit(*TOY_SETS["figure1"]())


def test_a_failed_fit_leaves_the_earlier_model():
    model = XVMClassifier(**HARD).fit(X, y)
    before = model.decision_function(X)
    with pytest.raises(NotSeparableError):
        model.fit(np.ones((2, 5)), [0, 1])
    assert np.array_equal(model.decision_function(X), before)


@pytest.mark.parametrize("eta", [0, 1])
def test_an_ill_conditioned_hard_margin_ends_in_an_answer_a_warning_or_an_error(eta):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            model = XVMClassifier(eta=eta, **HARD).fit(*make_moons(200, noise=0.3, random_state=0))
        except NotSeparableError as error:
            assert "numerically inseparable" in str(error)
            return
    warned = any(warning.category is ConvergenceWarning for warning in caught)
    assert model.duality_ratio_[0] > 0 and warned == (model.duality_ratio_[0] < 0.999)
