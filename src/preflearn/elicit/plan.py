"""What is to be learned: the family of models and what the user declared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from preflearn.data.alternatives import Alternatives
from preflearn.data.comparisons import Comparisons
from preflearn.errors import PreflearnError, require_choice, require_count, require_size
from preflearn.utility.basis import Ranges, bases
from preflearn.utility.families import FAMILIES
from preflearn.utility.terms import Shape

if TYPE_CHECKING:
    from preflearn.mobius.knowledge import Knowledge

MODELS = ("auto", *(name for name in FAMILIES if name != "logit"), "cpnet")
"""``logit`` is a way of fitting, so it is not offered."""
REGRET = 0.05


@dataclass(frozen=True)
class Plan:
    """``directions`` says of some attributes that more (+1) or less (-1) is better.

    ``max_parents`` and ``made_up`` concern CP-nets: with ``made_up``, questions may be about
    outcomes that are not among the items. ``judgements``, ``knowledge`` or a ``regret`` make it an
    interview `by_regret`.
    """

    model: str = "auto"
    directions: Mapping[str, int] = field(default_factory=dict)
    seed: int = 0
    max_parents: int = 3
    made_up: bool = False
    ranges: Ranges = field(default_factory=dict)
    judgements: Comparisons | None = None
    knowledge: "Sequence[Knowledge]" = ()
    regret: float | None = None
    straight: bool = False
    max_size: int | None = None

    def __post_init__(self) -> None:
        require_choice("model", self.model, MODELS)
        require_count("seed", self.seed, 0)
        require_count("max_parents", self.max_parents, 0)
        if self.made_up and self.model != "cpnet":
            raise PreflearnError("questions about made-up outcomes need the model cpnet")
        if self.ranges and self.model == "cpnet":
            raise PreflearnError("ranges need a scoring model")
        if self.by_regret and self.model in ("gai", "cpnet"):
            raise PreflearnError(
                f"judgements, knowledge and regret need a model with a capacity, not {self.model}"
            )
        if (self.straight or self.max_size is not None) and not self.by_regret:
            option = "straight" if self.straight else "max_size"
            raise PreflearnError(f"{option} needs judgements, knowledge or regret")
        require_size("regret", self.enough)

    @property
    def by_regret(self) -> bool:
        """Whether every statement is to be kept, as in `preflearn.decide`."""
        return self.judgements is not None or bool(self.knowledge) or self.regret is not None

    @property
    def enough(self) -> float:
        """The maximum regret at which such an interview ends."""
        return REGRET if self.regret is None else self.regret

    @property
    def terms(self) -> tuple[Shape, int | None]:
        """The ``shape`` and ``max_size`` that stand for the family in such an interview."""
        shape: Shape = "product" if self.model == "multilinear" else "min"
        return shape, 1 if self.model == "additive" else self.max_size

    def for_items(self, items: Alternatives) -> Self:
        """With what the items' source declares, and its directions in the attributes' spelling."""
        if (items.directions or items.ranges) and self.model != "cpnet":
            from preflearn.mobius.scales import Scales

            both = Scales(directions=self.directions, ranges=self.ranges).over(items)
            plan = replace(self, directions=both.directions or {}, ranges=both.ranges or {})
            return plan.for_items(replace(items, directions={}, ranges={}))
        if isinstance(self.directions, Mapping) and not self.directions:
            return self
        declared = (basis for basis in bases(items, self.directions, {}) if basis.direction)
        return replace(self, directions={x.attribute.name: int(x.direction) for x in declared})
