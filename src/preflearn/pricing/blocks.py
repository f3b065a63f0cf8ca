"""Pricing for more alternatives than fit in memory as columns: gains add up over blocks."""

from collections.abc import Callable, Sequence

import numpy as np

from preflearn.arrays import Floats
from preflearn.pricing import kernels
from preflearn.utility.sets import largest, membership
from preflearn.utility.terms import Members, Shape

_BLOCK = 1 << 14
_GROUP = 4


def best_extensions(
    columns: Callable[[slice], Floats],
    shape: Shape,
    weights: Floats,
    seeds: Sequence[Members],
    threshold: float,
    count: int,
    signed: bool,
) -> list[tuple[Members, float]]:
    """As `Pricer.near`, over all pairs and the seeds with one more member.

    ``columns`` gives (attributes, alternatives) for a slice of the alternatives.
    """
    width = len(columns(slice(1)))
    bases = [*((j,) for j in range(width)), *sorted(set(seeds))]
    held = membership(bases, width)
    # A pair is reached from its first member alone, so later singles skip the earlier columns.
    groups = [(slice(j, min(j + _GROUP, width)), j) for j in range(0, width, _GROUP)]
    groups.append((slice(width, None), 0))
    parts = [(held[rows, j:].copy(), np.zeros(held[rows, j:].shape)) for rows, j in groups]
    for start in range(0, len(weights), _BLOCK):
        values, own = columns(slice(start, start + _BLOCK)), weights[start : start + _BLOCK]
        if shape == "max":  # max(x) = 1 - min(1 - x)
            values, own = 1 - values, -own
        for (_, j), (some, sums) in zip(groups, parts, strict=True):
            kernels.extension_gains(values[j:], own, some, shape == "product", kernels.tile(), sums)
    gains = np.zeros(held.shape)
    for (rows, j), (_, sums) in zip(groups, parts, strict=True):
        gains[rows, j:], held[rows, :j] = sums, True
    gains += weights.sum() * (shape == "max")
    sizes = np.where(held, -np.inf, np.abs(gains) if signed else gains).ravel()
    places = sorted(largest(sizes, threshold, 3 * count).tolist(), key=lambda x: -sizes[x])
    found = {tuple(sorted((*bases[x // width], x % width))): gains.flat[x] for x in places}
    return list(found.items())[:count]
