"""Occam's bound for CP-nets: how many comparisons buy how small an error.

A net from a finite class that entails m independent draws fails to entail at most a share
(ln |class| + ln 1/delta) / m of new ones, except with probability delta (Blumer et al., 1987).
"""

import math
from numbers import Real

from preflearn.errors import PreflearnError, require_count


def sample_size(
    epsilon: float,
    delta: float,
    variables: int,
    max_parents: int,
    values: int = 2,
    *,
    importance: int = 0,
    indifference: bool = False,
) -> int:
    """The comparisons that earn an error of at most ``epsilon``, except with chance ``delta``.

    The class may have up to ``importance`` statements of importance, and ``indifference``.

    >>> sample_size(epsilon=0.1, delta=0.05, variables=10, max_parents=2)
    853
    """
    require_share("epsilon", epsilon)
    nets = log_net_count(variables, max_parents, values, importance, indifference)
    size = _evidence_needed(delta, nets) / epsilon
    if math.isinf(size):
        raise PreflearnError("the sample size is too large to compute")
    return math.ceil(size)


def earned_epsilon(
    comparisons: int,
    delta: float,
    variables: int,
    max_parents: int,
    values: int = 2,
    *,
    importance: int = 0,
    indifference: bool = False,
) -> float:
    """The error that a net which entails that many independent draws stays under; 1 says nothing.

    >>> round(earned_epsilon(5000, delta=0.05, variables=10, max_parents=2), 3)
    0.017
    """
    require_count("comparisons", comparisons, 1)
    nets = log_net_count(variables, max_parents, values, importance, indifference)
    return min(_evidence_needed(delta, nets) / comparisons, 1.0)


def log_net_count(
    variables: int,
    max_parents: int,
    values: int = 2,
    importance: int = 0,
    indifference: bool = False,
) -> float:
    """An upper bound on the logarithm of the number of nets, unknown rows included.

    Each variable picks its parents, and then one of three relations for each pair in each row,
    or of four with ``indifference``. Each statement of importance picks its variable, any set of
    the others (the empty set if it is absent), and values for up to ``max_parents`` of them.
    """
    require_count("variables", variables, 1)
    require_count("max_parents", max_parents, 0)
    require_count("values", values, 2)
    require_count("importance", importance, 0)
    most = min(max_parents, variables - 1)
    try:
        tables = float(values) ** most * math.comb(values, 2) * math.log(3 + bool(indifference))
        parent_sets = sum(math.comb(variables - 1, size) for size in range(most + 1))
        conditions = sum(math.comb(variables - 1, size) * values**size for size in range(most + 1))
        statement = math.log(variables * conditions) + (variables - 1) * math.log(2)
        return variables * (math.log(parent_sets) + tables) + importance * statement
    except OverflowError:
        return math.inf


def require_share(name: str, value: float) -> None:
    """Refuse a value outside (0, 1]."""
    if not (isinstance(value, Real) and 0 < value <= 1):
        raise PreflearnError(f"{name} must be above 0 and at most 1; got {value!r}")


def _evidence_needed(delta: float, log_nets: float) -> float:
    require_share("delta", delta)
    return log_nets - math.log(delta)
