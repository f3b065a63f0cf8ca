"""Online learning: predict each arriving comparison, then learn from it, and count the mistakes."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol, Self

from preflearn.arrays import Floats
from preflearn.data.alternatives import Alternatives, as_alternatives
from preflearn.data.attributes import Schema
from preflearn.data.comparisons import Comparisons, require_comparisons
from preflearn.data.frames import Table
from preflearn.elicit.online_scoring import scoring_learner
from preflearn.elicit.plan import Plan
from preflearn.errors import PreflearnError, count_of, require_choice
from preflearn.model import Model
from preflearn.progress import advance
from preflearn.utility.families import FAMILIES


class UpdateRule(Protocol):
    """Learns one family of models online. Outcomes are rows of held values."""

    def observe(self, first: Floats, second: Floats, verdict: int | None) -> int:
        """Predict, then learn ``verdict`` unless it is None.

        Each is +1 if the first wins and -1 if the second does; 0 is no prediction, or a tie.
        """

    def model(self) -> Model:
        """The model so far."""


@dataclass(frozen=True)
class Stretch:
    """The mistakes among the comparisons ``first`` to ``last``, counted from 1."""

    first: int
    last: int
    mistakes: int

    @property
    def size(self) -> int:
        """How many comparisons it holds."""
        return self.last - self.first + 1


class OnlineLearner:
    """Predicts each comparison before it sees the answer, whatever the order of arrival.

    ``items`` only shows the attributes, with their levels and rough ranges. ``seen`` counts the
    comparisons that had a winner, and ``mistakes`` those among them whose winner was not
    predicted. Ties teach, but count as neither. ``model`` names a family of `fit`; ``auto`` is
    ``gai``, the widest.

    >>> learner = OnlineLearner({"price": [10, 50]}, model="additive")
    >>> learner.observe({"price": 20}, {"price": 30}, +1)
    0
    >>> learner.predict({"price": 45}, {"price": 15}), learner.mistakes
    (-1, 1)
    """

    def __init__(
        self, items: Table, model: str = "auto", seed: int = 0, *, max_parents: int = 3
    ) -> None:
        table = _complete(items, None, "the items")
        if not (table.values != table.values[:1]).any():
            raise PreflearnError(f"{table.source}: two rows must differ, to show the ranges")
        self.plan = Plan(model, seed=seed, max_parents=max_parents)
        self.schema = table.schema
        self.seen = 0
        self.mistaken: list[int] = []
        """For each mistake, how many comparisons with a winner came before it."""
        self._learner = _learner(table, self.plan)

    def __repr__(self) -> str:
        record = f"{count_of(self.mistakes, 'mistake')} in {count_of(self.seen, 'comparison')}"
        return f"OnlineLearner({self.plan.model}; {record})"

    @property
    def mistakes(self) -> int:
        """How many winners were not predicted."""
        return len(self.mistaken)

    @property
    def model(self) -> Model:
        """The model so far."""
        return self._learner.model()

    def record(self, stretches: int = 5) -> list[Stretch]:
        """The mistakes in equal stretches of the comparisons, to show whether they die down."""
        ends = sorted({self.seen * part // stretches for part in range(stretches + 1)})
        made = {end: bisect_left(self.mistaken, end) for end in ends}
        return [Stretch(start + 1, end, made[end] - made[start]) for start, end in pairwise(ends)]

    def predict(self, a: Table, b: Table) -> int:
        """For two alternatives: +1 if ``a`` should win, -1 if ``b``, 0 if it cannot say."""
        return self._learner.observe(self._one(a, "a"), self._one(b, "b"), None)

    def observe(self, a: Table, b: Table, verdict: int) -> int:
        """Learn that ``a`` won (+1), ``b`` won (-1) or they tied (0). Returns the prediction."""
        require_choice("an answer", verdict, (1, -1, 0))
        return self._step(self._one(a, "a"), self._one(b, "b"), int(verdict))

    def follow(self, data: Comparisons) -> Self:
        """Observe comparisons in their order, each once whatever its weight above 0."""
        values = _complete(require_comparisons(data).alternatives, self.schema, data.source).values
        for row in data.weight.nonzero()[0].tolist():
            self._step(values[data.better[row]], values[data.worse[row]], int(not data.tie[row]))
            if not row % 1000:
                advance("Learning", row, len(data))
        return self

    def _step(self, first: Floats, second: Floats, verdict: int) -> int:
        predicted = self._learner.observe(first, second, verdict)
        if verdict:
            if predicted != verdict:
                self.mistaken.append(self.seen)
            self.seen += 1
        return predicted

    def _one(self, table: Table, source: str) -> Floats:
        if getattr(table, "ndim", None) == 1 and not hasattr(table, "keys"):
            table = table[None]
        values = _complete(table, self.schema, source).values
        if len(values) != 1:
            raise PreflearnError(f"{source} must be one alternative; it has {len(values):,} rows")
        row: Floats = values[0]
        return row


def _complete(table: Table, schema: Schema | None, source: str) -> Alternatives:
    alternatives = as_alternatives(table, schema, source)
    if alternatives.none is not None and alternatives.none.any():
        raise PreflearnError(f'{source}: online learning cannot use "none of these"')
    return alternatives.require_complete()


def _learner(items: Alternatives, plan: Plan) -> UpdateRule:
    if plan.model != "cpnet":
        return scoring_learner(items, FAMILIES["gai" if plan.model == "auto" else plan.model])
    from preflearn.elicit.nets.online import NetLearner  # Late: it loads the CP-net learners.

    return NetLearner(items, plan)
