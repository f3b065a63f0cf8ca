"""Stored surveys for tests."""

from contextlib import contextmanager

from preflearn.elicit.items import interview_items
from preflearn.elicit.plan import Plan
from preflearn.elicit.sitting import Sitting
from preflearn.elicit.store import Store
from preflearn.elicit.survey import Survey, listing


@contextmanager
def opened(path, table, **plan):
    items = interview_items(table)
    with Store(path, listing(items)) as store:
        yield Survey(items, store, Plan(**plan))


def sat(survey, name, *actions):
    sitting = Sitting(survey, survey.store.join(name)[0])
    for action in actions:
        assert sitting.act(sitting.screen().turn, action)
    return sitting
