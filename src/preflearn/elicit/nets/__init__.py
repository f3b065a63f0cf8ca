"""Interviews and online learning for CP-nets."""
