"""The learning problem of Herin, Perny and Sokolovska (2023), checked and held as arrays.

    minimise  Σ_strict weight · max(0, margin − Δ) + Σ_ties weight · |Δ| + penalty · Σ |mass|

Δ is the utility difference: the better score less the worse. The masses sum to 1, and those of
single attributes are not penalised.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from preflearn.arrays import Bools, Floats, Ints
from preflearn.data.alternatives import as_alternatives
from preflearn.data.attributes import Schema, one_or_many
from preflearn.data.canonical import canonical_pairs
from preflearn.data.comparisons import Comparisons, require_comparisons
from preflearn.data.frames import Table
from preflearn.errors import PreflearnError, require_choice, require_count, require_size
from preflearn.mobius.scales import Scales, make_scales, schema_with_levels, unit_values
from preflearn.utility.model import Certificate, ScoringModel
from preflearn.utility.sets import TermKey, interactions
from preflearn.utility.terms import COMBINE, SHAPES, Members, Shape, Term
from preflearn.utility.values import ValueFunction

PENALTY, MARGIN = 1.0, 0.05
"""The paper's settings."""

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
    If it ``bends``, each attribute may add a curve of its own. The values of ``categories`` only
    tell their levels apart, until `with_part_worths`.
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
    bends: bool = False
    categories: Members = ()

    @classmethod
    def of(
        cls,
        data: Comparisons,
        shape: Shape | Sequence[Shape] = "min",
        penalty: float = PENALTY,
        margin: float = MARGIN,
        max_size: int | None = None,
        scales: Scales | None = None,
        tables: Mapping[str, Table | None] | None = None,
    ) -> Self:
        """Check the data and the settings, those of `solve`. The scales span ``tables`` too."""
        data, shapes = require_comparisons(data), _shapes(shape)
        if max_size is not None:
            require_count("max_size", max_size, 1)
        if require_size("margin", margin) > _MOST_MARGIN:
            raise PreflearnError(f"margin must be at most {_MOST_MARGIN:,.0f}; got {margin!r}")
        if not (weight := data.influence()).any():
            raise PreflearnError(f"{data.source}: there are no comparisons")
        data = data.replace(lines=np.arange(len(data))).take(weight > 0)
        others = {name: table for name, table in (tables or {}).items() if table is not None}
        if data.items:
            others["the table of items"] = data.items.complete_rows()
        schema, scales = data.schema, (scales or Scales()).over(data)
        for table in others.values():
            schema = schema_with_levels(schema, table)
        data = data.replace(alternatives=data.alternatives.conform(schema))
        used = data.alternatives.take(np.unique([data.better, data.worse]))
        spanned = [used, *(as_alternatives(x, schema, name) for name, x in others.items())]
        value_functions = make_scales(spanned, scales)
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
            bends=bool(value_functions) and not scales.straight,
            categories=tuple(j for j, attribute in enumerate(schema) if not attribute.ordered),
        )

    def unit_values(self, table: Table) -> Floats:
        """A table that the scales span, as (alternatives, attributes) in [0, 1]."""
        return unit_values(as_alternatives(table, self.schema), self.value_functions)

    def take(self, kept: Bools) -> Self:
        """With some of the comparisons, possibly none, and the same scales."""
        fields = ("better", "worse", "tie", "weight", "rows")
        return replace(self, **{name: getattr(self, name)[kept] for name in fields})

    def with_part_worths(self) -> Self:
        """With a scale for each category, from ridge regression on the comparisons."""
        if not self.categories:
            return self
        from scipy import sparse
        from scipy.sparse.linalg import lsqr

        functions, values = list(self.value_functions), self.values.copy()
        levels = {j: np.searchsorted(functions[j].worths, values[:, j]) for j in self.categories}
        blocks = [sparse.eye_array(len(functions[j].worths)).tocsr()[x] for j, x in levels.items()]
        numbers = sparse.csr_array(np.delete(values, self.categories, axis=1))
        design, root = sparse.hstack([*blocks, numbers]).tocsr(), np.sqrt(self.weight / self.unit)
        differences = sparse.diags_array(root) @ (design[self.better] - design[self.worse])
        found = lsqr(differences, root * ~self.tie, damp=1.0, atol=1e-10, btol=1e-10)[0]
        parts = np.split(found.round(9), np.cumsum([block.shape[1] for block in blocks]))
        for (j, codes), part in zip(levels.items(), parts, strict=False):
            worths = (part - part.min()) / (np.ptp(part) or 1.0)
            functions[j], values[:, j] = ValueFunction(tuple(worths.tolist())), worths[codes]
        return replace(self, values=values, value_functions=tuple(functions), categories=())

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

    def model(self, masses: Solution, certificate: Certificate | None) -> ScoringModel:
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


def _shapes(shape: Shape | Sequence[Shape]) -> tuple[Shape, ...]:
    asked = one_or_many(shape)
    for one in asked or [asked]:
        require_choice("shape", one, SHAPES)
    return tuple(one for one in SHAPES if one in asked)
