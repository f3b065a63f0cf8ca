"""The paper's experiments on simulated data: time and test error, and the cost of monotonicity."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from preflearn.errors import PreflearnError, require_choice, require_size
from preflearn.mobius.planted import planted_comparisons, planted_model
from preflearn.mobius.solver import solve
from preflearn.progress import advance, log
from preflearn.utility.terms import SHAPES, Shape

METHODS: dict[str, dict[str, Any]] = {
    "LP": {"method": "lp"},
    "IRLS": {"method": "irls"},
    "column generation": {},
    "additive": {"max_size": 1},
    "2-additive": {"max_size": 2},
    "3-additive": {"max_size": 3},
}
MONOTONE_METHODS: dict[str, dict[str, Any]] = {
    "constraint generation": {"monotone": True},
    "all constraints": {"monotone": True, "method": "lp"},
}
TEST_PAIRS = 5000
MOST_ATTRIBUTES = 100


@dataclass(frozen=True)
class Design:
    """What to run. A method that once passes ``cut_off`` seconds is not tried on larger sizes."""

    sizes: Sequence[int] = tuple(range(4, 23))
    monotone_sizes: Sequence[int] = (6, 9, 12, 15)
    shapes: Sequence[Shape] = ("min", "product")
    simulations: int = 10
    comparisons: int = 500
    cut_off: float = 60.0
    seed: int = 0

    def __post_init__(self) -> None:
        for shape in self.shapes:
            require_choice("shape", shape, SHAPES)
        if not all(2 <= size <= MOST_ATTRIBUTES for size in (*self.sizes, *self.monotone_sizes)):
            raise PreflearnError(f"each size must be from 2 to {MOST_ATTRIBUTES} attributes")
        if not (self.sizes or self.monotone_sizes):
            raise PreflearnError("there is nothing to run: give at least one size")
        if min(self.simulations, self.comparisons, require_size("cut_off", self.cut_off)) <= 0:
            raise PreflearnError("the simulations, comparisons and cut-off must be above 0")


@dataclass(frozen=True)
class Mean:
    """Over the simulations."""

    mean: float
    deviation: float


@dataclass(frozen=True)
class Result:
    """One method at one size. ``error`` is the share of noise-free test pairs in the wrong order.

    ``proven`` counts the simulations that ended proven optimal within the method's own class.
    """

    shape: Shape
    method: str
    attributes: int
    seconds: Mean
    error: Mean
    objective: Mean
    constraints: Mean
    proven: int


@dataclass(frozen=True)
class Stop:
    """The first size that a method could not reach, and why."""

    shape: Shape
    method: str
    attributes: int
    reason: str


@dataclass(frozen=True)
class Experiments:
    """``monotone`` holds the monotonicity table, which is for minima."""

    design: Design
    results: list[Result]
    monotone: list[Result]
    stops: list[Stop]


def run_experiments(design: Design) -> Experiments:
    """Every method sees the same planted models and comparisons. Runs go one at a time."""
    series = [(s, method, design.sizes) for s in dict.fromkeys(design.shapes) for method in METHODS]
    series += [("min", method, design.monotone_sizes) for method in MONOTONE_METHODS]
    found: list[Result | Stop] = []
    try:
        for each in series:
            found.extend(_series(design, *each))
    except KeyboardInterrupt:
        log.warning("Interrupted: these are the sizes that were finished.")
    results = [outcome for outcome in found if isinstance(outcome, Result)]
    return Experiments(
        design,
        [result for result in results if result.method in METHODS],
        [result for result in results if result.method in MONOTONE_METHODS],
        [outcome for outcome in found if isinstance(outcome, Stop)],
    )


def _series(
    design: Design, shape: Shape, method: str, sizes: Sequence[int]
) -> Iterator[Result | Stop]:
    settings = (METHODS | MONOTONE_METHODS)[method]
    if sizes:  # Compile the kernels before the clock runs; each solver has other ones for few sets.
        small = planted_model(5 if settings.get("method") == "lp" else min(max(sizes), 14), shape)
        solve(planted_comparisons(small, 60), shape, **settings)
    for size in sorted(set(sizes)):
        runs = []
        for simulation in range(design.simulations):
            advance(f"{method}, {shape}, {size} attributes", simulation, design.simulations)
            try:
                runs.append(_run(design, shape, size, design.seed + simulation, settings))
            except (TimeoutError, PreflearnError) as error:
                yield Stop(shape, method, size, str(error).split(". ")[0])
                return
        *figures, proven = np.array(runs).T
        seconds, errors, objectives, cuts = (Mean(float(x.mean()), float(x.std())) for x in figures)
        yield Result(shape, method, size, seconds, errors, objectives, cuts, int(proven.sum()))


def _run(
    design: Design, shape: Shape, size: int, seed: int, settings: dict[str, Any]
) -> tuple[float, ...]:
    truth = planted_model(size, shape, seed=seed)
    data = planted_comparisons(truth, design.comparisons, seed=seed)
    began = time.perf_counter()
    model = solve(data, shape, time_limit=design.cut_off, **settings)
    seconds, certificate = time.perf_counter() - began, model.certificate
    assert certificate is not None
    if "interrupted" in certificate.reason:  # The solver took the Ctrl-C for itself.
        raise KeyboardInterrupt
    if seconds >= design.cut_off:
        raise TimeoutError(f"a run passed the cut-off of {design.cut_off:g} s")
    a, b = np.random.default_rng([seed, 2]).random((2, TEST_PAIRS, size))
    error = float(np.mean(model.prefers(a, b) != truth.prefers(a, b)))
    return seconds, error, certificate.objective, certificate.constraints, certificate.optimal
