"""Writing capacities and rankings as XMCDA."""

import re
from collections.abc import Sequence
from itertools import combinations
from math import comb
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from preflearn.disk import PathLike, write_atomically
from preflearn.errors import PreflearnError

if TYPE_CHECKING:
    import polars as pl

    from preflearn.mobius.capacity import Capacity

_NAMESPACE = "http://www.decision-deck.org/2009/XMCDA-2.0.0"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MOST_SETS = 5_000


def write_capacity(capacity: "Capacity", path: PathLike) -> None:
    """Write a capacity's Möbius masses, as the Decision Deck's Kappalab services exchange them."""
    masses, names = capacity.mobius(), capacity.attributes
    sizes = range(1, max(map(len, masses), default=1) + 1)
    # Those services expect every set up to the largest size, the massless ones too.
    if sum(comb(len(names), size) for size in sizes) <= _MOST_SETS:
        masses = {s: masses.get(s, 0.0) for size in sizes for s in combinations(names, size)}
    values = Element("criteriaValues", mcdaConcept="mobiusCapacity")
    for members, mass in masses.items():
        entry = SubElement(values, "criterionValue")
        criteria = SubElement(entry, "criteriaSet")
        for name in members:
            SubElement(SubElement(criteria, "element"), "criterionID").text = name
        SubElement(SubElement(entry, "value"), "real").text = repr(mass)
    write_atomically(path, _document([values]))


def ranking_document(frame: "pl.DataFrame", path: PathLike) -> str:
    """The ranks and scores of a frame with the columns rank, alternative and score."""
    if not {"rank", "alternative", "score"} <= set(frame.columns):
        raise PreflearnError(f"cannot write {path}: only a ranking can be written as XMCDA")
    lists = []
    for concept, column, tag, kind in (
        ("alternativesRanks", "rank", "integer", int),
        ("overallValues", "score", "real", float),
    ):
        lists.append(Element("alternativesValues", mcdaConcept=concept))
        for name, value in frame.select("alternative", column).iter_rows():
            entry = SubElement(lists[-1], "alternativeValue")
            SubElement(entry, "alternativeID").text = str(name)
            SubElement(SubElement(entry, "value"), tag).text = repr(kind(value))
    return _document(lists)


def _document(parts: Sequence[Element]) -> str:
    root = Element("xmcda:XMCDA", {"xmlns:xmcda": _NAMESPACE})
    root.extend(parts)
    indent(root)
    text = _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
