"""The texts and values that XMCDA's elements hold."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element

import numpy as np

from preflearn.data.cells import Cells
from preflearn.data.numerals import plain_number
from preflearn.errors import PreflearnError
from preflearn.files.tables.sheet import Sheet

LABELS = ("valuedLabel", "rankedLabel")


def text_at(element: Element, path: str, source: str) -> str:
    """The text at ``path``, which must be there."""
    if not (text := element.findtext(path, "").strip()):
        raise PreflearnError(f"{source}: a <{element.tag}> lacks its {path}")
    return text


def typed_value(holder: Element | None) -> Element | None:
    """The ``real``, ``label`` or the like in a ``value``, ``minimum`` or ``maximum``."""
    return next((x for x in (() if holder is None else holder) if x.tag != "description"), None)


def value_of(element: Element, source: str) -> Element | None:
    """The one value of a performance, a pair or an alternative."""
    if len(values := [*element.iterfind("value"), *element.iterfind("values/value")]) > 1:
        raise PreflearnError(f"{source}: a <{element.tag}> has {len(values)} values; one is needed")
    return typed_value(values[0]) if values else None


def value_text(value: Element | None, source: str, *, number: bool = False) -> str:
    """Empty if the value is missing. Of a label that has a ``number``, either of the two."""
    if value is None or value.tag == "NA":
        return ""
    if value.tag in LABELS:
        if not number:
            return text_at(value, "label", source)
        return value.findtext("rank") or value_text(typed_value(value.find("value")), source)
    if value.tag == "rational":
        over, under = (
            plain_number(text_at(value, x, source)) for x in ("numerator", "denominator")
        )
        if under and np.isfinite(over / under):
            return repr(over / under)
    elif value.tag in ("real", "integer", "label", "boolean"):
        text = (value.text or "").strip()
        return "" if value.tag != "label" and text.lower() in ("nan", "na") else text
    raise PreflearnError(f"{source}: a <{value.tag}> is no single number or label")


def bounds(scale: Element, source: str) -> tuple[float, float]:
    """A quantitative scale's minimum and maximum; NaN where it has none."""
    low, high = (
        plain_number(value_text(typed_value(scale.find(f".//{end}")), source))
        for end in ("minimum", "maximum")
    )
    return low, high


def title(element: Element) -> str:
    """What an element is called, in lower-case words: ``net flows`` for ``netFlows``."""
    names = " ".join([element.findtext("comparisonType", ""), *element.attrib.values()])
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", names)).lower()


def inactive_ids(root: Element, path: str) -> set[str | None]:
    """The criteria or alternatives that are switched off."""
    states = ((x.get("id"), x.findtext("active", "").strip()) for x in root.iterfind(path))
    return {name for name, active in states if active in ("false", "0")}


def sheet_of(source: str, columns: Mapping[str, Cells], roles: Mapping[str, str]) -> Sheet:
    """A sheet whose rows count from 1."""
    lines = np.arange(len(next(iter(columns.values())))) + 1
    return Sheet(source, columns, lines, roles=roles, decimal=".")
