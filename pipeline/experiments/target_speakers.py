"""Both speakers' probabilities for each trial's target, under Boolean meaning and any settings."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from pipeline.rsa import agents
from pipeline.rsa.arithmetic import PLAIN, Among, Array, Runs, fastest_safe
from pipeline.rsa.shared_tree import SharedTree
from pipeline.rsa.tree import STOP
from pipeline.speakers.inventory import Inventory, ListedGames
from pipeline.speakers.utterances import AttestedGames
from pipeline.trials.corpus import Corpus

SHORT_INVENTORY = 100  # up to here, meeting every utterance is faster than finding the true ones


class Speak(Protocol):
    def __call__(self, name: str, word_cost: float, stop_cost: float, alpha: float) -> Array: ...


class Batch(NamedTuple):
    """Some trials' utterances. The arrays, and the probabilities from `speak`, have one shape."""

    trial: Array
    utterance: Array
    true: Array
    rivals: Among
    speak: Speak


def batches(inventory: Inventory, trials: Corpus) -> Iterator[Batch]:
    if len(inventory) <= SHORT_INVENTORY:
        trees = {
            "GP": SharedTree(inventory.numbered, False),
            "IP": SharedTree(inventory.numbered, True),
        }
        for rows in trials.batches(
            trees["IP"].games_at_once(rows=1) * trials.column("objects").max()
        ):
            yield _sharing(trees, inventory, trials.select(rows).truth(inventory.words), rows)
    else:
        for games in inventory.games(trials, "first word"):
            batch = _each_its_own(games, np.zeros(len(inventory.words), int))
            yield from [batch] * bool(len(batch.trial))


def _sharing(
    trees: dict[str, SharedTree], inventory: Inventory, truth: Array, rows: Array
) -> Batch:
    def speak(name: str, word_cost: float, stop_cost: float, alpha: float) -> Array:
        costs = np.where(inventory.numbered == STOP, stop_cost * (name == "IP"), word_cost)
        return trees[name].speaker(truth, costs, alpha, agents.FIRST_REFERENT)[:, 0]

    true = agents.utterance_meaning(truth[:, 0], inventory.numbered, PLAIN)
    trial, utterance = np.broadcast_arrays(rows, np.arange(len(inventory))[:, None])
    return Batch(trial, utterance, true, 0, speak)


def _each_its_own(listed: ListedGames, attribute: Array) -> Batch:
    incremental, true = AttestedGames.of(listed, attribute, incremental=True)

    @cache  # the listener is the same under every setting
    def heard(name: str) -> tuple[AttestedGames, agents.Belief]:
        games = incremental
        if name == "GP":
            own = listed._replace(trial=listed.trial[true], words=listed.words[true])
            games = AttestedGames.of(own, attribute, incremental=False)[0]
        return games, games.listener(None, PLAIN)

    def speak(name: str, word_cost: float, stop_cost: float, alpha: float) -> Array:
        games, belief = heard(name)
        cost = games.costs(np.array([word_cost, stop_cost]))
        arithmetic = fastest_safe(belief.total.max(), cost, alpha)
        weights = agents.speaker_weights(belief.lifted(arithmetic), cost, alpha, arithmetic)
        return arithmetic.numbers(games.tree.chain(weights, arithmetic))

    trial = listed.trial[true]
    return Batch(trial, listed.utterance[true], np.ones(len(true), bool), Runs.of(trial), speak)
