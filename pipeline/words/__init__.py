"""Typed text: what its words mean, and the listeners and speakers that reason with them."""
