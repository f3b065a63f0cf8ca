"""The answer to a dominance query, in the user's own names and values."""

from collections.abc import Sequence
from dataclasses import dataclass

from preflearn.cpnet.dominance.decide import Unfinished
from preflearn.cpnet.dominance.query import Decision, Refutation
from preflearn.cpnet.variables import Variable
from preflearn.data.attributes import Level
from preflearn.errors import PreflearnError, count_of, list_some

_REASONS = {
    "same": "the two outcomes are the same, and none is preferred to itself",
    "values": "{names} cannot {goal} under any values that its parents can take on the way",
    "counts": "{names} cannot {goal}: its parents cannot change often enough, in a useful order",
    "search": "a full search finds no improving flips that take {names} to their better values",
    "sweeps": "a SAT solver shows that no improving flips take {names} to their better values",
}


@dataclass(frozen=True)
class Proof:
    """``answer`` is True, False, or None when time ran out; ``reason`` says why.

    For a yes, ``flips`` lead from the worse outcome to the better one, each as (name, new value).
    A no does not say that the reverse holds.
    """

    answer: bool | None
    flips: list[tuple[str, Level]]
    reason: str

    def __bool__(self) -> bool:
        if self.answer is None:
            raise PreflearnError(
                f"the query is undecided, so neither true nor false: {self.reason}"
            )
        return self.answer


def as_proof(
    found: Decision | Unfinished,
    variables: Sequence[Variable],
    better: Sequence[int],
    worse: Sequence[int],
) -> Proof:
    """What a search found, as a `Proof`."""
    if isinstance(found, Unfinished):
        return Proof(None, [], _progress(found, variables))
    if isinstance(found, Refutation):
        names = list_some((variables[variable].name for variable in found.variables), 30)
        first = next(iter(found.variables), 0)
        start, end = (variables[first].values[outcome[first]] for outcome in (worse, better))
        reason = _REASONS[found.method].format(names=names, goal=f"go from {start} to {end}")
        return Proof(False, [], reason)
    flips = [(variables[v].name, variables[v].values[value]) for v, value in found]
    reason = f"the better outcome is reached by {count_of(len(flips), 'improving flip')}"
    return Proof(True, flips, reason)


def _progress(found: Unfinished, variables: Sequence[Variable]) -> str:
    reason = f"time ran out with {found.variables:,} of {len(variables):,} variables in play"
    if not found.stuck:
        return reason
    names = list_some((variables[variable].name for variable, _ in found.stuck.most_common()), 5)
    tries = count_of(found.stuck.total(), "attempt")
    return f"{reason}, after {tries} at a sequence of flips, which got stuck at {names}"
