"""Figures of the hard margin in the plane: hulls, and the slabs between which they lie."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from xvmqp import oracle
from xvmqp.data import toy
from xvmqp.experiments.figures.common import (
    WIDTH,
    as_diagram,
    degrees,
    fitted,
    legend_below,
    slant,
)
from xvmqp.plots import (
    plot_boundary,
    plot_geometry,
    plot_hulls,
    plot_points,
    plot_slabs,
    plot_support,
)
from xvmqp.plots.fitted import hull_points
from xvmqp.plots.labels import label
from xvmqp.plots.style import INK, colour
from xvmqp.problem import Problem

FIGURE1_ETA = 1.0


def figure1() -> Figure:
    """The SVM follows the two nearest points; the XVM follows the classes."""
    X, y = toy.streaks()
    figure = Figure((WIDTH, 4.0))
    ax = as_diagram(figure.subplots())
    ax.margins(0.005, 0.04)
    plot_geometry(fitted(X, y, eta=FIGURE1_ETA), X, y, svm=fitted(X, y, eta=0), ax=ax)
    for line in ax.lines:
        if line.get_label() == "SVM boundary":
            line.set_label(r"SVM boundary $W_0$")
        elif line.get_label() == "XVM boundary":
            line.set_label(r"XVM boundary $W_1$")
        elif line.get_label() == "extrapolated hull":
            line.set_label(rf"extrapolated, $\eta = {FIGURE1_ETA:g}$")
    legend_below(figure, 5, [0, 1, 2, 3, 4, 5, 6, 7, 9, 8])
    return figure


def turning() -> Figure:
    """As η grows the boundary turns, and the margin shrinks until the hulls touch."""
    X, y = toy.streaks()
    touch = oracle.largest_eta(Problem(X, y))
    last = touch * (1 - 1e-3)  # at `touch` itself w = 0
    figure = Figure((WIDTH, 6.4))
    *pictures, (left, right) = figure.subplots(3, 2, height_ratios=[1, 1, 1.1])
    shown = [0, 0.2, 0.45, last]
    for ax, eta, letter in zip(np.ravel(pictures), shown, "abcd", strict=True):
        model = fitted(X, y, eta=eta, ratio=1 - 1e-6)
        as_diagram(ax, (-15.5, 15.5), (-5.4, 5.4), frame=True)
        plot_points(X, y, ax=ax)
        for dots in ax.collections:
            dots.set_sizes([6])
        plot_hulls(X, y, eta=eta, ax=ax)
        plot_boundary(model, X, ax=ax, linewidth=1.2)
        ends = [hull_points(model, X, (y > 0).astype(int), k)["X"] for k in range(2)]
        ax.plot(
            *np.transpose(ends), "D-", color=INK, markersize=3, zorder=4, label="$X_-$ to $X_+$"
        )
        remark = {0: ", the SVM", last: ", the hulls touch"}.get(eta, "")
        ax.set_title(rf"({letter})  $\eta = {eta:.3g}${remark}", loc="left")

    etas = np.union1d(np.linspace(0, last, 80), shown)
    models = [fitted(X, y, eta=eta, ratio=1 - 1e-6) for eta in etas]
    curves = {
        left: ("slant of the boundary", [slant(model.coef_[0]) for model in models]),
        right: ("margin", [model.margin_[0] for model in models]),
    }
    for ax, (name, values) in curves.items():
        ax.plot(etas, values, color=INK, linewidth=1.3, gid="curve")
        marks = np.c_[shown, np.interp(shown, etas, values)]
        ax.plot(*marks.T, "o", color=INK, markersize=4, clip_on=False)
        for letter, point in zip("abcd", marks, strict=True):
            label(ax, letter, point, towards=(1, 1) if ax is right else (1, -1))
        ax.set(xlabel=r"$\eta$", ylabel=name)
        ax.margins(0.04, 0.15)
    left.yaxis.set_major_formatter(lambda angle, _: degrees(angle))
    right.set_ylim(bottom=0)
    legend_below(figure, 4, [0, 1, 2, 5, 3, 6, 4])
    return figure


def slabs() -> Figure:
    """The double constraint squeezes each class between two hyperplanes."""
    y, eta = np.repeat([1, -1], 14), 0.5
    X = np.random.default_rng(1).uniform(-1, 1, (len(y), 2)) * [1.2, 1.3] + np.outer(y, [3.1, 0])
    model = fitted(X, y, eta=eta)
    # Turned so that w points right: each point then lies straight above its projection.
    w = model.coef_[0] / np.linalg.norm(model.coef_[0])
    X = X @ np.array([w, [-w[1], w[0]]]).T
    model = fitted(X, y, eta=eta)
    norm, signs = np.linalg.norm(model.coef_[0]), np.array([-1, 1])
    nu, mu = (
        (signs * face[0] - model.intercept_[0]) / norm for face in (model.nu_, model.mu_)
    )  # as positions along w
    m = (1 + eta) * nu - eta * mu

    figure = Figure((WIDTH, 4.5))
    left, right = mu[0] - 0.5, mu[1] + 0.5
    low, high = X[:, 1].min() - 0.3, X[:, 1].max() + 0.3
    axis = low - 0.15
    ax = as_diagram(figure.subplots(), (left, right), (axis - 0.95, high))
    plot_points(X, y, ax=ax)
    plot_support(model, X, ax=ax)
    plot_slabs(model, X, y, ax=ax)
    plot_boundary(model, X, ax=ax)
    ax.axhspan(axis - 1, axis, color="white", linewidth=0, zorder=2.5)

    _arrow(ax, (left, axis), (right - 0.2, axis), "-|>")
    ax.text(right - 0.17, axis, "$w$", va="center")
    for k, sign in enumerate("-+"):
        own, flip = X[y == signs[k]], "-" if k == 0 else ""
        ax.vlines(own[:, 0], axis, own[:, 1], color=colour(k), linewidth=0.4, alpha=0.35)
        ax.plot(own[:, 0], np.full(len(own), axis), "|", color=colour(k), markersize=9, zorder=4)
        for name, at in ((r"\mu", mu[k]), (r"\nu", nu[k]), ("m", m[k])):
            ax.text(at, axis - 0.12, f"${flip}{name}_{sign}$", ha="center", va="top")
        ax.plot(m[k], axis, "D", color=INK, markersize=5, zorder=4, gid=f"m-{k}")
        _dimension(ax, nu[k], mu[k], axis - 0.5, rf"$t_{sign} = \mu_{sign} - \nu_{sign}$")
        _dimension(ax, m[k], nu[k], axis - 0.5, rf"$\eta\,t_{sign}$")
    _dimension(ax, m[0], m[1], axis - 0.5, r"$2\rho = m_+ + m_-$")
    legend_below(figure, 4)
    return figure


def _arrow(ax: Axes, start: Any, end: Any, style: str, color: str = INK) -> None:
    look = {"arrowstyle": style, "color": color, "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", end, start, arrowprops=look, zorder=3)


def _dimension(ax: Axes, start: float, end: float, height: float, text: str) -> None:
    _arrow(ax, (start, height), (end, height), "<->")
    ax.plot([start, end], [height] * 2, "|", color=INK, markersize=9, markeredgewidth=0.8, zorder=3)
    ax.text((start + end) / 2, height - 0.08, text, ha="center", va="top")
