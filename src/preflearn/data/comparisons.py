"""Comparisons: the one form that every layout of choices, rankings and ratings is brought to."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from preflearn.arrays import Bools, Floats, Ints
from preflearn.data.alternatives import Alternatives
from preflearn.data.attributes import Schema, spelling, truth
from preflearn.data.columns import stacked
from preflearn.data.frames import Table, factorised, table_columns
from preflearn.errors import PreflearnError, counted, listed

_PER_COMPARISON = ("better", "worse", "tie", "weight", "sampling_weight", "group", "task", "lines")


class Comparisons:
    """Row i of ``better`` is preferred to row i of ``worse``, or is as good where ``tie[i]``.

    ``weight`` counts how often a comparison was made. ``sampling_weight`` says how much of the
    population it stands for, and adds no evidence. ``group`` is the respondent.

    >>> Comparisons({"price": [20, 25]}, {"price": [30, 40]}, group=["a", "b"])
    Comparisons(2 comparisons, 2 respondents; price)
    """

    alternatives: Alternatives
    better: Ints
    """Rows of ``alternatives``, as is ``worse``."""
    worse: Ints
    tie: Bools
    weight: Floats
    sampling_weight: Floats | None
    group: Ints | None
    """Positions in ``respondents``."""
    respondents: tuple[str, ...]
    task: Ints | None
    """Equal for comparisons that come from one choice or one ranking."""
    lines: Ints | None
    """Each comparison's row in ``source``."""
    source: str
    layout: str
    """``long``, ``wide``, ``pairs``, ``ranking`` or ``ratings``."""
    notes: tuple[str, ...]
    """How the source was read, then what was left out or retyped."""

    def __init__(
        self,
        better: Table,
        worse: Table,
        tie: ArrayLike | None = None,
        weight: ArrayLike | None = None,
        group: ArrayLike | None = None,
        *,
        sampling_weight: ArrayLike | None = None,
    ) -> None:
        alternatives = _both_sides(better, worse)
        count = len(alternatives) // 2
        respondents, codes = ((), None) if group is None else respondent_codes(group, count)
        whole = self.among(
            alternatives,
            np.arange(count),
            np.arange(count, 2 * count),
            tie=None if tie is None else _ties(tie, count),
            weight=None if weight is None else checked_weights("weight", weight, count),
            sampling_weight=(
                None
                if sampling_weight is None
                else checked_weights("sampling_weight", sampling_weight, count)
            ),
            group=codes,
            respondents=respondents,
        )
        vars(self).update(vars(whole))

    @classmethod
    def among(
        cls,
        alternatives: Alternatives,
        better: Ints,
        worse: Ints,
        *,
        tie: Bools | None = None,
        weight: Floats | None = None,
        sampling_weight: Floats | None = None,
        group: Ints | None = None,
        respondents: tuple[str, ...] = (),
        task: Ints | None = None,
        lines: Ints | None = None,
        layout: str = "pairs",
        notes: tuple[str, ...] = (),
        source: str | None = None,
    ) -> Self:
        """Comparisons between rows of one table, from arrays that are already checked."""
        self = cls.__new__(cls)
        self.source = source or alternatives.source
        if not len(better):
            raise PreflearnError(f"{self.source}: there are no comparisons")
        self.alternatives, self.better, self.worse = alternatives, better, worse
        self.tie = np.zeros(len(better), dtype=bool) if tie is None else tie
        self.weight = np.ones(len(better)) if weight is None else weight
        self.sampling_weight, self.group, self.respondents = sampling_weight, group, respondents
        self.task, self.lines, self.layout, self.notes = task, lines, layout, notes
        return self

    def __len__(self) -> int:
        return len(self.better)

    def __repr__(self) -> str:
        people = f", {counted(len(self.respondents), 'respondent')}" if self.respondents else ""
        sizes = counted(len(self), "comparison") + people
        return f"Comparisons({sizes}; {', '.join(self.attributes)})"

    @property
    def attributes(self) -> tuple[str, ...]:
        """The attributes' names."""
        return self.alternatives.attributes

    @property
    def schema(self) -> Schema:
        """The attributes with their kinds and levels."""
        return self.alternatives.schema

    def line(self, comparison: int) -> int:
        """A comparison's row in the file, or its position (from 0) in the tables it came from."""
        return comparison if self.lines is None else int(self.lines[comparison])

    def place(self, comparison: int) -> str:
        """Where a comparison came from, for a message."""
        return f"{self.source}, row {self.line(comparison)}"

    def sides(self) -> tuple[Alternatives, Alternatives]:
        """The better and the worse alternative of each comparison."""
        return self.alternatives.take(self.better), self.alternatives.take(self.worse)

    def who(self) -> NDArray[np.str_] | None:
        """Each comparison's respondent, if known."""
        return None if self.group is None else np.array(self.respondents)[self.group]

    def influence(self) -> Floats:
        """Counts times sampling weights, scaled so that the total is that of the counts."""
        if self.sampling_weight is None:
            return self.weight
        weighted = self.weight * self.sampling_weight
        return weighted * float(self.weight.sum() / (weighted.sum() or 1.0))

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        changed = copy.copy(self)
        vars(changed).update(changes)
        return changed

    def used(self) -> Bools:
        """Per alternative: whether it takes part in a comparison."""
        used = np.zeros(len(self.alternatives), dtype=bool)
        used[self.better] = used[self.worse] = True
        return used

    def compacted(self) -> Self:
        """Without the alternatives that take part in no comparison."""
        if (used := self.used()).all():
            return self
        table, position = self.alternatives.take(np.flatnonzero(used)), np.cumsum(used) - 1
        return self.replace(
            alternatives=table, better=position[self.better], worse=position[self.worse]
        )

    def take(self, rows: Ints | Bools) -> Self:
        """Some of the comparisons, possibly none. They keep their places and all alternatives."""
        fields = {name: getattr(self, name) for name in _PER_COMPARISON}
        if self.lines is None:
            fields["lines"] = np.arange(len(self))
        return self.replace(**{name: x[rows] for name, x in fields.items() if x is not None})


