"""CP-nets: learning them (Dimopoulos, Michael and Athienitou, 2009) and reasoning with them."""

from typing import TYPE_CHECKING

from preflearn.lazy import lazy_names

if TYPE_CHECKING:
    from preflearn.cpnet.bounds import earned_epsilon as earned_epsilon
    from preflearn.cpnet.bounds import sample_size as sample_size
    from preflearn.cpnet.dominance.proof import Proof as Proof
    from preflearn.cpnet.learners.failure import NoNetError as NoNetError
    from preflearn.cpnet.learning import learn as learn
    from preflearn.cpnet.net import CPNet as CPNet
    from preflearn.cpnet.net import read_xml as read_xml
    from preflearn.cpnet.oracles import Oracle as Oracle
    from preflearn.cpnet.oracles import listed_pairs as listed_pairs
    from preflearn.cpnet.oracles import nearby_pairs as nearby_pairs
    from preflearn.cpnet.oracles import uniform_pairs as uniform_pairs
    from preflearn.cpnet.pac import pac_learn as pac_learn
    from preflearn.cpnet.planted import planted_chooser as planted_chooser
    from preflearn.cpnet.planted import planted_comparisons as planted_comparisons
    from preflearn.cpnet.planted import planted_net as planted_net
    from preflearn.cpnet.reductions import SatInstance as SatInstance
    from preflearn.cpnet.reductions import learn_junta as learn_junta
    from preflearn.cpnet.rules import Importance as Importance
    from preflearn.cpnet.rules import Rule as Rule
    from preflearn.cpnet.standing import agreement as agreement
    from preflearn.cpnet.standing import transparently_entails as transparently_entails

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "agreement": "standing",
        "CPNet": "net",
        "earned_epsilon": "bounds",
        "Importance": "rules",
        "learn": "learning",
        "learn_junta": "reductions",
        "listed_pairs": "oracles",
        "nearby_pairs": "oracles",
        "NoNetError": "learners.failure",
        "Oracle": "oracles",
        "pac_learn": "pac",
        "planted_chooser": "planted",
        "planted_comparisons": "planted",
        "planted_net": "planted",
        "Proof": "dominance.proof",
        "read_xml": "net",
        "Rule": "rules",
        "sample_size": "bounds",
        "SatInstance": "reductions",
        "transparently_entails": "standing",
        "uniform_pairs": "oracles",
    },
)
