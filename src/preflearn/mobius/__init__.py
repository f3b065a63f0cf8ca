"""Sparse scoring models over all interactions (Herin, Perny and Sokolovska, 2023)."""

from typing import TYPE_CHECKING

from preflearn.lazy import lazy_names

if TYPE_CHECKING:
    from preflearn.mobius.capacity import Capacity as Capacity
    from preflearn.mobius.kernels import choquet_kernel as choquet_kernel
    from preflearn.mobius.kernels import multilinear_kernel as multilinear_kernel
    from preflearn.mobius.kernels import weighted_gram as weighted_gram
    from preflearn.mobius.model import Certificate as Certificate
    from preflearn.mobius.model import ScoringModel as ScoringModel
    from preflearn.mobius.solver import solve as solve
    from preflearn.mobius.terms import Term as Term

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "Capacity": "capacity",
        "Certificate": "model",
        "ScoringModel": "model",
        "Term": "terms",
        "solve": "solver",
        "choquet_kernel": "kernels",
        "multilinear_kernel": "kernels",
        "weighted_gram": "kernels",
    },
)
