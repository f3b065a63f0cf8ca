"""Comparisons as the learners see them: columns of worths, and weighted pairs of rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.data.comparisons import Comparisons
from preflearn.fitting.encoding import Axis
from preflearn.pricing.pricer import Pricer
from preflearn.utility.terms import Members, Shape, combined

_KEPT_VALUES = 4 * 10**6  # Times about 100 bytes: the memory that kept orientations may take.
_KEPT_LEADS = 10**6
_LARGEST_CONDITION = 4
_MOST_CONDITIONS = 120  # Beyond, a number is only high or low: the search costs their square.
_NONE_RIDGE = 1e-4


@dataclass(frozen=True, eq=False)
class Pairs:
    """Row ``better[i]`` beat row ``worse[i]``. A tie is half a win each way.

    Pair i is the ``share[i]`` of comparison ``rows[i]``.
    """

    better: Ints
    worse: Ints
    weight: Floats
    rows: Ints
    share: Floats
    _kept: dict["Basis", Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Comparisons, weight: Floats) -> "Pairs":
        """The comparisons that have a weight."""
        wins, ties = np.flatnonzero(weight > 0), np.flatnonzero(data.tie & (weight > 0))
        rows = np.concatenate([wins, ties])
        share = np.where(data.tie[rows], 0.5, 1.0)
        return cls(
            np.concatenate([data.better[wins], data.worse[ties]]),
            np.concatenate([data.worse[wins], data.better[ties]]),
            weight[rows] * share,
            rows,
            share,
        )

    def weighted(self, weight: Floats) -> "Pairs":
        """The same pairs under other weights for the comparisons."""
        return replace(self, weight=weight[self.rows] * self.share)

    def basis_leads(self, basis: "Basis") -> Floats:
        """The `leads` in a basis's columns. The last basis's are kept, if they are small."""
        leads = self._kept.get(basis)
        if leads is None:
            leads = self.leads(basis.columns)
            self._kept.clear()
            if leads.size <= _KEPT_LEADS:
                self._kept[basis] = leads
        return leads

    def leads(self, columns: Floats) -> Floats:
        """The better side less the worse side, along the last axis."""
        leads = columns.take(self.better, axis=-1)
        leads -= columns.take(self.worse, axis=-1)
        return leads

    def by_alternative(self, amounts: Floats, alternatives: int) -> Floats:
        """The transpose of `leads`: each amount goes to the better side and from the worse."""
        gained = np.bincount(self.better, amounts, alternatives)
        return np.asarray(gained - np.bincount(self.worse, amounts, alternatives), np.float64)


@dataclass(frozen=True, eq=False)
class Basis:
    """The attributes' own columns. ``shapes[j]`` gives attribute j's columns as worths.

    ``columns`` is (columns, alternatives), and ends with one for "none of these" where that is
    offered. ``size`` and ``bend`` are quadratic penalties on the coefficients.
    """

    shapes: list[Floats]
    columns: Floats
    size: Floats
    bend: Floats
    bounded: Bools

    def curves(self, coefficients: Floats) -> list[Floats]:
        """Each attribute's part of the score, at its points."""
        return [coefficients[block] @ shapes for block, shapes in self.blocks]

    def written(self, curves: list[Floats]) -> Floats:
        """The coefficients within bounds that come close to ``curves``, up to constants."""
        point = np.zeros(len(self.columns))
        for (block, _), inverse, curve in zip(self.blocks, self._inverses, curves, strict=True):
            point[block] = curve @ inverse
        return np.where(self.bounded, np.maximum(point, 0), point)

    @cached_property
    def blocks(self) -> list[tuple[slice, Floats]]:
        """Each attribute's columns, with their shapes."""
        ends = np.cumsum([len(shapes) for shapes in self.shapes]).tolist()
        return [(slice(end - len(x), end), x) for end, x in zip(ends, self.shapes, strict=True)]

    @cached_property
    def _inverses(self) -> list[Floats]:
        centred = (shapes - shapes.mean(axis=1, keepdims=True) for shapes in self.shapes)
        return [
            x.T / (np.square(x).sum() or 1.0) if len(x) < 2 else np.linalg.pinv(x, rtol=1e-9)
            for x in centred
        ]


class Source:
    """Factors whose ``shape`` makes interactions. Factor k is ``worths[k]`` of ``owners[k]``.

    ``sign`` is the sign of the interactions' masses; 0 allows either.
    """

    def __init__(
        self,
        sample: "Sample",
        factors: list[tuple[int, Floats]],
        shape: Shape,
        sign: int,
        largest: int | None = None,
    ) -> None:
        self.owners, self.shape, self.sign = [j for j, _ in factors], shape, sign
        self.scales = [sample.axes[j].scale(worths) for j, worths in factors]
        self._declared = {j for j in self.owners if sample.axes[j].direction}
        self._sample, self._factors, self._largest = sample, factors, largest

    @cached_property
    def pricer(self) -> Pricer:
        """The search over sets of factors."""
        return Pricer(self._columns.T, self.shape, self._largest)

    def column(self, members: Members) -> Floats:
        """One interaction's value for every alternative."""
        return combined(self.shape, (self._columns[member] for member in members))

    def allows(self, members: Members, gain: float) -> bool:
        """Two conditions on one attribute are a curve; a cost could undo a declared direction."""
        owners = {self.owners[member] for member in members}
        return len(owners) == len(members) and (gain > 0 or not owners & self._declared)

    @cached_property
    def _columns(self) -> Floats:
        return self._sample.columns(self._factors)


