"""The report's plots. Each shows itself in a notebook, and `Plot.save` writes it as SVG."""

from collections import Counter

import numpy as np

from preflearn.arrays import Columns
from preflearn.cpnet.net import CPNet
from preflearn.data.alternatives import Alternatives, named_items
from preflearn.data.frames import Table
from preflearn.display import charts
from preflearn.display.charts import Bar, Series
from preflearn.display.svg import Plot
from preflearn.display.words import number
from preflearn.errors import PreflearnError, listed
from preflearn.fitting.model import FittedModel
from preflearn.mobius.capacity import Capacity
from preflearn.model import Model
from preflearn.report import measures, predictions
from preflearn.report.explanation import Explanation, explanation
from preflearn.utility.model import ScoringModel

MOST_LEVELS = 20
MOST_IN_MAP = 24

_WHOLE_MAP = 8  # Up to this many attributes, those without interactions are shown too.
_NO_EFFECT = 1e-9
_SIGNS = ("Complements: worth more together", "Substitutes: one makes up for the other")


class NothingToPlotError(PreflearnError):
    """The plot does not apply to this model."""


def importances(model: Model | Explanation) -> Plot:
    """Each attribute's share of the score, with its 95% interval."""
    told = model if isinstance(model, Explanation) else explanation(_scoring(model))
    rows = [
        Bar(x.name, x.importance, f"{x.importance:z.0%}")
        if x.low is None or x.high is None
        else Bar(
            x.name,
            x.importance,
            f"{x.importance:z.0%} ({100 * x.low:.0f}–{100 * x.high:.0f})",
            (x.low, x.high),
        )
        for x in told.attributes
    ]
    return charts.bars("Importance of each attribute", rows)


def interactions(model: Model) -> Plot:
    """A map of the pairs of attributes that interact, by Shapley's interaction index."""
    scoring, legend = _scoring(model), list(_SIGNS)
    try:
        pairs = Capacity.from_model(scoring).interactions()
    except PreflearnError:
        pairs, legend = measures.pair_sizes(scoring), ["Darker: they matter more together"]
    pairs = {pair: index for pair, index in pairs.items() if abs(index) > _NO_EFFECT}
    if not pairs:
        raise NothingToPlotError("this model has no interactions")
    involvement = Counter(model.attributes if len(model.schema) <= _WHOLE_MAP else ())
    for pair, index in pairs.items():
        involvement.update(dict.fromkeys(pair, abs(index)))
    names = [name for name, _ in involvement.most_common(MOST_IN_MAP)]
    return charts.triangle("Interactions between attributes", names, pairs, legend)


def curves(model: Model) -> dict[str, Plot]:
    """For each attribute, what its values or levels add to the score, all on one scale."""
    effects = measures.effects(_scoring(model))
    ends = [x for effect in effects for x in (*effect.worths, *np.ravel(effect.spans))]
    return {effect.attribute.name: _curve(effect, (min(ends), max(ends))) for effect in effects}


def respondents(model: Model) -> Plot:
    """How each attribute's importance varies between people: median, middle half and 90%.

    For items without attributes, how each one's score does.
    """
    if not isinstance(model, FittedModel) or model.people is None:
        raise NothingToPlotError("this model has no personal models: fit it with --personal")
    if knows_names_only(model):
        title, share_words = "Score from one respondent to another", "{:.0%} put it first"
        spreads, figure = measures.item_spreads(model, model.people, MOST_LEVELS), "{:z.2f}"
    else:
        title, share_words = "Importance from one respondent to another", "{:.0%} opposed"
        spreads, figure = measures.spreads(model, model.people), "{:.0%}"
    rows = []
    for name, (least, low, median, high, most), share in spreads:
        note = figure.format(median) + (f" · {share_words.format(share)}" if share >= 0.005 else "")
        rows.append(Bar(name, median, note, (least, most), (low, high)))
    return charts.bars(title, rows)


def graph(model: Model) -> Plot:
    """A CP-net's variables, with an arrow from each parent."""
    if not isinstance(model, CPNet):
        raise NothingToPlotError("only a CP-net has a graph")
    return charts.arcs("Which preferences depend on which attributes", model.parents)


def ranking(model: Model, items: Table | None = None, top: int = 10) -> Plot:
    """The scores of the best ``top`` items."""
    if (places := ranked(_scoring(model), items)) is None:
        raise NothingToPlotError(f"give a table of items with {listed(model.attributes)}")
    best = zip(places["rank"][:top], places["alternative"], places["score"], strict=False)
    rows = [Bar(f"{rank}. {name}", x, f"{x:z.3f}") for rank, name, x in best if np.isfinite(x)]
    return charts.bars("The best items", rows)


def gap(model: Model) -> Plot:
    """How the gap to the optimum fell with the iterations of IRLS."""
    certificate = _scoring(model).certificate
    if certificate is None or not certificate.history:
        raise NothingToPlotError('only a model from method="irls" has a history of its gap')
    objectives, bounds = np.array(certificate.history).T
    steps, floor = range(1, len(objectives) + 1), 1e-9 * (objectives[0] or 1.0)
    series = [
        Series(label, steps, np.maximum(objectives - bound, floor).tolist())
        for label, bound in (
            ("To the final bound", certificate.lower_bound),
            ("Proven at the time", bounds),
        )
    ]
    return charts.lines("The gap of IRLS", series, "Iteration", "Gap in the objective", log=True)


def ranked(model: Model, items: Table | None) -> Columns | None:
    """The ranking of a table or file of items; without one, of those the model knows by name."""
    if items is None:
        if not knows_names_only(model):
            return None
        items = named_items(model.schema[0])
    elif not isinstance(items, Alternatives | np.ndarray | list):
        from preflearn.files.read import read_alternatives

        items = read_alternatives(items, model.schema)
    return predictions.ranking(model, items)


def knows_names_only(model: Model) -> bool:
    """Whether the model is of items without attributes."""
    return [attribute.kind for attribute in model.schema] == ["item"]


def _scoring(model: Model) -> ScoringModel:
    if not isinstance(model, ScoringModel):
        raise NothingToPlotError(f"this plot needs a scoring model; got {type(model).__name__}")
    return model


def _curve(effect: measures.Effect, reach: tuple[float, float]) -> Plot:
    attribute, points, worths, spans = effect
    title = f"What {attribute.name} adds to the score"
    if attribute.kind == "number":
        line = Series("", points, worths, spans)
        return charts.lines(title, [line], "", "Added to the score", reach=reach, height=120)
    rows = [
        Bar(number(level), worth, f"{worth:+z.3f}", spans[k] if spans else None)
        for k, (level, worth) in enumerate(zip(attribute.levels, worths, strict=True))
    ]
    if not attribute.ordered or len(rows) > MOST_LEVELS:
        rows.sort(key=lambda row: -row.value)
    if len(rows) > MOST_LEVELS:
        between = Bar(f"… {len(rows) - MOST_LEVELS + 1:,} more in between", 0.0, "")
        rows = [*rows[: MOST_LEVELS - 6], between, *rows[-5:]]
    return charts.bars(title, rows, reach)
