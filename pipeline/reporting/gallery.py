"""Which figure is drawn from which saved table."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from pipeline.drawing.style import render
from pipeline.reporting import fit_figures, model_figures, text_figures, two_word_figures
from pipeline.reporting.findings import has_two_word_question
from pipeline.reporting.glossary import with_full_names


class Plate(NamedTuple):
    name: str
    table: str
    draw: Callable[[pd.DataFrame, str], Figure]
    title: str
    panels: tuple[str, ...] = ("domain",)  # the columns whose values each get one


MOST_APART = 16
KINDS = ("png", "svg")
PLATES = (
    Plate(
        "two_word_optima",
        "summary",
        two_word_figures.optima_figure,
        "Two-word optima of the global (GP) and incremental (IP) speakers",
    ),
    Plate(
        "gp_against_ip",
        "probabilities",
        two_word_figures.probability_figure,
        "Every true utterance (larger marks stand for several)",
    ),
    Plate(
        "lengths",
        "lengths",
        two_word_figures.length_figure,
        "Length of the optima and of people's descriptions",
    ),
    Plate(
        "sensitivity",
        "sensitivity",
        two_word_figures.sensitivity_figure,
        "Where IP's optima are longer than GP's",
        ("domain", "alpha"),
    ),
    Plate(
        "leaderboard",
        "leaderboard",
        model_figures.leaderboard_figure,
        "Held-out Dice against people's descriptions, with 95% intervals",
    ),
    Plate(
        "over_specification",
        "leaderboard",
        model_figures.over_specification_figure,
        "Over-specified descriptions, with 95% intervals",
    ),
    Plate(
        "predicted_against_observed",
        "predicted",
        fit_figures.attribute_rates_figure,
        "How often people and fitted speakers say each attribute, and each sequence",
        ("domain", "measure"),
    ),
    Plate(
        "rates",
        "rates",
        fit_figures.rates_figure,
        "Observed and predicted responses, with 95% intervals",
        ("domain", "group"),
    ),
    Plate(
        "posterior",
        "traces",
        fit_figures.posterior_figure,
        "The posterior, chain by chain",
        ("domain", "model"),
    ),
    Plate(
        "listeners",
        "listeners",
        text_figures.listeners_figure,
        "Picking the target from held-out text, with 95% intervals",
    ),
    Plate(
        "time_course",
        "time_course",
        text_figures.time_course_figure,
        "Picking the target after each word",
    ),
    Plate(
        "texts",
        "texts",
        text_figures.texts_figure,
        "Edit distance from people's held-out text, with 95% intervals",
    ),
    Plate(
        "annotation",
        "annotation",
        text_figures.annotation_figure,
        "Descriptions read from held-out text, with 95% intervals",
    ),
)


def draw(tables: Mapping[str, pd.DataFrame], synthetic: bool) -> Iterator[tuple[Plate, Figure]]:
    label = "\nsynthetic data" if synthetic else ""
    for plate in PLATES:
        if plate.table in tables:
            yield plate, plate.draw(tables[plate.table], plate.title + label)


def draw_apart(
    tables: Mapping[str, pd.DataFrame], synthetic: bool
) -> Iterator[tuple[Plate, list[Figure]]]:
    """A small figure for each panel, which a page can lay out for any screen."""
    for plate in (plate for plate in PLATES if plate.table in tables):
        if plate.table != "summary" or has_two_word_question(tables):
            parts = [part for _, part in tables[plate.table].groupby([*plate.panels], sort=False)]
            title = f"{plate.title}; the first {MOST_APART} of {len(parts)} panels"
            figures = [
                plate.draw(part, "synthetic data" * synthetic) for part in parts[:MOST_APART]
            ]
            yield plate._replace(title=title) if len(parts) > MOST_APART else plate, figures


def figure_files(tables: Mapping[str, pd.DataFrame], synthetic: bool) -> dict[str, bytes]:
    return {
        f"{plate.name}.{kind}": render(figure, kind)
        for plate, figure in draw(with_full_names(tables), synthetic)
        for kind in KINDS
    }


def figure_names(tables: Collection[str]) -> list[str]:
    return [f"{plate.name}.{kind}" for plate in PLATES if plate.table in tables for kind in KINDS]
