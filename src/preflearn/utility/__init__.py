"""Utility functions: terms, value functions, the basis, the families, and what they imply."""
