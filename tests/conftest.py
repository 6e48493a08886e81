import os

import matplotlib
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def mnist_dir():
    if not os.environ.get("XVMQP_MNIST_DIR"):
        pytest.skip("needs MNIST: set XVMQP_MNIST_DIR to the folder of its four IDX files")
    return os.environ["XVMQP_MNIST_DIR"]
