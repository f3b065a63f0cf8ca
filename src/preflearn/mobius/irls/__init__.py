"""Iteratively reweighted least squares in the dual, and the kernels that it rests on."""

from typing import TYPE_CHECKING

from preflearn.lazy import lazy_names

if TYPE_CHECKING:
    from preflearn.mobius.irls.reweighting import solve_irls as solve_irls

__getattr__, __dir__, __all__ = lazy_names(__name__, {"solve_irls": "reweighting"})
