"""The search against the naive oracle, on every path that it can take."""

from collections import Counter
from contextlib import contextmanager

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from knn_helpers import nearest_neighbors, nearest_others, search
from knn_helpers.search import exact, product, projection, slab

DTYPES = ["?", "u1", "i1", "i2", "u4", "i8", "u8", "f2", "f4", "f8", ">f4", "longdouble"]


def assert_exact(train, test, k):
    indices, distances = nearest_neighbors(train, test, k)
    expected_indices, expected_distances = oracle.neighbors(train, test, k)
    np.testing.assert_array_equal(indices, expected_indices)
    np.testing.assert_array_equal(distances, expected_distances)


@contextmanager
def watched():
    """Count the methods that the slabs choose."""
    taken, build = Counter(), slab.Slab.__init__

    def spy(self, leaders, start, stop, each):
        build(self, leaders, start, stop, each)
        taken["plain" if self.basis is None else "sketched"] += 1
        taken["float64"] += self.table.dtype == np.float64
        taken["float64, sketched"] += self.table.dtype == np.float64 and self.basis is not None
        taken["several products to a block"] += self.batch < min(self.block, len(leaders.test))
        taken["copies dropped"] += len(self.ids) < stop - start
        taken["later slab"] += start > 0
        taken["threads"] += each is not map

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(slab.Slab, "__init__", spy)
        yield taken


@contextmanager
def in_miniature(always_sketch):
    """Shrink every threshold, so that a few hundred rows take the paths of millions."""

    def any_basis(table, probes, reach):
        sample = np.nan_to_num(table[:, :-2], posinf=0, neginf=0)
        return projection.main_directions(sample, max(1, sample.shape[1] // 4))

    small = {
        search: {"SLAB_ROWS": 150, "QUERIES_AT_ONCE": 45, "WORTH_THREADS": 0},
        slab: {"TILE": 64, "PAIRS": 256, "PIECE": 256, "GROUP": 7, "PROBES": 4, "WIDE": 32}
        | {"WORTH_PROBING": 0, "WORTH_SKETCHING": 0, "FEW_QUERIES": 0}
        | ({"basis_that_pays": any_basis, "WIDE": 1} if always_sketch else {}),
        product: {"STACK": 8},
        exact: {"CELLS_AT_ONCE": 100, "LARGEST_TABLE": 300},
    }
    with pytest.MonkeyPatch.context() as patch:
        for module, values in small.items():
            for name, value in values.items():
                patch.setattr(module, name, value)
        yield


def flat(rng, n, d):
    return rng.normal(size=(n, 2)) @ rng.normal(size=(2, d))


KINDS = {
    "gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "flat, so that the bound is tight": flat,
    "flat lattice, full of ties": lambda rng, n, d: (
        rng.integers(-9, 9, (n, 2)) @ rng.integers(-900, 900, (2, d))
    ),
    "bytes": lambda rng, n, d: (flat(rng, n, d) * 60 + 128).clip(0, 255).astype("u1"),
    "float32": lambda rng, n, d: (flat(rng, n, d) + 2e4).astype("f4"),
    "large offset": lambda rng, n, d: 1.7e9 + rng.integers(0, 9, (n, d)),
    "distant clusters": lambda rng, n, d: (
        rng.choice([0, 1e5, 1e9], (n, 1)) + rng.normal(size=(n, d))
    ),
    "mixed scales": lambda rng, n, d: rng.normal(size=(n, d)) * 10.0 ** rng.integers(-9, 9, d),
    "copies": lambda rng, n, d: rng.normal(size=(3, d))[rng.integers(0, 3, n)],
    "constant columns": lambda rng, n, d: flat(rng, n, d) * rng.integers(0, 2, d),
    "huge constant column": lambda rng, n, d: np.c_[flat(rng, n, d), np.full(n, 1e300)],
    "coin flips": lambda rng, n, d: rng.random((n, d)) < 0.5 / d,
    "all equal": lambda rng, n, d: np.full((n, d), 3.5),
    "tiny": lambda rng, n, d: flat(rng, n, d) * rng.choice([1e-21, 1e-23, 1e-45, 1e-161]),
    "huge": lambda rng, n, d: flat(rng, n, d) * rng.choice([1e17, 1e18, 1e38, 1e150]),
    "a few wild rows": lambda rng, n, d: (
        flat(rng, n, d) * rng.choice([1, 1e6, 1e25], (n, 1), p=[0.97, 0.02, 0.01])
    ),
    "beyond 2**53": lambda rng, n, d: rng.integers(0, 4000, (n, d)) + 2**62,
}


def test_every_kind_of_data_on_every_path():
    @settings(max_examples=700)
    @given(
        kind=st.sampled_from(list(KINDS)),
        seed=st.integers(0, 2**32),
        n=st.sampled_from([330, 140, 290, 40, 3, 1]),
        t=st.sampled_from([30, 60, 12, 2, 1]),
        d=st.sampled_from([40, 3, 150, 1]),
        k=st.sampled_from([1, 1, 2, 5, 17, 1000]),
        always_sketch=st.booleans(),
        threads=st.sampled_from([1, 3]),
    )
    def check(kind, seed, n, t, d, k, always_sketch, threads):
        rows = KINDS[kind](np.random.default_rng(seed), n + t, d)
        with in_miniature(always_sketch), threadpool_limits(threads):
            assert_exact(rows[:n], rows[n:], min(k, n))

    with watched() as taken:
        check()
    paths = ["plain", "sketched", "float64", "copies dropped", "later slab", "threads"]
    paths += ["float64, sketched", "several products to a block"]
    assert all(taken[path] >= 10 for path in paths), taken


@settings(max_examples=300)
@given(st.data(), st.sampled_from(DTYPES), st.sampled_from(DTYPES), st.integers(1, 9))
def test_any_values_of_any_two_dtypes(data, train_dtype, test_dtype, d):
    def rows(dtype):
        drawn = np.dtype("f8" if dtype == "longdouble" else dtype)
        finite = {"allow_nan": False, "allow_infinity": False}
        if drawn == "f8":
            finite |= {"min_value": -1e150, "max_value": 1e150}
        shape = st.tuples(st.integers(1, 12), st.just(d))
        return data.draw(arrays(drawn, shape, elements=finite)).astype(dtype)

    train, test = rows(train_dtype), rows(test_dtype)
    assert_exact(train, test, data.draw(st.integers(1, len(train))))


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("gaussian", "plain"),
        ("flat, so that the bound is tight", "sketched"),
        ("distant clusters", "float64"),
        ("copies", "copies dropped"),
    ],
)
def test_at_full_size_the_data_choose_the_path(kind, path):
    rows = KINDS[kind](np.random.default_rng(1), 21_000, 64)
    if kind == "distant clusters":
        rows %= 1e6  # far enough apart for float32 to fail, but not float64
    with watched() as taken:
        indices, distances = nearest_neighbors(rows[:19_000], rows[19_000:], 3)
    assert taken[path] == 1
    expected = oracle.neighbors(rows[:19_000], rows[19_000::40], 3)
    np.testing.assert_array_equal(indices[::40], expected[0])
    np.testing.assert_array_equal(distances[::40], expected[1])


