"""Decisions from a few judgements: what holds in every model that is compatible with them."""

from typing import TYPE_CHECKING

from preflearn.lazy import lazy_names

if TYPE_CHECKING:
    from preflearn.decision.inconsistency import conflicts as conflicts
    from preflearn.decision.repairs import Conflict as Conflict
    from preflearn.decision.result import Decision as Decision
    from preflearn.decision.robust import robust_answers as robust_answers

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "Conflict": "repairs",
        "Decision": "result",
        "conflicts": "inconsistency",
        "robust_answers": "robust",
    },
)
