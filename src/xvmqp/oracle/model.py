"""A formulation as CVXPY holds it: to read, to change, to solve and to draw."""

import copy
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import partial
from types import FunctionType
from typing import Any, Self, TypeAlias

import cvxpy as cp
import numpy as np

from xvmqp._runtime.arrays import Floats
from xvmqp.oracle import by_name, readout, tree
from xvmqp.oracle.answer import RESTORED, Answer, Program, renew, snapshot
from xvmqp.oracle.by_name import Hyperplane
from xvmqp.oracle.duality import kkt
from xvmqp.oracle.duality.derivation import Derivation
from xvmqp.oracle.inputs import Inputs
from xvmqp.oracle.printing import statement
from xvmqp.oracle.printing.formulas import Writer
from xvmqp.oracle.qp import QuadraticProgram, to_qp
from xvmqp.oracle.solvers import OracleError, run
from xvmqp.problem import Multipliers, NotSeparableError, Problem
from xvmqp.solution import Solution

Constraints: TypeAlias = cp.Constraint | Iterable[cp.Constraint] | Mapping[str, cp.Constraint]
Objective: TypeAlias = cp.Minimize | cp.Maximize
SLACK = 1e-3  # of ‖w‖ ≤ 1: far more than any solver's tolerance leaves


@dataclass
class _LastSolve:
    """What `solve` keeps: the program with its added constraints, and what was found."""

    program: cp.Problem | None = None
    added: dict[str, cp.Constraint] = field(default_factory=dict)
    answer: Answer | None = None
    seen: Any = None  # CVXPY's record of the model's own program, which a direct solve replaces


