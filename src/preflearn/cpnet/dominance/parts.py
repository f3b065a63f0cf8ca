"""Refute a large query by searching small parts of it, around the variables where schedules stick.

A part keeps those variables and their ancestors. If that is too many, the ancestors that flip most
are let loose: they may hold any value at any time. Both steps only make a proof easier, so a no for
the part is a no for the whole.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

from preflearn.cpnet.dominance.exhaustive import cost, exhausted
from preflearn.cpnet.dominance.query import Answer, Query, Refutation, Work
from preflearn.cpnet.dominance.schedules import Tries

_BITS = [1 << power for power in (14, 18, 21, 24, 26, 28, 31)]
_CHEAP_BITS = 1 << 21
_SUSPECTS = 6


def searched(query: Query, tries: Tries) -> Work[Answer]:
    """Search ever larger parts, and the whole as soon as it is as cheap."""
    solved: list[set[int]] = []
    while True:
        # Small parts are tried again before each larger size, since the suspects change.
        for bits in (bits for top in _BITS for bits in _BITS if bits <= top):
            if cost(query) <= min(8 * bits, _BITS[-1]):
                return (yield from exhausted(query))
            for group in _groups(tries, pairs=bits <= _CHEAP_BITS):
                part = _within(query.around(group), group, tries, bits)
                yield 50 + 5 * len(query.values)
                if cost(part) > bits or any(part.values.keys() <= known for known in solved):
                    continue
                if isinstance(answer := (yield from exhausted(part, trace=False)), Refutation):
                    return answer
                solved.append(set(part.values))
        yield 100_000  # Further schedules may name new suspects.


def _groups(tries: Tries, pairs: bool) -> Iterator[Sequence[int]]:
    """The likeliest suspects together, then each alone, then in ``pairs``."""
    suspects = [variable for variable, _ in tries.stuck.most_common()]
    counts = dict.fromkeys(min(count, len(suspects)) for count in (3, 2, _SUSPECTS, len(suspects)))
    yield from (suspects[:count] for count in counts if count > 1)
    yield from ([suspect] for suspect in suspects[:_SUSPECTS])
    yield from combinations(suspects[:_SUSPECTS], 2) if pairs else ()


def _within(part: Query, group: Sequence[int], tries: Tries, bits: int) -> Query:
    others = sorted((v for v in part.values if v not in group), key=tries.most_flips.__getitem__)
    while others and cost(part) > bits:
        if (variable := others.pop()) in part.values:
            part = part.loosened(variable).around(group)
    return part
