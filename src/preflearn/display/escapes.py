"""Users' text, made harmless for a terminal."""

import re

CONTROL = re.compile(
    "[\\x00-\\x09\\x0b-\\x1f\\x7f-\\x9f\\u2028-\\u202e\\u2066-\\u2069\\ud800-\\udfff]"
)
"""Control characters but the line break, those that reorder text, and a file name's raw bytes."""


def plain(text: str) -> str:
    r"""Text that does nothing to a terminal: control characters are shown as escapes.

    >>> print(plain("tea\x1b[2J"))
    tea\x1b[2J
    """
    return CONTROL.sub(lambda match: ascii(match.group())[1:-1], text)