def require_comparisons(data: object) -> Comparisons:
    """Refuse anything but `Comparisons`, saying how to get them."""
    if not isinstance(data, Comparisons):
        raise PreflearnError(
            f"expected comparisons, got {type(data).__name__}: "
            "make them with preflearn.read(...) or preflearn.Comparisons(better, worse)"
        )
    return data


def respondent_codes(group: ArrayLike, count: int) -> tuple[tuple[str, ...], Ints]:
    """The distinct respondents as text, and each entry's position among them."""
    labels, codes = factorised(_entries("group", group, count))
    if (codes < 0).any():
        raise PreflearnError(f"group, row {int(codes.argmin())}: the respondent is missing")
    names, merged = np.unique([spelling(label) for label in labels], return_inverse=True)
    return tuple(names.tolist()), merged[codes]


def _both_sides(better: Table, worse: Table) -> Alternatives:
    first, second = table_columns(better, None, "better"), table_columns(worse, None, "worse")
    others = {column.attribute.name: column for column in second}
    if odd := others.keys() ^ {column.attribute.name for column in first}:
        raise PreflearnError(
            f"better and worse must have the same columns; one lacks {listed(sorted(odd))}"
        )
    count = len(first[0].values)
    if count != len(second[0].values):
        raise PreflearnError(f"better has {count:,} rows, but worse has {len(second[0].values):,}")

    def place(row: int) -> str:
        return f"{'better' if row < count else 'worse'}, row {row % count}"

    columns = [stacked(column, others[column.attribute.name], place) for column in first]
    both = Alternatives.from_columns(columns, "the comparisons")
    return Alternatives(both.schema, both.values, both.source, lines=np.tile(np.arange(count), 2))


def _entries(name: str, entries: ArrayLike, count: int) -> Any:
    array = np.asarray(entries, dtype=object if isinstance(entries, list | tuple) else None)
    if array.shape != (count,):
        raise PreflearnError(
            f"{name} needs one entry for each of {count:,} rows; got {array.size:,}"
        )
    return array


def _ties(tie: ArrayLike, count: int) -> Bools:
    labels, codes = factorised(_entries("tie", tie, count))
    truths = [truth(label) for label in labels] + [None]
    if (unclear := np.array([says is None for says in truths])[codes]).any():
        raise PreflearnError(f"tie, row {int(unclear.argmax())}: expected true or false")
    return np.array(truths, dtype=bool)[codes]


def checked_weights(name: str, weight: ArrayLike, count: int) -> Floats:
    """``count`` numbers of 0 or more, not all 0."""
    entries = _entries(name, weight, count)
    try:
        weights: Floats = entries.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise PreflearnError(f"{name} must hold numbers: {error}") from None
    if (wrong := ~(np.isfinite(weights) & (weights >= 0))).any():
        row = int(wrong.argmax())
        raise PreflearnError(f"{name}, row {row}: {weights[row]} is not a number of 0 or more")
    if count and not weights.any():
        raise PreflearnError(f"every {name} is 0, so there are no comparisons")
    return weights
