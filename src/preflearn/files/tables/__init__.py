"""Tables: from delimited text to cells, and from cells in any layout to responses."""
