"""The two-word experiment over a grid of the settings that the paper leaves open or fixes."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import product

import numpy as np
import pandas as pd

from pipeline.experiments.two_word import Settings, Tally, domain_games, select_trials
from pipeline.parallel import spread
from pipeline.rsa.arithmetic import Array
from pipeline.speakers.inventory import MODELS, ORDERS, AttestedInventory
from pipeline.trials.corpus import Corpus


def sensitivity(
    corpus: Corpus,
    max_words: Sequence[int] = (2, 3, 4),
    orders: Sequence[str] = ORDERS,
    word_costs: Sequence[float] = (0.0, 0.5, 1.0, 2.0),
    stop_costs: Sequence[float] = (0.0, 0.5, 1.0),
    alphas: Sequence[float] = (0.5, 1.0, 5.0),
    jobs: int | None = None,
) -> pd.DataFrame:
    """A row per setting, domain and model. `mean_length` is the measure beyond two words.

    Maximum lengths that admit no description are skipped.
    """
    described = corpus.singular().described().require("described trial with a single target")
    admitting = [words for words in max_words if words >= described.lengths().min()] or max_words
    plan = []
    for longest, order in product(admitting, orders):
        grid = [Settings(longest, order, *c) for c in product(word_costs, stop_costs, alphas)]
        for domain, trials, inventory in domain_games(select_trials(described, longest), order):
            plan += [(grid, domain, trials, inventory, rows) for rows in inventory.batches(trials)]
    tasks = (
        (grid, inventory, trials.select(rows).truth(inventory.words))
        for grid, _, trials, inventory, rows in plan
    )
    totals: dict[tuple[Settings, str, str, int], Array] = {}
    results = spread(_tallies, tasks, len(plan), jobs, "settings")
    for tallies, (grid, domain, trials, _, _) in zip(results, plan):
        for tally, (settings, model) in zip(tallies, product(grid, MODELS)):
            key = (settings, domain, model, len(trials))
            totals[key] = totals.get(key, 0) + np.array(tally)
    rows = []
    for (settings, domain, model, size), total in totals.items():
        tally = Tally(*total)
        mean_length = tally.distribution() @ np.arange(len(tally.shares))
        labels = {"domain": domain, "model": model, "trials": size}
        rows.append({**asdict(settings), **labels, **tally.row(), "mean_length": mean_length})
    return pd.DataFrame(rows)


def _tallies(grid: list[Settings], inventory: AttestedInventory, truth: Array) -> list[Tally]:
    solved: dict[tuple[bool, float, bytes], Tally] = {}
    tallies = []
    for settings in grid:
        for speaker in settings.speakers(inventory):
            # Only differences in cost matter, and alpha does not reorder a single choice.
            flat, relative_cost = speaker.tree.is_flat, speaker.cost - speaker.cost.min()
            key = flat, np.sign(speaker.alpha) if flat else speaker.alpha, relative_cost.tobytes()
            if key not in solved:
                utterance, trial, _ = speaker.optima(truth)
                solved[key] = Tally.of(utterance, trial, inventory.numbered.lengths)
            tallies.append(solved[key])
    return tallies
