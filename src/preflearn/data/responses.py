"""Responses as they were given: choices, rankings, best and worst, ties, and ratings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preflearn.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Responses:
    """Tasks laid end to end. Task t owns the entries ``starts[t]:starts[t + 1]``, best first.

    Per entry: ``rows`` is its row among the alternatives, and ``tier`` its place in its task,
    counting 0, 1, 2 without gaps. Entries of one tier are tied, unless they are ``unranked``:
    offered, but given no place among themselves.

    | Response             | ``tier``   | ``unranked`` |
    |----------------------|------------|--------------|
    | a choice among three | 0, 1, 1    | F, T, T      |
    | a pair; a tie        | 0, 1; 0, 0 | F, T; F, F   |
    | a ranking with a tie | 0, 1, 1, 2 | F, F, F, F   |
    | the top two of four  | 0, 1, 2, 2 | F, F, T, T   |
    | best and worst       | 0, 1, 1, 2 | F, T, T, F   |

    Per task: ``weight`` is a count, ``sampling_weight`` the population that it stands for,
    ``group`` the respondent, and ``lines`` its row in the source.

    Ratings are tasks of one entry each, with their values in ``rating``. Two ratings can be
    compared only where their ``rater`` is equal.
    """

    rows: Ints
    starts: Ints
    tier: Ints
    unranked: Bools
    weight: Floats
    sampling_weight: Floats | None = None
    group: Ints | None = None
    lines: Ints | None = None
    rating: Floats | None = None
    rater: Ints | None = None

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sizes(self) -> Ints:
        """Per task: how many alternatives it offered."""
        return np.diff(self.starts)

    @cached_property
    def task(self) -> Ints:
        """Per entry: its task."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def influence(self) -> Floats:
        """Counts times sampling weights, scaled so that the total is that of the counts."""
        if self.sampling_weight is None:
            return self.weight
        weighted = self.weight * self.sampling_weight
        return weighted * float(self.weight.sum() / (weighted.sum() or 1.0))
