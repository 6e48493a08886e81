"""The two bounds on the margin, closing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from xvmqp.plots.fitted import last_step
from xvmqp.plots.labels import label
from xvmqp.plots.style import GREY, INK, colour, given_or_current

CURVES = {
    "dual_margin": (r"$\Vert X_+ - X_- \Vert$", colour(0), 2.2),
    "plain_margin": (r"$(\nu_+ + \nu_-)\,/\,\Vert w \Vert$", "#AAAAAA", 0.7),
    "primal_margin": (r"$(m_+ + m_-)\,/\,\Vert w \Vert$", colour(1), 0.7),
}


def plot_convergence(
    model: Any,
    *,
    classifier: int = 0,
    ratios: Sequence[float] = (0.5, 0.9),
    ax: Axes | None = None,
) -> Axes:
    """The margins in `history_[classifier]` of an XCHDM fit, against the step.

    Marks the first check at which each of `ratios`, and the hybrid rule, would have stopped it.
    """
    fitted = last_step(model)
    histories = getattr(fitted, "history_", ())
    if not len(histories) or not len(history := histories[classifier]):
        raise ValueError("The model has no history: fit it with solver='xchdm'.")
    ax, step = given_or_current(ax), history["step"]
    # Under the hinge loss the margins come from the objectives, and there is no hybrid rule.
    hinge = fitted.loss == "hinge" and getattr(fitted, "C", 1) < np.inf
    for field, (formula, color, width) in CURVES.items():
        if not (hinge and field == "plain_margin"):
            name = field.replace("_", " ") + ("" if hinge else f" {formula}")
            ax.plot(step, history[field], color=color, linewidth=width, label=name, gid=field)
    stops = {f"ratio {ratio:g}": history["ratio"] >= ratio for ratio in ratios}
    plain = np.zeros(len(step)) if hinge else history["plain_margin"]
    stops["hybrid"] = plain >= history["dual_margin"]
    for rule, met in stops.items():
        if met.any():
            row = history[met.argmax()]
            gap = [row["primal_margin"], row["dual_margin"]]
            shape = "s" if rule == "hybrid" else "o"
            ax.plot([row["step"]] * 2, gap, f"{shape}-", color=INK, lw=0.8, ms=4, gid=rule)
            label(ax, rule, (row["step"], gap[1]), towards=(1, 2))
    # The primal margin starts far below zero, which would flatten all that matters.
    last = history["dual_margin"][np.isfinite(history["dual_margin"])][-1:].sum() or 1
    top = np.max(1.3 * plain[np.isfinite(plain)], initial=2.5 * last)
    ax.set(xlabel="step", ylabel="margin", ylim=(-top / 5, top))
    ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    ax.set_xlim(step[0], max(step[-1], step[0] + 1) * 1.1)
    ax.axhline(0, color=GREY, linewidth=0.5)
    return ax
