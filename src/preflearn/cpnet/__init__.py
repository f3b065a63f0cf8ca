"""CP-nets: learning them (Dimopoulos, Michael and Athienitou, 2009) and reasoning with them."""

from typing import TYPE_CHECKING

from preflearn.lazy import lazy_names

if TYPE_CHECKING:
    from preflearn.cpnet.dominance.proof import Proof as Proof
    from preflearn.cpnet.learners.failure import NoNetError as NoNetError
    from preflearn.cpnet.learning import learn as learn
    from preflearn.cpnet.net import CPNet as CPNet
    from preflearn.cpnet.net import read_xml as read_xml
    from preflearn.cpnet.rules import Rule as Rule
    from preflearn.cpnet.standing import agreement as agreement
    from preflearn.cpnet.standing import transparently_entails as transparently_entails

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "agreement": "standing",
        "CPNet": "net",
        "learn": "learning",
        "NoNetError": "learners.failure",
        "Proof": "dominance.proof",
        "read_xml": "net",
        "Rule": "rules",
        "transparently_entails": "standing",
    },
)
