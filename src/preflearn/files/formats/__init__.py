"""Workbooks, and the formats of the field, each read as a table."""
