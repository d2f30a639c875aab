"""Likelihoods of named parameters, and what is estimated from them. Knows no model."""
