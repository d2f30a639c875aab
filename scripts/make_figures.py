"""Draw the figures again from saved results; the same as `python -m pipeline.figures`."""

from pipeline import cli, figures

if __name__ == "__main__":
    raise SystemExit(cli.run(figures.main))
