"""The figures of the leaderboard and of fitted speakers."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pipeline.drawing.style import COLOURS, MARKERS, PALETTE
from pipeline.reporting.panels import by_domain, shared_legend
from pipeline.scoring.standings import HUMANS

ADAPTIVE_LABEL = "has seen the same speaker's other descriptions"


def leaderboard_figure(leaderboard: pd.DataFrame, title: str) -> Figure:
    models = leaderboard[leaderboard["model"] != HUMANS]
    with by_domain(models, title, 4.6, _height(models)) as (figure, panels):
        for axes, part in panels:
            ranked = part.sort_values(["adaptive", "dice"]).reset_index(drop=True)
            adaptive = ranked["adaptive"].astype(bool)
            _intervals(axes, ranked[~adaptive], "dice", PALETTE[0], "o", "model")
            if adaptive.any():
                _intervals(axes, ranked[adaptive], "dice", PALETTE[4], "D", ADAPTIVE_LABEL)
                axes.axhline((~adaptive).sum() - 0.5, color="0.5", linewidth=0.8, linestyle="--")
            _name_rows(axes, ranked, "Dice")
        if models["adaptive"].any():
            shared_legend(figure)
    return figure


def over_specification_figure(leaderboard: pd.DataFrame, title: str) -> Figure:
    shown = leaderboard[leaderboard["model"].str.match(rf"(GP|IP)\b|{HUMANS}$")]
    if (shown["model"] == HUMANS).all():
        shown = leaderboard
    with by_domain(shown, title, 4.6, _height(shown, 0.3)) as (figure, panels):
        for axes, part in panels:
            rows = part.iloc[::-1].reset_index(drop=True)
            for score, colour, marker, label, shift in (
                ("over_specification", PALETTE[0], "o", "noun counted", 0.15),
                ("over_specification_without_noun", PALETTE[4], "s", "noun not counted", -0.15),
            ):
                _intervals(axes, rows.set_axis(rows.index + shift), score, colour, marker, label)
                for human in rows.loc[rows["model"] == HUMANS, score]:
                    axes.axvline(human, color=colour, linewidth=0.8, linestyle=":")
            _name_rows(axes, rows, "share of descriptions")
        shared_legend(figure)
    return figure


def fit_figure(predicted: pd.DataFrame, title: str) -> Figure:
    with by_domain(predicted, title, height=3.6) as (figure, panels):
        for axes, part in panels:
            axes.plot([0, 1], [0, 1], color="0.7", linewidth=0.8, zorder=0)
            for model, cells in part.groupby("model"):
                family, _, boolean = str(model).partition("-")
                colour = COLOURS[family]
                axes.scatter(
                    cells["predicted"],
                    cells["observed"],
                    s=18,
                    marker=MARKERS[family == "IP"],
                    edgecolors=colour,
                    facecolors="none" if boolean else colour,
                    alpha=0.7,
                    label=model,
                )
            axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel="predicted", ylabel="observed")
        shared_legend(figure)
    return figure


def _height(table: pd.DataFrame, per_row: float = 0.22) -> float:
    return min(1.3 + per_row * table["model"].nunique(), 30)


def _intervals(
    axes: Axes, rows: pd.DataFrame, score: str, colour: str, marker: str, label: str
) -> None:
    axes.hlines(rows.index, rows[f"{score}_low"], rows[f"{score}_high"], color=colour)
    axes.plot(rows[score], rows.index, marker, color=colour, markersize=4, label=label)


def _name_rows(axes: Axes, rows: pd.DataFrame, measure: str) -> None:
    axes.set_yticks(rows.index, [model[:40] for model in rows["model"]])
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.6, len(rows) - 0.4), xlabel=measure)
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)
