"""Things that describe a target, behind the one protocol in `protocol.py`."""
