"""CP-nets: learning them (Dimopoulos, Michael and Athienitou, 2009) and reasoning with them."""

from typing import TYPE_CHECKING

from preflearn.lazy import lazy_names

if TYPE_CHECKING:
    from preflearn.cpnet.net import CPNet as CPNet
    from preflearn.cpnet.rules import Rule as Rule

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "CPNet": "net",
        "Rule": "rules",
    },
)
