"""Scores against human descriptions, folds and intervals."""
