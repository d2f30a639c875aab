"""Whole experiments. They return DataFrames, and print and write nothing."""
