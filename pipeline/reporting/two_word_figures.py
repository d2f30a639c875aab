"""The figures of the two-word experiment."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pipeline.drawing.style import COLOURS, MARKERS, PALETTE
from pipeline.reporting.panels import by_domain, shared_legend

MOST_VECTOR_POINTS = 3000


def optima_figure(summary: pd.DataFrame, title: str) -> Figure:
    with by_domain(summary, title) as (figure, panels):
        for axes, part in panels:
            colours = [COLOURS[model] for model in part["model"]]
            bars = axes.bar(part["model"], part["two_word_optima"], 0.6, color=colours)
            labels = [
                f"{row.two_word_optima:,} of {row.optima:,} optima;\n"
                f"{row.two_word_share:.0%} of trials"
                for row in part.itertuples()
            ]
            axes.bar_label(bars, labels, padding=3, fontsize=8)
            axes.set_ylim(0, max(1, summary["two_word_optima"].max()) * 1.25)
            axes.set_xlabel(f"{part['trials'].iloc[0]:,} trials, each split among its tied optima")
            axes.set_ylabel("two-word optima")
    return figure


def probability_figure(probabilities: pd.DataFrame, title: str) -> Figure:
    with by_domain(probabilities, title, height=3.5) as (figure, panels):
        for axes, part in panels:
            axes.plot([0, 1], [0, 1], color="0.7", linewidth=0.8, zorder=0)
            for index, (words, cells) in enumerate(part.groupby(part["words"].clip(upper=4))):
                axes.scatter(
                    cells["gp"],
                    cells["ip"],
                    s=np.minimum(8 * np.sqrt(cells["utterances"]), 60),
                    color=PALETTE[(4, 0, 2, 6)[int(words) - 1]],
                    marker=MARKERS[int(words) - 1],
                    alpha=0.6,
                    linewidths=0,
                    label=("1 word", "2 words", "3 words", "4 words or more")[int(words) - 1],
                    rasterized=len(part) > MOST_VECTOR_POINTS,
                    zorder=10 - index,
                )
            axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
            axes.set(xlabel="GP probability", ylabel="IP probability")
        shared_legend(figure)
    return figure


def length_figure(lengths: pd.DataFrame, title: str) -> Figure:
    with by_domain(lengths, title) as (figure, panels):
        for axes, part in panels:
            for offset, (source, colour) in enumerate(COLOURS.items(), start=-1):
                own = part[part["source"] == source]
                positions = own["words"] + 0.27 * offset
                axes.bar(positions, own["share"], 0.25, color=colour, label=source)
            axes.set_xticks(range(1, part["words"].max() + 1))
            axes.set(ylim=(0, 1), xlabel="words", ylabel="share of trials")
        shared_legend(figure)
    return figure


def sensitivity_figure(sensitivity: pd.DataFrame, title: str) -> Figure:
    rows, columns = ["max_words", "order"], ["alpha", "stop_cost", "word_cost"]
    width = 2.8 + 0.2 * len(sensitivity[columns].drop_duplicates())
    with by_domain(sensitivity, title, width=width, height=3.3, across=1) as (figure, panels):
        for axes, part in panels:
            wide = part.pivot(index=rows, columns=["model", *columns], values="mean_length")
            gap = (wide["IP"] - wide["GP"]).sort_index(axis=1)
            image = axes.pcolormesh(gap, cmap="PuOr_r", vmin=-1, vmax=1, edgecolors="w", lw=0.5)
            y, x = np.nonzero(gap.to_numpy() > 1e-9)
            axes.scatter(x + 0.5, y + 0.5, s=9, c="k", edgecolors="w", lw=0.4, label="IP is longer")
            axes.set_yticks(np.arange(len(gap)) + 0.5, [f"≤{n} words, {o}" for n, o in gap.index])
            ticks = [f"{word:g}\n{stop:g}\n{alpha:g}" for alpha, stop, word in gap.columns]
            axes.set_xticks(np.arange(len(ticks)) + 0.5, ticks, fontsize=7)
            names = "word cost\nSTOP cost\nalpha"
            axes.annotate(
                names,
                (0, 0),
                (-4, -7),
                "axes fraction",
                "offset points",
                ha="right",
                va="top",
                size=7,
            )
            axes.invert_yaxis()
            figure.colorbar(image, ax=axes, label="IP − GP, words", extend="both", pad=0.01)
        shared_legend(figure)
    return figure
