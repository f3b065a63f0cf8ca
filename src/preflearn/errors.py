"""The one error that users can cause, and the wording that messages share."""

from collections.abc import Collection, Hashable, Iterable


class PreflearnError(ValueError):
    """Something in the user's files, data or options is wrong; the message names it."""


def list_some(things: Iterable[object], most: int = 8) -> str:
    """Join a few things with commas and count the rest.

    >>> list_some("abcd", most=2)
    'a, b and 2 more'
    """
    words = [str(thing) for thing in things]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def count_of(number: int, noun: str) -> str:
    """A number with its noun, in the plural where needed.

    >>> count_of(1200, "row")
    '1,200 rows'
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def require_choice(option: str, value: object, choices: Collection[object]) -> None:
    """Refuse an option's value unless it is among the choices."""
    if not isinstance(value, Hashable) or value not in choices:
        raise PreflearnError(f"{option} must be one of {list_some(choices, 20)}; got {value!r}")
