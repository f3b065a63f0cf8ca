"""Work on a sequence of steps that is known to be allowed."""

from collections.abc import Sequence

from preflearn.cpnet.dominance.query import Query
from preflearn.cpnet.moves import Step
from preflearn.cpnet.tables import Tables


def strictness(tables: Tables, start: Sequence[int], steps: Sequence[Step]) -> list[bool]:
    """Per step: whether it improves the outcome, and is not merely indifferent."""
    if not tables.ties:
        return [True] * len(steps)
    now, strict = list(start), []
    for variable, value, freed in steps:
        held = (now[parent] for parent in tables.parents[variable])
        strict.append(bool(tables.by_parent(variable)[(*held, value, now[variable])]))
        for each, new in ((variable, value), *freed):
            now[each] = new
    return strict


def shorten(query: Query, steps: Sequence[Step]) -> list[Step]:
    """The same proof without the detours that no other step makes use of."""
    changes = [
        {variable: value, **dict(freed)} if freed else {variable: value}
        for variable, value, freed in steps
    ]
    involved: dict[int, list[int]] = {variable: [] for variable in query.values}
    moves = query.tables.moves_of
    read = {
        v: {v, *(x for move in moves[v] for x in move.conditions if x in involved)}
        for v in involved
    }
    for at, (variable, _, freed) in enumerate(steps):
        for each in read[variable].union(changes[at]) if freed else read[variable]:
            involved[each].append(at)
    for variable in reversed(query.values):
        places, held = [-1], [query.worse[variable]]
        for at in involved[variable]:
            if not (change := changes[at]):
                continue
            if variable not in change:
                del places[:-1], held[:-1]
            elif len(change) > 1 and steps[at][0] == variable:  # Others change under its cover.
                places, held = [at], [change[variable]]
            elif change[variable] in held:
                loop = held.index(change[variable]) + 1
                for dropped in (*places[loop:], at):
                    del changes[dropped][variable]
                del places[loop:], held[loop:]
            else:
                places.append(at)
                held.append(change[variable])
    kept = (tuple(change.items()) for change in changes if change)
    return [(*own[0], own[1:]) for own in kept]
