"""What a trial is, and how trials are read, fetched, generated and exported."""
