"""Section 4 of Cohn-Gordon, Goodman and Potts: whose optimal utterances are longer?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, choice, expect, number
from pipeline.experiments import target_speakers
from pipeline.parallel import spread
from pipeline.rsa import agents
from pipeline.rsa.arithmetic import Array
from pipeline.speakers.inventory import ORDERS, Inventory
from pipeline.speakers.rational import MODELS
from pipeline.trials.corpus import Corpus, as_corpus
from pipeline.trials.trial import Description

PROBABILITY_STEPS = 200  # the grid on which GP and IP probabilities are counted
TASK_OBJECTS = 30_000


@dataclass(frozen=True)
class Settings:
    """The two-word experiment's settings. The defaults are the paper's.

    Args:
        max_words: use descriptions of at most so many words; None for any length.
        order: an utterance's word order: "spoken", "alphabetical", or "any" for every one.
        word_cost: the cost of each word.
        stop_cost: the cost of STOP.
        alpha: rationality.
    """

    max_words: int | None = 2
    order: str = "spoken"
    word_cost: float = 1.0
    stop_cost: float = 0.0
    alpha: float = 1.0

    def __post_init__(self) -> None:
        if self.max_words is not None:
            number(self.max_words, "the maximum number of words", low=1)
        number(self.word_cost, "the word cost")
        number(self.stop_cost, "the STOP cost")
        number(self.alpha, "alpha", low=0)
        choice(self.order, ORDERS, "order")


@dataclass(frozen=True)
class TwoWordResult:
    summary: pd.DataFrame
    optima: pd.DataFrame
    lengths: pd.DataFrame
    """The share of optima, and of people's descriptions, with each number of words."""
    probabilities: pd.DataFrame
    """How many true utterances have each pair of GP and IP probabilities, to 0.005."""
    counts: dict[str, int]
    trials: Corpus
    inventories: dict[str, list[Description]]


class Tally(NamedTuple):
    """Sums over described trials, by the number of words in the optimum."""

    optima: Array
    shares: Array  # a trial's optima share a weight of 1

    @classmethod
    def of(cls, utterance: Array, trial: Array, lengths: Array) -> Tally:
        share, bins = 1 / np.bincount(trial)[trial], max(lengths.max(), 2) + 1
        words = lengths[utterance]
        return cls(np.bincount(words, minlength=bins), np.bincount(words, share, bins))

    def distribution(self) -> Array:
        return self.shares / (self.shares.sum() or np.nan)

    def row(self) -> dict[str, float]:
        return {
            "optima": int(self.optima.sum()),
            "two_word_optima": int(self.optima[2]),
            "two_word_share": self.distribution()[2],
        }


def two_word_experiment(
    corpus: Corpus, settings: Settings | None = None, jobs: int | None = None
) -> TwoWordResult:
    """Both speakers' optimal utterances for each singular trial with a short description.

    A trial without a description gets optima too, but counts in no other table.

    Args:
        corpus: the trials.
        settings: by default, the paper's.
        jobs: worker processes; by default, as many as pay.
    """
    settings = expect(settings or Settings(), Settings, "settings", "a Settings")
    selected = select_trials(as_corpus(corpus), settings.max_words)
    summary, optima, lengths, probabilities, inventories = [], [], [], [], {}
    speechless = 0
    for domain, trials, inventory in domain_games(selected, settings.order):
        inventories[domain] = inventory.spelled()
        described = trials.lengths() > 0
        best, cells = _solve_domain(trials, inventory, settings, jobs)
        scored = best[described[best["trial"]]]
        speechless += len(trials) - best["trial"].nunique()
        shares = {}
        for index, model in enumerate(MODELS):
            own = scored.loc[scored["model"] == index, ["utterance", "trial"]].to_numpy()
            tally = Tally.of(own[:, 0], own[:, 1], inventory.lengths)
            size = int(described.sum())
            summary.append({"domain": domain, "model": model, "trials": size, **tally.row()})
            shares[model] = tally.distribution()
        said = [len(set(words)) for words in trials.column("description")[described]]
        shares["humans"] = np.bincount(said) / len(said)
        lengths += [
            (domain, source, words, share)
            for source, by_length in shares.items()
            for words, share in enumerate(by_length)
            if share > 0
        ]
        optima.append(_labelled(best, domain, trials, inventories[domain]))
        probabilities.append(cells.assign(domain=domain)[["domain", *cells]])

    singular, used = len(corpus.singular()), len(selected.described())
    undescribed = singular - len(corpus.singular().described())
    predicted = len(selected) - used
    counts = {
        "read": len(corpus),
        "used": used,
        "used or predicted, but no utterance is true of the target": speechless,
        "predicted only, no description": predicted,
        "left out, plural": len(corpus) - singular,
        "left out, description too long": singular - undescribed - used,
        "left out, no utterances in the domain": undescribed - predicted,
    }
    return TwoWordResult(
        summary=pd.DataFrame(summary),
        optima=pd.concat(optima, ignore_index=True),
        lengths=pd.DataFrame(lengths, columns=["domain", "source", "words", "share"]),
        probabilities=pd.concat(probabilities, ignore_index=True),
        counts=counts,
        trials=selected,
        inventories=inventories,
    )


