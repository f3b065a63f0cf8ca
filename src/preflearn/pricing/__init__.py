"""The search over all sets of attributes for the interactions that gain most."""
