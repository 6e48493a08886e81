"""`xvmqp mnist --tuned` on the test set, beside an SVM with the same preprocessing and kernel.

python benchmarks/mnist_tuned.py
"""

import json
import subprocess
import sys

from xvmqp.cli.output import print_table
from xvmqp.experiments.statistics import mcnemar


def run(*options):
    command = [sys.executable, "-m", "xvmqp", "mnist", "--tuned", "--json", "--quiet", *options]
    return json.loads(subprocess.check_output(command))


def compare(seed):
    order = [] if seed is None else ["--shuffle", str(seed)]
    xvm, svm = run(*order), run(*order, "--eta", "0", "--ratio", "0.99")
    cells = [f"{r['errors']} / {r['support_vectors']:,}" for r in (xvm, svm)]
    return " ".join(order) or "as stored", *cells, f"{mcnemar(xvm['wrong'], svm['wrong']):.2g}"


if __name__ == "__main__":
    header = "rows", "XVM errors / support vectors", "SVM", "McNemar's p"
    print_table(header, [compare(seed) for seed in (None, 1, 2, 3, 4, 5)])
