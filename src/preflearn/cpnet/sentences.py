"""Statements of importance, read from sentences."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeGuard

from preflearn.data.attributes import Level, level_key, spelling
from preflearn.errors import PreflearnError

_MORE = r"\s(?:matters? more|(?:is|are) more important) than\s"
_IF = r"(?:^|,?\s)(?:if|when)\s"
_AND = r",?\sand\s|,"
_FORM = '"X matters more than Y", "... than Y and Z together" or "... than Y, if V is VALUE"'


def states_importance(given: object) -> TypeGuard[str]:
    """Whether this is a sentence about what matters more."""
    return isinstance(given, str) and bool(re.search(_MORE, given, re.IGNORECASE))


def parse_importance(
    sentence: str, domains: Mapping[str, Sequence[Level]], place: str
) -> list[tuple[str, list[str], dict[str, str]]]:
    """Each statement in a sentence: a variable, those that it outweighs together, and when.

    >>> parse_importance("The engine matters more than the roof, if body is van.", {}, "rule 1")
    [('engine', ['roof'], {'body': 'van'})]
    """
    labels = [spelling(x) for name, values in domains.items() for x in (name, *values)]
    names = set(map(level_key, domains))

    def cut(text: str, separator: str, *counts: int) -> list[str]:
        parts = _split(text, separator, labels)
        if counts and len(parts) not in counts:
            raise PreflearnError(f"{place}: cannot read {sentence!r}; write {_FORM}")
        return parts

    def name(text: str) -> str:
        return text if level_key(text) in names else re.sub(r"(?i)^the\s+", "", text)

    claim, *conditions = cut(cut(spelling(sentence), r"\.$")[0], _IF, 1, 2)
    if conditions and not claim:  # The condition comes first, and ends at the last comma.
        *conditions, claim = cut(conditions[0], r",(?:\s*then\s)?")
    variable, lesser = cut(claim, _MORE, 2)
    lesser, *together = cut(lesser, r"\stogether$")
    when: dict[str, str] = {}
    for condition in (part for text in conditions for part in cut(text, _AND)):
        selector, value = cut(condition, r"\s(?:is|are)\s|=", 2)
        if when.setdefault(name(selector), value) != value:
            raise PreflearnError(f"{place}: the conditions give {name(selector)!r} two values")
    over = [name(part) for part in cut(lesser, _AND)]
    return [(name(variable), own, when) for own in ([over] if together else ([x] for x in over))]


def _split(text: str, separator: str, labels: Iterable[str]) -> list[str]:
    """Cut at each separator that is no part of a name or value, such as "rock and roll"."""
    whole = sorted({x for x in labels if re.search(r"[\s,=.]", x)}, key=len, reverse=True)
    spared = "".join(rf"(?<!\w){re.escape(label)}(?!\w)|" for label in whole)
    found = re.finditer(f"{spared}({separator})", text, re.IGNORECASE)
    ends = [0, *(end for match in found if match[1] for end in match.span()), len(text)]
    return [text[start:stop].strip() for start, stop in zip(ends[::2], ends[1::2], strict=True)]
