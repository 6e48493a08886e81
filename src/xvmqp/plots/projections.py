"""The data as the classifier sees them: projected on w."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from xvmqp.plots.boundary import FACES
from xvmqp.plots.fitted import eta_of, positions, scores, slab_faces, two_class
from xvmqp.plots.points import plot_points, plot_support
from xvmqp.plots.style import DASHED, INK, colour, given_or_current, literal


def plot_projections(model: Any, X: Any, y: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Each training point's score f(x), a row for each class, between the faces of its slab.

    X may have any number of columns. Points are spread up and down only to keep them apart.
    """
    fitted, f = two_class(model), scores(model, X)
    classes, index = positions(y, len(f), fitted.classes_)
    ax = given_or_current(ax)
    spread = np.argsort(np.argsort(f)) * (np.sqrt(5) - 1) / 2 % 1 - 0.5  # neighbours land far apart
    points = np.c_[f, index + 0.6 * spread]
    plot_points(points, y, classes=classes, ax=ax)
    plot_support(model, points, ax=ax)
    for k, levels in enumerate(slab_faces(model, f, index)):
        rows = (k - 0.4, k + 0.4)
        ax.fill_betweenx(rows, *levels, color=colour(k), alpha=0.1, linewidth=0)
        for (face, style), level in zip(FACES.items(), levels, strict=True):
            ax.plot([level] * 2, rows, color=colour(k), lw=1, linestyle=style, gid=f"{face}-{k}")
    ax.axvline(0, color=INK, linestyle=DASHED if np.any(eta_of(model)) else "solid")
    ax.set_yticks([0, 1], [literal(label) for label in classes])
    ax.set_xlabel(r"$f(x) = w \cdot \varphi(x) + b$")
    return ax