class Sample:
    """Alternatives with the columns that all fits on them share. No column depends on who won."""

    def __init__(self, data: Comparisons, axes: tuple[Axis, ...]) -> None:
        table = data.alternatives
        self.axes, self.size, self.wide = axes, len(table), any(axis.wide for axis in axes)
        self.none, self.values = table.none, np.ascontiguousarray(table.values.T)
        if self.none is not None:
            self.values = np.nan_to_num(self.values)
        self._orientations: dict[bytes, Orientation] = {}

    def columns(self, factors: list[tuple[int, Floats]], *, own: bool = False) -> Floats:
        """For each (attribute, worths at its points), every alternative's worth; 0 for "none"."""
        columns = np.empty((len(factors), self.size))
        for column, (owner, worths) in zip(columns, factors, strict=True):
            axis, values = self.axes[owner], self.values[owner]
            scale = axis.scale(worths)
            column[:] = scale.continued(values) if own and axis.exceeded else scale(values)
        if self.none is not None:
            columns[:, self.none] = 0
        return columns

    def basis(self, curved: bool, fixed: dict[int, Floats]) -> Basis:
        """Lines or curves, and a worth for each level; the ``fixed`` worths are only rescaled."""
        shapes = [
            fixed[j][None] if j in fixed else x.shapes(curved) for j, x in enumerate(self.axes)
        ]
        columns = self.columns(
            [(j, row) for j, rows in enumerate(shapes) for row in rows], own=True
        )
        if self.none is not None:
            columns = np.vstack([columns, self.none])
        size, bend = _NONE_RIDGE * np.eye(len(columns)), np.zeros((len(columns), len(columns)))
        bounded, start = np.zeros(len(columns), dtype=bool), 0
        for j, axis in enumerate(self.axes):
            block = slice(start, start := start + len(shapes[j]))
            size[block, block], bend[block, block] = axis.precisions(len(shapes[j]))
            bounded[block] = j in fixed or axis.direction != 0
        return Basis(shapes, columns, size, bend, bounded)

    @cached_property
    def straight(self) -> Basis:
        """A line for each number and a worth for each level."""
        return self.basis(False, {})

    @cached_property
    def curved(self) -> Basis:
        """A broken line for each number and a worth for each level."""
        return self.basis(True, {})

    @cached_property
    def conditions(self) -> Source:
        """Interactions of conditions such as "is fish" and "is cheap"."""
        each = [axis.conditions(stepped=True) for axis in self.axes]
        if sum(map(len, each)) > _MOST_CONDITIONS:
            each = [axis.conditions(stepped=False) for axis in self.axes]
        factors = [(j, worths) for j, conditions in enumerate(each) for worths in conditions]
        return Source(self, factors, "min", 0, _LARGEST_CONDITION)

    def oriented(self, worths: list[Floats]) -> "Orientation":
        """The orientation with these worths. Folds mostly agree on it, so recent ones are kept."""
        key = np.concatenate(worths).tobytes()
        orientation = self._orientations.get(key) or Orientation(self, worths)
        if (
            key not in self._orientations
            and len(self._orientations) * self.values.size > _KEPT_VALUES
        ):
            self._orientations.clear()
        self._orientations[key] = orientation
        return orientation


class Orientation:
    """One scale an attribute, from its worst value to its best, and the models built on those."""

    def __init__(self, sample: Sample, worths: list[Floats]) -> None:
        self._sample, self._good = sample, list(enumerate(worths))

    @cached_property
    def straight(self) -> Basis:
        """One column an attribute."""
        return self._sample.basis(False, dict(self._good))

    @cached_property
    def curved(self) -> Basis:
        """Curves, beside one column for each wide category."""
        axes = self._sample.axes
        return self._sample.basis(True, {j: worths for j, worths in self._good if axes[j].wide})

    @cached_property
    def choquet(self) -> list[Source]:
        """Minima and maxima. With masses of 0 or more, their sum is monotone."""
        return [Source(self._sample, self._good, shape, 1) for shape in ("min", "max")]

    @cached_property
    def multilinear(self) -> list[Source]:
        """A bonus for being good together, or a cost for being bad together: both are monotone."""
        bad = [(j, 1 - worths) for j, worths in self._good]
        sample = self._sample
        return [Source(sample, self._good, "product", 1), Source(sample, bad, "product", -1)]