def select_trials(corpus: Corpus, max_words: int | None) -> Corpus:
    """The singular trials that are short enough, in domains where somebody said something."""
    singular = corpus.singular().require("trial with a single target")
    short = singular.select(singular.lengths() <= (max_words or np.inf))
    spoken_in = set(short.described().column("domain"))
    if not spoken_in:
        singular.described().require("description, and the utterances come from descriptions")
        raise PipelineError(
            f"{corpus.name}: no description has at most {max_words} word(s); raise --max-words"
        )
    return short.select(short.table["domain"].isin(spoken_in).to_numpy())


def domain_games(selected: Corpus, order: str) -> Iterator[tuple[str, Corpus, Inventory]]:
    for domain, _, trials in selected.domains():
        yield domain, trials, Inventory(trials.column("description"), order)


def _solve_domain(
    trials: Corpus, inventory: Inventory, settings: Settings, jobs: int | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    batches = list(trials.batches(TASK_OBJECTS))
    tasks = ((inventory, trials.select(rows).alone(), settings) for rows in batches)
    best, cells = [], []
    for (found, counted), rows in zip(spread(_solve, tasks, len(batches), jobs, "games"), batches):
        best.append(found.assign(trial=rows[found["trial"]]))
        cells.append(counted)
    total = pd.concat(cells).groupby(level=0).sum()
    words, gp, ip = np.unravel_index(total.index, _grid(inventory))
    grid = {"words": words, "gp": gp / PROBABILITY_STEPS, "ip": ip / PROBABILITY_STEPS}
    ordered = pd.concat(best).sort_values(["trial", "model", "utterance"], ignore_index=True)
    return ordered, pd.DataFrame({**grid, "utterances": total.to_numpy()})


def _solve(
    inventory: Inventory, trials: Corpus, settings: Settings
) -> tuple[pd.DataFrame, pd.Series]:
    """The trials' optima, and a count of their true utterances on the probability grid."""
    described, none = trials.lengths() > 0, np.zeros(0, int)
    found, cells = [(none, none, none, np.zeros(0))], [none]
    for batch in target_speakers.batches(inventory, trials):
        counted = batch.true & described[batch.trial]
        cell = [inventory.lengths[batch.utterance[counted]]]
        for model, name in enumerate(MODELS):
            probability = batch.speak(name, settings.word_cost, settings.stop_cost, settings.alpha)
            best = agents.optimal(probability, batch.rivals)
            trial = batch.trial[best]
            found.append(
                (trial, np.full(len(trial), model), batch.utterance[best], probability[best])
            )
            steps = probability[counted] * PROBABILITY_STEPS
            cell.append((steps + 0.5 + 1e-6).astype(int))  # exact halves must not hang on rounding
        cells.append(np.ravel_multi_index(cell, _grid(inventory)))
    columns = zip(("trial", "model", "utterance", "probability"), map(np.concatenate, zip(*found)))
    return pd.DataFrame(dict(columns)), pd.Series(np.concatenate(cells)).value_counts(sort=False)


def _grid(inventory: Inventory) -> tuple[int, int, int]:
    return int(inventory.lengths.max()) + 1, PROBABILITY_STEPS + 1, PROBABILITY_STEPS + 1


def _labelled(
    best: pd.DataFrame, domain: str, trials: Corpus, utterances: list[Description]
) -> pd.DataFrame:
    texts = np.array([" ".join(words) for words in utterances], dtype=object)
    return pd.DataFrame(
        {
            "domain": domain,
            "trial": trials.column("trial")[best["trial"]],
            "model": np.array(list(MODELS), dtype=object)[best["model"]],
            "utterance": texts[best["utterance"]],
            "probability": best["probability"],
        }
    )
