"""Model files written by the first release. Every later one must open them: never rewrite them.

expected.json holds the scores and labels that the models gave before they were saved.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from xvmqp import load_model
from xvmqp.cli import main

FOLDER = Path(__file__).parent / "version_1"
POINTS = FOLDER / "points.csv"
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_scores_in_python(name):
    model, X = load_model(FOLDER / name), pd.read_csv(POINTS)[["x", "y"]]
    scores = model.decision_function(X if hasattr(model, "feature_names_in_") else X.to_numpy())
    solved_again = name == "transductive.xvm"  # at prediction, and only to a tolerance
    assert_allclose(scores, EXPECTED[name]["scores"], 0, 1e-3 if solved_again else 1e-10)


@pytest.mark.parametrize("name", EXPECTED)
def test_labels_on_the_command_line(name, capsys):
    assert main(["predict", str(FOLDER / name), str(POINTS)]) == 0
    assert capsys.readouterr().out.splitlines() == EXPECTED[name]["labels"]


def test_a_fit_can_be_resumed(tmp_path):
    path = shutil.copy(FOLDER / "train.xvm", tmp_path)
    assert main(["train", str(POINTS), "-o", path, "--resume", "--ratio", "0.999999"]) == 0
    model = load_model(path)[-1]
    assert model.eta == (0.1, 0.3) and model.duality_ratio_.min() >= 0.999999
