"""The rank-ordered logit (Plackett, 1975; Luce, 1959), in O(k) for a ranking of k.

Each tier but the last beats all later entries, the rest. A tier of several has the chance that all
its members do, in any order (Kalbfleisch and Prentice, 1973). The Hessian is a sum of one block a
tier, in its members' differences from the mean of the rest. A block is a diagonal less two outer
products, so it has a root that takes O(k) too.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from preflearn.arrays import Bools, Floats, Ints
from preflearn.compiled import kernel

_LOSS, _GRADIENT, _DIAGONAL, _LAST_DIAGONAL, _SHARE, _SCALE, _FIRST, _SECOND = range(8)
_NODE_SPACING = 0.9  # In the integrand's least standard deviation: the error is about 1e-6.
_NEGLIGIBLE = 14.0  # In log density.
_LARGEST_LOG_ODDS = 200.0


@dataclass(frozen=True, eq=False)
class Rankings:
    """A row for each entry but a task's last: its utility less the next entry's.

    Task t owns the rows ``starts[t]:starts[t + 1]``. ``ends`` marks those that end a tier.
    """

    starts: Ints
    ends: Bools
    weight: Floats

    def __len__(self) -> int:
        return len(self.ends)

    def at(self, rows: Floats) -> "_RankingExpansion":
        """The loss at these rows."""
        return _RankingExpansion(self, rows)


class _RankingExpansion:
    def __init__(self, rankings: Rankings, rows: Floats) -> None:
        self._shape, self._terms = (rankings.starts, rankings.ends), np.zeros((8, len(rows)))
        _expand(*self._shape, rankings.weight, np.ascontiguousarray(rows), self._terms)
        self.loss = float(self._terms[_LOSS].sum())

    def losses(self) -> Floats:
        return np.asarray(self._terms[_LOSS])

    def gradient(self) -> Floats:
        return np.asarray(self._terms[_GRADIENT])

    def diagonal(self) -> Floats:
        return self._terms[_DIAGONAL : _LAST_DIAGONAL + 1]

    def roots(self, columns: NDArray[Any]) -> NDArray[Any]:
        return self._apply(columns, transposed=False)

    def transposed_roots(self, columns: NDArray[Any]) -> NDArray[Any]:
        return self._apply(columns, transposed=True)

    def _apply(self, columns: NDArray[Any], transposed: bool) -> NDArray[Any]:
        result = columns.astype(np.float64, order="C")
        _apply_root(*self._shape, self._terms, transposed, result)
        return result.astype(columns.dtype, copy=False)


@kernel
def _expand(starts: Ints, ends: Bools, weight: Floats, rows: Floats, terms: Floats) -> None:
    """Fill ``terms``. A task's last entry counts as the rest of its last tier, which beats none."""
    losses, gradient, diagonal = terms[_LOSS], terms[_GRADIENT], terms[_DIAGONAL]
    shares, scales, firsts, seconds = terms[_SHARE], terms[_SCALE], terms[_FIRST], terms[_SECOND]
    for task in range(len(weight)):
        first, stop, count = starts[task], starts[task + 1], weight[task]
        # From the worst tier to the best: each member's log odds against the rest, and its share.
        utility, rest, end = 0.0, 0.0, stop
        while end > first:
            begin, top = end - 1, 0.0
            while begin > first and not ends[begin - 1]:
                begin -= 1
            for row in range(end - 1, begin - 1, -1):
                utility += rows[row]
                diagonal[row] = utility - rest
                top = max(top, diagonal[row])
            total = math.exp(-top) if top else 1.0
            for row in range(begin, end):
                shares[row] = math.exp(diagonal[row] - top) if diagonal[row] < top else 1.0
                total += shares[row]
            for row in range(begin, end):
                shares[row] /= total
            gained = top + math.log(total)
            if ends[end - 1] and end - begin > 1:
                losses[begin] = count * _tie(
                    begin, end, diagonal, gradient, scales, firsts, seconds
                )
            elif ends[end - 1]:
                losses[begin] = count * (gained - diagonal[begin])
                gradient[begin], scales[begin] = (
                    1 - shares[begin],
                    shares[begin] * (1 - shares[begin]),
                )
            rest, end = rest + gained, begin
        # From the best to the worst. The earlier tiers' pull on all that is left is ``pull``, and
        # their curvature in an entry that has the share p of it is p (pull - p square).
        pull, square, running, begin = 0.0, 0.0, 0.0, first
        while begin < stop:
            end = begin + 1
            while end < stop and not ends[end - 1]:
                end += 1
            left, own_pull, own_bend, shared, size = 1.0, 0.0, 0.0, 0.0, 0.0
            for row in range(begin, end):
                p, bend, joint = shares[row], scales[row], firsts[row]
                left, own_pull = left - p, own_pull + gradient[row]
                own_bend, shared = own_bend + bend, shared + joint
                running += pull * p - gradient[row]
                gradient[row] = count * running
                diagonal[row] = count * max(bend - joint**2 + p * (pull - p * square), 0.0)
                if end - begin == 1:
                    scales[row] = math.sqrt(count * (bend + pull * p * (1 - p) + 1e-30))
                else:
                    root = math.sqrt(bend + pull * p + 1e-30)
                    scales[row], firsts[row] = root * math.sqrt(count), joint / root
                    seconds[row], size = math.sqrt(pull) * p / root, size + firsts[row] ** 2
            if end - begin > 1:
                _factor(begin, end, size, firsts, seconds)
            left = max(left, 0.0)
            pull = pull * left + own_pull
            square = square * left**2 + own_pull - own_bend + shared**2
            begin = end
        terms[_LAST_DIAGONAL, stop - 1] = count * max(pull - square, 0.0)


