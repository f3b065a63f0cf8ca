"""XMCDA: performance tables and preferences, in versions 2 to 4."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from preflearn.data.cells import Cells
from preflearn.data.numerals import plain_number
from preflearn.errors import PreflearnError
from preflearn.files import limits
from preflearn.files.tables.sheet import Sheet
from preflearn.safe_xml import MOST_BYTES, parse_xml

_ID = " alternative"


def read_xmcda(origin: Path | bytes, source: str, *, answers: bool) -> Sheet:
    """From one document or a folder of them: the ``answers``, or else the performance table."""
    root = _merge_documents(origin, source)
    table = _performances(root, source)
    if not answers:
        if table is None:
            raise PreflearnError(f"{source} has no performanceTable")
        return table
    sheet = _comparisons(root, source) or _values(root, source)
    if sheet is None:
        raise PreflearnError(
            f"{source} has no alternativesComparisons, alternativesMatrix or alternativesValues. "
            "If they are in another file, give the folder that holds both"
        )
    inactive = _inactive(root, "alternatives/alternative")
    ids = [sheet[name] for role, name in sheet.roles.items() if role in ("winner", "loser", "item")]
    idle = np.any([cells.map(inactive.__contains__, False) for cells in ids], axis=0)
    return replace(sheet.without(idle, "with an inactive alternative"), items=table)


def _merge_documents(origin: Path | bytes, source: str) -> Element:
    if isinstance(origin, bytes):
        roots = [parse_xml(source, origin)]
    elif origin.is_dir():
        paths = sorted(path for path in origin.iterdir() if path.suffix.lower() == ".xml")
        size = sum(path.stat().st_size for path in paths)
        limits.require_within(MOST_BYTES, size, "bytes of XML", source)
        roots = [parse_xml(path) for path in paths]
    else:
        roots = [parse_xml(origin)]
    if not (roots := [root for root in roots if root.tag.upper() == "XMCDA"]):
        raise PreflearnError(f"{source} is neither a table nor XMCDA (a file or a folder of files)")
    merged = Element("XMCDA")
    merged.extend(child for root in roots for child in root)
    return merged


def _inactive(root: Element, path: str) -> set[str | None]:
    states = ((x.get("id"), x.findtext("active", "").strip()) for x in root.iterfind(path))
    return {name for name, active in states if active in ("false", "0")}


def _text(element: Element, path: str, source: str) -> str:
    if not (text := element.findtext(path, "").strip()):
        raise PreflearnError(f"{source}: a <{element.tag}> lacks its {path}")
    return text


def _value(element: Element, source: str) -> str:
    """The text of the one value in an element; empty if there is none."""
    typed = (x for x in element.iterfind(".//value/*") if x.tag != "description")
    value = next(typed, None)
    if value is None or value.tag == "NA":
        return ""
    if value.tag == "rankedLabel":
        return _text(value, "label", source)
    if value.tag == "rational":
        over, under = (plain_number(_text(value, x, source)) for x in ("numerator", "denominator"))
        if under and np.isfinite(over / under):
            return repr(over / under)
    elif value.tag in ("real", "integer", "label", "boolean"):
        return value.text or ""
    raise PreflearnError(f"{source}: a <{value.tag}> is no single number or label")


def _performances(root: Element, source: str) -> Sheet | None:
    tables = root.findall("performanceTable")
    if len(tables) > 1:
        raise PreflearnError(f"{source} has {len(tables)} performance tables; keep one")
    rows = tables[0].findall("alternativePerformances") if tables else []
    if not rows:
        return None
    values = [
        {_text(x, "criterionID", source): _value(x, source) for x in row.iterfind("performance")}
        for row in rows
    ]
    given = {name for row in values for name in row}
    inactive = _inactive(root, "criteria/criterion")
    declared = [x.get("id", "") for x in root.iterfind("criteria/criterion")]
    names = [x for x in dict.fromkeys([*declared, *sorted(given)]) if x in given - inactive]
    limits.require_within(limits.COLUMNS, len(names), "criteria", source)
    limits.require_within(limits.WORKBOOK_CELLS, len(names) * len(rows), "cells", source)
    columns = {name: Cells.of(row.get(name) for row in values) for name in names}
    columns[_ID] = Cells.of(_text(row, "alternativeID", source) for row in rows)
    return _sheet(source, columns, {"item": _ID})


def _comparisons(root: Element, source: str) -> Sheet | None:
    pairs = []
    for relation in (
        *root.iterfind("alternativesComparisons"),
        *root.iterfind("alternativesMatrix"),
    ):
        kind = f"{relation.findtext('comparisonType')} {relation.get('mcdaConcept')}".lower()
        found = list(_relations(relation, source))
        values = {value.strip() for *_, value in found}
        # Other values are thresholds, but zeros beside ones are the pairs that do not hold.
        crisp = {plain_number(value) for value in values} == {0, 1}
        pairs += [
            (better, worse, int("indiff" in kind or "equivalen" in kind))
            for better, worse, value in found
            if value.strip() != "false" and not (crisp and plain_number(value) == 0)
        ]
    if not pairs:
        return None
    names = ("winner", "loser", "tie")
    columns = dict(zip(names, map(Cells.of, zip(*pairs, strict=True)), strict=True))
    return _sheet(source, columns, {name: name for name in names})


def _relations(relation: Element, source: str) -> Iterator[tuple[str, str, str]]:
    for pair in relation.iterfind("pairs/pair"):
        better, worse = (_text(pair, f"{x}/alternativeID", source) for x in ("initial", "terminal"))
        yield better, worse, _value(pair, source)
    for row in relation.iterfind("row"):
        better = _text(row, "alternativeID", source)
        for column in row.iterfind("column"):
            yield better, _text(column, "alternativeID", source), _value(column, source)


def _values(root: Element, source: str) -> Sheet | None:
    """Ranks if their name says so; otherwise overall values, of which higher is better."""
    lists = [
        x for x in root.iterfind("alternativesValues") if x.find("*/alternativeID") is not None
    ]
    ranks = [x for x in lists if "rank" in " ".join(x.attrib.values()).lower()]
    if not lists:
        return None
    role, entries = "rank" if ranks else "rating", (ranks or lists)[0].findall("*[alternativeID]")
    columns = {
        "item": Cells.of(_text(entry, "alternativeID", source) for entry in entries),
        role: Cells.of(_value(entry, source) for entry in entries),
    }
    return _sheet(source, columns, {"item": "item", role: role})


def _sheet(source: str, columns: Mapping[str, Cells], roles: Mapping[str, str]) -> Sheet:
    lines = np.arange(len(next(iter(columns.values())))) + 1
    return Sheet(source, columns, lines, roles=roles, decimal=".")
