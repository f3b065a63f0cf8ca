"""Dominance: whether improving flips lead from one outcome to another. Start at `decide`."""
