"""The definition of distance."""

import numpy as np

from ..checks import Array


def squared_distances(a: Array, b: Array) -> Array:
    """Subtract, square and sum along the last axis, in float64."""
    with np.errstate(over="ignore", under="ignore"):
        difference = np.subtract(a, b, dtype=np.float64, order="C")
        return np.square(difference, out=difference).sum(axis=-1)
