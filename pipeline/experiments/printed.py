"""Figures printed in papers. They are shown beside computed ones, and never used otherwise."""

from collections.abc import Mapping
from dataclasses import asdict

import pandas as pd

from pipeline.experiments.two_word import Settings

# Cohn-Gordon, Goodman and Potts, section 4.3.
TWO_WORD_OPTIMA = {
    ("furniture", "GP"): 88,
    ("furniture", "IP"): 149,
    ("people", "GP"): 120,
    ("people", "IP"): 287,
}
TWO_WORD_OPTIMA_REASON = (
    "The paper leaves word order, the inventory and the annotators' placeholder values open, "
    "and no reading that is known gives its four counts."
)

# van Deemter, Gatt, van der Sluis and Power (2012): Dice on their subset.
VAN_DEEMTER_DICE = {
    ("furniture", "incremental-algorithm"): 0.917,
    ("people", "incremental-algorithm"): 0.844,
    ("furniture", "full-brevity"): 0.841,
    ("people", "full-brevity"): 0.764,
}


def are_the_papers(settings: Mapping[str, object]) -> bool:
    return settings == asdict(Settings())


def beside_two_word_optima(summary: pd.DataFrame) -> pd.DataFrame:
    keys = zip(summary["domain"], summary["model"])
    return summary.assign(printed_in_paper=[TWO_WORD_OPTIMA[key] for key in keys])


def beside_van_deemter(leaderboard: pd.DataFrame) -> pd.DataFrame:
    keys = zip(leaderboard["domain"], leaderboard["model"])
    table = leaderboard[["domain", "model", "dice"]]
    table = table.assign(printed_in_paper=[VAN_DEEMTER_DICE.get(key) for key in keys]).dropna()
    return table.assign(difference=table["dice"] - table["printed_in_paper"])
