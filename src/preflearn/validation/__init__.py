"""How far to trust a fit: the choice of a model, the accuracy bound, and intervals."""
