"""From neighbours to a predicted label."""

import numpy as np
from numpy.typing import ArrayLike

from .checks import (
    Array,
    as_labels,
    as_train_and_test,
    as_training_rows,
    check_choice,
    shaped_like,
)
from .search import nearest_neighbors, nearest_others

TIES = ("nearest", "smallest")
WEIGHTS = ("uniform", "distance")
VOTES_AT_ONCE = 1 << 16


def testknn(
    trainX: ArrayLike,
    trainY: ArrayLike,
    testX: ArrayLike,
    k: int,
    *,
    ties: str = "nearest",
    weights: str = "uniform",
) -> Array:
    """Label each test row by a vote of its k nearest training rows.

    Parameters
    ----------
    trainX : (nTrain, d) real numbers
    trainY : (nTrain,) or (nTrain, 1) strings or numbers
    testX : (nTest, d) real numbers
    k : from 1 to nTrain
    ties : "nearest" gives a tied vote to the class with the nearest member,
        "smallest" to the smallest label.
    weights : "uniform" is one vote each. "distance" weighs a vote by 1/distance, and
        if some neighbours are at distance zero, only they vote.

    Returns
    -------
    testY : (nTest,) or (nTest, 1), as `trainY` is
    """
    check_rules(ties, weights)
    train, test = as_train_and_test(trainX, testX)
    as_labels(trainY, "trainY", len(train))  # fail before the search, not after it
    return vote(trainY, *nearest_neighbors(train, test, k), ties=ties, weights=weights)


# pytest would take the name for a test, in any test file that imports it.
testknn.__test__ = False  # type: ignore[attr-defined]


def leave_one_out(
    trainX: ArrayLike,
    trainY: ArrayLike,
    k: int,
    *,
    ties: str = "nearest",
    weights: str = "uniform",
) -> Array:
    """Label each training row by a vote of its k nearest *other* rows.

    The arguments are those of `testknn`, with k below nTrain. The result has the shape
    of `trainY`.
    """
    check_rules(ties, weights)
    train = as_training_rows(trainX)
    as_labels(trainY, "trainY", len(train))
    return vote(trainY, *nearest_others(train, k), ties=ties, weights=weights)


def vote(
    trainY: ArrayLike,
    indices: ArrayLike,
    squared_distances: ArrayLike,
    *,
    ties: str = "nearest",
    weights: str = "uniform",
) -> Array:
    """Count the votes of neighbours that were already found.

    Parameters
    ----------
    trainY : (nTrain,) or (nTrain, 1) labels
    indices, squared_distances : (nTest, k), nearest first, as from `nearest_neighbors`
    ties, weights : as in `testknn`

    Returns
    -------
    testY : (nTest,) or (nTest, 1), as `trainY` is
    """
    check_rules(ties, weights)
    classes, codes = np.unique(as_labels(trainY, "trainY"), return_inverse=True)
    near, distances = np.asarray(indices), np.asarray(squared_distances)
    if near.ndim != 2 or near.shape != distances.shape or near.shape[1] == 0:
        raise ValueError(
            "indices and squared_distances must both have shape (nTest, k), "
            f"not {near.shape} and {distances.shape}"
        )
    if near.dtype.kind not in "iu" or ((near < 0) | (near >= len(codes))).any():
        raise ValueError(f"indices must be integers from 0 to {len(codes) - 1}")
    winners = np.empty(len(near), dtype=np.intp)
    step = max(1, VOTES_AT_ONCE // near.shape[1])
    for start in range(0, len(near), step):
        block = slice(start, start + step)
        strength = vote_strength(distances[block], weights)
        winners[block] = _winners(codes[near[block]], strength, len(classes), ties)
    return shaped_like(classes[winners], trainY)


def vote_strength(squared_distances: Array, weights: str) -> Array:
    """Return the weight of each neighbour's vote, shape (nTest, k)."""
    if weights == "uniform":
        return np.ones(squared_distances.shape)
    touching = squared_distances == 0
    inverse = 1 / np.sqrt(np.where(touching, 1, squared_distances))
    return np.where(touching.any(axis=1, keepdims=True), touching, inverse)


def check_rules(ties: str, weights: str) -> None:
    """Refuse an unknown tie rule or weighting."""
    check_choice(ties, "ties", TIES)
    check_choice(weights, "weights", WEIGHTS)


def _winners(codes: Array, strength: Array, n_classes: int, ties: str) -> Array:
    # One ballot box for each (query, class) pair that occurs, so that the work does not
    # grow with the number of classes. `support` is the total of each neighbour's class.
    queries = np.arange(len(codes))
    _, box = np.unique((queries[:, None] * n_classes + codes).ravel(), return_inverse=True)
    support = np.bincount(box, strength.ravel())[box].reshape(codes.shape)
    leading = support == support.max(axis=1, keepdims=True)
    if ties == "nearest":
        return codes[queries, leading.argmax(axis=1)]
    return np.where(leading, codes, n_classes).min(axis=1)
