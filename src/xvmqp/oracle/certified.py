"""Solve a formulation, and believe the answer only if its certificate holds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias, cast

import cvxpy as cp
import numpy as np

from xvmqp._runtime.arrays import Floats
from xvmqp.certificate import FEASIBILITY, TOLERANCE, Certificate, certify_projections
from xvmqp.oracle import judge
from xvmqp.oracle.dual import dual
from xvmqp.oracle.feature_space import TOUCHING, features, gram, is_explicit, radius
from xvmqp.oracle.limits import require_size
from xvmqp.oracle.model import Model
from xvmqp.oracle.polish import polish
from xvmqp.oracle.soft_dual import soft_dual
from xvmqp.oracle.solvers import OracleError, run
from xvmqp.problem import Multipliers, NotSeparableError, Problem
from xvmqp.solution import Solution as Solution  # where the first release's pickles look for it

ReadHyperplane: TypeAlias = Callable[[], judge.Hyperplane]
EXACT = 1e-11  # polishing stops here
NARROW = 1e-3  # a margin below this share of the data's radius is lost in a solver's tolerances


@dataclass(frozen=True)
class Rescaled:
    """A problem on its centred points φ(x), with `length` as the unit."""

    original: Problem
    Phi: Floats
    length: float

    @cached_property
    def problem(self) -> Problem:
        return Problem(
            (self.Phi - self.Phi.mean(axis=0)) / self.length,
            self.original.y,
            eta=self.original.eta,
            C=self.original.C * self.length**2,
            loss=self.original.loss,
            slab_width=self.original.slab_width,
        )

    @cached_property
    def K(self) -> Floats:
        if is_explicit(self.original):
            return self.problem.X @ self.problem.X.T
        K = gram(self.original)  # which has the small eigenvalues that Φ leaves out
        means = K.mean(axis=0)
        return (K - means - means[:, None] + means.mean()) / self.length**2

    def project(self, alpha: Floats) -> Floats:
        """Kα. Through w it loses fewer digits."""
        X = self.problem.X
        return X @ (X.T @ alpha) if is_explicit(self.original) else self.K @ alpha

    def certify(self, found: Multipliers) -> Certificate:
        return certify_projections(self.problem, found, self.project(found.alpha(self.problem)))

    def relative_margin(self, proof: Certificate) -> float:
        """The upper bound on D, as a share of the radius of the data."""
        return proof.dual_margin / (radius(self.problem, self.problem.X) or 1.0)


def solve(
    problem: Problem,
    solver: str = "clarabel",
    *,
    formulation: Callable[[Problem], Model] | None = None,
    **options: Any,
) -> Solution:
    """Solve a problem with a general solver, and certify the answer.

    The solver's multipliers are polished, so that they are exactly zero off the support, and
    certified in the units of the data. Polishing may only remove noise: the solver's own
    multipliers and optimal value must be right without it, to 1e-5 under Clarabel and 1e-4 under
    other solvers.

    Parameters
    ----------
    problem : Problem
        At most `MAX_POINTS` points.
    solver : str
        Any installed CVXPY solver, such as ``cp.SCS`` or "osqp".
    formulation : callable, optional
        A function from a problem to its `Model`. The default is `dual`, or `soft_dual` under the
        hinge loss. The oracle's own formulations are given the points centred and rescaled. Any
        other is given `problem` itself, so its features should be near 1 in size. Its optimal
        value may be ±D, ±D/2, ±D², ±D²/2 or ±2/D².
    **options
        `verbose` and the solver's own options, as in `Model.solve`.

    Returns
    -------
    Solution
        A primal's w and b are its own variables, and a dual's are rebuilt from the multipliers.
        Its ``polish`` says how far the polishing moved w.

    Raises
    ------
    NotSeparableError
        If the margin is hard, and the extrapolated hulls are nearer than 1e-5 of the radius of the
        data.
    OracleError
        If the formulation's answer is not the optimum of the plain XVM, as when it is wrong or a
        change to it binds, or if that answer is not accurate enough to decide the problem,
        whatever the solver's status. The message names the condition that is missed.
    ValueError
        If the problem is too large, or the kernel matrix is indefinite, asymmetric or not finite.
        The two errors above are ValueErrors too.

    Examples
    --------
    >>> from xvmqp import Problem, oracle
    >>> solution = oracle.solve(Problem([[-4], [-1], [2], [3]], [-1, -1, 1, 1], eta=0.5))
    >>> round(solution.margin, 6), solution.certificate.holds(1e-9)
    (1.0, True)
    """
    require_size(problem)
    Phi = features(problem)
    formulation = formulation or (soft_dual if problem.hinge else dual)
    request = _Request(formulation, solver, {"ignore_dpp": True, **options})  # for one solve only
    if judge.stated_value(formulation):
        return _solve_rescaled(problem, Phi, request)
    return _solve_as_given(problem, Phi, request)


@dataclass(frozen=True)
class _Request:
    """A formulation, and the solver that is to solve it."""

    formulation: judge.Formulation
    solver: str
    options: dict[str, Any]

    def solved(self, problem: Problem) -> Model:
        model = self.formulation(problem)
        if not isinstance(model, Model):
            raise ValueError("A formulation must return a Model, such as Model.of makes.")
        solvable = judge.stated_value(self.formulation) is not None
        run(model.program, self.solver, self.options, solvable=solvable)
        return model

    def believed(self, unit: Rescaled, model: Model, hyperplane: ReadHyperplane | None) -> Solution:
        """The solved model's certified solution, if its optimal value is right too."""
        try:
            solution = certified(unit, model.multipliers(), self.solver, hyperplane)
            D = solution.certificate.dual_margin / unit.length
            judge.require_value(self.formulation, cast(float, model.program.value), D, self.solver)
        except OracleError as error:
            if model.program.status == cp.USER_LIMIT:
                raise OracleError(f"{self.solver} reached its iteration limit. {error}") from None
            raise
        return solution


