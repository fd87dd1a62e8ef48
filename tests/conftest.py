import pytest

from knn_helpers import load_letters, load_mnist


@pytest.fixture(scope="session")
def letters():
    return load_letters()


@pytest.fixture(scope="session")
def mnist():
    return load_mnist()
