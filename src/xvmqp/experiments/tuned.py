"""The settings of `xvmqp mnist --tuned`, chosen on the training images; see docs/mnist.md."""

from typing import Any

from xvmqp.experiments.pixels import PixelComponents

TUNED_XVM: dict[str, Any] = {
    "eta": 1.0,
    "C": float("inf"),
    "kernel": "poly",
    "degree": 5,
    "gamma": 1.0,
    "coef0": 1.0,
    "normalize": True,
    "ratio": 0.75,
}


def tuned_pixels() -> PixelComponents:
    return PixelComponents(power=0.5, components=80)
