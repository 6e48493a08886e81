"""`xvmqp verify` reports each of these one-line mistakes."""

from typing import NamedTuple

import pytest
from planting import plant

from xvmqp.verification import checks, routes, toy_problems


class Mistake(NamedTuple):
    files: str
    right: str
    wrong: str
    seen_in: str  # a column of the report, or the name of a check


FORMULATIONS, CERTIFICATE, SOLVER = "oracle/*.py", "certificate.py", "xchdm/**/*.py"
MISTAKES = {
    "Eq. 7 adds the furthest point": Mistake(
        FORMULATIONS, "- cp.multiply(eta, beta_hat)", "+ cp.multiply(eta, beta_hat)", "dual"
    ),
    "Eq. 7 has twice the ridge": Mistake(
        FORMULATIONS, "@ cp.square(alpha)", "@ cp.square(alpha) * 2", "dual"
    ),
    "Eq. 3 maximises half the margin": Mistake(
        FORMULATIONS, "cp.Maximize(2 * rho)", "cp.Maximize(rho)", "pairwise"
    ),
    "Eq. 6 swaps the two etas": Mistake(
        "oracle/double_constraint.py",
        "cp.multiply(eta, mu)",
        "cp.multiply(eta[::-1], mu)",
        "double",
    ),
    "Eq. 6 as a QP is off by a thousandth": Mistake(
        FORMULATIONS, "norm2 / 2 - cp.sum(m)", "norm2 / 2.002 - cp.sum(m)", "qp"
    ),
    "Eq. 9 leaves out the outer slack": Mistake(
        FORMULATIONS, "(s - xi_star)[rows]", "(s + 0 * xi_star)[rows]", "pairwise"
    ),
    "Eq. 10 forgets to extrapolate": Mistake(
        "oracle/soft_primal.py", "1 + cp.multiply(eta, t)", "1 + 0 * t", "double"
    ),
    "the soft dual leaves a* uncapped": Mistake(
        FORMULATIONS, "a_star <= C", "a_star <= 10 * C", "dual"
    ),
    "the soft dual drops the balance": Mistake(
        "oracle/soft_dual.py", "cp.sum(alpha) == 0", "cp.sum(alpha) <= 100", "qp"
    ),
    "the certificate has the wrong threshold": Mistake(
        CERTIFICATE, "b1=-(m[1] - m[0]) / 2", "b1=(m[1] - m[0]) / 2", "double"
    ),
    "the certificate forgets the outer slack": Mistake(
        CERTIFICATE, "C @ (xi + xi_star)", "C @ xi", "dual"
    ),
    "the certificate ignores the upper bound": Mistake(
        CERTIFICATE, "np.maximum(a, a_star) / C - 1", "np.maximum(a, a_star) / C - 2", "certificate"
    ),
    "the certificate needs only one condition": Mistake(
        CERTIFICATE, "return all(error <= tolerance", "return any(error <= tolerance", "certificate"
    ),
    "the pair step takes more than the donor has": Mistake(
        SOLVER, "min(violation / distance2, mass[side, d])", "violation / distance2", "working sets"
    ),
    "the pair step loses mass": Mistake(
        SOLVER, "((r, delta), (d, -delta))", "((r, 0.999 * delta), (d, -delta))", "xchdm"
    ),
    "a row is cached a little too small": Mistake(
        "xchdm/gram/row_sums.py", "= row[j]", "= 0.9999 * row[j]", "working sets"
    ),
    "an evicted row is still looked up": Mistake(
        SOLVER, "self._slot[self._occupant[victims]] = -1", "pass", "cache with evictions"
    ),
    "the Newton system has twice the ridge": Mistake(
        SOLVER, "self._epsilon = epsilon", "self._epsilon = 2 * epsilon", "Newton, hinge"
    ),
    "float32 products are never refined": Mistake(
        SOLVER, "self._fine.everywhere", "self._coarse.everywhere", "Newton, float32 refined"
    ),
    "conjugate gradients lose track of Kx": Mistake(
        SOLVER, "Kx += size / curvature", "Kx -= size / curvature", "Newton, low-rank guide"
    ),
}


@pytest.fixture(autouse=True)
def few_problems(monkeypatch):
    """What fails on some of the command's problems fails on the whole."""
    shape = toy_problems.VARIED_SETS["5-columns"]
    kernels = toy_problems._kernels
    monkeypatch.setattr(toy_problems, "TOY_SETS", {})
    monkeypatch.setattr(toy_problems, "VARIED_SETS", {"5-columns": shape})
    monkeypatch.setattr(toy_problems, "_kernels", lambda *args, **kw: kernels(*args, **kw)[:1])


def keep_routes(monkeypatch, names):
    monkeypatch.setattr(checks, "ROUTES", [each for each in routes.ROUTES if each.name in names])


def failures_in(report):
    failures = {check["name"] for check in report["checks"] if not check["passed"]}
    for case in report["cases"]:
        if not case["agrees"]:
            failures |= set(case["refusals"] or ["xchdm"])
    return failures


@pytest.mark.parametrize("name", MISTAKES)
def test_verify_reports_the_mistake(name, monkeypatch, xvmqp):
    files, right, wrong, seen_in = MISTAKES[name]
    keep_routes(monkeypatch, [seen_in])
    plant(monkeypatch, files, right, wrong)
    assert seen_in in failures_in(xvmqp.json("verify", status=1))


def test_verify_passes_if_the_right_lines_are_planted(monkeypatch, xvmqp):
    """So it is the mistakes that fail, and not the planting."""
    keep_routes(monkeypatch, [each.seen_in for each in MISTAKES.values()])
    for files, right, _, _ in MISTAKES.values():
        plant(monkeypatch, files, right, right)
    assert xvmqp.json("verify")["agrees"]
