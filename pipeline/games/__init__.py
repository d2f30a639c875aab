"""One small game with labelled results, for notebooks: a batch of one through `rsa`."""