def _solve_rescaled(problem: Problem, Phi: Floats, request: _Request) -> Solution:
    """The solvers' tolerances are partly absolute, so the unit is the radius of the data."""
    unit = Rescaled(problem, Phi, radius(problem, Phi) or 1.0)
    model = request.solved(unit.problem)
    rough = unit.certify(model.multipliers())
    _require_distance(unit, rough)
    margin = unit.relative_margin(rough)
    is_narrow = 0 < margin < NARROW

    # If the solver stops short, it may not in another unit. Halfway between the radius and a narrow
    # margin, neither the points nor the objective are extreme, so that is then tried first.
    smaller = [np.sqrt(margin), margin] if 0 < margin < 1 else []
    errors = []
    for share in [*smaller, 1] if is_narrow else [1, *smaller]:
        try:
            if share == 1:
                return request.believed(unit, model, model.hyperplane)
            other = Rescaled(problem, Phi, share * unit.length)
            again = request.solved(other.problem)
            return request.believed(other, again, again.hyperplane)
        except OracleError as error:
            errors.append(error)
    if not is_narrow:
        raise errors[0]
    raise OracleError(
        f"The problem could not be decided, as its margin seems to be only {margin:.0e} of the "
        f"radius of the data. {errors[0]}"
    )


def _solve_as_given(problem: Problem, Phi: Floats, request: _Request) -> Solution:
    """A user's formulation may hold lengths, or read the kernel, so it gets the problem itself."""
    model = request.solved(problem)

    def about_the_centre() -> judge.Hyperplane:
        w, b = cast(ReadHyperplane, model.hyperplane)()
        return w, b + w @ Phi.mean(axis=0)

    hyperplane = about_the_centre if model.hyperplane else None
    return request.believed(Rescaled(problem, Phi, 1.0), model, hyperplane)


