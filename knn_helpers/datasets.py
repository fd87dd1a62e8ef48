"""The two data sets of the book."""

import gzip
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .checks import Array

DATA = Path(__file__).parent.parent / "data"


class Split(NamedTuple):
    """Training and test rows, each with its labels."""

    train_x: Array
    train_y: Array
    test_x: Array
    test_y: Array


def load_letters() -> Split:
    """Return Letter Recognition: the first 15,000 rows train, the last 5,000 test."""
    cells = np.loadtxt(DATA / "letter-recognition.data", delimiter=",", dtype="U2")
    x, y = cells[:, 1:].astype(np.int64), cells[:, 0].astype("U1")
    return Split(x[:15_000], y[:15_000], x[15_000:], y[15_000:])


def load_mnist() -> Split:
    """Return MNIST: x is (n, 784) uint8."""
    arrays = []
    for part in ("train", "t10k"):
        for name, skip, shape in (
            ("images-idx3", 16, (-1, 784)),
            ("labels-idx1", 8, (-1,)),
        ):
            raw = gzip.decompress((DATA / "mnist" / f"{part}-{name}-ubyte.gz").read_bytes())
            arrays.append(np.frombuffer(raw, np.uint8, offset=skip).reshape(shape).copy())
    return Split(*arrays)
