"""Plain maximum likelihood: known estimates, and a million simulated rows beside xlogit.

Install the peer with ``pip install xlogit``. Both start from columns in memory and end with robust
errors. preflearn's time also holds its validation and the draws for its intervals.
"""

import importlib.util

import numpy as np

import preflearn
from benchmarks.harness import Figure, SkippedError, shared, timed
from benchmarks.textbook import CASES, TOLERANCES, gaps

SIZE, NAMES = 4, list("abcdefgh")


def simulated(rows):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, len(NAMES)))
    felt = (values @ np.linspace(-1, 1, len(NAMES)) + rng.gumbel(size=rows)).reshape(-1, SIZE)
    return values, np.arange(rows) // SIZE, (felt == felt.max(axis=1, keepdims=True)).ravel()


def ours(values, task, chosen):
    table = {"task": task, "chosen": chosen} | dict(zip(NAMES, values.T, strict=True))
    rows = preflearn.fit(preflearn.read(table), "logit").coefficients()
    return rows.select("estimate", "robust_std_error").to_numpy().T


def theirs(values, task, chosen):
    from xlogit import MultinomialLogit

    model, position = MultinomialLogit(), np.arange(len(task)) % SIZE
    model.fit(values, chosen, NAMES, position, task, robust=True, verbose=0)
    return np.array([model.coeff_, model.stderr])


def beside_xlogit(repeats=3):
    small, large = simulated(4000), simulated(10**6)
    ours(*small), theirs(*small)
    (seconds, found), (peer, expected) = (
        timed(lambda fit=fit: fit(*large), repeats) for fit in (ours, theirs)
    )
    apart = np.abs(found / expected - 1).max(axis=1)
    return Figure(
        f"a million rows, {len(NAMES)} attributes, with robust errors",
        f"{seconds:.2f} s; xlogit {peer:.2f} s ({peer / seconds:.1f}×); "
        f"estimates {apart[0]:.3%} apart, errors {apart[1]:.2%}",
        "2×; 0.1%, 1%",
        bool(peer >= 2 * seconds and (apart < TOLERANCES[1:]).all()),
    )


def figures():
    for name, case in CASES.items():
        found = gaps(case, shared())
        measured = "log-likelihood off by {:.4f}, estimates {:.3%}, errors {:.2%}".format(*found)
        yield Figure(name, measured, "0.01, 0.1%, 1%", bool(np.less(found, TOLERANCES).all()))
    if importlib.util.find_spec("xlogit") is None:
        raise SkippedError("xlogit is not installed; benchmarks/logit.py says how")
    yield beside_xlogit()
