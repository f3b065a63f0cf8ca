"""Column generation: the master problem, and the dense dual simplex method that solves it."""
