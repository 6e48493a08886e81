"""What a cross-validated search saw."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from xvmqp.plots.fitted import last_step
from xvmqp.plots.style import DOTTED, GREY, INK, colour, given_or_current, marker


def plot_validation(model: Any, *, C: float | None = None, ax: Axes | None = None) -> Axes:
    """An `XVMClassifierCV`'s validation error against η, a line for each ratio.

    At one `C` of its grid, by default the chosen one. Under a `scoring` it draws the score.
    """
    search = last_step(model)
    if not hasattr(search, "saturation_eta_"):
        raise ValueError("plot_validation needs a fitted XVMClassifierCV.")
    results, C = search.cv_results_, search.C_ if C is None else C
    if not (at_C := results["C"] == C).any():
        raise ValueError(f"C={C!r} is not in the grid, {np.unique(results['C']).tolist()}.")
    ax, score = given_or_current(ax), results["mean_test_score"]
    height = score if search.scoring else 100 * (1 - score)
    # The grid holds 0, steps by factors and may hold pairs, so its values are spaced evenly.
    etas, place = np.unique(results["eta"], axis=0, return_inverse=True)
    place = place.ravel()  # NumPy 2.0.0 gives a column
    for k, ratio in enumerate(np.unique(results["ratio"])):
        rows = np.flatnonzero(at_C & (results["ratio"] == ratio))
        rows = rows[np.argsort(place[rows])]
        look: dict[str, Any] = {"color": colour(k), "marker": marker(k), "markersize": 5}
        ax.plot(place[rows], height[rows], label=f"ratio {ratio:.10g}", gid=f"ratio-{k}", **look)
    if at_C[best := np.nanargmax(score)]:
        ring: dict[str, Any] = {"color": INK, "markersize": 14, "markerfacecolor": "none"}
        ax.plot(place[best], height[best], "o", label="chosen", gid="chosen", **ring)
    if (saturated := etas.min(axis=1) >= search.saturation_eta_).any():
        name = rf"saturated from $\eta = {search.saturation_eta_:.2g}$"
        ax.axvline(saturated.argmax() - 0.5, color=GREY, ls=DOTTED, label=name, gid="saturation")
    ax.set_xticks(range(len(etas)), [f"{a:g}" if a == b else f"{a:g}:{b:g}" for a, b in etas])
    ax.set(xlabel=r"$\eta$", ylabel="validation " + ("score" if search.scoring else "error, %"))
    return ax
