"""The full data sets, against counts made by an independent exact search."""

import numpy as np
import oracle
import pytest

import knn_helpers as knn

MNIST_KS = [1, *range(9, 100, 10)]


def errors(data, ks, ties):
    return np.round(knn.error_curve(*data, ks, ties=ties) * len(data[3])).tolist()


def test_letter_errors(letters):
    assert errors(letters, [1, 3, 5, 7, 9], "nearest") == [228, 228, 231, 241, 254]
    assert errors(letters, [1, 3, 5, 7, 9], "smallest") == [228, 249, 270, 272, 279]
    assert (knn.leave_one_out(*letters[:2], 1) != letters.train_y).sum() == 677


@pytest.mark.parametrize(
    ("edit", "passes", "rows", "accuracy"),
    [
        (True, None, (1862, 1970), (0.911, 0.920)),
        (True, 1, (1687, 1771), (0.902, 0.914)),
        (False, None, (2493, 2616), (0.919, 0.928)),
        (False, 1, (2165, 2267), (0.908, 0.914)),
    ],
)
def test_letter_condensing_lies_in_the_reference_range(letters, edit, passes, rows, accuracy):
    x, y, test_x, test_y = letters
    kept = [knn.condensedata(x, y, edit=edit, max_passes=passes, seed=s) for s in range(4)]
    scores = [knn.accuracy(knn.testknn(x[i], y[i], test_x, 1), test_y) for i in kept]
    assert rows[0] <= np.mean([len(i) for i in kept]) <= rows[1]
    assert accuracy[0] <= np.mean(scores) <= accuracy[1]


def test_mnist_errors(mnist):
    indices, distances = knn.nearest_neighbors(mnist.train_x, mnist.test_x, 99)
    for ties, expected in {
        "nearest": [283, 309, 331, 365, 398, 428, 455, 482, 504, 528, 543, 554],
        "smallest": [295, 309, 341, 368, 407, 439, 462, 487, 512, 530, 549, 558],
    }.items():
        votes = [
            knn.vote(mnist.train_y, indices[:, :k], distances[:, :k], ties=ties)
            for k in [3, *MNIST_KS]
        ]
        assert [(said != mnist.test_y).sum() for said in votes] == expected
    naive = oracle.neighbors(mnist.train_x, mnist.test_x[::1000], 99)
    np.testing.assert_array_equal((indices[::1000], distances[::1000]), naive)


def test_the_published_mnist_table(mnist):
    part = [array[:n] for array, n in zip(mnist, (6000, 6000, 1000, 1000))]
    published = [96, 91, 108, 123, 134, 136, 143, 149, 158, 166, 171]
    assert errors(part, MNIST_KS, "smallest") == published
    assert errors([*part[:2], *mnist[2:]], [1], "nearest") == [632]
