"""Newton's method for a penalised logistic loss over dense columns, some held at or above 0."""

import numpy as np

from preflearn.arrays import Bools, Floats
from preflearn.compiled import kernel
from preflearn.progress import log

MOST_STEPS = 200
TOLERANCE = 0.02  # In log-likelihood: a last step this small leaves an error of about its square.
_DAMPING = 1e-6  # Outweighs the rounding in the Hessian, so that it stays positive definite.


def minimise(
    leads: Floats, weight: Floats, ridge: Floats, price: Floats, bounded: Bools, start: Floats
) -> tuple[Floats, Floats, float]:
    """Minimise ``Σ weight·log(1 + exp(−b @ leads)) + b @ ridge @ b / 2 + price @ b`` over ``b``.

    ``leads`` is (columns, comparisons): the better side's value less the worse side's. ``ridge``
    is positive definite. Returns ``b``, each comparison's probability of being reversed, and the
    loss without its penalties.
    """
    point, (doubt, loss) = start, logistic(start @ leads, weight)
    for _ in range(MOST_STEPS):
        pressure = ridge @ point + price
        gradient, step = pressure - leads @ (weight * doubt), np.zeros(len(point))
        hessian = curvature(leads, weight, doubt) + ridge
        _bounded_step(hessian, gradient, point, bounded, step)
        fall, linear, square = -gradient @ step, pressure @ step, step @ ridge @ step / 2
        length = 1.0
        while True:
            doubt, new_loss = logistic((point + length * step) @ leads, weight)
            change = new_loss - loss + length * (linear + length * square)
            if change <= -1e-4 * length * fall or length * fall < 1e-9:
                break
            length /= 2
        point, loss = point + length * step, new_loss
        if length * fall < TOLERANCE and (length == 1 or length * fall < 1e-9):
            break
    else:
        log.warning("A fit stopped after %d steps, before it had converged.", MOST_STEPS)
    return point, doubt, loss


def logistic(margins: Floats, weight: Floats) -> tuple[Floats, float]:
    """Each comparison's probability of being reversed, and the weighted loss."""
    odds = np.exp(np.minimum(-margins, 700.0))
    return odds / (1 + odds), float(weight @ np.log1p(odds))


def curvature(leads: Floats, weight: Floats, doubt: Floats) -> Floats:
    """The loss's Hessian. It only steers the steps, so single precision serves."""
    roots = np.sqrt(weight * doubt * (1 - doubt) + 1e-20)  # Tinier numbers would be slow.
    scaled = np.multiply(leads, roots, out=np.empty(leads.shape, np.float32), casting="same_kind")
    hessian: Floats = (scaled @ scaled.T).astype(np.float64)
    hessian.flat[:: len(hessian) + 1] *= 1 + _DAMPING
    return hessian


@kernel
def _bounded_step(
    hessian: Floats, gradient: Floats, point: Floats, bounded: Bools, step: Floats
) -> None:
    """Descend the quadratic model, fixing each bounded variable that reaches 0 on the way."""
    count = len(point)
    free, factor, move = np.empty(count, np.int64), np.empty((count, count)), np.empty(count)
    size = 0
    for j in range(count):
        if not bounded[j] or point[j] > 0 or gradient[j] < 0:
            free[size] = j
            size += 1
    while size:
        for a in range(size):  # Cholesky's factor, with the forward substitution.
            j = free[a]
            for b in range(a + 1):
                total = hessian[j, free[b]]
                for c in range(b):
                    total -= factor[a, c] * factor[b, c]
                factor[a, b] = total / factor[b, b] if b < a else np.sqrt(max(total, 1e-14))
            total = -gradient[j]
            for k in range(count):
                total -= hessian[max(j, k), min(j, k)] * step[k]
            for c in range(a):
                total -= factor[a, c] * move[c]
            move[a] = total / factor[a, a]
        reach = 1.0
        for a in range(size - 1, -1, -1):
            move[a] /= factor[a, a]
            for c in range(a):
                move[c] -= factor[a, c] * move[a]
            if bounded[free[a]] and move[a] < 0:
                reach = min(reach, (point[free[a]] + step[free[a]]) / -move[a])
        kept = 0
        for a in range(size):
            j = free[a]
            step[j] += reach * move[a]
            if bounded[j] and move[a] < 0 and point[j] + step[j] <= 1e-12 * (1 + point[j]):
                step[j] = -point[j]
            else:
                free[kept] = j
                kept += 1
        if reach == 1.0 or kept == size:
            return
        size = kept
