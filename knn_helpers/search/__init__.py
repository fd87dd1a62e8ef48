"""The one neighbour search."""

import numpy as np
from numpy.typing import ArrayLike

from ..checks import Array, as_train_and_test, as_training_rows, check_count


def nearest_neighbors(trainX: ArrayLike, testX: ArrayLike, k: int) -> tuple[Array, Array]:
    """Find the k training rows nearest to each test row."""
    train, test = as_train_and_test(trainX, testX)
    k = check_count(k, "k", len(train))
    train = train.astype(float)
    norms = np.square(train).sum(1)
    indices, distances = np.empty((len(test), k), np.intp), np.empty((len(test), k))
    for start in range(0, len(test), 256):
        block = test[start : start + 256].astype(float)
        rough = norms - 2 * block @ train.T
        slack = 1e-11 * (norms.max() + np.square(block).sum(1))
        for i, row in enumerate(rough):
            near = np.flatnonzero(row <= np.partition(row, k - 1)[k - 1] + slack[i])
            exact = np.square(train[near] - block[i]).sum(1)
            best = np.argsort(exact, kind="stable")[:k]
            indices[start + i], distances[start + i] = near[best], exact[best]
    return indices, distances


def nearest_others(trainX: ArrayLike, k: int) -> tuple[Array, Array]:
    """Find each training row's k nearest neighbours among the other rows."""
    train = as_training_rows(trainX)
    k = check_count(k, "k", len(train) - 1)
    indices, distances = nearest_neighbors(train, train, k + 1)
    others = indices != np.arange(len(train))[:, None]
    # A row with many earlier duplicates is not in its own list: drop the last instead.
    others[others.all(axis=1), -1] = False
    return indices[others].reshape(-1, k), distances[others].reshape(-1, k)
