"""An explanation as text for a terminal, and as a fragment for a notebook."""

import re

from preflearn.display.tables import TextTable, as_html, as_text
from preflearn.display.words import number
from preflearn.model import Model
from preflearn.report.explanation import SHOWN_TERMS, Explanation, explanation

_WIDTH = 100
_SHOWN_ITEMS = 20


def describe(model: Model, *, full: bool = False) -> str:
    """The model in words. ``full`` adds every interaction, and the worth of every level."""
    return as_text(_parts(model, explanation(model), full))


def notebook_html(model: Model) -> str:
    """The same as HTML, with the user's text escaped."""
    return as_html(_parts(model, explanation(model), False))


def _parts(model: Model, told: Explanation, full: bool) -> list[str | TextTable]:
    parts: list[str | TextTable] = [told.title, "\n".join(told.rules)]
    if told.formula and all(attribute.kind == "item" for attribute in model.schema):
        parts += _items(told, full)
    elif told.formula:
        parts += [_wrapped(f"score = {told.formula}"), _attributes(told)]
        parts += _interactions(told, full) + [_worths(told)] * full
    return [part for part in [*parts, "\n".join([*told.notes, *told.trust])] if part]


def summands(formula: str) -> list[str]:
    """A formula cut before each sign, where a line may break."""
    return re.split(r"(?= [+−] \d)", formula)


def _wrapped(formula: str) -> str:
    lines = [""]
    for term in summands(formula):
        if lines[-1] and len(lines[-1] + term) > _WIDTH:
            lines.append(" " * 5)
        lines[-1] += term
    return "\n".join(lines)


def _between(low: float | None, high: float | None, form: str) -> str:
    return "" if low is None else f"({low:{form}} to {high:{form}})"


def _attributes(told: Explanation) -> TextTable:
    rows: list[tuple[str, ...]] = [
        (x.name, f"{x.importance:.0%}", _between(x.low, x.high, ".0%"), x.words)
        for x in told.attributes
    ]
    return TextTable(("Attribute", "Importance", "", "What is better"), rows, "<><<")


def _interactions(told: Explanation, full: bool) -> list[str | TextTable]:
    terms = told.interactions[: None if full else SHOWN_TERMS // 2 + 1]
    if not terms:
        return []
    rows: list[tuple[str, ...]] = [
        (f"{x.mass:.2f}", "" if x.found is None else f"{x.found:.0%}", x.words) for x in terms
    ]
    if rest := len(told.interactions) - len(terms):
        rows.append(("", "", f"and {rest} smaller (preflearn explain --full lists them)"))
    again = "" if terms[0].found is None else "Found again"
    return [TextTable(("Mass", again, "Interaction"), rows, ">><")]


def _worths(told: Explanation) -> TextTable:
    rows: list[tuple[str, ...]] = [
        (x.attribute, number(x.value), f"{x.worth:+.3f}", _between(x.low, x.high, "+.3f"))
        for x in told.worths
    ]
    return TextTable(("Attribute", "Value", "Worth", ""), rows, "<<><")


def _items(told: Explanation, full: bool) -> list[str | TextTable]:
    best_first = sorted(
        zip(told.worths, _worths(told).rows, strict=True), key=lambda x: -x[0].worth
    )
    rows = [row[1:] for _, row in best_first[: None if full else _SHOWN_ITEMS]]
    if rest := len(best_first) - len(rows):
        rows.append((f"and {rest:,} more", "", ""))
    return [TextTable(("Item", "Worth", ""), rows, "<><")]
