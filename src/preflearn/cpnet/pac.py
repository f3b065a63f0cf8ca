"""The PAC learner (Theorem 4 and Corollary 3): draw as Occam's bound asks, then fit every draw."""

from dataclasses import dataclass, replace

import numpy as np

from preflearn.arrays import Ints
from preflearn.cpnet.bounds import sample_size
from preflearn.cpnet.learners.bands import BANDS
from preflearn.cpnet.learners.failure import NoNetError, how_far
from preflearn.cpnet.learners.limits import Limits
from preflearn.cpnet.learners.support import with_tables
from preflearn.cpnet.learners.training import TrainingData
from preflearn.cpnet.learners.transparent import LexicographicAlgorithm1
from preflearn.cpnet.learning import TIME_LIMIT, learn
from preflearn.cpnet.net import CPNet
from preflearn.cpnet.oracles import Oracle
from preflearn.cpnet.planted import comparisons_of
from preflearn.cpnet.standing import ENTAILED
from preflearn.cpnet.variables import Variable
from preflearn.data.comparisons import Comparisons
from preflearn.errors import PreflearnError, require_count

MOST_VALUES_DRAWN = 100_000_000
"""The limit on comparisons times variables."""


@dataclass(frozen=True)
class PacResult:
    """Except with chance ``delta``, ``net`` entails a share 1 - ``epsilon`` of the oracle's draws.

    It was learned from ``comparisons`` draws, among the nets with at most ``max_parents`` parents.
    """

    net: CPNet
    epsilon: float
    delta: float
    comparisons: int
    max_parents: int


def pac_learn(
    oracle: Oracle,
    epsilon: float,
    delta: float,
    max_parents: int | None = None,
    *,
    importance: bool | None = None,
    time_limit: float | None = TIME_LIMIT,
) -> PacResult:
    """Learn from the oracle's draws alone; of its net, only the variables and class are read.

    Without ``max_parents``, k = 0, 1, ... are tried on a growing sample, each with the share
    1 / 2^(k + 1) of ``delta``. A transparent oracle always gives a net if k is large enough.
    With ``importance``, the default if the oracle's net states any, the learned net has one
    statement of importance for each variable but the last.

    >>> from preflearn.cpnet.planted import planted_net
    >>> pac_learn(Oracle(planted_net(10, 2)), epsilon=0.1, delta=0.05, max_parents=2).comparisons
    853
    """
    sizes = oracle.net.tables.sizes
    sample_size(epsilon, delta, len(sizes), 0)  # Refuses bad shares before they are divided.
    importance = bool(oracle.net.tables.importance) if importance is None else importance
    statements = (len(sizes) - 1) * importance
    if max_parents is None:
        stages = [(parents, delta * 0.5 ** (parents + 1)) for parents in range(len(sizes))]
    else:
        require_count("max_parents", max_parents, 0)
        stages = [(max_parents, delta)]
    drawn = np.empty((2, 0, len(sizes)), dtype=np.int64)
    for parents, share in stages:
        count = sample_size(
            epsilon, share, len(sizes), parents, max(*sizes, 2), importance=statements
        )
        if count * len(sizes) > MOST_VALUES_DRAWN:
            raise PreflearnError(
                f"with up to {parents} parents the guarantee takes {count:,} comparisons, past the "
                f"limit of {MOST_VALUES_DRAWN:,} values drawn; allow a larger epsilon"
            )
        if count > drawn.shape[1]:
            drawn = np.concatenate([drawn, oracle.outcomes(count - drawn.shape[1])], axis=1)
        try:
            net = consistent_net(oracle.net, drawn[0], drawn[1], parents, time_limit, importance)
            return PacResult(net, epsilon, delta, drawn.shape[1], parents)
        except NoNetError as error:
            if error.timed_out or parents == stages[-1][0]:
                if error.timed_out or oracle.net.tables.acyclic:
                    raise
                raise NoNetError(
                    "no net was found: the oracle's conditions and importance form a cycle, as "
                    "where importance turns round, and the PAC learner finds only acyclic nets. "
                    "cpnet.learn finds such importance, without the guarantee"
                ) from error
    raise AssertionError("the last stage returns or raises")


def consistent_net(
    like: CPNet,
    better: Ints,
    worse: Ints,
    max_parents: int,
    time_limit: float | None = TIME_LIMIT,
    importance: bool = False,
) -> CPNet:
    """A net over the values of ``like``, seen or not, that entails the encoded comparisons."""
    bare = tuple(Variable(variable.name, variable.values) for variable in like.variables)
    blank = CPNet(schema=tuple(variable.as_category() for variable in bare), variables=bare)
    data = comparisons_of(blank, better, worse)
    if importance:
        net = _lexicographic_net(
            data, Limits.of(data.attributes, max_parents, time_limit=time_limit)
        )
    else:
        net = learn(data, max_parents, "transparent", time_limit=time_limit)
    pairs = zip(net.variables, like.variables, strict=True)
    variables = tuple(replace(learned, cuts=given.cuts) for learned, given in pairs)
    return replace(net, schema=like.schema, variables=variables)


def _lexicographic_net(data: Comparisons, limits: Limits) -> CPNet:
    training = TrainingData.of(data, None, BANDS)
    algorithm = LexicographicAlgorithm1(training.evidence, limits)
    if (parent_sets := algorithm.run()) is None:
        raise NoNetError(how_far(algorithm, data.attributes), timed_out=algorithm.timed_out)
    found = np.full(len(training.evidence), ENTAILED)
    variables = with_tables(training.variables, parent_sets, training.evidence, found)
    return CPNet(schema=training.schema, variables=variables)
