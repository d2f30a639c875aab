"""The two-word experiment over a grid of the settings that the paper leaves open or fixes."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import product

import numpy as np
import pandas as pd

from pipeline.errors import as_list, number
from pipeline.experiments import target_speakers
from pipeline.experiments.two_word import TASK_OBJECTS, Settings, Tally, domain_games, select_trials
from pipeline.parallel import spread
from pipeline.rsa import agents
from pipeline.rsa.arithmetic import Array
from pipeline.speakers.inventory import ORDERS, Inventory
from pipeline.speakers.rational import MODELS
from pipeline.trials.corpus import Corpus, as_corpus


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

    Args:
        corpus: the trials.
        max_words, orders, word_costs, stop_costs, alphas: the values of `Settings` to cross.
        jobs: worker processes; by default, as many as pay.
    """
    described = as_corpus(corpus).usable()
    max_words, orders = as_list(max_words, "max_words"), as_list(orders, "orders")
    numbers = {"word_costs": word_costs, "stop_costs": stop_costs, "alphas": alphas}
    crossed = list(product(*(as_list(values, name) for name, values in numbers.items())))
    fewest = described.lengths().min()
    admitting = [words for words in max_words if number(words, "max_words") >= fewest] or max_words
    plan = []
    for longest, order in product(admitting, orders):
        grid = [Settings(longest, order, *c) for c in crossed]
        for domain, trials, inventory in domain_games(select_trials(described, longest), order):
            plan += [
                (grid, domain, trials, inventory, rows) for rows in trials.batches(TASK_OBJECTS)
            ]
    tasks = (
        (grid, inventory, trials.select(rows).alone()) for grid, _, trials, inventory, rows in plan
    )
    totals: dict[tuple[Settings, str, str, int], Array] = {}
    results = spread(_tallies, tasks, len(plan), jobs, "settings")
    for tallies, (grid, domain, trials, _, _) in zip(results, plan):
        for counted, (settings, model) in zip(tallies, product(grid, MODELS)):
            key = (settings, domain, model, len(trials))
            totals[key] = totals.get(key, 0) + counted
    rows = []
    for (settings, domain, model, size), total in totals.items():
        tally = Tally(*total)
        mean_length = tally.distribution() @ np.arange(len(tally.shares))
        labels = {"domain": domain, "model": model, "trials": size}
        rows.append({**asdict(settings), **labels, **tally.row(), "mean_length": mean_length})
    return pd.DataFrame(rows)


def _tallies(grid: list[Settings], inventory: Inventory, trials: Corpus) -> list[Array]:
    # IP weighs a word only against STOP. GP ignores STOP, and alpha reorders none of its choices.
    cases = [
        (name, s.word_cost - s.stop_cost, 0, s.alpha)
        if name == "IP"
        else (name, s.word_cost, 0, np.sign(s.alpha))
        for s, name in product(grid, MODELS)
    ]
    totals = {case: np.zeros((2, max(inventory.lengths.max(), 2) + 1)) for case in cases}
    for batch in target_speakers.batches(inventory, trials):
        for case, total in totals.items():
            best = np.flatnonzero(agents.optimal(batch.speak(*case), batch.rivals))
            total += Tally.of(batch.utterance.flat[best], batch.trial.flat[best], inventory.lengths)
    return [totals[case] for case in cases]
