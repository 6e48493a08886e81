"""The paper's Figure 1, for any data of one column or two."""

from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from xvmqp._runtime.arrays import Floats
from xvmqp.plots.boundary import plot_boundary
from xvmqp.plots.canvas import StraightLine, in_plane, keep_right_angles, on_a_line
from xvmqp.plots.fitted import eta_of, last_step, plane, positions
from xvmqp.plots.labels import label
from xvmqp.plots.look import DOTTED, Look, Style, name_once
from xvmqp.plots.points import mark_support, plot_hulls, plot_points
from xvmqp.plots.solved import as_estimator, labels_of, points_of
from xvmqp.plots.support import nearest_points, support_rows

SIGNS = "-+"
Name = tuple[str, Floats, Floats]  # the text, what it names, and the side that it prefers


def plot_geometry(
    model: Any,
    X: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    svm: Any = None,
    support: bool = True,
    annotate: bool = True,
    ax: Axes | None = None,
    **style: Unpack[Style],
) -> Axes:
    """Draw the paper's Figure 1: points, hulls, support vectors and boundary.

    Extrapolation happens in the kernel's feature space, so only a linear model gets extrapolated
    hulls. They are the reduced ones if a `Solution` was solved with a cap. The aspect is made
    equal, unless a scale is logarithmic or one side would be over 12 times the other. A changed
    model's X₊ and X₋ are made from its multipliers, so the segment between them need not be at a
    right angle to the boundary.

    Parameters
    ----------
    model : estimator or Solution
        See `xvmqp.plots` for the models that can be drawn.
    X : array-like of shape (n, 1) or (n, 2), optional
        The points. A `Solution` has its own.
    y : array-like of shape (n,), optional
        Their labels. A `Solution` has its own.
    svm : estimator or Solution, optional
        A second model of the same data, whose boundary is drawn for comparison.
    support : bool
        Mark the support vectors, as `plot_support` does. X must then hold them all.
    annotate : bool
        For a linear model of two classes, mark N±, F± and X±, the segment from X₋ to X₊, and the
        nearest points of `svm`. They are left out where the segment does not span the margin, as
        when a soft margin has slack, and where X lacks a support vector.
    ax : Axes, optional
        Where to draw; by default pyplot's current Axes.
    **style
        Colours and sizes, as `xvmqp.plots` describes.

    Returns
    -------
    Axes
        The one that was drawn on.

    Examples
    --------
    >>> from xvmqp import Problem, xchdm
    >>> from xvmqp.data import TOY_SETS
    >>> from xvmqp.plots import plot_geometry
    >>> problem = Problem(*TOY_SETS["streaks"](), eta=0.2)
    >>> ax = plot_geometry(xchdm.solve(problem))
    """
    model, svm, look = as_estimator(model), as_estimator(svm), Look(**style)
    y = labels_of(model, X, y)
    X = points_of(model, X)
    points = in_plane(X)
    classes, index = positions(y, len(points), last_step(model).classes_)
    # These refuse what cannot be drawn, before anything is.
    straight = plane(model, X)
    svm_straight = svm is not None and plane(svm, X)
    kinds = support_rows(model, X) if support else {}

    ax = plot_points(X, y, classes=classes, ax=ax, **style)
    eta = _eta_in_the_plane(model, bool(straight))
    cap = getattr(model, "cap", None) if straight else None
    plot_hulls(X, y, eta=eta, cap=cap, classes=classes, ax=ax, **style)
    mark_support(ax, points, kinds, look)
    if not on_a_line(X):
        keep_right_angles(ax)
    line: dict[str, Any] = {"ax": ax, "colors": style.get("colors"), "ink": look.ink}
    if svm is not None:
        plot_boundary(svm, X, gid="svm-boundary", linewidth=0.8 * look.linewidth, **line)
    resolution = 200 if len(classes) == 2 else 400  # regions meet in corners, which show the grid
    plot_boundary(model, X, resolution=resolution, linewidth=look.linewidth, **line)
    if not (annotate and straight):
        return ax

    names = mark_hull_points(ax, nearest_points(model, X, index), look)
    if svm_straight:
        names += _mark_svm_points(ax, nearest_points(svm, X, index), look)
        names += _near_the_end(ax, "$W_0$", "svm-boundary", svm_straight[0])
        names += _near_the_end(ax, "$W_1$", "boundary", straight[0])
    for text, point, towards in names:
        label(ax, text, point, towards=towards, color=look.ink)
    return ax


def _eta_in_the_plane(model: Any, straight: bool) -> Any:
    """The η of the hulls that can be drawn: 0 if the model extrapolates in some other space."""
    fitted, eta = last_step(model), eta_of(model)
    if straight:
        return eta
    if not np.any(eta) or fitted.kernel != "linear" or fitted.normalize:
        return 0
    if len(fitted.classes_) > 2:
        return np.ravel(eta)[-1]  # a pair is (rest, class)
    return eta if model is fitted else 0  # w = 0; a Pipeline may also have bent the plane


def mark_hull_points(ax: Axes, by_class: list[dict[str, Floats]], look: Look) -> list[Name]:
    """Draw N, F and X of each class, the line F → N → X, and the segment from X₋ to X₊."""
    if not by_class:
        return []
    ends = np.array([points["X"] for points in by_class])
    ax.plot(
        *ends.T,
        color=look.ink,
        linewidth=look.thick,
        solid_capstyle="butt",
        zorder=4,
        gid="segment",
    )
    names, tiny = [], 1e-6 * np.array(ax.viewLim.size)
    for k, points in enumerate(by_class):
        if "F" in points:
            ray: dict[str, Any] = {"color": look.ink, "linewidth": look.thin, "linestyle": DOTTED}
            ax.plot(
                *np.transpose([points[name] for name in "FNX"]), gid=f"extrapolation-{k}", **ray
            )
            name_once(ax, r"$X = N + \eta\,(N - F)$", **ray)
        for name, point in points.items():
            shape, size = ("D", look.markersize) if name == "X" else ("o", 0.7 * look.markersize)
            ax.plot(*point, shape, markersize=size, color=look.ink, zorder=4.5, gid=f"{name}-{k}")
            same = [other for other in points if np.all(np.abs(points[other] - point) <= tiny)]
            if same[0] == name:
                text = " = ".join(f"{other}_{SIGNS[k]}" for other in same)
                outwards = ends[k] - ends[1 - k]
                names.append((f"${text}$", point, -outwards if name == "N" else outwards))
    return names


def _mark_svm_points(ax: Axes, by_class: list[dict[str, Floats]], look: Look) -> list[Name]:
    if not by_class:
        return []
    ends = np.array([points["N"] for points in by_class])
    line: dict[str, Any] = {
        "color": look.faint,
        "linewidth": 0.8 * look.thin,
        "marker": "D",
        "markersize": 1.5 * look.markersize,
        "markerfacecolor": "none",
        "markeredgecolor": look.ink,
        "markeredgewidth": 0.8 * look.thin,
    }
    ax.plot(*ends.T, zorder=4, gid="svm-segment", **line)
    name_once(ax, "SVM's nearest points", **line)
    return [(f"$N^0_{SIGNS[k]}$", ends[k], ends[1 - k] - ends[k]) for k in range(2)]


def _near_the_end(ax: Axes, text: str, gid: str, side: Floats) -> list[Name]:
    """A name for a straight boundary, just inside the left end of what is in view."""
    *_, line = (each for each in ax.findobj(StraightLine) if each.get_gid() == gid)
    points = line.in_view()
    points = points[np.argsort(points[:, 0], kind="stable")]
    return [(text, points[len(points) // 16], side)] if len(points) else []
