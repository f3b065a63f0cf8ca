"""The learning problem of Herin, Perny and Sokolovska (2023), checked and held as arrays.

    minimise  Σ_strict weight · max(0, margin − Δ) + Σ_ties weight · |Δ| + penalty · Σ |mass|

Δ is the utility difference: the better score less the worse. The masses sum to 1, and those of
single attributes are not penalised.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.data.alternatives import Alternatives
from preflearn.data.attributes import Schema, one_or_many
from preflearn.data.canonical import canonical_pairs
from preflearn.data.comparisons import Comparisons, require_comparisons
from preflearn.errors import PreflearnError, require_choice, require_count, require_size
from preflearn.mobius.notation import typed_set
from preflearn.utility.model import Certificate, ScoringModel
from preflearn.utility.sets import TermKey, interactions
from preflearn.utility.terms import COMBINE, SHAPES, Members, Shape, Term
from preflearn.utility.values import ValueFunction

_NEGLIGIBLE_MASS = 1e-12
_MOST_MARGIN = 1e6


Solution: TypeAlias = Mapping[TermKey, float]
"""The mass of each term in a model."""


def features(columns: Floats, keys: Sequence[TermKey]) -> Floats:
    """Each term's values as (terms, alternatives), from ``columns`` (attributes, alternatives)."""
    values = np.empty((len(keys), columns.shape[1]))
    for row, (shape, members) in zip(values, keys, strict=True):
        COMBINE[shape].reduce(columns.take(members, axis=0), axis=0, out=row)
    return values


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Problem:
    """``values`` is (alternatives, attributes) in [0, 1]; ``better`` and ``worse`` are its rows.

    Comparisons without weight are left out. The others are in an order that depends only on their
    content; ``rows`` are their positions in the data.
    ``max_size`` is the most attributes in a term. ``value_functions`` made the values, if any did.
    """

    schema: Schema
    values: Floats
    better: Ints
    worse: Ints
    tie: Bools
    weight: Floats
    rows: Ints
    shapes: tuple[Shape, ...]
    penalty: float
    margin: float
    max_size: int
    value_functions: tuple[ValueFunction, ...] = ()

    @classmethod
    def of(
        cls,
        data: Comparisons,
        shape: Shape | Sequence[Shape] = "min",
        penalty: float = 1.0,
        margin: float = 0.05,
        max_size: int | None = None,
        rescale: bool = False,
        lower: Collection[str] = (),
    ) -> Self:
        """Check the data and the settings, which are those of `solve`."""
        data, shapes = require_comparisons(data), _shapes(shape)
        if max_size is not None:
            require_count("max_size", max_size, 1)
        if require_size("margin", margin) > _MOST_MARGIN:
            raise PreflearnError(f"margin must be at most {_MOST_MARGIN:,.0f}; got {margin!r}")
        if not (weight := data.influence()).any():
            raise PreflearnError(f"{data.source}: there are no comparisons")
        data = data.replace(lines=np.arange(len(data))).take(weight > 0)
        used = _numbers(data.alternatives.take(np.unique([data.better, data.worse])))
        falling = typed_set(() if lower is None else lower, used.attributes)
        value_functions = (
            _linear_value_functions(data.alternatives, falling) if rescale or falling else ()
        )
        unit_values(used, value_functions)  # Names the first fault in the user's own order.
        data, width = canonical_pairs(data), len(data.schema)
        assert data.lines is not None
        return cls(
            schema=data.schema,
            values=unit_values(data.alternatives, value_functions),
            better=data.better,
            worse=data.worse,
            tie=data.tie,
            weight=weight[data.lines],
            rows=data.lines,
            shapes=shapes,
            penalty=require_size("penalty", penalty),
            margin=float(margin),
            max_size=min(int(max_size or width), width),
            value_functions=value_functions,
        )

    @property
    def width(self) -> int:
        """The number of attributes."""
        return len(self.schema)

    @property
    def names(self) -> tuple[str, ...]:
        """The attributes' names."""
        return tuple(attribute.name for attribute in self.schema)

    @property
    def singletons(self) -> list[TermKey]:
        """Each attribute's own term."""
        return [TermKey(self.shapes[0], (j,)) for j in range(self.width)]

    @property
    def targets(self) -> Floats:
        """The utility difference that each comparison asks for."""
        return np.where(self.tie, 0.0, self.margin)

    @cached_property
    def unit(self) -> float:
        """The median weight, which sets the tolerances. A few huge weights would blunt a mean."""
        return float(np.quantile(self.weight, 0.5, method="lower"))

    @cached_property
    def columns(self) -> Floats:
        """The values as (attributes, alternatives)."""
        return np.ascontiguousarray(self.values.T)

    def interactions(self) -> list[TermKey]:
        """Every other term. There may be very many."""
        sets = list(interactions(self.width, self.max_size))
        return [TermKey(shape, members) for shape in self.shapes for members in sets]

    def term_count(self, max_size: int | None = None) -> int:
        """How many terms the model may use, singletons included."""
        sizes = range(2, (max_size or self.max_size) + 1)
        return self.width + len(self.shapes) * sum(math.comb(self.width, k) for k in sizes)

    def feature_differences(self, keys: Sequence[TermKey]) -> Floats:
        """Each term's value at the better alternative less the worse, as (terms, comparisons)."""
        values = features(self.columns, keys)
        return values.take(self.better, axis=1) - values.take(self.worse, axis=1)

    def alternative_weights(self, multipliers: Floats) -> Floats:
        """One weight for each comparison as one for each alternative, which `Pricer` takes."""
        count = len(self.values)
        gained = np.bincount(self.better, multipliers, count)
        return np.subtract(gained, np.bincount(self.worse, multipliers, count), dtype=np.float64)

    def utility_differences(self, masses: Solution) -> Floats:
        """Each comparison's better score less the worse."""
        scores = np.array(list(masses.values())) @ features(self.columns, list(masses))
        return np.asarray(scores[self.better] - scores[self.worse])

    def errors(self, differences: Floats) -> Floats:
        """By how much each utility difference misses what its comparison asks for."""
        return np.where(self.tie, np.abs(differences), np.maximum(self.margin - differences, 0))

    def loss(self, differences: Floats) -> float:
        """The weighted sum of the errors."""
        return float(self.weight @ self.errors(differences))

    def objective(self, masses: Solution) -> float:
        """The loss and the penalty of a model."""
        size = sum(abs(mass) for key, mass in masses.items() if len(key.members) > 1)
        return self.loss(self.utility_differences(masses)) + self.penalty * float(size)

    def model(self, masses: Solution, certificate: Certificate) -> ScoringModel:
        """The singletons in their order, then the interactions that have mass, largest first."""
        own, joint = dict.fromkeys(self.singletons, 0.0), {}
        for key, mass in sorted(masses.items(), key=lambda item: (-abs(item[1]), item[0])):
            if len(key.members) == 1:
                own[TermKey(self.shapes[0], key.members)] += mass
            elif abs(mass) > _NEGLIGIBLE_MASS:
                joint[key] = mass
        names = self.names
        terms = tuple(
            Term(
                shape,
                tuple(names[j] for j in members),
                float(mass),
                tuple(self.value_functions[j] for j in members) if self.value_functions else (),
            )
            for (shape, members), mass in (own | joint).items()
        )
        return ScoringModel(schema=self.schema, terms=terms, certificate=certificate)


