"""How a net was learned, as plain fields that are saved with it."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Learning:
    """Of the strict ``comparisons``, how many the net entails, contradicts or leaves open.

    ``undecided`` ones ran out of time, and ``incomplete`` ones have missing values. The net holds
    ``ties_entailed`` of the ``ties`` indifferent. Where it has part-worths, ``hit_rate`` is the
    share of the comparisons in the right order, and ``bare_hit_rate`` the same without them.
    ``given_up`` says in sentences what the learner could not keep.
    """

    method: str
    comparisons: int = 0
    ties: int = 0
    entailed: int = 0
    consistent: int = 0
    contradicted: int = 0
    undecided: int = 0
    incomplete: int = 0
    given_up: tuple[str, ...] = ()
    ties_entailed: int = 0
    hit_rate: float | None = None
    bare_hit_rate: float | None = None
