"""The scales that a fit may combine: lines, curves, levels, and the conditions in interactions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Real

import numpy as np

from preflearn.arrays import Floats
from preflearn.data.alternatives import Alternatives
from preflearn.data.attributes import Attribute
from preflearn.data.frames import match_names
from preflearn.errors import PreflearnError
from preflearn.utility.values import ValueFunction

Directions = Mapping[str, int]
Ranges = Mapping[str, tuple[float, float]]

MOST_COLUMNS = 1000
WIDE_LEVELS = 60
"""A category with more levels is solved for sparsely, and enters interactions only as a whole."""
_CURVE_SEGMENTS = 8
_ALL_SEGMENTS = 160  # Many numbers share about this many, though each gets 2.
_FENCE = 2.0  # Times the width of the middle 90%: a value further out is an outlier.
_STEPPED_POINTS = 5  # With no more values than this, each step up is a condition.
_QUANTILE_ROWS = 50_000
_LEVEL_SPREAD = 0.5  # That of an evenly split yes/no attribute.


@dataclass(frozen=True, eq=False)
class Axis:
    """What a fit knows of one attribute before it sees who won.

    ``points`` are the knots of a number's curve, or all positions of the levels. ``direction`` is
    the declared one, or 0. ``spread`` is the mean square difference between two values, in units
    of the range. ``exceeded`` says that values lie outside a declared range.
    """

    attribute: Attribute
    points: Floats
    direction: int
    spread: float
    exceeded: bool

    @property
    def wide(self) -> bool:
        """Whether this is a category of very many levels."""
        return not self.attribute.ordered and len(self.points) > WIDE_LEVELS

    @cached_property
    def line(self) -> Floats:
        """Worths at the points that rise evenly from 0 to 1, or fall if less is declared better."""
        rising: Floats = (self.points - self.points[0]) / (float(np.ptp(self.points)) or 1.0)
        return 1 - rising if self.direction < 0 else rising

    @cached_property
    def knots(self) -> tuple[float, ...]:
        """The points as a `ValueFunction` holds them: none for levels."""
        return tuple(self.points.tolist()) if self.attribute.kind == "number" else ()

    def scale(self, worths: Floats) -> ValueFunction:
        """The scale with these worths at the points."""
        return ValueFunction.through(worths, self.knots)

    def shapes(self, curved: bool) -> Floats:
        """The attribute's own columns, as (columns, worths at the points)."""
        size = len(self.points)
        if size < 2 or self.wide:
            return np.zeros((0, size))
        if not self.attribute.ordered:
            return np.eye(size)
        if not curved or size == 2:
            return self.line[None]
        ramps = np.triu(np.ones((size - 1, size)), 1)
        return 1 - ramps if self.direction < 0 else ramps

    def precisions(self, count: int) -> tuple[Floats, Floats]:
        """Quadratic penalties on ``count`` own columns: for their overall size, and for bending."""
        if count < 2 or not self.attribute.ordered:
            return self.spread * np.eye(count), np.zeros((count, count))
        # Each segment's rise is its share of the whole rise, plus the step of a random walk.
        departure = np.eye(count) - np.abs(np.diff(self.line))[:, None]
        return np.full((count, count), self.spread), departure.T @ departure * count

    def worths_along(self, curve: Floats) -> Floats:
        """Worths from 0 to 1 in the order that an additive fit's ``curve`` gives."""
        if not self.attribute.ordered:
            return (curve - float(curve.min())) / float(np.ptp(curve) or 1.0)
        return 1 - self.line if not self.direction and curve[-1] < curve[0] else self.line

    def conditions(self, stepped: bool) -> list[Floats]:
        """Worths that mean "is this level", "is high" or "is low", for interactions."""
        size = len(self.points)
        if size < 2 or self.wide:
            return []
        if not self.attribute.ordered:
            return list(np.eye(size))
        cuts = range(size) if size <= _STEPPED_POINTS else (0, size // 2, size - 1)
        spans = dict.fromkeys([(0, size - 1), *pairwise(cuts if stepped else ())])
        rising = [np.interp(self.points, self.points[list(span)], (0, 1)) for span in spans]
        falling = [1 - worths for worths in rising]
        return {1: rising, -1: falling, 0: rising + falling}[self.direction]


def axes(table: Alternatives, directions: Directions, ranges: Ranges) -> tuple[Axis, ...]:
    """One axis for each attribute of ``table``, with what the user declared."""
    if not isinstance(directions, Mapping) or not isinstance(ranges, Mapping):
        raise PreflearnError("directions and ranges must map attributes' names to their values")
    segments = int(np.clip(_ALL_SEGMENTS // len(table.schema), 2, _CURVE_SEGMENTS))
    declared = {found: directions[name] for name, found in _matched(directions, table).items()}
    spans = {found: ranges[name] for name, found in _matched(ranges, table).items()}
    rows = slice(None) if table.none is None else ~table.none
    found = tuple(
        _axis(x, values[rows], declared.get(x.name), spans.get(x.name), segments)
        for x, values in zip(table.schema, table.values.T, strict=True)
    )
    if (columns := sum(len(axis.shapes(curved=False)) for axis in found)) > MOST_COLUMNS:
        raise PreflearnError(
            f"{table.source}: too many attributes. A fit takes up to {MOST_COLUMNS:,} numbers and "
            f"levels together, and these have {columns:,}. Leave some out with --ignore"
        )
    return found


def _matched(declared: Mapping[str, object], table: Alternatives) -> dict[str, str]:
    return match_names(list(map(str, declared)), table.attributes, table.source)


def _axis(
    attribute: Attribute,
    values: Floats,
    direction: int | None,
    span: tuple[float, float] | None,
    segments: int,
) -> Axis:
    name = attribute.name
    if direction is not None and direction not in (1, -1):
        raise PreflearnError(f"the direction of {name!r} must be +1 or -1; got {direction!r}")
    if direction and not attribute.ordered:
        raise PreflearnError(f"{name!r} is a category: give its levels an order before a direction")
    if span is not None and (attribute.kind != "number" or not _is_range(span)):
        raise PreflearnError(f"the range of {name!r} needs a number's lowest and highest value")
    if attribute.kind != "number":
        points = np.arange(float(len(attribute.levels)))
    else:
        some = np.sort(values[:: len(values) // _QUANTILE_ROWS + 1])
        points = _knots(some, *(_usual_range(values, some) if span is None else span), segments)
    # An outlier counts as the nearest usual value. Beyond a declared range, values stand.
    counted = values.clip(points[0], points[-1]) if span is None else values
    spread = 2 * float(np.var((counted - points[0]) / (np.ptp(points) or 1.0)))
    if not attribute.ordered or np.ptp(counted) == 0:
        spread = _LEVEL_SPREAD
    exceeded = bool(counted.min() < points[0] or counted.max() > points[-1])
    return Axis(attribute, points, direction or 0, spread, exceeded)


def _is_range(span: object) -> bool:
    ends = list(span) if isinstance(span, Iterable) else []
    numbers = len(ends) == 2 and all(isinstance(end, Real) for end in ends)
    return bool(numbers and 0 < ends[1] - ends[0] < np.inf)


def _usual_range(values: Floats, rising: Floats) -> tuple[float, float]:
    """The range without outliers, one of which would squeeze all other worths together."""
    tail = max(len(rising) // 20, 1) if len(rising) >= 20 else 0
    low, high = rising[tail], rising[-1 - tail]
    reach = _FENCE * (high - low) or np.inf
    usual = values[(values >= low - reach) & (values <= high + reach)]
    return float(usual.min()), float(usual.max())


def _knots(rising: Floats, low: float, high: float, segments: int) -> Floats:
    rising = rising.clip(low, high)
    inner = np.unique(rising)
    if len(inner) > segments + 1:
        inner = rising[np.arange(1, segments) * len(rising) // segments]
    return np.unique([low, *inner, high]).astype(np.float64)
