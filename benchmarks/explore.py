"""The time of one update of `xvmqp explore` at 50 points: solving, drawing and rendering.

Run `python benchmarks/explore.py`. It renders off screen, so the copy to a window is not counted.
"""

import time

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from xvmqp.cli.output import print_table
from xvmqp.plots.explorer import Explorer
from xvmqp.plots.style import house_style

POINTS, UPDATES = 50, 25
CASES = [("streaks", "linear"), ("moons", "linear"), ("moons", "poly"), ("moons", "rbf")]


def sweep(data: str, kernel: str) -> tuple[object, ...]:
    """Move the slider from end to end, with jittered copies making up the points."""
    explorer = Explorer(FigureCanvasAgg(Figure((11, 6.6))).figure, data=data, kernel=kernel)
    rng = np.random.default_rng(0)
    copies = rng.choice(len(explorer.y), POINTS - len(explorer.y))
    explorer.X = np.r_[explorer.X, rng.normal(explorer.X[copies], 0.05)]
    explorer.y = np.r_[explorer.y, explorer.y[copies]]
    explorer.canvas.draw()
    times, met = [], 0
    for eta in np.linspace(0, explorer.eta.valmax, UPDATES):
        start = time.perf_counter()
        explorer.eta.set_val(eta)
        times.append(1000 * (time.perf_counter() - start))
        met += explorer.model is None
    return data, kernel, f"{met} of {UPDATES}", f"{np.median(times):.0f}", f"{max(times):.0f}"


if __name__ == "__main__":
    with house_style():
        rows = [sweep(*case) for case in CASES]
    print_table(("data", "kernel", "hulls meet", "median ms", "worst ms"), rows, left=2)
