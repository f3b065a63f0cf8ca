"""The step of Newton's method where some coefficients must stay at or above 0."""

import numpy as np

from preflearn.arrays import Bools, Floats
from preflearn.compiled import kernel


@kernel
def bounded_step(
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
