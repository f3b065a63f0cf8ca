"""Why Algorithm 1 stopped: the variables it could not place, and comparisons that conflict."""

from collections.abc import Callable, Sequence

import numpy as np

from preflearn.arrays import Ints
from preflearn.cpnet.learners.create_cpt import conflict_core
from preflearn.cpnet.learners.evidence import Evidence
from preflearn.cpnet.learners.flips import NOISE
from preflearn.cpnet.learners.swaps import Swaps, likely_parents
from preflearn.cpnet.learners.transparent import Algorithm1, OutOfTimeError
from preflearn.cpnet.tables import MOST_CELLS
from preflearn.errors import PreflearnError, count_of, list_some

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


def how_far(algorithm: Algorithm1, names: Sequence[str]) -> str:
    """The search's state in a sentence."""
    left = list_some(repr(names[variable]) for variable in algorithm.remaining)
    if algorithm.timed_out:
        return (
            f"the search stopped at its time limit of {algorithm.limits.seconds:g} s. It had "
            f"placed {len(algorithm.parent_sets):,} of {len(names):,} variables and tried "
            f"{count_of(algorithm.search.tried, 'set')} of up to "
            f"{count_of(algorithm.most_parents, 'parent')}; {left} remained"
        )
    room = f" and tables of at most {MOST_CELLS:,} entries" if algorithm.too_large else ""
    return (
        f"no net with at most {count_of(algorithm.limits.max_parents, 'parent')} a variable{room} "
        f"entails the comparisons transparently: {left} could not be placed"
    )


def failure(
    algorithm: Algorithm1, names: Sequence[str], source: str, line: Callable[[int], int]
) -> NoNetError:
    """The error for a search that ended without a net. ``line`` numbers the user's rows."""
    sentences, rows = [f"{source}: {how_far(algorithm, names)}."], set()
    try:
        for variable, parents, why in [] if algorithm.timed_out else _suspects(algorithm, names):
            core = _core(algorithm.evidence, variable, parents, algorithm.pause)
            if len(core) and len(sentences) <= _SHOWN:
                own = sorted({line(origin) for origin in algorithm.evidence.origins[core].tolist()})
                rows.update(own)
                sentences.append(f"Rows {list_some(own)} conflict over {names[variable]!r} {why}.")
                if len(sentences) > min(_SHOWN, len(algorithm.remaining)):
                    break
    except OutOfTimeError:
        pass
    more = "time_limit" if algorithm.timed_out else "max_parents"
    if not any("whatever" in sentence for sentence in sentences[1:]):
        sentences.append(f"A larger {more} may help.")
    sentences.append('The method "tolerant" finds the net that agrees with most comparisons.')
    stuck = tuple(names[variable] for variable in algorithm.remaining)
    return NoNetError(" ".join(sentences), stuck, tuple(sorted(rows)), algorithm.timed_out)


def _suspects(
    algorithm: Algorithm1, names: Sequence[str]
) -> list[tuple[int, tuple[int, ...], str]]:
    """Variables with a parent set to show a conflict under, the most damning first."""
    limits, hopeless = algorithm.limits, []
    others: list[tuple[int, tuple[int, ...], str]] = []
    for variable in algorithm.remaining:
        every = (*limits.required[variable], *np.flatnonzero(limits.optional[variable]).tolist())
        if not algorithm.search.passes(variable, every):
            hopeless.append((variable, every, "whatever its parents"))
        elif algorithm.ready(variable) and len(others) < _SHOWN:
            parents = _likeliest(algorithm, variable)
            shown = list_some(repr(names[parent]) for parent in parents)
            why = f"even with its likeliest parents ({shown})" if parents else "without parents"
            others.append((variable, parents, why))
    return hopeless + others


def _likeliest(algorithm: Algorithm1, variable: int) -> tuple[int, ...]:
    limits, placed = algorithm.limits, np.zeros(len(algorithm.evidence.sizes), dtype=bool)
    placed[list(algorithm.parent_sets)] = True
    swaps = Swaps.among(algorithm.evidence, variable)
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
    core = conflict_core(clauses.take(np.arange(len(own.high)) < _SAMPLE), pause)
    return core if len(core) else conflict_core(clauses, pause)
