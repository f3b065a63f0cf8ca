"""Every family beside a plain logit, on the same folds."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from preflearn.data.comparisons import Comparisons, require_comparisons
from preflearn.data.missing import complete
from preflearn.display.frames import frame
from preflearn.errors import PreflearnError
from preflearn.fitting.fit import MODELS, fit, fit_scoring_model
from preflearn.fitting.parallel import workers
from preflearn.fitting.procedure import Recipe
from preflearn.mobius.planted import planted_comparisons, planted_model
from preflearn.model import Model
from preflearn.progress import advance, log, quiet

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Entry:
    """A family's held-out accuracy, its number of terms or of table rows, and its time to fit."""

    model: str
    accuracy: float
    lower: float
    first_choice: float | None
    size: int
    seconds: float


def compare(
    data: Comparisons,
    personal: bool = False,
    seed: int = 0,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> "pl.DataFrame":
    """One row for a plain logit and for each family; with ``personal``, one for personal models."""
    return frame(Entry, entries(data, personal, seed, jobs, scheduler))


def entries(
    data: Comparisons, personal: bool, seed: int, jobs: int | None, scheduler: str | None
) -> list[Entry]:
    """The rows of `compare`. A CP-net that cannot be learned is left out, with a note."""
    data = complete(require_comparisons(data))

    def fit_family(name: str) -> Model:
        if name == "logit":  # It predicts well enough even where it has no finite estimates.
            with workers(jobs or 1, scheduler) as team:
                return fit_scoring_model(data, Recipe(name, seed), False, None, team)
        own = name == "personal"
        family = "auto" if own else name
        return fit(data, family, own, seed, resamples=0, jobs=jobs, scheduler=scheduler)

    names = [*MODELS[1:], MODELS[0]] + ["personal"] * personal
    fit(planted_comparisons(planted_model(3), 40), resamples=0)  # Loads the kernels, untimed.
    rows = []
    for done, name in enumerate(names):
        advance("Comparing", done, len(names))
        began = time.perf_counter()
        try:
            with quiet():
                model = fit_family(name)
        except PreflearnError as error:
            if name != "cpnet":
                raise
            log.warning("No CP-net: %s", error)
            continue
        rows.append(_entry(name, model, time.perf_counter() - began))
    return rows


def _entry(name: str, model: Model, seconds: float) -> Entry:
    assert model.guarantee is not None
    held = model.guarantee
    return Entry(name, held.accuracy, held.lower, held.first_choice, model.size, seconds)
