"""What the report's trial explorer shows: each target's utterances, word by word."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pipeline.experiments.two_word import Settings, TwoWordResult
from pipeline.rsa import agents
from pipeline.rsa.arithmetic import LOG, Array
from pipeline.speakers.inventory import AttestedInventory
from pipeline.trials.exporting import from_records, records
from pipeline.trials.trial import TUNA_PLACEHOLDERS, Description, Trial, distinct

EXPLORER_FILE = "explorer.json"
MOST_TRIALS = 10_000
MOST_UTTERANCES = 40  # of one trial, besides its optima
MOST_HEARD = 6
DIGITS = 4


def explorer_input(result: TwoWordResult) -> dict[str, Any]:
    """The plain data that `evaluate` saves, so that a report needs no corpus."""
    step = -(-len(result.trials) // MOST_TRIALS)
    shown = result.trials.select(slice(None, None, step))
    return {
        "all_trials": len(result.trials),
        "inventories": result.inventories,
        "placeholders": sorted(shown.placeholders),
        "trials": list(records(shown)),
    }


def explore(saved: dict[str, Any], settings: Settings) -> Iterator[dict[str, Any]]:
    """Each saved trial with both speakers' probabilities and the listener's beliefs."""
    placeholders = frozenset(saved.get("placeholders", TUNA_PLACEHOLDERS))  # 0.1.0 stored none
    corpus = replace(from_records(saved["trials"]), placeholders=placeholders)
    for domain, _, trials in corpus.domains():
        inventory = AttestedInventory(map(tuple, saved["inventories"][domain]))
        speakers = settings.speakers(inventory)
        number = {words: index for index, words in enumerate(inventory.utterances)}
        extensions: dict[Description, list[int]] = {}
        for words, index in number.items():
            for length in range(1, len(words) + 1):
                extensions.setdefault(words[:length], []).append(index)
        for rows in inventory.batches(trials):
            batch = trials.select(rows)
            truth = batch.truth(inventory.words)
            gp = speakers[0].probabilities(truth, rows=agents.FIRST_REFERENT)[:, 0]
            log_ip = speakers[1].log_probabilities(truth)
            for index, trial in enumerate(batch):
                game = log_ip[:, : len(trial.entities), index]
                yield _view(trial, inventory.utterances, number, extensions, gp[:, index], game)


def _view(
    trial: Trial,
    utterances: list[Description],
    number: dict[Description, int],
    extensions: dict[Description, list[int]],
    gp: Array,
    log_ip: Array,
) -> dict[str, Any]:
    ip = np.exp(log_ip[:, 0])
    best_gp, best_ip = agents.optimal(gp), agents.optimal(ip)
    true = np.flatnonzero(log_ip[:, 0] > -np.inf)
    likeliest = true[np.argsort(-np.maximum(gp, ip)[true], kind="stable")[:MOST_UTTERANCES]]
    optima = np.flatnonzero(best_gp | best_ip).tolist()
    shown = sorted({*likeliest.tolist(), *optima})

    said = distinct(trial.description)
    said = said if said in number else tuple(sorted(said))  # under alphabetical order
    heard = list(dict.fromkeys([said] * (said in number) + [utterances[i] for i in optima]))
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
            (words, _beliefs([extensions[words[: n + 1]] for n in range(len(words))], log_ip))
            for words in heard[:MOST_HEARD]
        ],
    }


def _short(probability: float) -> float:
    return float(f"{probability:.{DIGITS}g}")


def _beliefs(continuations: list[list[int]], log_ip: Array) -> list[list[float]]:
    evidence = np.concatenate([LOG.total(log_ip[rows], 0) for rows in continuations])
    return np.exp(agents.listener(evidence, None, LOG)).round(DIGITS).tolist()
