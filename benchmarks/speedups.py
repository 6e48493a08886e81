"""What each way of going faster gains: the time of a fit without it, over that of the fit with it.

python benchmarks/speedups.py

It reaches into private modules, to put the plain way in the place of each quick one.
"""

import time
from contextlib import ExitStack
from functools import cache
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from contestants import dense, mnist
from ill_conditioned import moons, text
from numba import njit
from sklearn.datasets import make_classification

from xvmqp import XVMClassifier
from xvmqp.cli.output import print_table
from xvmqp.xchdm import scans
from xvmqp.xchdm.gram.base import Gram
from xvmqp.xchdm.gram.cache import CachedGram
from xvmqp.xchdm.hinge.run import UnitMarginRun

REPEATS = 3
SVM = {"eta": 0, "loss": "hinge", "multiclass": "ovo"}
PAPER = {"kernel": "poly", "degree": 4, "gamma": 1, "normalize": True, "C": np.inf}


def classes(rows):
    return make_classification(rows, 20, n_informative=10, n_classes=20, random_state=0)


FITS = {
    "15,000 MNIST images, η = 1": (mnist, 15_000, PAPER | {"eta": 1, "ratio": 0.5}),
    "15,000 MNIST images, η = 0": (mnist, 15_000, PAPER | {"eta": 0, "ratio": 0.99}),
    "150,000 MNIST images, η = 0": (mnist, 150_000, PAPER | {"eta": 0, "ratio": 0.99}),
    "4,000 noisy moons, C = 10": (moons, 4_000, {"C": 10}),
    "30,000 noisy moons, C = 10": (moons, 30_000, {"C": 10}),
    "2,000 noisy moons, SVM, C = 100": (moons, 2_000, SVM | {"C": 100}),
    "15,000 dense rows": (dense, 15_000, {}),
    "15,000 dense rows, ratio 0.98": (dense, 15_000, {"ratio": 0.98}),
    "10,000 sparse texts, linear": (text, 10_000, {"kernel": "linear"}),
    "20 classes, SVM": (classes, 10_000, SVM),
}
XVM_MNIST, SVM_MNIST, HUGE, MOONS, MANY_MOONS, SVM_MOONS, DENSE, EARLY_DENSE, TEXT, CLASSES = FITS


class Speedup(NamedTuple):
    module: str
    fit: str
    plain: dict  # what stands in for each of these names in `xvmqp`


def never_first(gram, problems, budget):
    return [False] * len(problems)


def numpy_gaussians(K, gamma, left, right):
    K *= 2
    K -= left[:, None]
    K -= right
    K *= gamma
    np.exp(K, out=K)


@njit(nogil=True)
def add_rows_in_turn(totals, start, ends, source, values, stored, fresh):
    for i in range(len(totals)):
        total = totals[i, start : start + fresh.shape[1]]
        for t in range(ends[i], ends[i + 1]):
            row, value = stored[source[t]] if source[t] >= 0 else fresh[-1 - source[t]], values[t]
            for j in range(len(total)):
                total[j] += value * row[j]


@njit
def lowest_float(values, sign, allowed):
    least = np.inf
    for i in range(len(values)):
        least = min(least, sign * values[i] if allowed[i] else np.inf)
    return least


PAIR_STEPS_FIRST = {"xchdm.driver.newton_first": never_first}
NO_CRAWL_WATCH = {"xchdm.newton.timing.CrawlWatch.crawling": lambda *_: False}
SPEEDUPS = [
    Speedup("newton", MOONS, PAIR_STEPS_FIRST | NO_CRAWL_WATCH),
    Speedup("newton/timing.py", MOONS, PAIR_STEPS_FIRST),
    Speedup("newton/route.py", MANY_MOONS, {"xchdm.newton.route._Route._sketch": lambda *_: None}),
    Speedup(
        "gram/symmetric.py",
        DENSE,
        {"xchdm.gram.cache.CachedGram.dense_products": Gram.dense_products},
    ),
    Speedup("working_set.py", SVM_MNIST, {"xchdm.gram.SMALL": np.inf}),
    Speedup("chunks.py", HUGE, {"xchdm.chunks.FEWEST_POINTS": np.inf}),
    Speedup("gram/cache.py", XVM_MNIST, {"xchdm.gram.base.cache_bytes": lambda size: 0}),
    Speedup("gram/row_sums.py", EARLY_DENSE, {"xchdm.gram.cache.add_rows": add_rows_in_turn}),
    Speedup("gram/operands.py", DENSE, {"xchdm.gram.operands._single_precision": lambda *_: ()}),
    Speedup("gram/base.py", TEXT, {"xchdm.gram.LinearGram": CachedGram}),
    Speedup(
        "hinge/smo.py",
        SVM_MOONS,
        {"xchdm.hinge.run.HingeRun._take_steps": UnitMarginRun._take_steps},
    ),
    Speedup("integer_products.py", XVM_MNIST, {"kernels.integer_products.AVAILABLE": False}),
    Speedup("byte_rows.py", XVM_MNIST, {"kernels.byte_rows.SPARSE": 0}),
    Speedup("exponential.py", DENSE, {"kernels.blocks.gaussians_32": numpy_gaussians}),
    Speedup("training.py", CLASSES, {"estimator.training.SMALL": 0}),
    Speedup("threads.py", XVM_MNIST, {"_runtime.threads.WORTH_THREADS": np.inf}),
]


@cache
def data(make, rows):
    return make(rows)[:2]


def fit_seconds(fit, replacements):
    make, rows, settings = FITS[fit]
    X, y = data(make, rows)
    with ExitStack() as stack:
        for name, replacement in replacements.items():
            stack.enter_context(patch(f"xvmqp.{name}", replacement))
        start = time.perf_counter()
        XVMClassifier(**settings).fit(X, y)
        return time.perf_counter() - start


def scan_seconds(lowest, points=2048, scans=20_000):
    values, allowed = np.random.default_rng(0).normal(size=points), np.arange(points) % 2 == 0
    start = time.perf_counter()
    for _ in range(scans):
        lowest(values, 1.0, allowed)
    return time.perf_counter() - start


def row(module, work, timings):
    """Medians, which leave out a first call that compiles."""
    quick, plain = map(median, zip(*timings, strict=True))
    return module, work, f"{quick:.2f}", f"{plain:.2f}", f"{plain / quick:.2f}"


def rows():
    for module, fit, plain in SPEEDUPS:
        timings = [(fit_seconds(fit, {}), fit_seconds(fit, plain)) for _ in range(REPEATS)]
        yield row(module, fit, timings)
    timings = [(scan_seconds(scans.lowest), scan_seconds(lowest_float)) for _ in range(REPEATS)]
    yield row("scans.py", "the scan alone, of 2,048 points", timings)


if __name__ == "__main__":
    print_table(("module", "work", "with it, s", "without, s", "gain"), list(rows()))
