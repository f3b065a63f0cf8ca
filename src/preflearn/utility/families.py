"""The one table of model families. Fits, interviews and online learners all read it."""

from dataclasses import dataclass

from preflearn.utility.terms import Shape


@dataclass(frozen=True)
class Family:
    """What a family's utility functions may hold.

    ``shapes`` are those of its interactions. With ``capacity`` each attribute has one straight
    value function, which all its terms share, so importance is the Shapley value. Otherwise a
    number's own term may be a curve, and interactions join conditions such as "is fish".
    """

    title: str
    shapes: tuple[Shape, ...] = ()
    capacity: bool = True


FAMILIES = {
    "logit": Family("Logit model"),
    "additive": Family("Additive model"),
    "choquet": Family("Choquet model", ("min", "max")),
    "multilinear": Family("Multilinear model", ("product",)),
    "gai": Family("General additive model", ("min",), capacity=False),
}
"""``logit`` is ``additive`` fitted by plain maximum likelihood."""
