"""The figures of the experiments on typed text."""

import pandas as pd
from matplotlib.figure import Figure

from pipeline.drawing.style import MARKERS, PALETTE
from pipeline.reporting.panels import (
    by_domain,
    draw_intervals,
    height_for,
    name_rows,
    shared_legend,
)


def listeners_figure(listeners: pd.DataFrame, title: str) -> Figure:
    return _ranked(listeners, title, "accuracy", "share of targets picked", 1)


def texts_figure(texts: pd.DataFrame, title: str) -> Figure:
    scored = texts.dropna(subset="edit_distance")
    labels = [f"{row.model[:20]}, {row.identified:.0%} identified" for row in scored.itertuples()]
    most = 1.1 * max(1, scored[["edit_distance", "edit_distance_high"]].max(axis=None))
    return _ranked(
        scored.assign(model=labels), title, "edit_distance", "tokens; fewer is better", most
    )


def _ranked(table: pd.DataFrame, title: str, score: str, measure: str, most: float) -> Figure:
    tallest = table[table["domain"] == table["domain"].mode()[0]]
    with by_domain(table, title, 4.6, height_for(tallest)) as (figure, panels):
        for axes, part in panels:
            rows = part.iloc[::-1].reset_index(drop=True)
            draw_intervals(axes, rows, score, PALETTE[0], "o", score)
            name_rows(axes, rows, measure, most)
    return figure


def time_course_figure(time_course: pd.DataFrame, title: str) -> Figure:
    with by_domain(time_course, title) as (figure, panels):
        for axes, part in panels:
            for (name, own), colour, marker in zip(
                part.groupby("model", sort=False), PALETTE, MARKERS
            ):
                axes.plot(
                    own["words"], own["accuracy"], color=colour, marker=marker, ms=4, label=name
                )
            axes.set(ylim=(0, 1.02), xlabel="words heard", ylabel="share of targets picked")
            axes.set_xticks(part["words"].unique()[::2])
        shared_legend(figure)
    return figure


def annotation_figure(annotation: pd.DataFrame, title: str) -> Figure:
    with by_domain(annotation, title, 4.2) as (figure, panels):
        for axes, part in panels:
            places = range(len(part))
            axes.vlines(places, part["dice_low"], part["dice_high"], color=PALETTE[0])
            axes.plot(places, part["dice"], "o-", color=PALETTE[0], markersize=4)
            axes.set_xticks(
                places, [label.replace(", with ", ",\n") for label in part["annotated"]]
            )
            axes.set(
                ylim=(0, 1.02), xlabel="annotated training trials, of all domains", ylabel="Dice"
            )
            axes.grid(axis="y", color="0.92")
    return figure
