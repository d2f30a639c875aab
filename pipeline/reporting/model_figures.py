"""The figures of the leaderboard."""

import pandas as pd
from matplotlib.figure import Figure

from pipeline.drawing.style import PALETTE
from pipeline.reporting.panels import (
    by_domain,
    draw_intervals,
    height_for,
    name_rows,
    shared_legend,
)
from pipeline.scoring.standings import HUMANS

ADAPTIVE_LABEL = "has seen the same speaker's other descriptions"


def leaderboard_figure(leaderboard: pd.DataFrame, title: str) -> Figure:
    models = leaderboard[leaderboard["model"] != HUMANS]
    with by_domain(models, title, 4.6, height_for(models)) as (figure, panels):
        for axes, part in panels:
            ranked = part.sort_values(["adaptive", "dice"]).reset_index(drop=True)
            adaptive = ranked["adaptive"].astype(bool)
            draw_intervals(axes, ranked[~adaptive], "dice", PALETTE[0], "o", "model")
            if adaptive.any():
                draw_intervals(axes, ranked[adaptive], "dice", PALETTE[4], "D", ADAPTIVE_LABEL)
                axes.axhline((~adaptive).sum() - 0.5, color="0.5", linewidth=0.8, linestyle="--")
            own = leaderboard[leaderboard["domain"] == part["domain"].iloc[0]]
            for people in own.loc[own["model"] == HUMANS, "dice"].dropna():
                axes.axvline(
                    people,
                    color="0.3",
                    linewidth=0.8,
                    linestyle=":",
                    label="people, with each other",
                )
            name_rows(axes, ranked, "Dice")
        shared_legend(figure)
    return figure


def over_specification_figure(leaderboard: pd.DataFrame, title: str) -> Figure:
    shown = leaderboard[leaderboard["model"].str.match(rf"(GP|IP)\b|{HUMANS}$")]
    if (shown["model"] == HUMANS).all():
        shown = leaderboard
    with by_domain(shown, title, 4.6, height_for(shown, 0.3)) as (figure, panels):
        for axes, part in panels:
            rows = part.iloc[::-1].reset_index(drop=True)
            for score, colour, marker, label, shift in (
                ("over_specification", PALETTE[0], "o", "noun counted", 0.15),
                ("over_specification_without_noun", PALETTE[4], "s", "noun not counted", -0.15),
            ):
                draw_intervals(
                    axes, rows.set_axis(rows.index + shift), score, colour, marker, label
                )
                for human in rows.loc[rows["model"] == HUMANS, score]:
                    axes.axvline(human, color=colour, linewidth=0.8, linestyle=":")
            name_rows(axes, rows, "share of descriptions")
        shared_legend(figure)
    return figure
