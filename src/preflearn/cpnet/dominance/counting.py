"""Refute by counting: a variable can turn only as often as its parents' flips let it.

Parents are taken to flip independently, which can only overstate what is possible. For two-valued
variables in a polytree the count is exact (Brafman and Domshlak, 2003). It is sound in plain nets.
"""

import math
from itertools import product

from preflearn.cpnet.dominance.query import Query, Refutation, Work

_MOST_MOMENTS = 2_000


def refute_by_counting(query: Query) -> Work[Refutation | None]:
    """A variable that cannot end on its better value, if counting shows one."""
    most: dict[int, int] = {}
    for variable, values in query.values.items():
        parents = query.parents(variable)
        if len(values) > 2 or not all(parent in most for parent in parents):
            continue
        if (moments := math.prod(most[parent] + 1 for parent in parents)) <= _MOST_MOMENTS:
            flips = _most_flips(query, variable, [most[parent] for parent in parents])
            most[variable] = flips - (flips + (query.better[variable] != query.worse[variable])) % 2
            if most[variable] < 0:
                return Refutation("counts", (variable,))
            yield 20 + 5 * moments
    return None


def _most_flips(query: Query, variable: int, most: list[int]) -> int:
    """The most flips over all interleavings; a moment is how often each parent has flipped."""
    *starts, start = (
        query.values[each].index(query.worse[each]) for each in (*query.parents(variable), variable)
    )
    table = query.table(variable)
    strides = [math.prod(count + 1 for count in most[axis + 1 :]) for axis in range(len(most))]
    flips: list[int] = []
    for moment in product(*(range(count + 1) for count in most)):
        count = max((flips[-s] for s, done in zip(strides, moment, strict=True) if done), default=0)
        held = ((first + done) % 2 for first, done in zip(starts, moment, strict=True))
        value = (start + count) % 2
        flips.append(count + bool(table[(*held, 1 - value, value)]))
    return flips[-1]