def certified(
    unit: Rescaled,
    rough: Multipliers,
    solver: str,
    hyperplane: ReadHyperplane | None = None,
) -> Solution:
    """Judge, polish and certify a solver's answer to a rescaled problem."""
    own = unit.certify(rough)
    judge.require_feasible(own, solver)
    _require_distance(unit, own)
    found, proof = _polished(unit, rough, own)
    _require_proof(proof, solver)
    moved = _distance_moved(unit, rough, found, proof)
    judge.require_optimal(own, proof, moved, solver)

    X = unit.problem.X
    w, b = proof.scale * X.T @ found.alpha(unit.problem), proof.scale * proof.b1
    if hyperplane:
        w, b = judge.own_hyperplane(unit.problem, proof, (w, b), hyperplane, solver)
    scores = X @ w + b

    # Back in the units of the data, where the certificate is computed afresh.
    problem, Phi, length = unit.original, unit.Phi, unit.length
    centre = Phi.mean(axis=0)
    w, b = w / length, float(b - w @ centre / length)
    if problem.hinge:
        found = Multipliers(found.inner / length**2, found.outer / length**2)
    alpha = found.alpha(problem)
    projections = (
        Phi @ ((Phi - centre).T @ alpha) if is_explicit(problem) else gram(problem) @ alpha
    )
    proof = certify_projections(problem, found, projections)
    _require_proof(proof, solver)
    nu, mu = proof.scale * proof.nu, proof.scale * proof.mu
    return Solution(found, proof, w, b, nu, mu, scores, problem=problem, polish=moved)


def _polished(
    unit: Rescaled, rough: Multipliers, own: Certificate
) -> tuple[Multipliers, Certificate]:
    """The best of the polished multipliers, or failing those the solver's own."""
    found, proof, error = rough, own, TOLERANCE
    for candidate in polish(unit.problem, unit.K, rough):
        certificate = unit.certify(candidate)
        if unit.relative_margin(own) < NARROW:  # the solver saw an overlap too, within its noise
            _require_distance(unit, certificate)
        if certificate.holds(error):
            found, proof, error = candidate, certificate, _worst(certificate)[1]
        if error <= EXACT:
            break
    return found, proof


def _distance_moved(
    unit: Rescaled, rough: Multipliers, found: Multipliers, proof: Certificate
) -> float:
    """‖Δw‖ at unit-margin scale, over √(2 · objective), which under a hard margin is ‖w‖."""
    step = found.alpha(unit.problem) - rough.alpha(unit.problem)
    norm2 = float(step @ (unit.project(step) + unit.problem.ridge * step))
    return float(proof.scale * np.sqrt(max(norm2, 0) / (2 * proof.dual_objective)))


def _require_distance(unit: Rescaled, proof: Certificate) -> None:
    """Any feasible multipliers name a point of each hull, so they bound the distance."""
    feasible = all(proof.residuals.get(name, 0) <= TOLERANCE for name in FEASIBILITY)
    if unit.problem.hard and feasible and unit.relative_margin(proof) <= TOUCHING:
        raise NotSeparableError(
            "The extrapolated hulls overlap, or are numerically inseparable: the distance "
            f"between them is below {TOUCHING:g} of the radius of the data. If the features "
            "differ widely in size, scale them."
        )


def _worst(certificate: Certificate) -> tuple[str, float]:
    gap = ("duality gap", abs(1 - certificate.ratio))
    return judge.worst([gap, *certificate.residuals.items()])


def _require_proof(certificate: Certificate, solver: str) -> None:
    if not certificate.holds(TOLERANCE):
        name, error = _worst(certificate)
        other = "" if solver.lower() in ("clarabel", "the path") else "solver='clarabel', "
        raise OracleError(
            f"The answer from {solver} fails its certificate ({name} {error:.1e}, tolerance "
            f"{TOLERANCE:g}). Try {other}scaling the features, or a smaller C."
        )