@dataclass(frozen=True)
class _Reader:
    """A function of CVXPY's variables, called while they hold one model's last answer."""

    model: "Model"
    read: Callable[[], Any]

    def __call__(self) -> Any:
        with self.model._at_last_solve():
            return self.read()


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """A convex program with names for its parts, in the units of the data.

    A formulation such as `double_constraint` makes one, `Model.of` makes your own, and
    ``Model(program)`` wraps any `cvxpy.Problem`. It prints as its program, in LaTeX in a notebook
    and as text elsewhere. A copy or a pickle has variables and parameters of its own.

    All that is read from a model is of its last solve, whatever has been solved since over the same
    variables. If a parameter has been set since, a warning says so. Only ``variables[name].value``
    follows the latest solve of any model that shares the variable.

    In print, ∘ multiplies entry by entry, Σ adds all the entries, 𝟙 is a vector of ones, eᵢ is a
    unit vector, and I₊ puts a vector at the positive points' places. An array that is not the
    problem's appears as A₁ or c₁, unless `named` names it. A multiplier prints as λ with its
    constraint's name, or as that name if it is a free letter, such as "alpha". Those of "inner"
    and "outer" are ``a`` and ``a*``.

    Attributes
    ----------
    program : cvxpy.Problem
        The objective and the constraints.
    variables : dict of str to cvxpy.Variable
        The unknowns, by name.
    multipliers : callable
        After a solve, ``multipliers()`` reads the `Multipliers`, which are not certified.
    hyperplane : callable or None
        After a solve, ``hyperplane()`` reads w and b at unit-margin scale. It raises
        `NotSeparableError` if the answer has no margin. The hand-written duals have None.
    constraints : dict of str to cvxpy.Constraint
        The constraints of `program`, by name.
    inputs : Inputs or None
        The data and the parameters that the formulation was built from.

    Examples
    --------
    >>> from xvmqp import Problem, oracle
    >>> from xvmqp.data import TOY_SETS
    >>> model = oracle.double_constraint(Problem(*TOY_SETS["figure1"]()))
    >>> level = model.variables["w"][0] == 0
    >>> print(f"{model.solve().value:.3f} {model.solve(subject_to=[level]).value:.3f}")
    2.828 2.000
    >>> model.parameters["eta"].value = 0.5
    >>> print(f"{model.solve().value:.3f}")
    1.500
    >>> model
    maximise    Σ m
    subject to  ν[k] ≤ s    [inner]
                s ≤ μ[k]    [outer]
                ‖w‖₂ ≤ 1    [norm]
    where       m = (1 + η)∘ν − η∘μ
                s = y∘(X w)
                η = 0.5
                k is each point's class, 0 or 1
    """

    program: cp.Problem
    variables: dict[str, Any] = field(default_factory=dict)
    multipliers: Callable[[], Multipliers] = None  # type: ignore[assignment]
    hyperplane: Hyperplane | None = None
    _: KW_ONLY
    constraints: dict[str, cp.Constraint] = field(default_factory=dict)
    inputs: Inputs | None = None
    # How to read the slabs, if the formulation has slabs of its own.
    _separator: Callable[[Hyperplane | None], readout.Separator] | None = None
    # The arrays that the model it came from had named, and the constraints that it had.
    _data: dict[str, Floats] = field(default_factory=dict)
    _dropped: tuple[tuple[str, cp.Constraint], ...] = ()
    _last: _LastSolve = field(default_factory=_LastSolve, init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.program, cp.Problem):
            raise ValueError(f"Expected a Model or a cvxpy.Problem, not {self.program!r}.")
        names = {id(each): name for name, each in self.constraints.items()}
        named: dict[str, cp.Constraint] = {}
        for number, each in enumerate(self.program.constraints, 1):
            name = names.get(id(each)) or tree.label_of(each) or f"constraint_{number}"
            named[tree.unused(name, named)] = each
        vars(self).update(
            variables=self.variables or tree.by_name(self.program.variables()),
            constraints=named,
            multipliers=_Reader(self, _bare(self.multipliers) or _no_classifier),
            hyperplane=self.hyperplane and _Reader(self, _bare(self.hyperplane)),
        )

    @classmethod
    def of(
        cls,
        inputs: Inputs | Problem,
        objective: Objective,
        constraints: Constraints = (),
        *,
        hyperplane: tuple[Any, Any] | None = None,
    ) -> Self:
        """A formulation of your own, which prints, dualises and draws as the built-in ones do.

        Parameters
        ----------
        inputs : Inputs or Problem
            What the program was built from. With `Inputs`, η and C are parameters.
        objective : cvxpy.Minimize or cvxpy.Maximize
            The objective.
        constraints : dict of constraints by name, or a list of them
            The multipliers of "inner" and "outer", if there are such, mark the support vectors.
        hyperplane : pair of expressions, optional
            The w and b of the classifier. The default is the variables of those names.

        Returns
        -------
        Model
        """
        inputs = Inputs(inputs) if isinstance(inputs, Problem) else inputs
        named = _named(constraints, "constraint", {})
        program = _program(objective, named)
        read = partial(by_name.hyperplane, inputs, tree.by_name(program.variables()))
        return cls(
            program,
            multipliers=partial(by_name.multipliers, inputs, named),
            hyperplane=read if hyperplane is None else partial(by_name.values_of, *hyperplane),
            constraints=named,
            inputs=inputs,
        )

    @property
    def parameters(self) -> dict[str, cp.Parameter]:
        """The settings that can change with no new model, by name.

        Set a parameter's ``value`` and solve again. "eta" takes a number or (η₋, η₊). A soft
        margin has "C", a number or one for each point, and capped weights have "cap". The
        built-in formulations are not compiled again for a new value.
        """
        return tree.by_name(tree.parameters_in(self.program.objective, *self.program.constraints))

    def changed(
        self,
        *,
        objective: Objective | None = None,
        add: Constraints = (),
        drop: str | Iterable[str] = (),
    ) -> "Model":
        """A new model over the same variables and parameters. This one stays as it is.

        Parameters
        ----------
        objective : cvxpy.Minimize or cvxpy.Maximize, optional
            In place of the present one, whose expression is ``model.program.objective.expr``.
        add : constraint, list of constraints, or dict of them by name
            Further constraints, which may bring new variables and parameters. With integer
            variables, if the solver takes them, the answer has no multipliers.
        drop : str or list of str
            The names of constraints to leave out. To replace one, drop it and add it.

        Returns
        -------
        Model

        Examples
        --------
        >>> from xvmqp import Problem, oracle
        >>> from xvmqp.data import TOY_SETS
        >>> model = oracle.double_constraint(Problem(*TOY_SETS["figure1"]()))
        >>> level = model.changed(add={"level": model.variables["w"][0] == 0})
        >>> print(f"{level.solve().value:.3f} {model.solve().value:.3f}")
        2.000 2.828
        """
        names = [drop] if isinstance(drop, str) else list(drop)
        for name in names:
            if not isinstance(name, str) or name not in self.constraints:
                raise ValueError(f"drop takes names from {list(self.constraints)}, not {name!r}.")
        named = {name: each for name, each in self.constraints.items() if name not in names}
        named |= _named(add, "added", named)
        program = _program(self.program.objective if objective is None else objective, named)

        present = {id(x) for x in program.variables()}
        variables = {
            name: each
            for name, each in self.variables.items()
            if all(id(x) in present for x in each.variables())
        }
        whole = len(variables) == len(self.variables)
        for x in program.variables():
            if not any(x is each for each in variables.values()):
                variables[tree.unused(x.name(), variables)] = x
        dropped = (*self._dropped, *((name, self.constraints[name]) for name in names))
        new = replace(
            self, program=program, variables=variables, constraints=named, _dropped=dropped
        )
        if whole or not (self.inputs and self._separator and "w" in variables):
            return new
        # The formulation's own way to read its classifier needs the variables that are gone.
        hyperplane = partial(by_name.hyperplane, self.inputs, variables)
        return replace(new, hyperplane=hyperplane, _separator=None)

    def copy(self) -> "Model":
        """An independent model: setting its parameters, or solving it, leaves this one alone.

        Returns
        -------
        Model
            With the same answer, if this one has been solved.
        """
        return copy.deepcopy(self)

    def solve(
        self, solver: str = "clarabel", *, subject_to: Constraints = (), **options: Any
    ) -> cp.Problem:
        """Solve the program as it stands, without rescaling or certifying.

        Parameters
        ----------
        solver : str
            Any installed CVXPY solver, such as ``cp.SCS`` or "osqp".
        subject_to : constraint, list of constraints, or dict of them by name
            Further constraints, for this solve only: `changed` makes them part of a model. Giving
            the same ones again, as in a sweep of a parameter, does not compile again.
        **options
            `verbose`, `warm_start` and the solver's own options, as ``cvxpy.Problem.solve``
            takes them. They override the oracle's tight tolerances.

        Returns
        -------
        cvxpy.Problem
            A snapshot of the solved program, with its ``value``, ``status`` and ``var_dict``.
            No later solve changes it.

        Raises
        ------
        OracleError
            If the program is infeasible or unbounded, or the solver fails or runs out of steps.

        Warns
        -----
        UserWarning
            If the answer leaves ‖w‖ ≤ 1 slack, so that the value is not a margin.
        """
        last, program = self._last, self._with(subject_to)
        if not program.is_dpp():  # as a dual that divides by C is not
            options = {"ignore_dpp": True, **options}
        last.answer = None
        try:
            run(program, solver, options, solvable=_is_solvable(program))
        finally:
            last.seen = self.program.solution
        if program.status == cp.USER_LIMIT:
            raise OracleError(f"{solver} reached its iteration limit short of the optimum.")
        last.answer = Answer.of(program)
        self._warn_of_a_slack_norm()
        return snapshot(program)

    def solution(self) -> Solution:
        """What the last solve found, for the plots or for prediction.

        Returns
        -------
        Solution
            Its problem, w, b, faces and scores are those of the model as it was solved. Its
            certificate asks whether they are also the optimum of that plain problem, with no
            added constraint, cap or other norm. If not, its status is "uncertified".

        Raises
        ------
        NotSeparableError
            If the answer has no margin, as when the extrapolated hulls overlap.
        """
        inputs = self.inputs or _no_classifier()
        with self._at_last_solve():
            found = self._classifier()
            try:
                multipliers = self.multipliers()
            except ValueError:  # a primal with integer variables has none
                multipliers = Multipliers(*np.zeros((2, len(inputs.y))))
            return readout.as_solution(inputs, multipliers, found)

    def dual_values(self) -> dict[str, Floats]:
        """The multipliers of the last solve.

        Returns
        -------
        dict of str to ndarray
            One entry for each constraint, in its shape, with those of `subject_to`. Added
            constraints that were given no names are "added_1" and so on.
        """
        with self._at_last_solve():
            named = self.constraints | self._last.added
            return {name: readout.dual_values(constraint) for name, constraint in named.items()}

    def kkt(self) -> dict[str, float]:
        """How nearly the last solve meets each Karush-Kuhn-Tucker condition.

        Returns
        -------
        dict of str to float
            The largest absolute error in "stationarity in x" for each variable x, in
            "feasibility of c" for each constraint c, and in "sign of c" and "complementarity of
            c" for the multiplier of each inequality. Stationarity is measured by one proximal
            step on the Lagrangian, so it also has a meaning where that has no gradient.

        Examples
        --------
        >>> from xvmqp import Problem, oracle
        >>> model = oracle.double_constraint_qp(Problem([[-4], [-1], [2]], [-1, -1, 1], eta=0.5))
        >>> _ = model.solve()
        >>> model.kkt()["stationarity in w"] < 1e-7
        True
        """
        with self._at_last_solve():
            return kkt.residuals(self.program.objective, self.constraints | self._last.added)

    def derivation(self) -> Derivation:
        """The steps from this model to the dual that `dualize` gives.

        Returns
        -------
        Derivation
            It prints as the primal, the Lagrangian, each stationarity condition, the dual and
            complementary slackness: in LaTeX in a notebook, and as text elsewhere.

        Raises
        ------
        ValueError
            If `dualize` would.
        """
        return Derivation(self._writer(), self.program.objective, self.constraints)

    def to_qp(self, *, subject_to: Constraints = ()) -> QuadraticProgram:
        """The program that is printed, as OSQP's matrices, at the parameters' present values.

        Parameters
        ----------
        subject_to : constraint, list of constraints, or dict of them by name
            Further linear constraints.

        Returns
        -------
        QuadraticProgram
            P, q, A, l and u, with the names of their columns and rows.

        Raises
        ------
        ValueError
            If a constraint is not linear, as ‖w‖₂ ≤ 1 is not.
        """
        named = self.constraints | _named(subject_to, "added", self.constraints)
        return to_qp(_program(self.program.objective, named), named)

    def __repr__(self) -> str:
        return statement.as_text({"": self._lines(self._writer())})

    def _repr_latex_(self) -> str:
        return statement.as_latex({"": self._lines(self._writer())})

    def __copy__(self) -> "Model":
        return self.copy()

    def __getstate__(self) -> dict[str, Any]:
        """Without what CVXPY has compiled, which holds a solver's own objects."""
        state = {each.name: _bare(getattr(self, each.name)) for each in fields(self)}
        for read in state["multipliers"], state["hyperplane"]:
            if isinstance(read, FunctionType) and read is not _no_classifier:
                raise ValueError(
                    "A model that reads its answer through a function cannot be copied, as the "
                    "function would go on reading the original. Build it with Model.of."
                )
        state["program"] = self.program.objective, _is_solvable(self.program)
        state["_last"] = _LastSolve(answer=self._answer(), added=self._last.added)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        objective, solvable = state["program"]
        others = [*self._last.added.values(), *(each for _, each in self._dropped)]
        renew(objective, *self.constraints.values(), *self.variables.values(), *others)
        program = vars(self)["program"] = _program(objective, self.constraints)
        program.solvable = solvable
        self.__post_init__()

    def _classifier(self) -> readout.Separator:
        if self._separator:
            return self._separator(self.hyperplane)
        return by_name.separator(self.inputs or _no_classifier(), self.hyperplane)

    def _writer(self) -> Writer:
        return Writer((self.inputs.data if self.inputs else {}) | self._data)

    def _lines(self, write: Writer) -> list[statement.Line]:
        lines = statement.program_lines(write, self.program.objective, self.constraints)
        return lines + statement.where_lines(write)

    def _with(self, subject_to: Constraints) -> cp.Problem:
        """The program with the added constraints: the last one again, if they are the same."""
        last, added = self._last, _named(subject_to, "added", self.constraints)
        same = list(map(id, added.values())) == list(map(id, last.added.values()))
        last.added = added
        if not added:
            last.program = self.program
        elif not same or last.program is None:
            last.program = _program(self.program.objective, self.constraints | added)
        return last.program

    def _answer(self) -> Answer | None:
        """That of the last solve, be it by `solve` or of `program` directly."""
        last, program = self._last, self.program
        if last.seen is not program.solution:
            last.seen, last.program, last.added = program.solution, program, {}
            last.answer = Answer.last_of(program)
        return last.answer

    @contextmanager
    def _at_last_solve(self) -> Iterator[None]:
        if RESTORED.get():
            yield
            return
        answer = self._answer()
        if answer is None:
            raise ValueError("The model holds no answer: call solve() first.")
        if moved := answer.moved_parameters():
            warnings.warn(
                f"This is the answer of the last solve, and {' and '.join(moved)} has been set "
                "since. Call solve() for the present value.",
                stacklevel=4,
            )
        with answer.restored(), self._as_if_whole().restored():
            yield

    def _as_if_whole(self) -> Answer:
        """A dropped constraint has its replacement's multiplier, or else one of zero."""
        values = []
        for name, old in self._dropped:
            new = self.constraints.get(name)
            replaced = new is not None and new.shape == old.shape
            value = new.dual_value if new is not None and replaced else np.zeros(old.shape)
            values.append((old.dual_variables[0], value))
        return Answer(values)

    def _warn_of_a_slack_norm(self) -> None:
        bound = self.constraints.get("norm")
        if bound is None or not self._separator or tree.number_in(bound.args[-1]) != 1:
            return
        length = float(np.max(bound.args[0].value))
        if length >= 1 - SLACK:
            return
        try:
            margin = self.solution().margin
        except NotSeparableError:
            return
        warnings.warn(
            f"The constraint on the norm of w is slack ({length:.3g} < 1), so the optimal value is "
            f"not a margin. The margin is solution().margin, {margin:.6g}.",
            stacklevel=3,
        )


