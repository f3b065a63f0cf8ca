"""Each likelihood against its textbook formula, and its derivatives against differences."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logsumexp

from preflearn.data.responses import Responses
from preflearn.logit import likelihood as module
from preflearn.logit.likelihood import Likelihood

KINDS = ("choice", "ragged", "ranking", "ties", "top", "best-worst", "worst", "draws", "rating")


def task_of(kind, rng):
    size = int(rng.integers(2, 12) if kind == "ragged" else rng.integers(3, 6))
    rest = [True] * (size - 1)
    if kind in ("choice", "ragged"):
        return [0] + [1] * (size - 1), [False, *rest]
    if kind == "best-worst":
        return [0] + [1] * (size - 2) + [2], [False, *rest[1:], False]
    if kind == "worst":
        return [0] * (size - 1) + [1], [*rest, False]
    if kind == "draws":
        return ([0, 0], [False, False]) if rng.random() < 0.4 else ([0, 1], [False, True])
    if kind == "top":
        return [0, 1] + [2] * (size - 2), [False, False, *rest[1:]]
    steps = rng.random(size - 1) < (0.5 if kind == "ties" else 1)
    return np.cumsum([0, *steps]).tolist(), [False] * size


def responses_of(kind, rng, count=14):
    weight = rng.integers(1, 4, count).astype(float)
    if kind == "rating":
        each, rating = np.arange(count), rng.permutation(count) % 4 + 1.0
        flat = np.zeros(count, dtype=np.int64)
        return Responses(each, np.arange(count + 1), flat, flat > 0, weight, rating=rating)
    tiers, unranked = zip(*(task_of(kind, rng) for _ in range(count)), strict=True)
    starts = np.cumsum([0, *map(len, tiers)])
    rows = rng.permutation(starts[-1])
    return Responses(rows, starts, np.concatenate(tiers), np.concatenate(unranked), weight)


def textbook_loss(responses, utility, constants):
    total = 0.0
    for task, weight in enumerate(responses.weight):
        span = slice(*responses.starts[task : task + 2])
        u, tier, unranked = (
            utility[responses.rows[span]],
            responses.tier[span],
            responses.unranked[span],
        )
        if responses.rating is not None:
            cuts, grade = np.array([-np.inf, *constants, np.inf]), int(responses.rating[task])
            below = expit(cuts - (u[0] - utility.mean()))
            loss = -np.log(below[grade] - below[grade - 1])
        elif len(constants):
            odds = np.array([u[0], u[1], u.mean() + constants[0]])
            loss = logsumexp(odds) - odds[0 if tier[1] else 2]
        elif unranked[-2] and not unranked[-1]:
            best = 0 if unranked[0] else logsumexp(u) - u[0]
            loss = best + logsumexp(-u[0 if unranked[0] else 1 :]) + u[-1]
        else:
            loss = 0.0
            for level in range(tier.max()):
                tied, later = np.exp(u[tier == level]), np.exp(u[tier > level]).sum()
                orders = (np.array(order) for order in permutations(tied))
                loss -= np.log(sum(np.prod(x / (np.cumsum(x) + later)) for x in orders))
        total += weight * loss
    return total


@pytest.mark.parametrize("kind", KINDS)
@given(seed=st.integers(0, 10**6), part_rows=st.sampled_from([7, 1000]))
def test_the_loss_and_its_derivatives_are_the_textbook_ones(kind, seed, part_rows):
    rng = np.random.default_rng(seed)
    responses = responses_of(kind, rng)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_PART_ROWS", part_rows)
        likelihood = Likelihood.of(responses)
    count = len(responses.rows)
    columns = np.vstack([likelihood.contrasts(np.eye(count)), likelihood.constants])
    point = np.concatenate([rng.normal(0, 2, count), likelihood.start + 0.3])
    local = likelihood.at(point @ columns)
    assert local.loss == pytest.approx(
        textbook_loss(responses, point[:count], point[count:]), rel=1e-5
    )
    assert local.losses().sum() == pytest.approx(local.loss)

    way = rng.normal(size=len(point))
    up, down = (likelihood.at((point + step * way) @ columns) for step in (1e-5, -1e-5))
    assert way @ columns @ local.gradient == pytest.approx((up.loss - down.loss) / 2e-5, abs=1e-5)
    bend = columns @ (up.gradient - down.gradient) / 2e-5
    error = 0.05 * np.abs(bend).max() if kind == "ties" else 1e-5  # A tie's block is approximate.
    assert local.hessian(columns) @ way == pytest.approx(bend, abs=error)
    assert columns @ local.curvature(way[None] @ columns)[0] == pytest.approx(
        local.hessian(columns) @ way, abs=1e-9
    )
    pull = likelihood.by_alternative(local.gradient, count)
    assert pull == pytest.approx(columns[:count] @ local.gradient)
    if kind != "rating":  # There the columns are centred, and the diagonal is not.
        own = np.bincount(likelihood.alternatives.ravel(), likelihood.information(local).ravel())
        assert own == pytest.approx(np.diag(local.hessian(columns))[:count], abs=1e-9)


def chance_of_tier(odds, counts):
    """That ``counts[k]`` entries with the odds ``odds[k]`` against the rest all come before it."""
    chance = np.ones(counts + 1)
    for left in list(np.ndindex(chance.shape))[1:]:
        rates, fewer = odds * left, left - np.eye(len(odds), dtype=int)
        chance[left] = rates @ chance[tuple(fewer.T)] / (1 + rates.sum())
    return chance[tuple(counts)]


@pytest.mark.parametrize("counts", [(50, 5, 5), (12, 12, 12), (1, 1, 200)])
@pytest.mark.parametrize("utilities", [(0, 0.5, 1), (-4, 0, 4), (3, 6, 12), (-30, 30, 2)])
def test_a_large_tier_has_the_chance_that_all_its_members_come_first(counts, utilities):
    counts, size = np.array(counts), sum(counts)
    if utilities[0] * counts[0] < -300:  # The recursion would underflow.
        counts = counts[::-1]
    utility, tier = np.append(np.repeat(utilities, counts), [-1, 0.5]), np.arange(size + 2) >= size
    responses = Responses(np.arange(size + 2), np.array([0, size + 2]), 1 * tier, tier, np.ones(1))
    likelihood = Likelihood.of(responses)
    local = likelihood.at(likelihood.contrasts(utility))

    def loss(values):
        return -np.log(chance_of_tier(np.exp(values - logsumexp(utility[tier])), counts))

    assert local.loss == pytest.approx(loss(np.array(utilities)), abs=1e-4)
    way = np.array([1.0, -2.0, 0.5])
    slope = (loss(utilities + 1e-5 * way) - loss(utilities - 1e-5 * way)) / 2e-5
    along = likelihood.contrasts(np.append(way.repeat(counts), [0, 0]))
    assert along @ local.gradient == pytest.approx(slope, abs=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_huge_utilities_give_a_finite_loss(kind):
    responses = responses_of(kind, rng := np.random.default_rng(0))
    likelihood = Likelihood.of(responses)
    rows = likelihood.contrasts(rng.normal(0, 5000, len(responses.rows)))
    local = likelihood.at(rows + likelihood.start @ likelihood.constants)
    assert 1000 < local.loss < np.inf
    assert np.isfinite(local.curvature(rows[None])).all()
