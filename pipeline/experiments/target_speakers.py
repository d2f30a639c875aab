"""Both speakers' probabilities for each trial's target, under Boolean meaning and any settings."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple, Protocol

import numpy as np

from pipeline.rsa import agents
from pipeline.rsa.arithmetic import PLAIN, Among, Array, Runs, fastest_safe
from pipeline.rsa.shared_tree import SharedTree
from pipeline.rsa.tree import STOP
from pipeline.speakers.inventory import Inventory, ListedGames
from pipeline.speakers.rational import MODELS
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
        yield _sharing(inventory, trials.truth(inventory.words))
    else:
        each = map(partial(_each_its_own, inventory), inventory.games(trials, "first word"))
        yield from (batch for batch in each if len(batch.trial))


def _sharing(inventory: Inventory, truth: Array) -> Batch:
    order = SharedTree(inventory.numbered, incremental=True).best_order
    words = inventory.numbered[order]
    trees = {name: SharedTree(words, name == "IP") for name in MODELS}
    heard = {name: tree.listener(truth, agents.FIRST_REFERENT) for name, tree in trees.items()}

    def speak(name: str, word_cost: float, stop_cost: float, alpha: float) -> Array:
        costs = np.where(words == STOP, stop_cost * (name == "IP"), word_cost)
        return trees[name].speaker(heard[name], costs, alpha)[:, 0]

    true = agents.utterance_meaning(truth[:, 0], words, PLAIN)
    utterance, trial = np.broadcast_arrays(order[:, None], np.arange(true.shape[1]))
    return Batch(trial, utterance, true, 0, speak)


def _each_its_own(inventory: Inventory, listed: ListedGames) -> Batch:
    attribute = np.zeros(len(inventory.words), int)  # every word costs the same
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
