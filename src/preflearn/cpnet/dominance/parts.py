"""Refute a large query by searching small parts of it, around the variables that get stuck.

A part keeps those variables and their ancestors. If that is too many, the ancestors that flip most
are let loose: they may hold any value at any time. Both steps only make a proof easier, so a no for
the part is a no for the whole.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

from preflearn.cpnet.dominance.exhaustive import cost, search_exhaustively
from preflearn.cpnet.dominance.query import Decision, Query, Refutation, Work
from preflearn.cpnet.dominance.schedules import Tries

SMALL = (1 << 14, 1 << 18, 1 << 21)
LARGE = (1 << 24, 1 << 26, 1 << 28, 1 << 31)
"""Sizes of parts, in the bits that their search holds."""

_SUSPECTS = 6


def search_parts(query: Query, tries: Tries, sizes: Sequence[int]) -> Work[Decision]:
    """Search parts of each size in turn, or the whole if it is nearly as cheap."""
    solved: list[set[int]] = []
    while True:
        for bits in sizes:
            if cost(query) <= min(4 * bits, sizes[-1]):
                return (yield from search_exhaustively(query))
            for group in _groups(tries, pairs=bits in SMALL):
                part = _within(query.around(group), group, tries, bits)
                yield 50 + 5 * len(query.values)
                if cost(part) > bits or any(part.values.keys() <= known for known in solved):
                    continue
                if isinstance(
                    answer := (yield from search_exhaustively(part, trace=False)), Refutation
                ):
                    return answer
                solved.append(set(part.values))
        yield 20_000  # Further tries may name new suspects.


def _groups(tries: Tries, pairs: bool) -> Iterator[Sequence[int]]:
    """The likeliest suspects together, then each alone, then in ``pairs``."""
    suspects = [variable for variable, _ in tries.stuck.most_common()]
    counts = dict.fromkeys(min(count, len(suspects)) for count in (3, 2, _SUSPECTS, len(suspects)))
    yield from (suspects[:count] for count in counts if count > 1)
    yield from ([suspect] for suspect in suspects[:_SUSPECTS])
    yield from combinations(suspects[:_SUSPECTS], 2) if pairs else ()


def _within(part: Query, group: Sequence[int], tries: Tries, bits: int) -> Query:
    while cost(part) > bits and (others := [v for v in part.values if v not in group]):
        others.sort(key=tries.most_flips.__getitem__)
        # One at a time, except in large parts, where that would take quadratic time.
        part = part.loosen(others[-1 - len(others) // 40 :]).around(group)
    return part
