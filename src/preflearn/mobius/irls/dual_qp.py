"""The quadratic programme inside IRLS: dense, with a box and a few equalities.

    minimise  x'Qx / 2 - targets'x   with  singles'x = 0  and  lower <= x <= upper

The equalities' multipliers are the singletons' masses, and ``Qx + singles @ masses`` are the
utility differences.
"""

from dataclasses import dataclass

import numpy as np

from preflearn.arrays import Floats

_MOST_STEPS = 80
_PRECISION = 1e-9
_WATCHED = 40  # Rows at a bound that stay in play, beyond the free ones.


@dataclass(frozen=True)
class DualQP:
    """The parts that stay the same while the weights change."""

    singles: Floats
    """(rows, attributes)."""
    targets: Floats
    lower: Floats
    upper: Floats
    unit: float
    """The least size of multiplier that matters."""

    def solve(self, gram: Floats, differences: Floats | None = None) -> tuple[Floats, Floats]:
        """The duals and the singletons' masses.

        The ``differences`` of a nearby solution tell which rows will stay at a bound. Those are
        held there, and put back in play only if they turn out wrong, so each system is small.
        """
        slack = np.zeros(len(gram)) if differences is None else differences - self.targets
        tight = int((np.abs(slack) < 1e-6).sum())
        reach = np.sort(np.abs(slack))[min(tight + tight // 4 + _WATCHED, len(slack) - 1)]
        playing = np.abs(slack) <= reach
        duals = np.where(slack > 0, self.lower, self.upper)
        while True:
            held = np.where(playing, 0.0, duals)
            part = DualQP(
                self.singles[playing],
                self.targets[playing] - gram[playing] @ held,
                self.lower[playing],
                self.upper[playing],
                self.unit,
            )
            found, masses, solved = part._interior(gram[playing][:, playing], -held @ self.singles)
            held[playing] = found
            wrong = ~playing & ((gram @ held + self.singles @ masses - self.targets) * slack < 0)
            if playing.all() or (solved and not wrong.any()):
                return held, masses
            reach *= 1 if solved else 4
            playing |= wrong if solved else np.abs(slack) <= reach + 1e-6

    def _interior(self, gram: Floats, balance: Floats) -> tuple[Floats, Floats, bool]:
        """Mehrotra's predictor-corrector method, with ``singles'x = balance``."""
        rows, width = self.singles.shape
        system = np.block(
            [[gram, self.singles], [self.singles.T, -1e-12 * self.unit * np.eye(width)]]
        )
        diagonal = np.diag(gram) * (1 + 1e-13)  # Repeated rows must not make the system singular.
        sides = np.array([[1.0], [-1.0]])
        x, masses = (self.lower + self.upper) / 2, np.zeros(width)
        room = np.array([x - self.lower, self.upper - x])  # To each bound, as are their duals.
        bound_duals = 0.1 * np.median(room) / room

        def step(wanted: Floats) -> tuple[Floats, Floats, float]:
            """Newton's step towards ``room * bound_duals = wanted``, and how much of it fits."""
            push = (sides * wanted / room).sum(axis=0)
            move = np.linalg.solve(system, np.concatenate([push - slope, unbalanced]))
            dual_move = (wanted - bound_duals * sides * move[:rows]) / room - bound_duals
            worst = min((sides * move[:rows] / room).min(), (dual_move / bound_duals).min())
            return move, dual_move, min(1.0, 0.995 / max(-worst, 1e-9))

        for _ in range(_MOST_STEPS):
            slope = gram @ x + self.singles @ masses - self.targets
            unbalanced, mean = balance - x @ self.singles, (room * bound_duals).mean()
            residual = np.abs(slope - bound_duals[0] + bound_duals[1]).max()
            if max(residual, max(np.abs(unbalanced).max(), 10 * mean) / self.unit) < _PRECISION:
                return x, masses, True
            if bound_duals.max() > 1e9 or mean < 1e-18 * self.unit:
                break  # No point is feasible, or there is no progress.
            system[range(rows), range(rows)] = diagonal + (bound_duals / room).sum(axis=0)
            try:
                move, dual_move, length = step(np.zeros_like(room))
            except np.linalg.LinAlgError:
                break  # Weights of very different sizes: rounding allows no further step.
            reached = (room + length * sides * move[:rows]) * (bound_duals + length * dual_move)
            centre = mean * (reached.mean() / mean) ** 3
            move, dual_move, length = step(centre - sides * move[:rows] * dual_move)
            x, masses = x + length * move[:rows], masses + length * move[rows:]
            room, bound_duals = (
                room + length * sides * move[:rows],
                bound_duals + length * dual_move,
            )
        return x, masses, False