def _program(objective: Objective, constraints: Mapping[str, cp.Constraint]) -> Program:
    if not isinstance(objective, cp.Minimize | cp.Maximize):
        raise ValueError("The objective must be a cvxpy.Minimize or a cvxpy.Maximize.")
    return Program(objective, list(constraints.values()))


def _named(
    given: Constraints, stem: str, present: Mapping[str, cp.Constraint]
) -> dict[str, cp.Constraint]:
    """Constraints by name. Those that have none are numbered, after the `present` ones."""
    if not isinstance(given, Mapping):
        listed = list(given) if isinstance(given, Iterable) else [given]
        numbered = (f"{stem}_{number}" for number in range(1, len(listed) + len(present) + 1))
        free = (name for name in numbered if name not in present)
        given = dict(zip(free, listed, strict=False))
    for name, constraint in given.items():
        if not isinstance(name, str):
            raise ValueError(f"A constraint's name must be a string, not {name!r}.")
        if name in present:
            raise ValueError(f"The model already has a constraint named {name!r}.")
        if not isinstance(constraint, cp.Constraint | bool | np.bool_):
            raise ValueError(f"A model takes CVXPY constraints, not {constraint!r}.")
    # CVXPY turns a plain truth value into a constraint.
    return dict(zip(given, cp.Problem(cp.Minimize(0), [*given.values()]).constraints, strict=True))


def _is_solvable(program: cp.Problem) -> bool:
    return isinstance(program, Program) and program.solvable


def _bare(read: Any) -> Any:
    return read.read if isinstance(read, _Reader) else read


def _no_classifier() -> Any:
    raise ValueError(
        "This program was not built from a Problem, so it has no classifier. Use Model.of, or "
        "Solution.from_hyperplane."
    )
