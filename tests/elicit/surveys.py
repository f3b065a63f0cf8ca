"""Stored surveys for tests."""

from contextlib import contextmanager

from preflearn.elicit.items import interview_items
from preflearn.elicit.plan import Plan
from preflearn.elicit.store import Store
from preflearn.elicit.stored_interview import StoredInterview
from preflearn.elicit.survey import Survey, stored_items


@contextmanager
def open_survey(path, table, **plan):
    items = interview_items(table)
    with Store(path, stored_items(items)) as store:
        yield Survey(items, store, Plan(**plan))


def take_turns(survey, name, *actions):
    stored = StoredInterview(survey, survey.store.join(name)[0])
    for action in actions:
        assert stored.act(stored.screen().turn, action)
    return stored