def unit_values(table: Alternatives, value_functions: tuple[ValueFunction, ...]) -> Floats:
    """A table's values, through ``value_functions`` if any. They must lie in their range."""
    values = _numbers(table).values
    low, high = np.array([function.knots for function in value_functions] or [(0.0, 1.0)]).T
    if (outside := (values < low) | (values > high)).any():
        row, column = np.argwhere(outside)[0].tolist()
        value = table.schema[column].decode(values[row, column])
        fault = (
            "is outside the range of the data"
            if value_functions
            else "is outside [0, 1]. Use rescale (--rescale), or fit, which learns value functions"
        )
        raise PreflearnError(
            f"{table.place(row)}, column {table.attributes[column]!r}: {value!r} {fault}"
        )
    if value_functions:
        return np.column_stack(
            [function(x) for function, x in zip(value_functions, values.T, strict=True)]
        )
    return np.ascontiguousarray(values)


def _numbers(table: Alternatives) -> Alternatives:
    for attribute in table.schema:
        if not attribute.ordered:
            raise PreflearnError(
                f"{table.source}, column {attribute.name!r}: the exact solver takes numbers, "
                "not categories. Leave the column out, or use fit"
            )
    if table.none is not None and table.none.any():
        raise PreflearnError(
            f"{table.place(int(table.none.argmax()))}: the exact solver cannot score "
            "'none of these'. Use fit"
        )
    return table.require_complete()


def _linear_value_functions(table: Alternatives, falling: Members) -> tuple[ValueFunction, ...]:
    ranges = np.transpose([np.nanmin(table.values, axis=0), np.nanmax(table.values, axis=0)])
    return tuple(
        ValueFunction(
            (1.0, 0.0) if column in falling else (0.0, 1.0),
            (low, high if high > low else low + max(abs(low), 1.0)),
        )
        for column, (low, high) in enumerate(ranges.tolist())
    )


def _shapes(shape: Shape | Sequence[Shape]) -> tuple[Shape, ...]:
    asked = one_or_many(shape)
    for one in asked or [asked]:
        require_choice("shape", one, SHAPES)
    return tuple(one for one in SHAPES if one in asked)
