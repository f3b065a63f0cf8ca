"""Search every outcome at once: a set of outcomes is one long integer, and a flip is a shift."""

import math

import numpy as np

from preflearn.cpnet.dominance.query import Decision, Flip, Query, Refutation, Work


def cost(query: Query) -> int:
    """The bits that the search holds: one for each outcome and each kind of move."""
    sizes = [len(values) for values in query.values.values()]
    return math.prod(sizes) * 2 * sum(size - 1 for size in sizes)


def search_exhaustively(query: Query, trace: bool = True) -> Work[Decision]:
    """Grow the set that the worse outcome reaches. Without ``trace``, a yes has no flips."""
    strides, count = {}, 1
    for variable, values in reversed(query.values.items()):
        strides[variable], count = count, count * len(values)
    start, goal = (
        sum(values.index(outcome[v]) * strides[v] for v, values in query.values.items())
        for outcome in (query.worse, query.better)
    )
    moves = []
    for variable in strides:
        moves += [(step * strides[variable], mask) for step, mask in _moves(query, variable)]
        yield 50 + count / 1000
    reached, known = 1 << start, 0
    while not reached >> goal & 1:
        if reached == known:
            return Refutation("search", tuple(query.values))
        known = reached
        for shift, mask in moves:
            reached |= (reached & mask) << shift if shift > 0 else (reached & mask) >> -shift
        yield len(moves) * count / 6000
    bits = reached.to_bytes(count // 8 + 1, "little")
    return _trace(query, strides, bits, start, goal) if trace else []


def _moves(query: Query, variable: int) -> list[tuple[int, int]]:
    """Each change in the variable's position, with the outcomes where it is an improvement."""
    table, family = query.table(variable), [*query.parents(variable), variable]
    axes = [family.index(each) for each in query.values if each in family]
    size, moves = table.shape[-1], []
    for step in (*range(1 - size, 0), *range(1, size)):
        allowed = np.zeros(table.shape[:-1], dtype=bool)
        allowed[..., max(-step, 0) : size - max(step, 0)] = table.diagonal(-step, -2, -1)
        if allowed.any():
            bits, inner = allowed.transpose(axes), 1
            for each, values in reversed(query.values.items()):
                if each not in family:
                    bits = bits.reshape(-1, inner).repeat(len(values), axis=0)
                inner *= len(values)
            packed = np.packbits(bits, bitorder="little").tobytes()
            moves.append((step, int.from_bytes(packed, "little")))
    return moves


def _trace(
    query: Query, strides: dict[int, int], reached: bytes, start: int, outcome: int
) -> list[Flip]:
    """Walk back through reached outcomes. Flips never loop, so the walk must end at the start."""
    tables = {variable: query.table(variable) for variable in strides}
    flips = []
    while outcome != start:
        held = {v: outcome // stride % len(query.values[v]) for v, stride in strides.items()}
        options = [
            (query.values[v][old] != query.worse[v], v, outcome + (old - held[v]) * strides[v])
            for v, table in tables.items()
            for old in table[(*map(held.get, query.parents(v)), held[v])].nonzero()[0].tolist()
        ]
        _, variable, outcome = min(o for o in options if reached[o[2] >> 3] >> (o[2] & 7) & 1)
        flips.append((variable, query.values[variable][held[variable]]))
    return flips[::-1]
