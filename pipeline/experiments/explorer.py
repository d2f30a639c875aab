"""The trials that a run saves for the report, and each target's utterances, word by word."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from pipeline.experiments.two_word import Settings
from pipeline.rsa import agents, model
from pipeline.rsa.arithmetic import LOG, PLAIN, Array, Runs
from pipeline.rsa.tree import STOP, Tree
from pipeline.speakers.inventory import Inventory, ListedGames
from pipeline.trials.corpus import Corpus
from pipeline.trials.exporting import from_records, records
from pipeline.trials.trial import TUNA_PLACEHOLDERS, Description, Trial, distinct

EXPLORER_FILE = "explorer.json"
MOST_TRIALS = 10_000
MOST_UTTERANCES = 40  # of one trial, besides its optima
MOST_HEARD = 6
DIGITS = 4


def trials_file(run: str) -> str:
    return EXPLORER_FILE if run == "evaluate" else f"{run}_trials.json"


def saved_trials(corpus: Corpus) -> dict[str, Any]:
    """The plain data that a run saves, so that a report needs no corpus."""
    singular = corpus.singular().by_name()
    places = np.linspace(0, len(singular) - 1, min(len(singular), MOST_TRIALS)).round().astype(int)
    return {
        "placeholders": sorted(corpus.placeholders),
        "trials": list(records(singular.select(places))),
    }


def restored_trials(saved: dict[str, Any]) -> Corpus:
    placeholders = frozenset(saved.get("placeholders", TUNA_PLACEHOLDERS))  # 0.1.0 stored none
    return replace(from_records(saved["trials"]), placeholders=placeholders)


def explore(
    corpus: Corpus, inventories: Mapping[str, list[list[str]]], settings: Settings
) -> Iterator[dict[str, Any]]:
    """The trials of the two-word experiment, with both speakers' probabilities and the beliefs."""
    short = corpus.select(corpus.lengths() <= (settings.max_words or np.inf))
    for domain, _, trials in short.domains():
        if domain not in inventories:
            continue
        inventory, listed = Inventory(map(tuple, inventories[domain])), list(trials)
        spelled, unseen = inventory.spelled(), set(range(len(listed)))
        for games in inventory.games(trials):
            gp, log_ip = (
                _log_speaker(games, incremental, settings) for incremental in (False, True)
            )
            for rows in np.split(np.arange(len(gp)), Runs.of(games.trial).starts[1:]):
                trial, said = (
                    listed[games.trial[rows[0]]],
                    [spelled[u] for u in games.utterance[rows]],
                )
                unseen.remove(games.trial[rows[0]])
                yield _view(trial, said, np.exp(gp[rows, 0]), log_ip[rows, : len(trial.entities)])
        for index in unseen:  # nothing is true of any of its objects
            yield {
                "trial": listed[index],
                "true_utterances": 0,
                "utterances": [],
                "reach": {},
                "beliefs": [],
            }


def _log_speaker(games: ListedGames, incremental: bool, settings: Settings) -> Array:
    """[utterance, referent]."""
    tree = Tree.of(games.words, incremental, games.trial)
    steps = np.where(games.words == STOP, settings.stop_cost * incremental, settings.word_cost)
    meaning = LOG.lift(agents.utterance_meaning(games.truth, games.words, PLAIN))
    cost = model.node_costs(tree, steps, None, LOG)
    return model.speaker(model.Listed(tree, meaning, cost, settings.alpha), LOG)[..., 0]


def _view(
    trial: Trial,
    utterances: list[Description],
    gp: Array,
    log_ip: Array,
) -> dict[str, Any]:
    extensions: dict[Description, list[int]] = {}
    for index, words in enumerate(utterances):
        for length in range(1, len(words) + 1):
            extensions.setdefault(words[:length], []).append(index)
    ip = np.exp(log_ip[:, 0])
    best_gp, best_ip = agents.optimal(gp), agents.optimal(ip)
    true = np.flatnonzero(log_ip[:, 0] > -np.inf)
    likeliest = true[np.argsort(-np.maximum(gp, ip)[true], kind="stable")[:MOST_UTTERANCES]]
    optima = np.flatnonzero(best_gp | best_ip).tolist()
    shown = sorted({*likeliest.tolist(), *optima})

    said = distinct(trial.description)
    if said not in utterances and tuple(sorted(said)) in utterances:  # under alphabetical order
        said = tuple(sorted(said))
    heard = defaultdict(list, {said: ["The person's description"]} if said else {})
    for name, best in (("GP's best", best_gp), ("IP's best", best_ip)):
        for index in np.flatnonzero(best).tolist():
            heard[utterances[index]].append(name)
    prefixes = {utterances[i][:n] for i in shown for n in range(1, len(utterances[i]) + 1)}
    return {
        "trial": trial,
        "true_utterances": len(true),
        "utterances": [
            (utterances[i], _short(gp[i]), _short(ip[i]), int(best_gp[i]), int(best_ip[i]))
            for i in shown
        ],
        # The speaker's steps multiply to the total probability of a prefix's extensions.
        "reach": {prefix: _short(ip[extensions[prefix]].sum()) for prefix in sorted(prefixes)},
        "beliefs": [
            (
                words,
                " and ".join(whose),
                [_beliefs(extensions.get(words[:n], []), log_ip) for n in range(1, len(words) + 1)],
            )
            for words, whose in islice(heard.items(), MOST_HEARD)
        ],
    }


def _short(probability: float) -> float:
    return float(f"{probability:.{DIGITS}g}")


def _beliefs(continuations: list[int], log_ip: Array) -> list[float | None]:
    """After a prefix, from the utterances that continue it; None where an object is out."""
    if not continuations:
        return [None] * log_ip.shape[1]
    [belief] = agents.log_listener(LOG.total(log_ip[continuations], 0))
    return [round(math.exp(value), DIGITS) if value > -math.inf else None for value in belief]
