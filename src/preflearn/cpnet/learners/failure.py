"""Why Algorithm 1 stopped: the variables it could not place, and comparisons that conflict."""

from collections.abc import Callable, Sequence

import numpy as np

from preflearn.arrays import Ints
from preflearn.cpnet.learners.clauses import conflicting
from preflearn.cpnet.learners.counting import Swaps, likely_parents
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.flips import NOISE
from preflearn.cpnet.learners.transparent import OutOfTimeError, Placing
from preflearn.cpnet.tables import MOST_CELLS
from preflearn.errors import PreflearnError, counted, listed

_SHOWN = 3
_SAMPLE = 2_000


class NoNetError(PreflearnError):
    """The transparent learner found no net.

    ``variables`` could not be placed, and the input ``rows`` conflict. With ``timed_out`` a net may
    still exist.
    """

    def __init__(
        self,
        message: str,
        variables: tuple[str, ...] = (),
        rows: tuple[int, ...] = (),
        timed_out: bool = False,
    ) -> None:
        super().__init__(message)
        self.variables, self.rows, self.timed_out = variables, rows, timed_out


def how_far(placing: Placing, names: Sequence[str]) -> str:
    """The search's state in a sentence."""
    left = listed(repr(names[variable]) for variable in placing.remaining)
    if placing.timed_out:
        return (
            f"the search stopped at its time limit of {placing.limits.seconds:g} s. It had placed "
            f"{len(placing.families):,} of {len(names):,} variables and tried "
            f"{counted(placing.search.tried, 'set')} of up to "
            f"{counted(placing.most_parents, 'parent')}; {left} remained"
        )
    room = f" and tables of at most {MOST_CELLS:,} entries" if placing.too_large else ""
    return (
        f"no net with at most {counted(placing.limits.max_parents, 'parent')} a variable{room} "
        f"entails the comparisons transparently: {left} could not be placed"
    )


def failure(
    placing: Placing, names: Sequence[str], source: str, line: Callable[[int], int]
) -> NoNetError:
    """The error for a search that ended without a net. ``line`` numbers the user's rows."""
    sentences, rows = [f"{source}: {how_far(placing, names)}."], set()
    try:
        for variable, parents, why in [] if placing.timed_out else _suspects(placing, names):
            core = _core(placing.evidence, variable, parents, placing.pause)
            if len(core) and len(sentences) <= _SHOWN:
                own = sorted({line(origin) for origin in placing.evidence.origins[core].tolist()})
                rows.update(own)
                sentences.append(f"Rows {listed(own)} conflict over {names[variable]!r} {why}.")
                if len(sentences) > min(_SHOWN, len(placing.remaining)):
                    break
    except OutOfTimeError:
        pass
    more = "time_limit" if placing.timed_out else "max_parents"
    if not any("whatever" in sentence for sentence in sentences[1:]):
        sentences.append(f"A larger {more} may help.")
    sentences.append('The method "tolerant" finds the net that agrees with most comparisons.')
    stuck = tuple(names[variable] for variable in placing.remaining)
    return NoNetError(" ".join(sentences), stuck, tuple(sorted(rows)), placing.timed_out)


def _suspects(placing: Placing, names: Sequence[str]) -> list[tuple[int, tuple[int, ...], str]]:
    """Variables with a parent set to show a conflict under, the most damning first."""
    limits, hopeless = placing.limits, []
    others: list[tuple[int, tuple[int, ...], str]] = []
    for variable in placing.remaining:
        every = (*limits.required[variable], *np.flatnonzero(limits.optional[variable]).tolist())
        if not placing.search.passes(variable, every):
            hopeless.append((variable, every, "whatever its parents"))
        elif placing.ready(variable) and len(others) < _SHOWN:
            parents = _likeliest(placing, variable)
            shown = listed(repr(names[parent]) for parent in parents)
            why = f"even with its likeliest parents ({shown})" if parents else "without parents"
            others.append((variable, parents, why))
    return hopeless + others


def _likeliest(placing: Placing, variable: int) -> tuple[int, ...]:
    limits, placed = placing.limits, np.zeros(len(placing.evidence.sizes), dtype=bool)
    placed[list(placing.families)] = True
    swaps = Swaps.among(placing.evidence, variable)
    optional, required = limits.optional[variable] & placed, limits.required[variable]
    sets, _ = likely_parents(swaps, required, optional, limits.max_parents, NOISE / 10, 10**6)
    return tuple(parent for parent in sets[0].tolist() if parent >= 0)


def _core(
    evidence: Evidence, variable: int, parents: tuple[int, ...], pause: Callable[[], None]
) -> Ints:
    """Settings are numbered as they occur, since those of many parents would overflow."""
    own = evidence.clauses(variable, parents)
    sides = [side[own.comparisons][:, list(parents)] for side in (evidence.better, evidence.worse)]
    settings = np.unique(np.vstack(sides), axis=0, return_inverse=True)[1].reshape(2, -1)
    clauses = own._replace(first=settings[0], second=settings[1])
    core = conflicting(clauses.take(np.arange(len(own.high)) < _SAMPLE), pause)
    return core if len(core) else conflicting(clauses, pause)
