import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from preflearn import PreflearnError
from preflearn.sklearn import PreferenceClassifier, PreferenceRanker

X = pd.DataFrame(np.random.default_rng(0).random((200, 3)), columns=["a", "b", "c"])
GROUPS = np.arange(200) // 10
RATINGS = np.minimum(X["a"], X["b"]) + 0.1 * X["c"]


def test_it_clones_pickles_and_refuses_to_predict_unfitted():
    ranker = PreferenceRanker("additive", seed=3).fit(X, RATINGS)
    assert ranker.feature_names_in_.tolist() == ["a", "b", "c"]
    assert pickle.loads(pickle.dumps(ranker)).predict(X).tolist() == ranker.predict(X).tolist()
    assert clone(ranker).get_params() == ranker.get_params()
    with pytest.raises(NotFittedError):
        clone(ranker).predict(X)


def test_it_ends_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), PreferenceRanker("choquet"))
    assert cross_val_score(pipeline, X, RATINGS, cv=2).min() > 0.95


def test_it_takes_an_encoders_sparse_output_and_targets_held_as_objects():
    colours = [["red"], ["blue"]] * 10
    pipeline = make_pipeline(OneHotEncoder(), PreferenceRanker("additive"))
    ratings = np.array([2, 1] * 10, dtype=object)
    assert pipeline.fit(colours, ratings).score(colours, ratings) == 1


def test_a_grid_search_routes_groups_and_finds_the_family():
    shifted = RATINGS + 10 * GROUPS  # Only ratings within a group can be compared.
    with sklearn.config_context(enable_metadata_routing=True):
        grid = {"model": ["additive", "choquet"]}
        search = GridSearchCV(PreferenceRanker(), grid, cv=GroupKFold(2))
        search.fit(X, shifted, groups=GROUPS)
    assert search.best_params_ == {"model": "choquet"}
    assert search.best_score_ > 0.95


def test_bad_targets_are_named():
    with pytest.raises(PreflearnError, match="one number for each of the 200 rows"):
        PreferenceRanker().fit(X, RATINGS[:5])


ORDER = ["poor", "fair", "good"]
GRADES = pd.qcut(RATINGS, 3, ORDER)


def test_the_classifier_takes_an_order_from_numbers_a_categorical_or_its_setting():
    numbers = PreferenceClassifier("choquet").fit(X, GRADES.cat.codes)
    assert numbers.score(X, GRADES.cat.codes) > 0.95
    for sorter, y in (
        (PreferenceClassifier("choquet"), GRADES),
        (clone(PreferenceClassifier("choquet", order=ORDER)), GRADES.tolist()),
    ):
        chances = pickle.loads(pickle.dumps(sorter.fit(X, y))).predict_proba(X)
        assert sorter.classes_.tolist() == sorted(ORDER)
        assert chances == pytest.approx(numbers.predict_proba(X)[:, [1, 2, 0]])
        assert sorter.predict(X).tolist() == [ORDER[k] for k in numbers.predict(X)]
        assert log_loss(list(y), chances) < 0.2


def test_the_classifier_ends_a_pipeline_with_two_classes_however_rare():
    pipeline = make_pipeline(StandardScaler(), PreferenceClassifier("additive"))
    assert cross_val_score(pipeline, X, X["a"] > 0.5, cv=2, scoring="roc_auc").min() > 0.98
    assert pipeline.fit(X, np.arange(200) == 0).predict(X[:1]).tolist() == [False]


@pytest.mark.parametrize(
    ("order", "y", "message"),
    [
        (None, GRADES.tolist(), "have no order"),
        (ORDER[:2], GRADES, "does not hold good"),
        (None, RATINGS, "it has 200"),
        (None, [1, 2, None, np.nan] * 50, "one class for each"),
    ],
)
def test_bad_classes_are_named(order, y, message):
    with pytest.raises(PreflearnError, match=message):
        PreferenceClassifier(order=order).fit(X, y)
