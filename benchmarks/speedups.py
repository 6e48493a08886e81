"""What each way of going faster gains: the time of a fit without it, over that of the fit with it.

python benchmarks/speedups.py [--repeats 3] [MODULE ...]

It reaches into private modules, to put the plain way in the place of each quick one.
"""

import argparse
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
from xvmqp.xchdm.gram.base import Gram
from xvmqp.xchdm.pairs import scans

SVM = {"eta": 0, "loss": "hinge", "multiclass": "ovo"}
PAPER = {"kernel": "poly", "degree": 4, "gamma": 1, "normalize": True, "C": np.inf}


def classes(rows):
    return make_classification(rows, 20, n_informative=10, n_classes=20, random_state=0)


def narrow(rows):
    return make_classification(rows, 8, n_informative=8, n_redundant=0, flip_y=0.1, random_state=0)


FITS = {
    "15,000 MNIST images, η = 1": (mnist, 15_000, PAPER | {"eta": 1, "ratio": 0.5}),
    "15,000 MNIST images, η = 0": (mnist, 15_000, PAPER | {"eta": 0, "ratio": 0.99}),
    "60,000 MNIST images, η = 1": (mnist, 60_000, PAPER | {"eta": 1, "ratio": 0.5}),
    "150,000 MNIST images, η = 0": (mnist, 150_000, PAPER | {"eta": 0, "ratio": 0.99}),
    "4,000 noisy moons, C = 10": (moons, 4_000, {"C": 10}),
    "30,000 noisy moons, C = 10": (moons, 30_000, {"C": 10}),
    "2,000 noisy moons, SVM, C = 100": (moons, 2_000, SVM | {"C": 100}),
    "15,000 dense rows": (dense, 15_000, {}),
    "15,000 dense rows, pair steps": (dense, 15_000, {"ratio": 0.98, "method": "pairs"}),
    "8,000 narrow rows, C = 100": (narrow, 8_000, {"C": 100}),
    "10,000 sparse texts, linear": (text, 10_000, {"kernel": "linear"}),
    "20 classes, SVM": (classes, 10_000, SVM),
}
XVM_MNIST, SVM_MNIST, ALL_MNIST, HUGE, MOONS, MANY_MOONS, SVM_MOONS, *OTHERS = FITS
DENSE, EARLY_DENSE, NARROW, TEXT, CLASSES = OTHERS


class Speedup(NamedTuple):
    module: str
    fit: str
    plain: dict  # what stands in for each of these names in `xvmqp`
    settings: dict | None = None  # or the estimator's arguments that turn it off


def numpy_gaussians(K, gamma, left, right):
    K *= 2
    K -= left[:, None]
    K -= right
    K *= gamma
    np.exp(K.clip(-64, 0, out=K), out=K)  # as there, no value above 1 and no subnormal one


@njit
def lowest_float(values, sign, allowed):
    least = np.inf
    for i in range(len(values)):
        least = min(least, sign * values[i] if allowed[i] else np.inf)
    return least


SPEEDUPS = [
    Speedup("newton", MOONS, {}, {"method": "pairs"}),
    Speedup("plan.py", MOONS, {"xchdm.plan._patience": lambda *_: 1}),
    Speedup("newton/factor.py", MANY_MOONS, {"xchdm.newton.stage.sketches": lambda _: []}),
    Speedup(
        "gram/symmetric.py",
        DENSE,
        {"xchdm.gram.cache.CachedGram.dense_products": Gram.dense_products},
    ),
    Speedup(
        "gram/products.py", NARROW, {"xchdm.newton.stage._one_refinement_serves": lambda *_: False}
    ),
    Speedup("working_set.py", SVM_MNIST, {"xchdm.plan.SMALL": np.inf}),
    Speedup("chunks.py", HUGE, {"xchdm.plan.CHUNK_POINTS": np.inf}),
    Speedup("gram/cache.py", XVM_MNIST, {}, {"cache_size": 0}),
    Speedup("gram/fixed_point.py", ALL_MNIST, {"xchdm.plan.FIXED16_POINTS": np.inf}),
    Speedup("gram/operands.py", DENSE, {"xchdm.gram.operands._single_precision": lambda *_: ()}),
    Speedup("gram/linear.py", TEXT, {"xchdm.plan._storage": lambda *_: "rows"}),
    Speedup("pairs/smo.py", SVM_MOONS, {"xchdm.dual.UnitMarginDual.is_plain_svm": False}),
    Speedup("integer_products.py", XVM_MNIST, {"kernels.integer_products.AVAILABLE": False}),
    Speedup("byte_rows.py", XVM_MNIST, {"kernels.byte_rows.SPARSE": 0}),
    Speedup("exponential.py", EARLY_DENSE, {"kernels.blocks.gaussians_32": numpy_gaussians}),
    Speedup("training.py", CLASSES, {"estimator.training.SMALL": 0}),
    Speedup("threads.py", XVM_MNIST, {"_runtime.threads.WORTH_THREADS": np.inf}),
]


@cache
def data(make, rows):
    return make(rows)[:2]


def fit_seconds(fit, replacements, changes=None):
    make, rows, settings = FITS[fit]
    X, y = data(make, rows)
    with ExitStack() as stack:
        for name, replacement in replacements.items():
            stack.enter_context(patch(f"xvmqp.{name}", replacement))
        start = time.perf_counter()
        XVMClassifier(**settings | (changes or {})).fit(X, y)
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


def rows(modules, repeats):
    for module, fit, plain, settings in SPEEDUPS:
        if module in modules:
            pairs = [(fit_seconds(fit, {}), fit_seconds(fit, plain, settings)) for _ in repeats]
            yield row(module, fit, pairs)
    if "scans.py" in modules:
        pairs = [(scan_seconds(scans.lowest), scan_seconds(lowest_float)) for _ in repeats]
        yield row("scans.py", "the scan alone, of 2,048 points", pairs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", default=[*(s.module for s in SPEEDUPS), "scans.py"])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    found = list(rows(arguments.modules, range(arguments.repeats)))
    print_table(("module", "work", "with it, s", "without, s", "gain"), found)
