"""Effects too many for dense columns: items, wide categories, and each rater's shift.

Their prior says that a level is like those that it meets: its precision is the Laplacian of the
graph of meetings, scaled to about 1 for each level. Where all levels meet alike that is a ridge.
Where they meet only near neighbours, a ridge would flatten the whole order, and this does not.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from preflearn.arrays import Floats, Ints
from preflearn.data.numbering import renumber
from preflearn.data.responses import Responses
from preflearn.logit.encoding import Encoding
from preflearn.logit.likelihood import Likelihood
from preflearn.logit.newton import TOLERANCE, Objective, Optimum, minimise

_LEAST_PRECISION = 0.02  # Keeps a level that never lost within about 7 log odds of its rivals.
_MOST_PRECISION = 1000.0
_NO_PRECISION = 1e-8
_ORIGIN = 1e-9  # Of a ridge beside the Laplacian, which alone leaves a constant free.
_ROUNDS = 12
_SETTLED = 0.15


class Levels:
    """Blocks of sparse coefficients: each wide attribute's levels, and then the raters."""

    def __init__(self, encoding: Encoding, responses: Responses, likelihood: Likelihood) -> None:
        from scipy import sparse

        blocks, bases = [], [encoding.bases[j] for j in encoding.wide]
        sides = [1.0] if likelihood.rated else [1.0, -1.0]
        scale = np.ones(len(likelihood)) if likelihood.scale is None else likelihood.scale
        rows, alternatives = np.arange(len(likelihood)), likelihood.alternatives[: len(sides)]
        real = 1.0 if encoding.none is None else ~encoding.none[alternatives]
        for j, basis in zip(encoding.wide, bases, strict=True):
            codes = encoding.values[j].astype(np.int64)[alternatives].ravel()
            entries = (np.outer(sides, scale) * real).ravel(), (codes, np.tile(rows, len(sides)))
            blocks.append(sparse.csr_array(entries, shape=(len(basis.points), len(rows))))
            blocks[-1].eliminate_zeros()
        task = responses.task[likelihood.entries[0]]
        self.rater: Ints | None = None
        """By row, where the last block is the raters'."""
        if responses.rater is not None and responses.rater.min() < responses.rater.max():
            self.rater = renumber(responses.rater)[1][task]
            blocks.append(sparse.csr_array((scale, (self.rater, rows))))
        self.matrix: Any = sparse.vstack(blocks, format="csr")
        self.sizes = [block.shape[0] for block in blocks]
        self._roots = [_laplacian_root(block, responses.influence()[task]) for block in blocks]
        self.precisions: Floats = np.ones(len(blocks))

    @staticmethod
    def has_blocks(encoding: Encoding, responses: Responses) -> bool:
        """Whether there is any block."""
        return bool(encoding.wide) or (
            responses.rater is not None and bool(np.ptp(responses.rater))
        )

    def add_to(self, dense: Objective) -> Objective:
        """An objective over dense columns, with the blocks in place of its offset."""
        from scipy import sparse

        each = zip(np.sqrt(self.precisions), self._roots, strict=True)
        laplacian = sparse.block_diag([size * root for size, root in each])
        root = sparse.hstack([laplacian, _ORIGIN**0.5 * sparse.eye_array(sum(self.sizes))], "csr")
        linear = np.pad(np.broadcast_to(dense.linear, len(dense.columns)), (0, sum(self.sizes)))
        return replace(dense, linear=linear, offset=0.0, sparse=self.matrix, sparse_root=root)

    def estimate(
        self, dense: Objective, start: Floats, plain: int = 0, tolerance: float = TOLERANCE
    ) -> Optimum:
        """The joint fit, with each block's precision set by MacKay's (1992) evidence iteration.

        The first ``plain`` blocks get no prior.
        """
        least, most = (np.full(len(self.sizes), x) for x in (_LEAST_PRECISION, _MOST_PRECISION))
        self.precisions[:plain] = least[:plain] = most[:plain] = _NO_PRECISION
        point, block = (
            np.pad(start, (0, sum(self.sizes))),
            np.repeat(np.arange(len(self.sizes)), self.sizes),
        )
        for _ in range(_ROUNDS):
            optimum = minimise(objective := self.add_to(dense), point, tolerance)
            point, information = optimum.point, objective.sparse_information(optimum.local)
            levels, prior = point[len(start) :], objective.sparse_ridge.diagonal()
            energy = np.bincount(block, levels * objective.pull(point)[len(start) :])
            # Close neighbours alone would ask for a strong prior, which shrinks distant levels too.
            squares = np.maximum(energy / self.precisions, np.bincount(block, levels**2)) + 1e-12
            wanted = self.precisions
            for _ in range(_ROUNDS):  # Between fits, each level is taken to shrink by itself.
                total = information + prior * (wanted / self.precisions)[block]
                before, after = (
                    np.bincount(block, x**2) + 1e-12
                    for x in (levels, levels * (information + prior) / total)
                )
                wanted = (
                    np.bincount(block, information / total) * before / (squares * after)
                ).clip(least, most)
            if np.abs(np.log(wanted / self.precisions)).max() < _SETTLED:
                break
            self.precisions = wanted
        return optimum


def _laplacian_root(block: Any, weight: Floats) -> Any:
    from scipy import sparse

    squares = block.multiply(block)
    degrees = squares @ weight
    shares = squares.T @ (1 / np.maximum(degrees, 1e-300)) / np.maximum(squares.sum(axis=0), 1e-300)
    alone = np.where(degrees > 0, 0.0, 1.0)  # A level that meets none has just a ridge.
    return sparse.hstack(
        [block.multiply(np.sqrt(weight * shares)), sparse.diags_array(np.sqrt(alone))]
    )
