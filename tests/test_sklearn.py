import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from knn_helpers import condensedata, testknn
from knn_helpers.sklearn import KNNClassifier

X, Y = load_wine(return_X_y=True)


@parametrize_with_checks(
    [KNNClassifier(), KNNClassifier(4, weights="distance"), KNNClassifier(condense=True)]
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_in_a_pipeline_and_a_grid_search():
    grid = {"knnclassifier__k": [1, 5], "knnclassifier__weights": ["uniform", "distance"]}
    search = GridSearchCV(make_pipeline(StandardScaler(), KNNClassifier()), grid).fit(X, Y)
    assert search.best_score_ > 0.93


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_shares_and_neighbours_are_scikit_learns(weights):
    ours = KNNClassifier(4, weights=weights).fit(X[::2], Y[::2])
    theirs = KNeighborsClassifier(4, weights=weights).fit(X[::2], Y[::2])
    shares = ours.predict_proba(X[1::2])
    np.testing.assert_allclose(shares, theirs.predict_proba(X[1::2]))
    np.testing.assert_array_equal(shares.argmax(axis=1), ours.predict(X[1::2]))
    np.testing.assert_allclose(ours.kneighbors(X[1::2]), theirs.kneighbors(X[1::2]))
    np.testing.assert_allclose(ours.kneighbors(), theirs.kneighbors())


def test_rows_and_classes_can_be_added_on_the_fly():
    model = KNNClassifier(3)
    for part in np.array_split(np.arange(len(X)), 5):
        model.partial_fit(X[part], Y[part])
    assert list(model.classes_) == [0, 1, 2]
    np.testing.assert_array_equal(model.predict(X + 1), testknn(X, Y, X + 1, 3))


def test_condensing_keeps_the_callers_indices():
    model = KNNClassifier(condense=True, seed=3).fit(X, Y)
    np.testing.assert_array_equal(model.indices_, condensedata(X, Y, seed=3))
    model.partial_fit([model.rows_[0], X[0] * 9], [model.labels_[0], 7])
    assert model.indices_[-1] == len(X) + 1 and len(X) not in model.indices_
    assert model.kneighbors([X[0] * 9], return_distance=False) == [[len(X) + 1]]
