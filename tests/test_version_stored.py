"""What another release, of xvmqp or of scikit-learn, stored opens whole."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from stored_models import FRAME, TABLE, X, Y, core, facts_of, facts_of_solution
from stored_pipelines import SKLEARN, outputs

from xvmqp import certify, load_model, save_model

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

TESTS = Path(__file__).parent
EXPECTED = {
    name: json.loads((TESTS / name / "expected.json").read_text("utf-8"))
    for name in ("stored_0b905ea", "stored_0.2.0")
}
FIRST = EXPECTED["stored_0b905ea"]  # every release stores the same kinds
PIPELINES = sorted(TESTS.glob("stored_sklearn_*/*.xvm"))
FILES = [f"{name}.{kind}" for name in FIRST["models"] for kind in ("xvm", "pickle")]


@pytest.fixture(params=EXPECTED)
def release(request):
    return TESTS / request.param


def recorded(path):
    """What the release that stored this model found in it."""
    return EXPECTED[path.parent.name]["models"][path.stem]


def opened(path):
    if path.name == "train_words.pickle" and SKLEARN < (1, 9):
        pytest.skip("scikit-learn cannot use its own ColumnTransformer from a later release")
    return load_model(path) if path.suffix == ".xvm" else pickle.loads(path.read_bytes())


def assert_holds(found, expected, tolerance=1e-10, where=""):
    """`found` has all that is expected. A later release may add to it."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in found, f"{where}/{key}"
            assert_holds(found[key], value, tolerance, f"{where}/{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair, tolerance, where)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=0, abs=tolerance, nan_ok=True), where
    else:
        assert found == expected, where


def assert_whole(model, expected):
    found = facts_of(model)
    solved_again = core(model).decoder == "transductive"  # at prediction, and only to a tolerance
    for part, values in expected.items():
        assert_holds(found[part], values, 1e-3 if solved_again and part == "outputs" else 1e-10)


@pytest.mark.parametrize("file", FILES)
def test_a_model_opens_whole_and_is_whole_when_stored_again(release, file, tmp_path):
    model = opened(release / file)
    save_model(model, tmp_path / "again.xvm")
    for each in (model, pickle.loads(pickle.dumps(model)), load_model(tmp_path / "again.xvm")):
        assert_whole(each, recorded(release / file))
    assert repr(model)


@pytest.mark.parametrize("file", ["one_vs_one.pickle", "search.pickle", "search.xvm"])
def test_a_model_can_be_fitted_again(release, file):
    model = opened(release / file)
    assert np.mean(clone(model).fit(X, Y).predict(X) == Y) > 0.9


@pytest.mark.parametrize("file", ["one_vs_one.pickle", "one_vs_one.xvm"])
def test_a_model_goes_on_from_its_multipliers(release, file):
    assert not opened(release / file).set_params(warm_start=True).fit(X, Y).n_iter_.any()


@pytest.mark.parametrize("file", [file for file in FILES if file.startswith("train")])
def test_a_model_from_train_keeps_its_schema(release, file, xvmqp, tmp_path, monkeypatch):
    """`predict` finds the columns by name, and `--resume` knows the data again."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(TABLE, "table.csv")
    FRAME.iloc[:, ::-1].to_csv("reversed.csv", index=False)
    if file.endswith(".xvm"):
        shutil.copy(release / file, "m.xvm")
    else:
        save_model(opened(release / file), "m.xvm")
    found = xvmqp.json("predict m.xvm reversed.csv")
    assert found["labels"] == recorded(release / file)["outputs"]["predict"]
    assert found["labelled"] == len(Y)
    groups = "--groups site" if "words" in file else ""
    resumed = xvmqp.json(f"train table.csv -o m.xvm --resume {groups}")
    assert [each["n_iter"] for each in resumed["classifiers"]] == [0, 0, 0]


@pytest.mark.parametrize("name", FIRST["solutions"])
def test_a_problem_and_its_solution_open_whole_and_prove_each_other(release, name):
    problem, solution = opened(release / f"{name}.pickle")
    assert_holds(facts_of_solution(problem, solution), EXPECTED[release.name]["solutions"][name])
    assert certify(problem, solution.multipliers).holds(1e-6)
    assert repr(problem) and repr(solution)


def test_pickles_open_in_a_process_that_has_imported_nothing(release):
    code = "import pickle, sys; print(len([pickle.load(open(p, 'rb')) for p in sys.argv[1:]]))"
    paths = [release / f"{name}.pickle" for name in ("search", "train_numbers", "xchdm")]
    assert subprocess.check_output([sys.executable, "-c", code, *paths]).strip() == b"3"


@pytest.mark.filterwarnings("ignore:Skipping features", "ignore:Currently, when `keep_empty")
@pytest.mark.parametrize("path", PIPELINES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_pipeline_gives_the_same_under_another_scikit_learn(path):
    """`.ci/lowest` runs this on the lowest version, so that both directions are tested."""
    is_newer = path.parent.name != "stored_sklearn_1.6" and SKLEARN < (1, 8)
    if is_newer and path.stem in ("temperature", "empty"):
        with pytest.raises(ValueError, match=r"needs scikit-learn 1\.8"):
            load_model(path)
        return
    expected = json.loads(path.with_name("expected.json").read_text())[path.stem]
    assert_holds(outputs(path.stem, load_model(path)).tolist(), expected)
