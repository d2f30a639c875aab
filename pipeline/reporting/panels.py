"""A figure with a panel for each domain."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pipeline.drawing.style import new_figure
from pipeline.trials.trial import Trial

MOST_PANELS = 12


@contextmanager
def by_domain(
    table: pd.DataFrame, title: str, width: float = 3.5, height: float = 3.0, across: int = 3
) -> Iterator[tuple[Figure, list[tuple[Axes, pd.DataFrame]]]]:
    """The figure, and each domain's axes with its rows of `table`."""
    groups = list(table.groupby("domain"))
    if len(groups) > MOST_PANELS:
        title += f"\nThe first {MOST_PANELS} of {len(groups)} domains; the tables have all"
        groups = groups[:MOST_PANELS]
    columns = max(1, min(len(groups), across))
    rows = max(1, ceil(len(groups) / columns))
    with new_figure(max(width_for(title), width * columns), height * rows + 0.5) as figure:
        figure.suptitle(title)
        panels = []
        for index, (domain, part) in enumerate(groups):
            axes = figure.add_subplot(rows, columns, index + 1)
            axes.set_title(str(domain) * (domain != Trial.domain), y=1)
            panels.append((axes, part))
        yield figure, panels


def width_for(title: str) -> float:
    """Inches."""
    return min(0.09 * max(map(len, title.split("\n"))), 8.5)


def shared_legend(figure: Figure) -> None:
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles))
    if entries:
        across = max(1, int(figure.get_figwidth() / (0.6 + 0.075 * max(map(len, entries)))))
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=across)


def height_for(table: pd.DataFrame, per_row: float = 0.22) -> float:
    return min(1.3 + per_row * table["model"].nunique(), 30)


def draw_intervals(
    axes: Axes, rows: pd.DataFrame, score: str, colour: str, marker: str, label: str
) -> None:
    axes.hlines(rows.index, rows[f"{score}_low"], rows[f"{score}_high"], color=colour)
    axes.plot(rows[score], rows.index, marker, color=colour, markersize=4, label=label)


def name_rows(axes: Axes, rows: pd.DataFrame, measure: str, most: float = 1) -> None:
    axes.set_yticks(rows.index, [model[:40] for model in rows["model"]])
    axes.set(xlim=(-0.02 * most, 1.02 * most), ylim=(-0.6, len(rows) - 0.4), xlabel=measure)
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)
