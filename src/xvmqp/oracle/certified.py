"""Solve a formulation, and believe the answer only if its certificate holds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from xvmqp.arrays import Floats
from xvmqp.certificate import Certificate, certify_projections
from xvmqp.oracle.dual import dual
from xvmqp.oracle.feature_space import features, gram, is_explicit
from xvmqp.oracle.model import Model, OracleError, require_size, run
from xvmqp.oracle.polish import polish
from xvmqp.oracle.soft_dual import soft_dual
from xvmqp.problem import Multipliers, NotSeparableError, Problem

TOLERANCE = 1e-6  # on the duality ratio and on every KKT residual
EXACT = 1e-11  # polishing stops here
TOUCHING = 1e-5  # a distance between the hulls, relative to the radius of the data


@dataclass(frozen=True)
class Solution:
    """Certified multipliers, and the classifier f(x) = w·φ(x) + b at unit-margin scale.

    `w` is in the coordinates of `features(problem)`. A primal's `w` and `b` are its own
    variables, and a dual's are rebuilt from the multipliers. Class k has νₖ ≤ y w·φ(x) ≤ μₖ, up
    to its slack. `scores` is f at the training points.
    """

    multipliers: Multipliers
    certificate: Certificate
    w: Floats
    b: float
    nu: Floats
    mu: Floats
    scores: Floats


def solve(
    problem: Problem,
    solver: str = "clarabel",
    *,
    formulation: Callable[[Problem], Model] | None = None,
) -> Solution:
    """Solve with "clarabel" or "osqp". The default formulation is the dual that fits the loss.

    Raises `NotSeparableError` if the extrapolated hulls overlap, and `OracleError` if the answer
    fails its certificate, whatever status the solver gave.
    """
    require_size(problem)
    Phi = features(problem)
    # The solvers' tolerances are partly absolute, so they see the points centred in a unit ball.
    centre = Phi.mean(axis=0)
    radius = np.sqrt(np.square(Phi - centre).sum(axis=1).max() + 1 / problem.C.max()) or 1.0
    unit = Problem(
        (Phi - centre) / radius,
        problem.y,
        eta=problem.eta,
        C=problem.C * radius**2,
        loss=problem.loss,
        slab_width=problem.slab_width,
    )
    model = (formulation or (soft_dual if problem.hinge else dual))(unit)
    run(model.program, solver)

    K = unit.X @ unit.X.T if is_explicit(problem) else _centred(gram(problem)) / radius**2
    found, proof = _certified(unit, K, model.multipliers(), solver)
    w = proof.scale * unit.X.T @ found.alpha(unit)
    b = proof.scale * proof.b1
    if model.hyperplane:
        w, b = _checked_hyperplane(unit, proof, (w, b), model.hyperplane(), solver)

    if problem.hinge:
        found = Multipliers(found.inner / radius**2, found.outer / radius**2)
    alpha = found.alpha(problem)
    projections = (
        Phi @ ((Phi - centre).T @ alpha) if is_explicit(problem) else gram(problem) @ alpha
    )
    certificate = certify_projections(problem, found, projections)
    _require_proof(certificate, solver)
    nu, mu = certificate.scale * certificate.nu, certificate.scale * certificate.mu
    b_data = float(b - w @ centre / radius)
    return Solution(found, certificate, w / radius, b_data, nu, mu, unit.X @ w + b)


def _centred(K: Floats) -> Floats:
    means = K.mean(axis=0)
    return K - means - means[:, None] + means.mean()


def _certified(
    unit: Problem, K: Floats, rough: Multipliers, solver: str
) -> tuple[Multipliers, Certificate]:
    """The best of the polished multipliers, or failing those the solver's own."""

    def certify(multipliers: Multipliers) -> Certificate:
        return certify_projections(unit, multipliers, K @ multipliers.alpha(unit))

    found, proof, tolerance = rough, certify(rough), TOLERANCE
    for candidate in polish(unit, K, rough):
        certificate = certify(candidate)
        if certificate.holds(tolerance):
            found, proof, tolerance = candidate, certificate, _worst(certificate)[1]
        if tolerance <= EXACT:
            break
    if not unit.hinge and not proof.holds(TOLERANCE) and proof.dual_margin < TOUCHING:
        raise NotSeparableError(
            "The extrapolated hulls overlap, or are numerically inseparable: the distance "
            f"between them is below {TOUCHING:g} of the radius of the data."
        )
    _require_proof(proof, solver)
    return found, proof


def _checked_hyperplane(
    unit: Problem,
    proof: Certificate,
    certified: tuple[Floats, float],
    own: tuple[Floats, float],
    solver: str,
) -> tuple[Floats, float]:
    """A primal's own w and b, if they are as near to the certified ones as the tolerance implies."""
    error = np.square(own[0] - certified[0]).sum() / 2 / proof.primal_objective
    if not unit.hinge:  # where b need not be unique
        error += (own[1] - certified[1]) ** 2 / (1 + proof.primal_objective)
    if not error <= TOLERANCE:
        raise OracleError(
            f"The hyperplane from {solver} is not the one that its multipliers prove."
        )
    return own


def _worst(certificate: Certificate) -> tuple[str, float]:
    errors = {"duality gap": abs(1 - certificate.ratio), **certificate.residuals}
    return max(errors.items(), key=lambda item: np.nan_to_num(item[1], nan=np.inf))


def _require_proof(certificate: Certificate, solver: str) -> None:
    if not certificate.holds(TOLERANCE):
        name, error = _worst(certificate)
        other = "solver='clarabel', " if solver == "osqp" else ""
        raise OracleError(
            f"The answer from {solver} fails its certificate ({name} {error:.1e}, tolerance "
            f"{TOLERANCE:g}). Try {other}scaling the features, or a smaller C."
        )
