"""Every small set of variables at once, with one cell for each setting of each set."""

from collections.abc import Sequence
from math import comb, log

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.cpnet.learners.swaps import subsets
from preflearn.errors import count_of
from preflearn.progress import log as notes

MOST_CELLS = 30_000_000


class VariableSets:
    """The sets of up to ``most`` of the ``options``, smallest first.

    The log ``prior`` gives each size the same share, and each set of a size the same part of it.
    """

    def __init__(self, sizes: Sequence[int], options: Ints, most: int) -> None:
        most = min(most, len(options))
        levels = [options[subsets(len(options), size)] for size in range(most + 1)]
        self.lengths = np.repeat(np.arange(most + 1), [len(level) for level in levels])
        padded = [np.pad(level, [(0, 0), (0, most - level.shape[1])]) for level in levels]
        self.members: Ints = np.ascontiguousarray(np.vstack(padded).T)
        used = np.arange(most)[:, None] < self.lengths
        radices = np.where(used, np.array(sizes)[self.members], 1)
        self.counts: Ints = radices.prod(axis=0)
        self.strides: Ints = self.counts // radices.cumprod(axis=0) * used
        self.starts: Ints = self.counts.cumsum() - self.counts
        priors = [log_prior(len(options), size, most) for size in range(most + 1)]
        self.prior: Floats = np.array(priors)[self.lengths]

    def __len__(self) -> int:
        """The number of cells."""
        return int(self.starts[-1] + self.counts[-1])

    def variables(self, which: int) -> tuple[int, ...]:
        """The members of one set."""
        return tuple(self.members[: self.lengths[which], which].tolist())

    def cells(self, outcomes: Ints, which: Ints | slice = slice(None)) -> Ints:
        """(..., variables) -> (..., sets): the cell that each outcome meets in each set."""
        cells = self.starts[which] + np.zeros((*outcomes.shape[:-1], 1), dtype=np.int64)
        for members, strides in zip(self.members[:, which], self.strides[:, which], strict=True):
            cells += outcomes.take(members, axis=-1) * strides
        return cells


def log_prior(options: int, size: int, most: int) -> float:
    """Of one set of ``size`` among ``options``."""
    return -log((most + 1) * comb(options, size))


def pair_number(low: int, high: int) -> int:
    """Where two values, ``low < high``, stand in `np.tril_indices`."""
    return high * (high - 1) // 2 + low


def affordable_parents(sizes: Sequence[int], max_parents: int) -> int:
    """The most parents, up to those asked for, whose hypotheses fit in `MOST_CELLS`."""
    most = min(max_parents, len(sizes) - 1)
    settings = [1] + [0] * most  # Per size: the settings of all sets of that size.
    for size in sizes:
        settings = [1] + [settings[k] + size * settings[k - 1] for k in range(1, most + 1)]
    pairs = sum(comb(size, 2) for size in sizes)
    fitting = max(
        k for k in range(most + 1) if not k or pairs * sum(settings[: k + 1]) <= MOST_CELLS
    )
    if fitting < most:
        notes.info("These variables leave room for %s each.", count_of(fitting, "parent"))
    return fitting
