"""The derived dual as a model, whose answer also gives the primal's classifier."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import cvxpy as cp

from xvmqp.oracle import by_name, tree
from xvmqp.oracle.answer import Answer, Program
from xvmqp.oracle.duality.lagrangian import Lagrangian, Recovery
from xvmqp.oracle.model import Model
from xvmqp.oracle.readout import Separator, dual_values, solved
from xvmqp.oracle.tree import Node


def dualize(model: Model | cp.Problem) -> Model:
    """The Lagrange dual of a convex program, in the program's own names.

    Each constraint gives a multiplier of its name and shape, with CVXPY's sign. Each variable
    gives a stationarity condition of its name, whose multiplier is that variable. Two things are
    eliminated, as they would be by hand: a variable whose square is in the objective, and the
    multiplier of a constraint x ≥ 0. A norm, a maximum or another curved term gives a further
    variable v, with its own constraints.

    Parameters
    ----------
    model : Model or cvxpy.Problem
        It may use affine expressions, `sum_squares`, `square`, `quad_form`, `quad_over_lin`, the
        1-, 2- and ∞-norms, `abs`, `pos`, `neg`, `maximum`, `minimum`, `max`, `min`, `sum_largest`,
        `sum_smallest` and `huber`.

    Returns
    -------
    Model
        It shares the primal's parameters, and has its optimal value wherever strong duality holds.
        ``variables[name]`` is the multiplier of the constraint `name`, or its formula if it was
        eliminated. ``solution()`` is the primal's classifier, read from the dual's answer.

    Raises
    ------
    ValueError
        If the program has another atom or an integer variable, or is not convex. It names which.

    Examples
    --------
    >>> from xvmqp import Problem, oracle
    >>> problem = Problem([[-4], [-1], [2], [3]], [-1, -1, 1, 1], eta=0.5)
    >>> oracle.dualize(oracle.double_constraint_qp(problem))
    maximise    −½ ‖Xᵀ(y∘(a − a*))‖²
    subject to  Σₖ a = 1 + η    [nu]
                Σₖ a* = η       [mu]
                a ≥ 0           [inner_sign]
                a* ≥ 0          [outer_sign]
    where       η = 0.5
                k is each point's class, 0 or 1
                Σₖ gives one sum for each class
    """
    primal = as_model(model)
    L = Lagrangian(primal.program.objective, primal.constraints)
    program = Program(L.objective, list(L.constraints.values()))
    own = tree.by_name(program.variables())
    prices = [(each, L.multipliers[name]) for name, each in primal.constraints.items()]
    through = _Through(primal, L.recoveries, prices)
    primal._lines(write := primal._writer())  # so that an array has one name in both
    return Model(
        program,
        L.multipliers | {name: v for name, v in own.items() if name not in L.multipliers},
        partial(through.read, "multipliers"),
        partial(through.read, "hyperplane") if primal.hyperplane else None,
        constraints=L.constraints,
        inputs=primal.inputs,
        _separator=through.separator,
        _data=write.data,
    )


def as_model(program: Model | cp.Problem) -> Model:
    return program if isinstance(program, Model) else Model(program)


@dataclass(frozen=True)
class _Through:
    """Reads the primal, with its variables and multipliers set from the dual's answer."""

    primal: Model
    recoveries: list[Recovery]
    prices: list[tuple[cp.Constraint, Node]]

    def read(self, what: str) -> Any:
        with self._recovered():
            return getattr(self.primal, what)()

    def separator(self, _: by_name.Hyperplane | None) -> Separator:
        with self._recovered():
            return self.primal._classifier()

    @contextmanager
    def _recovered(self) -> Iterator[None]:
        def value(source: Node) -> Any:
            return (
                dual_values(source) if isinstance(source, cp.Constraint) else solved(source.value)
            )

        values = [(x, sign * value(source).reshape(x.shape)) for x, source, sign in self.recoveries]
        values += [(each.dual_variables[0], value(price)) for each, price in self.prices]
        with Answer(values).restored(), self.primal._as_if_whole().restored():
            yield
