"""Logit likelihoods for every kind of response, and their penalised maximisation."""
