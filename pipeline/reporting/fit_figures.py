"""The figures of a fitted model: its rates beside people's, and its posterior."""

from itertools import cycle, pairwise
from math import ceil
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pipeline.drawing.style import MARKERS, PALETTE, new_figure
from pipeline.models.problem import FALSE_RESPONSE
from pipeline.reporting.panels import shared_legend, width_for
from pipeline.trials.trial import Trial

MOST_GROUPS, MOST_RESPONSES, MOST_TRACES = 16, 8, 16


def attribute_rates_figure(predicted: pd.DataFrame, title: str) -> Figure:
    """The built-in speakers' rates, which have no intervals."""
    rates = predicted.rename(columns={"measure": "group", "attributes": "response"})
    ends = {
        f"{side}_{end}": np.nan for side in ("observed", "predicted") for end in ("low", "high")
    }
    return rates_figure(rates.assign(**ends), title, across=3)


def rates_figure(rates: pd.DataFrame, title: str, across: int = 4) -> Figure:
    groups = list(rates.groupby(["domain", "group"], sort=False))
    if len(groups) > MOST_GROUPS:
        title += f"\nThe first {MOST_GROUPS} of {len(groups)} groups; rates.csv has all"
    groups, models = groups[:MOST_GROUPS], rates["model"].unique()
    responses = max(part["response"].nunique() for _, part in groups)
    if responses > MOST_RESPONSES:
        title += f"\nEach group's {MOST_RESPONSES} commonest responses"
    columns, lines = min(len(groups), across), min(responses, MOST_RESPONSES)
    rows = ceil(len(groups) / columns)
    height = rows * (0.8 + lines * (0.14 + 0.07 * len(models))) + 0.9
    with new_figure(
        max(width_for(title), 3.4 * columns, 4.2), height + 0.2 * len(models) * (columns == 1)
    ) as figure:
        figure.suptitle(title)
        for index, ((domain, group), part) in enumerate(groups):
            axes = figure.add_subplot(rows, columns, index + 1)
            name = group if domain == Trial.domain else f"{domain}: {group}"
            size = f" (n = {part['responses'].max():,.0f})" if "responses" in part else ""
            axes.set_title(name[:40] + size)
            _group_rates(axes, part, list(models))
        shared_legend(figure)
    return figure


def _group_rates(axes: Axes, rates: pd.DataFrame, models: list[str]) -> None:
    people = rates.drop_duplicates("response").nlargest(MOST_RESPONSES, ["observed", "predicted"])
    people = people.sort_values(
        "response", key=lambda names: names.replace(FALSE_RESPONSE, "\uffff")
    )
    line = pd.Series(range(len(people)), people["response"])
    axes.barh(line, people["observed"], 0.8, color="0.85", label="observed")
    shifts = np.linspace(-0.4, 0.4, len(models) + 3)[1:-1]
    axes.hlines(line + shifts[0], people["observed_low"], people["observed_high"], color="0.3")
    for model, shift, colour, marker in zip(models, shifts[1:], cycle(PALETTE), cycle(MARKERS)):
        own = rates[(rates["model"] == model) & rates["response"].isin(line.index)]
        y = line[own["response"]] + shift
        axes.hlines(y, own["predicted_low"], own["predicted_high"], color=colour)
        axes.plot(own["predicted"], y, marker, color=colour, markersize=3.5, label=model[:40])
    axes.set_yticks(line, [fill(response[:60], 24) for response in line.index], fontsize=8)
    axes.set(xlim=(-0.03, 1.03), ylim=(len(line) - 0.5, -0.5), xlabel="share of responses")


def posterior_figure(traces: pd.DataFrame, title: str) -> Figure:
    parts = list(traces.groupby(["domain", "model", "parameter"], sort=False))
    if len(parts) > MOST_TRACES:
        title += f"\nThe first {MOST_TRACES} parameters; the draws' files have all"
    parts, several = parts[:MOST_TRACES], len(traces.groupby(["domain", "model"])) > 1
    with new_figure(max(width_for(title), 4.6), 0.9 + 1.05 * len(parts)) as figure:
        figure.suptitle(title)
        grid = figure.subplots(len(parts), 2, squeeze=False, width_ratios=[2, 3])
        for (density, trace), ((domain, model, parameter), part) in zip(grid, parts):
            edges = np.histogram_bin_edges(part["value"], 24)
            middles = [(left + right) / 2 for left, right in pairwise(edges)]
            for (chain, own), colour in zip(part.groupby("chain"), cycle(PALETTE)):
                density.plot(middles, np.histogram(own["value"], edges)[0], color=colour, lw=1)
                trace.plot(own["draw"], own["value"], color=colour, lw=0.5, label=f"chain {chain}")
            owner = f" ({model}{f', {domain}' * (domain != 'all')})" * several
            density.set(title=f"{parameter}{owner}"[:50], yticks=[])
        grid[-1, 1].set_xlabel("draw")
        shared_legend(figure)
    return figure
