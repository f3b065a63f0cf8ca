"""What is to be learned: the family of models and what the user declared."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Self

from preflearn.data.attributes import Schema, level_key
from preflearn.errors import PreflearnError, listed, require_choice
from preflearn.utility.families import FAMILIES

MODELS = (*(name for name in FAMILIES if name != "logit"), "cpnet")
"""``logit`` is a way of fitting, so it is not offered."""


@dataclass(frozen=True)
class Plan:
    """``directions`` says of some attributes that more (+1) or less (-1) is better.

    ``max_parents`` and ``made_up`` concern CP-nets: with ``made_up``, questions may be about
    outcomes that are not among the items.
    """

    model: str = "choquet"
    directions: Mapping[str, int] = field(default_factory=dict)
    seed: int = 0
    max_parents: int = 3
    made_up: bool = False

    def __post_init__(self) -> None:
        require_choice("model", self.model, MODELS)
        for option, number in (("seed", self.seed), ("max_parents", self.max_parents)):
            if not isinstance(number, Integral) or number < 0:
                raise PreflearnError(f"{option} must be a whole number of 0 or more")
        if self.made_up and self.model != "cpnet":
            raise PreflearnError("questions about made-up outcomes need the model cpnet")

    def for_schema(self, schema: Schema) -> Self:
        """The plan with its directions checked, under the attributes' own spelling."""
        if not isinstance(self.directions, Mapping):
            raise PreflearnError("directions must map names to +1 or -1")
        exact = {attribute.name: attribute for attribute in schema}
        loose = {level_key(attribute.name): attribute for attribute in schema}
        directions = {}
        for name, direction in self.directions.items():
            if (attribute := exact.get(name, loose.get(level_key(name)))) is None:
                raise PreflearnError(
                    f"a direction is given for {name!r}, but the attributes are {listed(exact, 20)}"
                )
            if not attribute.ordered:
                raise PreflearnError(f"{name!r} is a category, so it has no more or less")
            require_choice(f"the direction of {name!r}", direction, (1, -1))
            directions[attribute.name] = int(direction)
        return replace(self, directions=directions)
