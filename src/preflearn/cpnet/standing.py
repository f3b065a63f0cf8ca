"""How comparisons stand with a net: entailed, merely consistent, or contradicted."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Bools, Ints
from preflearn.clock import deadline_after
from preflearn.cpnet.dominance.batch import at_sight, indifferent, prove_pairs
from preflearn.cpnet.net import CPNet
from preflearn.cpnet.ranking import Ranking
from preflearn.cpnet.variables import MISSING, conform, encode_outcomes
from preflearn.data.comparisons import Comparisons, require_comparisons

if TYPE_CHECKING:
    import polars as pl

STANDINGS = ("entailed", "consistent", "contradicted", "undecided", "incomplete")
ENTAILED, CONSISTENT, CONTRADICTED, UNDECIDED, INCOMPLETE = range(len(STANDINGS))


def agreement(net: CPNet, data: Comparisons, time_limit: float | None = 10.0) -> "pl.DataFrame":
    """For each comparison, its ``row`` in the input and its ``standing``.

    That is ``entailed``; ``contradicted``, if the net entails the reverse or a tie; ``consistent``,
    if it entails neither; ``undecided`` at the time limit; ``incomplete``, if a value is missing;
    or ``tie``.
    """
    import polars as pl

    deadline = deadline_after(time_limit)
    found = standings(net.ranking, *_sides(net, data), deadline)
    words = np.where(data.tie, "tie", np.array(STANDINGS)[found])
    rows = np.arange(len(data)) if data.lines is None else data.lines
    return pl.DataFrame({"row": rows, "standing": words})


def transparently_entails(net: CPNet, data: Comparisons) -> bool:
    """Whether the net transparently entails every strict comparison (the paper's Definition 5).

    Wherever two outcomes differ in a variable, its table must prefer the better outcome's value
    under the parents' values in one of the two. Entailment follows from that.
    """
    better, worse = (side[~data.tie] for side in _sides(net, data))
    return bool(_complete(better, worse).all() and at_sight(net.tables, better, worse)[0].all())


def standings(ranking: Ranking, better: NDArray[Any], worse: NDArray[Any], deadline: float) -> Ints:
    """Per pair of encoded outcomes: a position in `STANDINGS`.

    A net can entail a pair only in the order of its ranking, so each needs one proof at most.
    """
    complete = _complete(better, worse)
    found = np.where(complete, CONSISTENT, INCOMPLETE)
    better, worse = better[complete], worse[complete]
    difference = ranking.totals(better) - ranking.totals(worse)
    turned, strict = difference < 0, difference != 0
    better[turned], worse[turned] = worse[turned], better[turned]
    proven, undecided = prove_pairs(ranking.tables, better[strict], worse[strict], deadline)
    cases = [undecided, proven & turned[strict], proven]
    rows = np.flatnonzero(complete)[strict]
    found[rows] = np.select(cases, [UNDECIDED, CONTRADICTED, ENTAILED], CONSISTENT)
    if ranking.tables.ties:
        level = indifferent(ranking.tables, better, worse) & (better != worse).any(axis=1)
        found[np.flatnonzero(complete)[level]] = CONTRADICTED
    return found


def _sides(net: CPNet, data: Comparisons) -> tuple[Ints, Ints]:
    table = conform(net.variables, net.schema, require_comparisons(data).alternatives, "data")
    outcomes = encode_outcomes(net.variables, table)
    return outcomes[data.better], outcomes[data.worse]


def _complete(better: Ints, worse: Ints) -> Bools:
    return np.asarray((np.minimum(better, worse) != MISSING).all(axis=1))
