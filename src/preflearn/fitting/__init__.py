"""The everyday fit: model choice, personal models and guarantees."""
