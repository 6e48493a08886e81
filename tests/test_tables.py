import json
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster
from sklearn.datasets import load_digits

from xvmqp import XVMClassifier
from xvmqp.cli import main
from xvmqp.experiments.markdown import stored
from xvmqp.experiments.paper import paper_cells
from xvmqp.experiments.statistics import mcnemar, paired_interval
from xvmqp.experiments.tables import claims, runner
from xvmqp.experiments.tables.plan import plan

X, y = load_digits(return_X_y=True)
DATA = X[:200], y[:200], X[200:600], y[200:600]
RUNS = [run for run in plan() if run.name in ("svm ovr poly4", "xvm ovr poly4", "eta 0.5")]


def counts(cells):
    return {name: (cell["wrong"], cell["support_vectors"]) for name, cell in cells.items()}


def noting(monkeypatch, fail_at=None):
    """The names of the runs that get measured."""
    done, measure = [], runner.measure

    def noted(run, *arguments):
        if len(done) == fail_at:
            raise KeyboardInterrupt
        done.append(run.name)
        return measure(run, *arguments)

    monkeypatch.setattr(runner, "measure", noted)
    return done


def test_the_plan_has_all_51_cells_of_the_paper():
    planned = {name for run in plan() for name in run.cell_names()}
    assert len({cell.name for cell in paper_cells()} & planned) == 51


@pytest.mark.parametrize(("threshold", "readout"), [("primal", "b1"), ("dual", "b2")])
@pytest.mark.parametrize("ratio", [0.4, 0.99])
def test_a_cell_is_what_the_estimator_gives(tmp_path, ratio, threshold, readout):
    cell = runner.complete(tmp_path / "r", RUNS[:1], DATA)[f"svm ovr poly4 / {ratio} / {readout}"]
    model = XVMClassifier(**RUNS[0].params, ratio=ratio, threshold=threshold).fit(*DATA[:2])
    assert cell["wrong"] == np.flatnonzero(model.predict(DATA[2]) != DATA[3]).tolist()
    assert (cell["errors"], cell["support_vectors"]) == (len(cell["wrong"]), len(model.support_))


def test_an_interrupted_run_resumes(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        noting(patch, fail_at=2)
        runner.complete(tmp_path / "r", RUNS, DATA)
    done = noting(monkeypatch)
    resumed = runner.complete(tmp_path / "r", RUNS, DATA)
    assert done == ["eta 0.5"]
    assert counts(resumed) == counts(runner.complete(tmp_path / "fresh", RUNS, DATA))


def test_other_settings_data_or_solver_are_not_reused(tmp_path, monkeypatch):
    done, run = noting(monkeypatch), RUNS[2]
    for _ in range(2):
        runner.complete(tmp_path / "r", [run], DATA)
    assert len(done) == 1
    run = run._replace(params=run.params | {"degree": 3})
    runner.complete(tmp_path / "r", [run], DATA)
    runner.complete(tmp_path / "r", [run], (X[1:201], y[1:201], *DATA[2:]))
    monkeypatch.setattr(runner, "solver_version", lambda: "another")
    runner.complete(tmp_path / "r", [run], (X[1:201], y[1:201], *DATA[2:]))
    assert len(done) == 4


def test_a_foreign_results_file_is_left_alone(tmp_path):
    (path := tmp_path / "notes.json").write_text('{"mine": 1}')
    with pytest.raises(ValueError, match="not a results file"):
        runner.complete(path, RUNS, DATA)
    assert path.read_text() == '{"mine": 1}'


def test_two_dask_workers_give_the_same_cells_and_get_the_data_once(tmp_path):
    local = runner.complete(tmp_path / "local", RUNS, DATA)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster:
        spread = runner.complete(tmp_path / "dask", RUNS, DATA, scheduler=cluster.scheduler_address)
        scattered = [
            e["count"] for _, e in cluster.scheduler.get_events("all") if e["action"] == "scatter"
        ]
    assert counts(spread) == counts(local)
    assert sum(scattered) == len(DATA)


def test_quick_mode_gives_a_verdict_on_every_claim(mnist_dir, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["tables", "--quick", "--data", mnist_dir]) == 0
    text = capsys.readouterr().out
    assert all(f"| {claim} |" in text for claim in claims.CLAIMS) and "(103 / 43,132)" in text
    assert main(["tables", "--quick", "--only", "3", "--json"]) == 0
    out, err = capsys.readouterr()
    assert "6 of 6 runs are already" in err
    assert max(cell["errors"] for name, cell in json.loads(out).items() if "b1" in name) < 15


@pytest.mark.parametrize(
    ("errors", "verdict"),
    [(50, "reproduced"), (97, "same direction, within noise"), (101, "**not reproduced**")],
)
def test_a_verdict_follows_the_numbers(errors, verdict):
    cells = {claims.XVM: errors, "eta 1.5 / hybrid / b1": 100}
    [found] = claims.verdicts({name: {"errors": n, "wrong": range(n)} for name, n in cells.items()})
    assert found.verdict == verdict


def test_statistics():
    assert mcnemar(range(20), range(9, 21)) == pytest.approx(2 * 11 / 2**10)
    assert mcnemar([1], [1]) == 1
    assert paired_interval(np.array([1.0, 2, 3])) == pytest.approx((2, 4.302653 / 3**0.5))
    assert paired_interval(np.array([1.0, 2, 3]), 2 / 3) == pytest.approx((2, 4.302653))


def test_the_page_is_generated_from_the_stored_cells(capsys):
    assert set(stored("tables")) == {name for run in plan() for name in run.cell_names()}
    assert main(["tables", "--stored"]) == 0
    page = Path(__file__).parents[1] / "docs/reproduction.md"
    assert capsys.readouterr().out == page.read_text("utf-8")
