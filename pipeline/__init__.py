"""Rational Speech Acts models on real referring expressions."""
