"""Pictures of one game: the speaker's tree and the listener's time course."""

from collections.abc import Sequence
from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from pipeline import limits
from pipeline.drawing.style import COLOURS, MARKERS, PALETTE, new_figure


def tree_figure(tree: pd.DataFrame, title: str) -> Figure:
    """From depth-first rows of word, depth, step and probability."""
    depths = tree["depth"].tolist()
    is_leaf = [later <= depth for depth, later in zip(depths, [*depths[1:], 0])]
    leaves, deepest = sum(is_leaf), max(depths, default=1)
    limits.check(max(leaves, deepest), limits.DRAWN_BRANCHES, "branches to draw", "raise `least`")
    parents, path = [], [-1]
    spans: dict[int, list[int]] = {-1: [0, leaves - 1]}
    line = 0
    for node, depth in enumerate(depths):
        del path[depth:]
        parents.append(path[-1])
        path.append(node)
        for ancestor in path:
            spans.setdefault(ancestor, [line, line])[1] = line
        line += is_leaf[node]
    height = {node: sum(span) / 2 for node, span in spans.items()}

    column = 1.0 + 0.08 * min(max(map(len, tree["word"]), default=0), 40)
    with new_figure(column * (deepest + 0.9), 0.9 + 0.45 * leaves) as figure:
        axes = figure.add_subplot(title=title)
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": "0.6"}
        axes.text(0, height[-1], "start", ha="center", va="center", bbox=box)
        for node, row in enumerate(tree.itertuples()):
            y, parent_y = height[node], height[parents[node]]
            x = [row.depth - 1, row.depth - 0.65, row.depth]
            axes.plot(x, [parent_y, y, y], color=COLOURS["IP"], linewidth=0.5 + 2.5 * row.step)
            axes.text(row.depth - 0.52, y - 0.1, f"{row.step:.2f}", ha="center", fontsize=8)
            axes.text(row.depth, y, row.word, ha="center", va="center", bbox=box)
            if is_leaf[node]:
                axes.text(deepest + 0.3, y, f"{row.probability:.3f}", va="center", weight="bold")
        axes.set(xlim=(-0.25, deepest + 0.65), ylim=(leaves - 0.5, -0.6))
        axes.set_axis_off()
    return figure


def time_course_figure(beliefs: pd.DataFrame, words: Sequence[str]) -> Figure:
    with new_figure(min(3.4 + 1.0 * len(words), 30), 3.2) as figure:
        axes = figure.add_subplot(title="The listener's belief after each word")
        lines = []
        styles = zip(cycle(PALETTE), cycle(MARKERS), cycle(["-", "--", ":"]))
        for (_, belief), (colour, marker, dashes) in zip(beliefs.items(), styles):
            lines += axes.plot(belief.to_numpy(), color=colour, marker=marker, linestyle=dashes)
        axes.set_xticks(range(len(beliefs)), ["(before)", *words])
        axes.set(ylim=(-0.04, 1.04), xlabel="word heard", ylabel="probability")
        figure.legend(lines, [str(name) for name in beliefs], loc="outside right center")
    return figure
