"""Attributes, alternatives and comparisons. Knows nothing of files or models."""
