"""27 small problems whose optima come from an independent solve of the primal."""

import json
from pathlib import Path

import numpy as np
import pytest

from xvmqp import Kernel, Problem, XVMClassifier, oracle

CASES = json.loads((Path(__file__).parent / "known-answers.json").read_text())
each_case = pytest.mark.parametrize(
    "case", CASES, ids=lambda case: "-".join(map(str, case["params"].values()))
)


def params_of(case):
    return {**case["params"], "C": float(case["params"]["C"])}


def problem_of(case):
    params = params_of(case)
    shape = {name: params.pop(name) for name in ("degree", "gamma", "coef0") if name in params}
    return Problem(case["X"], case["y"], kernel=Kernel(params.pop("kernel"), **shape), **params)


@each_case
@pytest.mark.parametrize("solver", ["xchdm", "clarabel", "osqp"])
def test_the_classifier_gives_the_known_scores(case, solver):
    model = XVMClassifier(**params_of(case), solver=solver, ratio=1 - 1e-10)
    scores = model.fit(case["X"], case["y"]).decision_function(case["probes"])
    assert scores - model.intercept_ == pytest.approx(case["projections"], abs=1e-4)
    if case["intercept"] is not None:
        assert scores == pytest.approx(np.add(case["projections"], case["intercept"]), abs=1e-4)


@each_case
def test_every_formulation_gives_the_known_optimum(case):
    problem = problem_of(case)
    hard = [oracle.pairwise, oracle.double_constraint, oracle.double_constraint_qp]
    soft = [oracle.soft_pairwise, oracle.soft_primal, oracle.soft_dual]
    for formulation in [None, *(hard if problem.hard else soft)]:
        found = oracle.solve(problem, formulation=formulation)
        alpha = found.certificate.scale * found.multipliers.alpha(problem)
        projections = problem.kernel(np.array(case["probes"]), problem.X) @ alpha
        assert found.certificate.primal_objective == pytest.approx(case["objective"], rel=1e-6)
        assert projections == pytest.approx(case["projections"], abs=1e-4)
        if case["intercept"] is not None:
            assert found.b == pytest.approx(case["intercept"], abs=1e-4)
