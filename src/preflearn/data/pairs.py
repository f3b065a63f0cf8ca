"""Answers as pairs of a better and a worse alternative."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.data.numbering import run_bounds, run_starts
from preflearn.data.responses import Responses


@dataclass(frozen=True, eq=False)
class Pairs:
    """Row ``better[i]`` beats row ``worse[i]``, or equals it where ``tie[i]``.

    ``entries`` is (2, pairs): the entries of the responses from which the two sides were taken.
    """

    better: Ints
    worse: Ints
    tie: Bools
    weight: Floats
    sampling_weight: Floats | None = None
    group: Ints | None = None
    task: Ints | None = None
    lines: Ints | None = None
    entries: Ints | None = None

    @classmethod
    def between(cls, responses: Responses, entries: Ints) -> Self:
        """The pairs of the given entries, (2, pairs), of which the first is no worse."""
        better, worse = entries
        task: Ints = responses.task[better]
        rater = responses.rater

        def weights(of_task: Floats) -> Floats:
            # Rated rows with weights of their own meet as often as the product says.
            own = rater is not None and not _belongs_to_raters(of_task, rater)
            return of_task[task] * of_task[worse] if own else of_task[task]

        return cls(
            responses.rows[better],
            responses.rows[worse],
            (responses.tier[better] == responses.tier[worse]) & (rater is None),
            weights(responses.weight),
            None if responses.sampling_weight is None else weights(responses.sampling_weight),
            None if responses.group is None else responses.group[task],
            task,
            responses.line(worse),
            entries,
        )

    def take(self, rows: Ints | Bools) -> Self:
        """The given pairs, which keep their places in the source."""
        own = {name: x[..., rows] for name in PER_PAIR if (x := getattr(self, name)) is not None}
        if self.lines is None:
            own["lines"] = np.arange(len(self.better))[rows]
        return replace(self, **own)

    def responses(self, *, choices: bool) -> Responses:
        """A task for each pair; with ``choices``, one for the pairs that a winner won in a task."""
        count = len(self.better)
        shared: dict[str, Any] = {
            name: getattr(self, name) for name in ("weight", "sampling_weight", "group", "lines")
        }
        beaten = np.stack([np.zeros(count, dtype=bool), ~self.tie], axis=1).ravel()
        rows = np.stack([self.better, self.worse], axis=1).ravel()
        if not choices or self.task is None:
            return Responses(rows, np.arange(0, 2 * count + 1, 2), beaten * 1, beaten, **shared)
        if self.lines is None:
            shared["lines"] = np.arange(count)
        choice, first = self._choices()
        entries = np.flatnonzero(np.stack([first, np.ones(count, dtype=bool)], axis=1))
        pair, beaten = entries // 2, beaten[entries]
        shared = {name: x[pair] for name, x in shared.items() if x is not None}
        return Responses.from_places(rows[entries], choice[pair], beaten * 1, beaten, **shared)

    def _choices(self) -> tuple[Ints, Bools]:
        """Per pair: its choice, and whether it is the one that brings the winner."""
        alone = np.where(self.tie, np.arange(len(self.tie)), -1)
        shared = (self.weight, self.sampling_weight, self.group, alone, self.better, self.task)
        keys = [key for key in shared if key is not None]
        order = np.lexsort([self.worse, *keys])
        # A pair that was taken twice belongs to two choices.
        copy = np.empty_like(order)
        runs = run_bounds(*(key[order] for key in (self.worse, *keys)))[0]
        copy[order] = np.arange(len(order)) - runs
        if copy.any():
            order = np.lexsort([copy, *keys])
        choice, first = np.empty_like(order), np.empty(len(order), dtype=bool)
        first[order] = run_starts(*(key[order] for key in (copy, *keys)))
        choice[order] = np.cumsum(first[order])
        return choice, first


PER_PAIR = tuple(field.name for field in fields(Pairs))


def _belongs_to_raters(weight: Floats, rater: Ints) -> bool:
    of_rater = np.zeros(int(rater.max(initial=0)) + 1)
    of_rater[rater] = weight
    return len(of_rater) > 1 and bool((of_rater[rater] == weight).all())
