"""How the outer simplices' priority trades support vectors for errors, on held-out images.

python benchmarks/hybrid_stop.py
"""

from unittest.mock import patch

import numpy as np

from xvmqp import XVMClassifier
from xvmqp.cli.output import print_table
from xvmqp.data import load_mnist

PRIORITIES = (1, 0.3, 0.2, 0.15, 0.1)
TRAINING_ROWS = 50_000  # the other 10,000 training images are held out
K4 = {"kernel": "poly", "degree": 4, "gamma": 1, "normalize": True}


def row(priority, X, y):
    model = XVMClassifier(**K4, eta=1, C=np.inf, stop="hybrid")
    with patch("xvmqp.xchdm.pairs.stage.HYBRID_OUTER_PRIORITY", priority):
        model.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])
    errors = np.sum(model.predict(X[TRAINING_ROWS:]) != y[TRAINING_ROWS:])
    return str(priority), f"{len(model.support_):,}", str(errors)


if __name__ == "__main__":
    X, y = load_mnist()[:2]
    header = "outer priority", "support vectors", "held-out errors"
    print_table(header, [row(priority, X, y) for priority in PRIORITIES])
