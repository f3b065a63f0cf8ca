"""Expectation propagation: each respondent's posterior under a shared Gaussian prior."""

import math

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.compiled import kernel

_PROBIT_VARIANCE = 1.702**2  # The normal distribution that is closest to the logistic one.


@kernel
def sweep(
    differences: Floats,
    weight: Floats,
    starts: Ints,
    share: Floats,
    mean: Floats,
    covariance: Floats,
    sites: Floats,
    means: Floats,
    spread: Floats,
    cavities: Floats,
) -> None:
    """Update every comparison's Gaussian stand-in once, and write each person's posterior.

    ``differences`` is (comparisons, features); person p owns the rows from ``starts[p]`` on.
    ``sites`` holds each stand-in's precision and shift, and is updated in place. Written:
    ``means`` (people, features); ``spread``, the posterior covariances summed with the weights
    ``share``; and ``cavities``, each difference's mean and variance given the other answers.
    """
    width = len(mean)
    own, image = np.empty((width, width)), np.empty(width)
    for j in range(width):
        for k in range(width):
            spread[j, k] = 0.0
    for person in range(len(starts) - 1):
        centre, first, last = means[person], starts[person], starts[person + 1]
        for j in range(width):
            centre[j] = mean[j]
            for k in range(width):
                own[j, k] = covariance[j, k]
        # The first round enters the stand-ins as they are; the second revises them.
        for turn in range(2 * (last - first)):
            i, revising = first + turn % (last - first), turn >= last - first
            if not revising and sites[i, 0] == 0:
                continue
            for k in range(width):
                image[k] = 0.0
            for j in range(width):
                if differences[i, j] != 0:
                    for k in range(width):
                        image[k] += differences[i, j] * own[j, k]
            at, variance = 0.0, 1e-12
            for j in range(width):
                at += differences[i, j] * centre[j]
                variance += differences[i, j] * image[j]
            precision, shift = sites[i, 0], sites[i, 1]
            if revising:
                one = 1 / max(weight[i], 1.0)  # Of an answer given many times, take out one.
                without = 1 / max(1 / variance - one * precision, 1e-12)
                middle = without * (at / variance - one * shift)
                cavities[i, 0], cavities[i, 1] = middle, without
                scale = math.sqrt(without + _PROBIT_VARIANCE)
                z = max(middle / scale, -20.0)
                ratio = math.exp(-z * z / 2) / (math.erfc(-z / 2**0.5) * (math.pi / 2) ** 0.5)
                bend = ratio * (z + ratio) / scale**2
                gain = weight[i] / (1 - bend * without)
                sites[i, 0], sites[i, 1] = gain * bend, gain * (ratio / scale + middle * bend)
                precision, shift = sites[i, 0] - precision, sites[i, 1] - shift
            damped = 1 / (1 + precision * variance)
            for j in range(width):
                centre[j] += (shift - precision * at) * damped * image[j]
                fall = precision * damped * image[j]
                for k in range(width):
                    own[j, k] -= fall * image[k]
        for j in range(width):
            for k in range(width):
                spread[j, k] += share[person] * own[j, k]


def log_odds_factor(variances: Floats) -> Floats:
    """By how much uncertainty about a utility difference shrinks its log odds."""
    return 1 / np.sqrt(1 + variances / _PROBIT_VARIANCE)
