"""Sparse scoring models over all interactions (Herin, Perny and Sokolovska, 2023)."""

from typing import TYPE_CHECKING

from preflearn.lazy import lazy_names

if TYPE_CHECKING:
    from preflearn.mobius.capacity import Capacity as Capacity
    from preflearn.mobius.irls.kernels import choquet_kernel as choquet_kernel
    from preflearn.mobius.irls.kernels import multilinear_kernel as multilinear_kernel
    from preflearn.mobius.irls.kernels import weighted_gram as weighted_gram
    from preflearn.mobius.judgements import broken_judgements as broken_judgements
    from preflearn.mobius.knowledge import Complement as Complement
    from preflearn.mobius.knowledge import EquallyImportant as EquallyImportant
    from preflearn.mobius.knowledge import Forbidden as Forbidden
    from preflearn.mobius.knowledge import Importance as Importance
    from preflearn.mobius.knowledge import Interaction as Interaction
    from preflearn.mobius.knowledge import MoreImportant as MoreImportant
    from preflearn.mobius.knowledge import MoreInteraction as MoreInteraction
    from preflearn.mobius.knowledge import Required as Required
    from preflearn.mobius.knowledge import Substitute as Substitute
    from preflearn.mobius.solver import solve as solve
    from preflearn.utility.model import Certificate as Certificate
    from preflearn.utility.model import ScoringModel as ScoringModel
    from preflearn.utility.terms import Term as Term

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "Capacity": "capacity",
        "Certificate": ".utility.model",
        "Complement": "knowledge",
        "Conflict": ".decision",
        "EquallyImportant": "knowledge",
        "Forbidden": "knowledge",
        "Importance": "knowledge",
        "Interaction": "knowledge",
        "MoreImportant": "knowledge",
        "MoreInteraction": "knowledge",
        "Required": "knowledge",
        "ScoringModel": ".utility.model",
        "Substitute": "knowledge",
        "Term": ".utility.terms",
        "broken_judgements": "judgements",
        "choquet_kernel": "irls.kernels",
        "conflicts": ".decision",
        "multilinear_kernel": "irls.kernels",
        "robust_answers": ".decision",
        "solve": "solver",
        "weighted_gram": "irls.kernels",
    },
)
