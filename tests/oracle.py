"""The rules of the algorithms, written as plainly as possible, for the tests to trust."""

from collections import defaultdict

import numpy as np


def neighbors(train, test, k):
    train = np.array(train, dtype=np.float64, order="C")
    with np.errstate(all="ignore"):
        every = [((train - row) ** 2).sum(axis=1) for row in np.asarray(test, np.float64)]
    every = np.reshape(every, (len(test), len(train)))
    indices = np.argsort(every, axis=1, kind="stable")[:, :k]
    return indices, np.take_along_axis(every, indices, axis=1)


def classify(train, labels, test, k, ties="nearest", weights="uniform"):
    answers = []
    for indices, distances in zip(*neighbors(train, test, k)):
        votes = defaultdict(float)  # in order of each class's nearest member
        for index, distance in zip(indices, distances):
            if weights == "uniform":
                votes[labels[index]] += 1
            elif distances[0] == 0:
                votes[labels[index]] += distance == 0
            else:
                votes[labels[index]] += 1 / np.sqrt(distance)
        tied = [label for label in votes if votes[label] == max(votes.values())]
        answers.append(tied[0] if ties == "nearest" else min(tied))
    return np.array(answers)


def hart(train, labels, order, passes):
    kept = [order[0]]
    for _ in range(passes):
        before = len(kept)
        for row in order:
            stored = sorted(kept)
            if (
                row not in kept
                and classify(train[stored], labels[stored], train[[row]], 1) != labels[row]
            ):
                kept.append(row)
        if len(kept) == before:
            break
    return sorted(kept)


def line(text):
    """Read "0a 4a 6b" as three rows of one feature, and their labels."""
    words = text.split()
    return np.array([[float(w[:-1])] for w in words]), np.array([w[-1] for w in words])
