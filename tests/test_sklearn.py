import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from preflearn import PreflearnError
from preflearn.sklearn import PreferenceRanker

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
