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
    changes = [dict([(variable, value), *freed]) for variable, value, freed in steps]
    involved: dict[int, set[int]] = {variable: set() for variable in query.values}
    moves = query.tables.moves_of
    read = {
        v: involved.keys() & {x for move in moves[v] for x in move.conditions} for v in involved
    }
    for at, (variable, _, _) in enumerate(steps):
        for each in (*changes[at], *read[variable]):
            involved[each].add(at)
    for variable in reversed(query.values):
        path = [(-1, query.worse[variable])]
        for at in sorted(at for at in involved[variable] if changes[at]):
            change, held = changes[at], [value for _, value in path]
            if variable not in change:
                path = path[-1:]
            elif steps[at][0] == variable and len(change) > 1:  # Others change under its cover.
                path = [(at, change[variable])]
            elif change[variable] in held:
                loop = held.index(change[variable]) + 1
                for dropped in (*(earlier for earlier, _ in path[loop:]), at):
                    del changes[dropped][variable]
                del path[loop:]
            else:
                path.append((at, change[variable]))
    kept = (list(change.items()) for change in changes if change)
    return [(*lead, tuple(freed)) for lead, *freed in kept]