@pytest.mark.parametrize("always_sketch", [False, True])
def test_read_only_strided_and_mapped_arrays(tmp_path, always_sketch):
    rows = flat(np.random.default_rng(2), 400, 80)
    np.save(tmp_path / "rows.npy", rows)
    rows.flags.writeable = False
    mapped = np.load(tmp_path / "rows.npy", mmap_mode="r")
    for form in (rows, rows[::-2, ::2], np.asfortranarray(rows), mapped):
        with in_miniature(always_sketch):
            assert_exact(form[40:], form[:40], 4)


def test_an_answer_does_not_depend_on_the_other_queries():
    rows = np.random.default_rng(3).normal(size=(900, 300))
    together = nearest_neighbors(rows[100:], rows[:100], 5)
    for part in (slice(7, 8), slice(7, 10)):
        alone = nearest_neighbors(rows[100:], rows[part], 5)
        np.testing.assert_array_equal(np.array(alone), np.array(together)[:, part])


def test_agrees_with_scikit_learn_where_nothing_ties():
    train, test = np.split(np.random.default_rng(4).normal(size=(3300, 20)), [3000])
    distances, indices = NearestNeighbors(n_neighbors=7).fit(train).kneighbors(test)
    ours = nearest_neighbors(train, test, 7)
    np.testing.assert_array_equal(ours[0], indices)
    np.testing.assert_allclose(ours[1], distances**2)


def test_nearest_others_leaves_a_row_out_by_index():
    indices, distances = nearest_others([[0], [0], [0], [0], [5]], 2)
    assert indices.tolist() == [[1, 2], [0, 2], [0, 1], [0, 1], [0, 1]]
    assert distances[:, 1].tolist() == [0, 0, 0, 0, 25]


def test_a_distance_that_overflows_is_refused_only_if_it_is_needed():
    train, test = [[0.0], [1e200], [3.0]], [[2.0], [1.0]]
    assert nearest_neighbors(train, test, 2)[0].tolist() == [[2, 0], [0, 2]]
    with pytest.raises(ValueError, match="testX row 0 overflow"):
        nearest_neighbors(train, test, 3)
