import numpy as np
import pytest
from sklearn.datasets import load_wine, make_moons
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedShuffleSplit

from xvmqp import NotSeparableError, XVMClassifier, XVMClassifierCV
from xvmqp.data import TOY_SETS

MOONS = make_moons(120, noise=0.35, random_state=1)
WINE = load_wine(return_X_y=True)
GRID = {"C": [0.5, 20], "eta": [0, 0.1, (0.3, 1)], "ratio": [0.3, 0.6, 0.99]}
OURS = {f"{name}s": values for name, values in GRID.items()}


@pytest.mark.parametrize(
    ("data", "params", "scoring"),
    [
        (MOONS, {}, None),
        (MOONS, {"loss": "hinge", "class_weight": "balanced"}, "roc_auc"),
        (WINE, {}, "balanced_accuracy"),
        (WINE, {"multiclass": "ovo", "decoder": "dag"}, None),
    ],
)
def test_the_scores_and_the_choice_are_grid_searchs(data, params, scoring):
    ours = XVMClassifierCV(**OURS, cv=3, scoring=scoring, **params).fit(*data)
    theirs = GridSearchCV(XVMClassifier(**params), GRID, cv=3, scoring=scoring).fit(*data)
    expected = theirs.cv_results_["mean_test_score"]
    assert np.ptp(expected) > 0
    assert ours.cv_results_["mean_test_score"] == pytest.approx(expected, abs=1e-12)
    assert {"C": ours.C_, "eta": ours.eta_, "ratio": ours.ratio_} == theirs.best_params_
    assert np.array_equal(ours.decision_function(data[0]), theirs.decision_function(data[0]))


def test_a_fraction_is_one_held_out_split():
    splitter = StratifiedShuffleSplit(1, test_size=0.25, random_state=0)
    a, b = (XVMClassifierCV(**OURS, cv=cv).fit(*MOONS).cv_results_ for cv in (0.25, splitter))
    assert a["split_test_scores"].shape == (18, 1)
    assert np.array_equal(a["split_test_scores"], b["split_test_scores"])


def test_groups_reach_the_splitter():
    model = XVMClassifierCV(**OURS, cv=GroupKFold(4)).fit(*MOONS, groups=np.arange(120) % 4)
    assert model.cv_results_["split_test_scores"].shape == (18, 4)


def test_a_candidate_whose_hulls_overlap_is_passed_over():
    X, y = TOY_SETS["figure1"]()
    model = XVMClassifierCV(etas=[50, 0.5], Cs=[np.inf], ratios=[0.9], kernel="linear", cv=4)
    assert np.isnan(model.fit(X, y).cv_results_["mean_test_score"]).tolist() == [True, False]
    assert model.eta_ == 0.5
    with pytest.raises(NotSeparableError):
        model.set_params(etas=[50]).fit(X, y)


@pytest.mark.parametrize("grid", [{"etas": []}, {"etas": 0.1}, {"Cs": [-1]}, {"ratios": [2]}])
def test_a_bad_grid_is_refused(grid):
    with pytest.raises(ValueError, match=next(iter(grid))[:-1]):
        XVMClassifierCV(**grid).fit(*MOONS)