@kernel
def _tie(
    begin: int, end: int, log_odds: Floats, pulls: Floats, bends: Floats, joint: Floats, now: Floats
) -> float:
    """Minus the log of ∫ exp(-x) Π (1 - exp(-x odds)) dx, by the trapezoidal rule in log x.

    Writes minus its gradient as ``pulls``. Its Hessian is diag(bends) less the covariance of the
    pulls over x. That is nearly of rank one, and is written as its root ``joint``.
    """
    size, loss = end - begin, 0.0
    for row in range(begin, end):
        loss += max(-_LARGEST_LOG_ODDS - log_odds[row], 0.0)
        log_odds[row] = math.exp(min(max(log_odds[row], -_LARGEST_LOG_ODDS), _LARGEST_LOG_ODDS))
    step = _NODE_SPACING / math.sqrt(size + 1)
    z = math.log(size + 6 * math.sqrt(size) + _NEGLIGIBLE)
    top, density, mass, mean, power = -1e300, 0.0, 0.0, 0.0, 0.0
    while density > top - _NEGLIGIBLE:
        z -= step
        x, product, total = math.exp(z), 1.0, 0.0
        density = z - x
        for row in range(begin, end):
            y = min(x * log_odds[row], 700.0)
            beaten = -math.expm1(-y)
            now[row], product = y * (1 - beaten) / beaten, product * beaten
            total += now[row]
            if product < 1e-100:
                density, product = density + math.log(product), 1.0
        density += math.log(product)
        old, new = (
            (math.exp(top - density), 1.0) if density > top else (1.0, math.exp(density - top))
        )
        top, mass = max(top, density), old * mass + new
        mean, power = old * mean + new * total, old * power + new * total**2
        for row in range(begin, end):
            pulls[row] = old * pulls[row] + new * now[row]
            bends[row] = old * bends[row] + new * now[row] * (x * log_odds[row] + now[row] - 1)
            joint[row] = old * joint[row] + new * now[row] * total
    spread = math.sqrt(max(power / mass - (mean / mass) ** 2, 1e-14))
    for row in range(begin, end):
        pulls[row], bends[row] = pulls[row] / mass, max(bends[row] / mass, 0.0)
        joint[row] = (joint[row] - pulls[row] * mean) / mass / spread
    return loss - top - math.log(mass * step)


@kernel
def _factor(begin: int, end: int, size: float, u: Floats, v: Floats) -> None:
    """Turn I - uuᵀ - vvᵀ, with ``size`` = uᵀu, into RᵀR for R = (I - vvᵀ)(I - uuᵀ), in place."""
    kept, overlap, length = math.sqrt(max(1 - size, 1e-12)), 0.0, 0.0
    for row in range(begin, end):
        u[row] /= math.sqrt(max(1 + kept, size))
        overlap += u[row] * v[row]
    for row in range(begin, end):
        v[row] += u[row] * overlap / kept
        length += v[row] ** 2
    for row in range(begin, end):
        v[row] /= math.sqrt(max(1 + math.sqrt(max(1 - length, 0.0)), length))


@kernel
def _apply_root(
    starts: Ints, ends: Bools, terms: Floats, transposed: bool, columns: Floats
) -> None:
    """In place: each tier's root times its members' differences from the rest, or the transpose."""
    shares, scales, firsts, seconds = terms[_SHARE], terms[_SCALE], terms[_FIRST], terms[_SECOND]
    for column in columns:
        for task in range(len(starts) - 1):
            first, stop = starts[task], starts[task + 1]
            rest, running, begin, end = 0.0, 0.0, first, stop
            while not transposed and end > first:
                begin, moved = end, 0.0
                while begin == end or (begin > first and not ends[begin - 1]):
                    begin -= 1
                    running += column[begin]
                    column[begin] = scales[begin] * (running - rest)
                    moved += shares[begin] * (running - rest)
                if end - begin > 1:
                    _reflect(begin, end, firsts, column)
                    _reflect(begin, end, seconds, column)
                rest, end = rest + moved, begin
            while transposed and begin < stop:
                end, moved = begin + 1, 0.0
                while end < stop and not ends[end - 1]:
                    end += 1
                if end - begin > 1:
                    _reflect(begin, end, seconds, column)
                    _reflect(begin, end, firsts, column)
                for row in range(begin, end):
                    moved += scales[row] * column[row] + shares[row] * rest
                    column[row] = running + moved
                rest, running, begin = rest - moved, running + moved, end


@kernel
def _reflect(begin: int, end: int, way: Floats, column: Floats) -> None:
    along = 0.0
    for row in range(begin, end):
        along += way[row] * column[row]
    for row in range(begin, end):
        column[row] -= way[row] * along
