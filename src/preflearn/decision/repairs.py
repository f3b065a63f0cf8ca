"""A conflict as the user sees it: what to give up, why, and what else would do."""

from dataclasses import dataclass

from preflearn.display.words import join_words
from preflearn.errors import count_of
from preflearn.mobius.knowledge import Knowledge


@dataclass(frozen=True)
class Repair:
    """Without these statements, the others agree. It is false if there are none.

    ``comparisons`` are positions in the data, and ``rows`` their rows in its file. ``statements``
    says them in words, and then the ``knowledge``.
    """

    comparisons: tuple[int, ...]
    rows: tuple[int, ...]
    knowledge: tuple[Knowledge, ...]
    statements: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.statements)

    def data(self) -> dict[str, object]:
        """All of it, for JSON."""
        return vars(self) | {"knowledge": [str(known) for known in self.knowledge]}


@dataclass(frozen=True)
class Clash:
    """``statement`` cannot hold with all of ``others``, though it can without any one of them."""

    statement: str
    others: tuple[str, ...]
    reason: str

    def __str__(self) -> str:
        others = f"It clashes with {join_words(self.others)}: " if self.others else "By itself: "
        return f"{others}{self.reason}."


@dataclass(frozen=True)
class Conflict(Repair):
    """A repair, with its ``clashes`` and the ``others`` that are as small, as far as time allowed.

    No set of fewer than ``at_least`` statements would do; ``smallest`` says that this one has just
    so many, and ``complete`` that there are no further ones. ``models`` names the class searched.
    """

    smallest: bool
    at_least: int
    clashes: tuple[Clash, ...]
    others: tuple[Repair, ...]
    complete: bool
    models: str
    directions: tuple[str, ...]

    def data(self) -> dict[str, object]:
        """All of it, for JSON."""
        return super().data() | {"others": [other.data() for other in self.others]}

    def __str__(self) -> str:
        if not self:
            return f"There is no conflict: one of {self.models} agrees with every statement."
        return "\n".join([*self.lines(), f"This holds over {self.models}.", *self.directions])

    def lines(self) -> list[str]:
        """What to reconsider, why, and what else would do."""
        lines = [f"Reconsider {count_of(len(self), 'statement')}; the others then agree."]
        for statement in self.statements:
            lines.append(f"  {statement}")
            lines += [f"    {clash}" for clash in self.clashes if clash.statement == statement][:1]
        if not self.smallest:
            lines.append(f"This set may not be the smallest: {self.at_least:,} might be enough.")
        elif self.others:
            lines.append("No smaller set would do. Each of these would do as well:")
            lines += [f"  {'; '.join(other.statements)}" for other in self.others]
            lines += ["There may be more."] * (not self.complete)
        else:
            lines.append(f"No smaller set would do{', and no other as small' * self.complete}.")
        return lines
