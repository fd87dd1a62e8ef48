"""The grid of experiments: k-NN with and without condensing, for each k and each size."""

from collections.abc import Callable, Iterable
from itertools import product
from time import perf_counter
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .checks import Array, as_labels, as_train_and_test, check_count, seeded
from .condensing import condensedata
from .progress import progress
from .scores import accuracy
from .voting import testknn

Result = TypeVar("Result")


class Experiment(NamedTuple):
    """One cell of the grid. `algorithm` is "knn" or "condensed"."""

    algorithm: str
    k: int
    n: int
    rows_kept: int
    accuracy: float
    condense_seconds: float
    predict_seconds: float


def timed(
    function: Callable[..., Result], *args: object, **options: object
) -> tuple[Result, float]:
    """Call `function`, and return its result and the seconds that it took."""
    start = perf_counter()
    result = function(*args, **options)
    return result, perf_counter() - start


def subsample(rows: int, n: int, seed: int = 0) -> Array:
    """Draw n of the indices below `rows`, without replacement, and return them sorted."""
    n = check_count(n, "n", check_count(rows, "rows"))
    return np.sort(seeded(seed).permutation(rows)[:n])


def run_experiments(
    trainX: ArrayLike,
    trainY: ArrayLike,
    testX: ArrayLike,
    testY: ArrayLike,
    ks: Iterable[int],
    sizes: Iterable[int],
    *,
    seed: int = 0,
) -> list[Experiment]:
    """Run and time both algorithms for each k in `ks` and each training size in `sizes`.

    Experiments of one size use the same `subsample` of the rows and share no work. Where
    condensing leaves fewer than k rows, all of them vote.
    """
    train, test = as_train_and_test(trainX, testX)
    labels = as_labels(trainY, "trainY", len(train))
    truth = as_labels(testY, "testY", len(test))
    sizes = [check_count(n, "each n in sizes", len(train)) for n in sizes]
    ks = [check_count(k, "each k in ks", min(sizes, default=None)) for k in ks]
    grid = list(product(("knn", "condensed"), ks, sizes))
    results = []
    with progress(len(grid), "experiments", "runs") as bar:
        for algorithm, k, n in grid:
            rows = subsample(len(train), n, seed)
            x, y, condensing = train[rows], labels[rows], 0.0
            if algorithm == "condensed":
                kept, condensing = timed(condensedata, x, y, seed=seed)
                x, y = x[kept], y[kept]
            predicted, predicting = timed(testknn, x, y, test, min(k, len(x)))
            score = accuracy(predicted, truth)
            results.append(Experiment(algorithm, k, n, len(x), score, condensing, predicting))
            bar.update()
    return results
