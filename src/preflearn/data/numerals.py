"""Numbers as people type them: decimal commas, grouped thousands, a currency or a unit."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from preflearn.data.attributes import Level

_LONGEST = 64
_NUMERAL = re.compile(
    r"(?P<sign>[-+]?)(?P<currency>[A-Z]{0,2}[$€£¥₹₩]|(?:USD|EUR|GBP|CHF|SEK|NOK|DKK|kr\.?) )?"
    r" ?(?P<inner>-?)"
    r"(?P<digits>\d[\d.,' ]*(?<![' ])|[.,]\d+)(?P<exponent>[eE][-+]?\d+)?"
    r"(?P<unit> ?(?:[%$€£¥₹₩°]|[^\W\d_])(?:[^\W\d_]|[/.%°]){0,11}[23]?)?"
)
_WRITTEN_WITH = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+)(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_PLAIN = str.maketrans({"−": "-", "–": "-", "’": "'", "\x00": None})


class Numeral(NamedTuple):
    """A label's value with a decimal point and with a decimal comma; NaN where it has none."""

    point: float
    comma: float
    unit: str = ""

    @property
    def found(self) -> bool:
        """Whether the label is a number at all."""
        return not (math.isnan(self.point) and math.isnan(self.comma))

    @property
    def mark(self) -> str | None:
        """The decimal mark that the label proves, if any."""
        if math.isnan(self.point) == math.isnan(self.comma):
            return None
        return "." if math.isnan(self.comma) else ","

    @property
    def ambiguous(self) -> bool:
        """True for 1,200 and 1.200, which have two values."""
        return self.point < self.comma or self.point > self.comma

    def value(self, decimal: str) -> float:
        """The number, where ``decimal`` is the decimal mark unless the label proves another."""
        return self.comma if (self.mark or decimal) == "," else self.point


_NO_NUMBER = Numeral(math.nan, math.nan)


def numeral(label: Level) -> Numeral:
    """What a label says as a number.

    >>> numeral("1.234,5 €")
    Numeral(point=nan, comma=1234.5, unit=' €')
    """
    if not isinstance(label, str):
        return _NO_NUMBER if isinstance(label, bool) else Numeral(_finite(label), _finite(label))
    if len(label) > _LONGEST:
        return _NO_NUMBER
    text = label if label.isascii() else unicodedata.normalize("NFKC", label)
    if not (parts := _NUMERAL.fullmatch(text.translate(_PLAIN).strip().removesuffix(",-"))):
        return _NO_NUMBER
    sign, currency, inner, digits, exponent, unit = parts.groups("")
    point, comma = (
        _finite(sign + inner + re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".") + exponent)
        if pattern.fullmatch(digits)
        else math.nan
        for mark, pattern in _WRITTEN_WITH.items()
    )
    return Numeral(point, comma, currency + unit)


def plain_number(label: Level) -> float:
    """A label that Python itself reads as a finite number; otherwise NaN."""
    return math.nan if isinstance(label, str) and "_" in label else _finite(label)


def proven_mark(numerals: Sequence[Numeral]) -> str | None:
    """The decimal mark, if some of the numbers prove it and none proves the other."""
    marks = {numeral.mark for numeral in numerals} - {None}
    return marks.pop() if len(marks) == 1 else None


def _finite(label: Level) -> float:
    try:
        number = float(label)
    except (ValueError, OverflowError):
        return math.nan
    return number if math.isfinite(number) else math.nan
