"""The features on which AROW learns each family of scoring models."""

import numpy as np

from preflearn.arrays import Floats
from preflearn.data.alternatives import Alternatives
from preflearn.elicit.arow import Arow
from preflearn.elicit.item_bases import ItemBases, mass_and_function
from preflearn.errors import PreflearnError
from preflearn.utility.basis import Basis
from preflearn.utility.families import Family
from preflearn.utility.model import ScoringModel
from preflearn.utility.terms import Shape

MOST_FEATURES = 2000

_BLOCK = 256  # Comparisons whose features are held at a time.


class CapacityLearner:
    """Interactions of one value function an attribute, which an additive learner supplies.

    Each time the number of comparisons has doubled, the value functions are renewed, and if they
    have changed the comparisons are replayed. That at most triples the work. Masses take either
    sign and no triple comes without its pairs, so minima also span the maxima.
    """

    def __init__(self, additive: Arow, shape: Shape) -> None:
        self.additive, self.shape = additive, shape
        self._outcomes: list[Floats] = []
        self._verdicts: list[int] = []
        self._known = 0
        self._start(self._value_functions())

    def observe(self, first: Floats, second: Floats, verdict: int | None) -> int:
        """The prediction, before learning from ``verdict``, if given."""
        pair = np.array([first, second])
        predicted = self.arow.step(self.arow.differences(pair)[0], verdict)
        if verdict is not None:
            self._outcomes.append(pair)
            self._verdicts.append(verdict)
            if len(self._verdicts) >= 2 * self._known:
                self._renew()
        return predicted

    def model(self) -> ScoringModel:
        """The model so far. It predicts as the learner does."""
        own = list(zip(self.arow.mean.tolist(), self.functions, strict=False))
        return self.arow.bases.model(self.shape, own, self.arow.interactions())

    def _renew(self) -> None:
        self._replay(self.additive, self._known)
        self._known = len(self._verdicts)
        functions = self._value_functions()
        if not all(map(np.array_equal, functions, self.functions)):
            self._start(functions)
            self._replay(self.arow, 0)

    def _start(self, functions: list[Floats]) -> None:
        self.functions, blocks = functions, [function[None] for function in functions]
        self.arow = Arow(self.additive.bases, self.shape, blocks, blocks)

    def _replay(self, arow: Arow, first: int) -> None:
        for start in range(first, len(self._verdicts), _BLOCK):
            block = slice(start, start + _BLOCK)
            differences = arow.differences(np.vstack(self._outcomes[block]))
            for features, verdict in zip(differences, self._verdicts[block], strict=True):
                arow.step(features, verdict)

    def _value_functions(self) -> list[Floats]:
        pairs = zip(self.additive.bases.varying, self.additive.part_worths(), strict=True)
        return [
            (1 - basis.line if x[-1] < x[0] else basis.line)
            if basis.attribute.ordered
            else mass_and_function(x)[1]
            for basis, x in pairs
        ]


def scoring_learner(items: Alternatives, family: Family) -> Arow | CapacityLearner:
    """The online learner of a family."""
    bases = ItemBases(items, {})
    ordered = [basis for basis in bases.varying if basis.attribute.ordered]
    count = sum(len(basis.points) for basis in bases.varying if not basis.attribute.ordered)
    count += sum(1 if family.capacity else len(basis.points) - 1 for basis in ordered)
    if count > MOST_FEATURES:
        raise PreflearnError(
            f"{items.source}: the attributes and their levels make {count:,} features; "
            f"online learning takes up to {MOST_FEATURES:,}"
        )
    own = [_own_functions(basis, curved=not family.capacity) for basis in bases.varying]
    if not family.capacity:
        conditions = [np.array(basis.conditions(stepped=False)) for basis in bases.varying]
        return Arow(bases, family.shapes[0], own, conditions)
    additive = Arow(bases, "min", own)
    if family.shapes and len(own) > 1:
        return CapacityLearner(additive, family.shapes[0])
    return additive


def _own_functions(basis: Basis, curved: bool) -> Floats:
    return np.eye(len(basis.points)) if basis.wide else basis.functions(curved)
