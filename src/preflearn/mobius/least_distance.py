"""The nearest point of a polyhedron, by Lawson and Hanson's least distance programming."""

import numpy as np

from preflearn.arrays import Floats

_ROOM = 1e-11  # Lets an equality, given as two rows, hold in spite of rounding.
_BREACH = 1e-7


def nearest_point(centre: Floats, form: Floats, rows: Floats, bounds: Floats) -> Floats | None:
    """The x with ``rows @ x >= bounds`` that is nearest to ``centre``, or None if there is none.

    Distance is measured by the positive definite matrix ``form``.

    >>> nearest_point(np.zeros(2), np.eye(2), np.ones((1, 2)), np.ones(1)).round(6)
    array([0.5, 0.5])
    """
    from scipy.linalg import solve_triangular
    from scipy.optimize import nnls

    shortfalls = bounds - rows @ centre - _ROOM
    if (shortfalls <= 0).all():
        return centre
    root = np.linalg.cholesky(form)
    turned = solve_triangular(root, rows.T, lower=True)
    lengths = np.linalg.norm(turned, axis=0) + _ROOM
    unit = (shortfalls / lengths).max()  # The method is most exact at a distance near 1.
    system = np.vstack([turned, shortfalls / unit]) / lengths
    target = np.append(np.zeros(len(centre)), 1.0)
    residual = system @ nnls(system, target, maxiter=20 * sum(system.shape))[0] - target
    if residual[-1] > -1e-14:
        return None
    point: Floats = centre - unit * solve_triangular(root.T, residual[:-1] / residual[-1])
    return point if (rows @ point >= bounds - _BREACH * (1 + np.abs(point).max())).all() else None
