"""Monotonicity: its constraints, and the search for those that a model violates."""
