"""Exports from Qualtrics: a response in each row, with all its tasks."""
