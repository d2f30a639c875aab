"""Users' own models: declared in a file or in Python, and laid out on a corpus."""
