"""What is to be learned: the family of models and what the user declared."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from preflearn.data.alternatives import Alternatives
from preflearn.errors import PreflearnError, require_choice, require_count
from preflearn.utility.basis import bases
from preflearn.utility.families import FAMILIES

MODELS = ("auto", *(name for name in FAMILIES if name != "logit"), "cpnet")
"""``logit`` is a way of fitting, so it is not offered."""


@dataclass(frozen=True)
class Plan:
    """``directions`` says of some attributes that more (+1) or less (-1) is better.

    ``max_parents`` and ``made_up`` concern CP-nets: with ``made_up``, questions may be about
    outcomes that are not among the items.
    """

    model: str = "auto"
    directions: Mapping[str, int] = field(default_factory=dict)
    seed: int = 0
    max_parents: int = 3
    made_up: bool = False

    def __post_init__(self) -> None:
        require_choice("model", self.model, MODELS)
        require_count("seed", self.seed, 0)
        require_count("max_parents", self.max_parents, 0)
        if self.made_up and self.model != "cpnet":
            raise PreflearnError("questions about made-up outcomes need the model cpnet")

    def for_items(self, items: Alternatives) -> Self:
        """The plan with its directions checked, under the attributes' own spelling."""
        if isinstance(self.directions, Mapping) and not self.directions:
            return self
        declared = (basis for basis in bases(items, self.directions, {}) if basis.direction)
        return replace(self, directions={x.attribute.name: int(x.direction) for x in declared})
