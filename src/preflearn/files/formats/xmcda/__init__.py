"""XMCDA, in versions 2 to 4: performance tables, scales and preferences."""
