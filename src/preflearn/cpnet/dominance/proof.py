"""The answer to a dominance query, in the user's own names and values."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from preflearn.cpnet.dominance.decide import Unfinished
from preflearn.cpnet.dominance.query import Decision, Refutation
from preflearn.cpnet.dominance.steps import strictness
from preflearn.cpnet.moves import Step
from preflearn.cpnet.tables import Tables
from preflearn.cpnet.variables import Variable
from preflearn.data.attributes import Level
from preflearn.errors import PreflearnError, count_of, list_some

_REASONS = {
    "same": "the two outcomes are the same, and none is preferred to itself",
    "indifferent": "the two outcomes are equally good: only indifferent flips lie between them",
    "ranking": "a ranking that satisfies the net does not put it first",
    "values": "{names} cannot {goal} under any values that its parents can take on the way",
    "counts": "{names} cannot {goal}: its parents cannot change often enough, in a useful order",
    "search": "a full search finds no improving flips that take {names} to their better values",
    "sweeps": "a SAT solver shows that no improving flips take {names} to their better values",
}


@dataclass(frozen=True)
class Flip:
    """``variable`` takes ``value``, which is better, or as good if ``indifferent``.

    ``outweighed`` has the new values of less important variables that change in the same step.
    """

    variable: str
    value: Level
    outweighed: dict[str, Level] = field(default_factory=dict)
    indifferent: bool = False

    def __str__(self) -> str:
        others = ", ".join(f"{name} -> {value}" for name, value in self.outweighed.items())
        remark = " (as good)" if self.indifferent else others and f", which outweighs {others}"
        return f"{self.variable} -> {self.value}{remark}"


class Verdict:
    """An answer that is true, false, or neither because time ran out."""

    answer: bool | None
    reason: str

    def __bool__(self) -> bool:
        if self.answer is None:
            raise PreflearnError(
                f"the query is undecided, so neither true nor false: {self.reason}"
            )
        return self.answer


@dataclass(frozen=True)
class Proof(Verdict):
    """``answer`` is True, False, or None when time ran out; ``reason`` says why.

    For a yes, ``flips`` lead from the worse outcome to the better one, each as (name, new value).
    ``steps`` groups them as the net's statements allow them. A no does not say that the reverse
    holds.
    """

    answer: bool | None
    flips: list[tuple[str, Level]]
    reason: str
    steps: list[Flip] = field(default_factory=list)


def as_proof(
    found: Decision | Unfinished,
    variables: Sequence[Variable],
    tables: Tables,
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
    steps = name_steps(found, variables, tables, worse)
    flips = [x for step in steps for x in ((step.variable, step.value), *step.outweighed.items())]
    level = sum(step.indifferent for step in steps)
    reason = f"the better outcome is reached by {count_of(len(steps) - level, 'improving flip')}"
    return Proof(
        True, flips, reason + f" and {count_of(level, 'indifferent one')}" * bool(level), steps
    )


def name_steps(
    steps: Sequence[Step], variables: Sequence[Variable], tables: Tables, start: Sequence[int]
) -> list[Flip]:
    """Steps in the user's own names and values."""
    return [
        Flip(
            variables[variable].name,
            variables[variable].values[value],
            {variables[v].name: variables[v].values[x] for v, x in freed},
            not strict,
        )
        for (variable, value, freed), strict in zip(
            steps, strictness(tables, start, steps), strict=True
        )
    ]


def _progress(found: Unfinished, variables: Sequence[Variable]) -> str:
    reason = f"time ran out with {found.variables:,} of {len(variables):,} variables in play"
    if not found.stuck:
        return reason
    names = list_some((variables[variable].name for variable, _ in found.stuck.most_common()), 5)
    tries = count_of(found.stuck.total(), "attempt")
    return f"{reason}, after {tries} at a sequence of flips, which got stuck at {names}"
