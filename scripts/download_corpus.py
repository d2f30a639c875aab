"""Fetch and parse the TUNA corpus; the same as `python -m pipeline.download`."""

from pipeline import cli, download

if __name__ == "__main__":
    raise SystemExit(cli.run(download.main))
