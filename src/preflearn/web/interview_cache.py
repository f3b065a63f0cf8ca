"""What the server keeps in memory: the interviews in progress, and the last pooled report."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np

from preflearn.elicit.store import Action
from preflearn.elicit.stored_interview import Screen, StoredInterview
from preflearn.elicit.survey import Survey
from preflearn.errors import PreflearnError
from preflearn.progress import quiet

_MOST_INTERVIEWS = 200  # An interview that is dropped is rebuilt from the store when needed.
_AT_ONCE = 2  # More threads would only take the interpreter's lock from each other.


class InterviewCache:
    """Threads may share a cache. It holds nothing that the store does not."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self._kept = lru_cache(_MOST_INTERVIEWS)(
            lambda n: (StoredInterview(survey, n), threading.Lock())
        )
        self._thinking, self._fitting = threading.Semaphore(_AT_ONCE), threading.Lock()
        self._report: tuple[object, str] = (None, "")

    def screen(self, respondent: int) -> Screen:
        """What the respondent should see now."""
        with self._interview(respondent) as stored:
            return stored.screen()

    def act(self, respondent: int, turn: int, action: Action) -> tuple[bool, Screen]:
        """Whether the turn was done in this way, now or before, and what to see next."""
        with self._interview(respondent) as stored:
            return stored.act(turn, action), stored.screen()

    def report(self) -> str:
        """The page of a model of everyone's answers, fitted again only when those have changed."""
        with self._fitting, quiet():
            if not (answers := self.survey.store.answers()):
                raise PreflearnError("nobody has answered")
            if answers != self._report[0]:
                self._report = answers, _pooled_report(self.survey)
            return self._report[1]

    @contextmanager
    def _interview(self, respondent: int) -> Iterator[StoredInterview]:
        stored, lock = self._kept(respondent)
        with lock, self._thinking:
            yield stored


def _pooled_report(survey: Survey) -> str:
    from preflearn.fitting.fit import fit
    from preflearn.report import html

    data, plan = survey.comparisons(), survey.plan
    if plan.model == "cpnet":
        model = fit(data, model="cpnet", seed=plan.seed, max_parents=plan.max_parents)
    else:
        personal = len(data.respondents) > 1
        model = fit(data, plan.model, personal, plan.seed, directions=plan.directions)
    known = np.ones(len(survey.items), dtype=bool)  # A level that nobody has met has no value yet.
    for given, fitted, codes in zip(data.schema, model.schema, survey.items.values.T, strict=True):
        if given.levels != fitted.levels:
            known &= np.isin(codes, [given.levels.index(level) for level in fitted.levels])
    return html(model, survey.items.take(np.flatnonzero(known)))
