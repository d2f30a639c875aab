"""The mathematics, on arrays. Games lie on the last axis, so every step runs across them."""
