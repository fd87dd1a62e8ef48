"""Rung 4: one thread for each core, each with a block of its own.

BLAS can share a product among the cores, but the passes between products then run on one.
So BLAS is held to one thread, and whole blocks run side by side.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

MOST_THREADS = 8  # each holds a block in memory, and all share one interpreter

# The BLAS setting belongs to the whole process. Searches that change it take turns, so
# that none of them can mistake another's "one thread" for the setting to restore.
_turn = threading.RLock()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def _ignore_float_errors() -> None:
    np.seterr(all="ignore")  # the margins allow for underflow, and NaN marks overflow


@contextmanager
def all_cores() -> Iterator[Map]:
    """Yield a `map` that uses as many threads as BLAS was allowed."""
    with _turn:
        allowed = [library["num_threads"] for library in _blas().info()]
        threads = min(MOST_THREADS, min(allowed, default=os.cpu_count() or 1))
        with _blas().limit(limits=1):
            pool = ThreadPoolExecutor(threads, initializer=_ignore_float_errors)
            try:
                yield pool.map
            finally:
                # After Ctrl-C, this waits only for the blocks that have begun.
                pool.shutdown(cancel_futures=True)
