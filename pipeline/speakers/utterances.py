"""What a rational speaker can say on a corpus: attested utterances, templates or a grammar.

Each kind describes targets, scores descriptions, and lays out its games for a fit. Graded
speakers address a listener with graded meaning, but say only what is true of the target.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import PipelineError
from pipeline.fitting.likelihood import marking
from pipeline.rsa import agents, model, search
from pipeline.rsa.agents import Belief
from pipeline.rsa.arithmetic import LOG, PLAIN, Arithmetic, Array, Runs
from pipeline.rsa.grammar import GrammarBatch
from pipeline.rsa.model import Parameters
from pipeline.rsa.tree import STOP, Tree, padded
from pipeline.speakers.block_sizes import round_up
from pipeline.speakers.inventory import Inventory, ListedGames
from pipeline.speakers.protocol import Ties
from pipeline.speakers.scenes import (
    Scenes,
    coverage,
    number_columns,
    said_attributes,
    target_words,
)
from pipeline.speakers.template_games import TemplateGames
from pipeline.speakers.templates import Templates
from pipeline.trials.corpus import Corpus
from pipeline.trials.trial import Description, distinct, name_of

UNCHARGED = -2  # every whole utterance has one STOP, so the global speaker can ignore its cost


class Observed(NamedTuple):
    """Games, and the steps that each trial's description takes in them, if it can be said."""

    blocks: list[Any]
    steps: list[Any]


class AttestedGames(NamedTuple):
    """The target's choices in `ListedGames`. The listener also weighs what is false of it."""

    tree: Tree  # over the utterances that are true of the target
    attributes: Array
    heard: Tree  # over them all
    node: Array  # [node of `tree`]: the same node of `heard`
    words: Array
    attribute: Array  # [row of `truth`]
    truth: Array
    present: Array

    @classmethod
    def of(cls, games: ListedGames, attribute: Array, incremental: bool) -> tuple[Any, Array]:
        """The games, and which of their utterances are true. `attribute` is [inventory word]."""
        true = np.flatnonzero(agents.utterance_meaning(games.truth[:, 0, 0], games.words, PLAIN))
        heard = Tree.of(games.words, incremental, games.trial)
        tree = Tree.of(games.words[true], incremental, games.trial[true])
        node = heard.paths()[true[tree.example], 0 if tree.position is None else tree.position]
        said = np.append(attribute[games.word], STOP if incremental else UNCHARGED)[
            tree.chosen(games.words[true])
        ]
        rows = attribute[games.word], games.truth, games.present
        return cls(tree, said, heard, node, games.words, *rows), true

    @property
    def rivals(self) -> Runs:
        return self.tree.rivals

    def costs(self, by_attribute: Array) -> Array:
        return (by_attribute[self.attributes] * (self.attributes != UNCHARGED)).sum(1)

    def listener(self, reliability: Array | None, arithmetic: Arithmetic) -> Belief:
        plain = arithmetic.plain
        meaning = self.truth.astype(np.int32) if plain is PLAIN else self.truth * 1.0
        if reliability is not None:
            graded = reliability[self.attribute, None, None]
            meaning = agents.graded_meaning(self.truth, graded) * self.present
        meaning = agents.utterance_meaning(meaning, self.words, plain)
        belief = agents.listener(meaning, None, plain, agents.FIRST_REFERENT)
        belief = model.after_prefixes(Belief(*(part.ravel() for part in belief)), self.heard, plain)
        return Belief(*(part[self.node] for part in belief)).lifted(arithmetic)


class Attested:
    """The given descriptions. A game holds those that are true of one of its objects."""

    def __init__(self, said: Sequence[Sequence[str]], names: list[str], incremental: bool) -> None:
        self.inventory, self.incremental = Inventory(map(tuple, said)), incremental
        self.attribute = np.array([names.index(name_of(word)) for word in self.inventory.words])
        self.spelled = self.inventory.spelled()

    def describe(self, trials: Corpus, parameters: Parameters, decoding: str) -> Iterable[Ties]:
        scene, examples = _distinct_scenes(trials)
        best: list[Ties] = [[] for _ in examples]
        for game, utterance, log_probability in self._speak(trials.select(examples), parameters):
            optimal = agents.optimal(np.exp(log_probability), Runs.of(game))
            for own, number in zip(game[optimal].tolist(), utterance[optimal].tolist()):
                best[own].append(self.spelled[number])
        return [best[number] for number in scene]

    def log_probability(
        self, trials: Corpus, parameters: Parameters, descriptions: Sequence[Description]
    ) -> Array:
        scene, examples = _distinct_scenes(trials)
        sets, word_set = (
            dict(zip(map(frozenset, self.spelled), self.inventory.word_set)),
            self.inventory.word_set,
        )
        said = np.array([sets.get(frozenset(words), 0) for words in descriptions])
        which, wanted = pd.factorize(said * len(examples) + scene)
        found, wanted = np.full(len(wanted), -np.inf), pd.Index(wanted)
        for game, utterance, log_probability in self._speak(trials.select(examples), parameters):
            index = wanted.get_indexer(word_set[utterance] * len(examples) + game)
            np.logaddexp.at(found, index[index >= 0], log_probability[index >= 0])
        return found[which]

    def observe(self, trials: Corpus) -> Observed:
        scene, examples = _distinct_scenes(trials)
        number = {words: index for index, words in enumerate(self.spelled)}
        said = np.array([number.get(distinct(words), -1) for words in trials.column("description")])
        blocks, steps = [], []
        for games, game, utterance in self._games(trials.select(examples)):
            row = pd.Index(utterance * len(examples) + game).get_indexer(
                said * len(examples) + scene
            )
            path = np.where(row[:, None] >= 0, games.tree.paths()[row], -1)
            steps.append(marking(path, len(games.node)))
            blocks.append(games)
            cells = sum(block.words.size * block.truth.shape[1] for block in blocks)
            limits.check(
                cells, 4 * limits.FITTED_CELLS, "words times objects to fit", "fit templates"
            )
        return Observed(blocks, steps)

    def _games(self, trials: Corpus) -> Iterator[tuple[AttestedGames, Array, Array]]:
        for listed in self.inventory.games(trials, "first word" if self.incremental else "target"):
            games, true = AttestedGames.of(listed, self.attribute, self.incremental)
            if len(true):
                yield games, listed.trial[true], listed.utterance[true]

    def _speak(
        self, trials: Corpus, parameters: Parameters
    ) -> Iterator[tuple[Array, Array, Array]]:
        for games, game, utterance in self._games(trials):
            weights = model.target_weights(games, parameters, LOG)
            yield game, utterance, games.tree.chain(weights, LOG)


class Filled:
    """Templates, each filled in every way with the scene's values."""

    def __init__(self, templates: Sequence[Sequence[str]], names: list[str], incremental: bool):
        self.templates, self.names = Templates(templates, names, incremental), names

    def describe(self, trials: Corpus, parameters: Parameters, decoding: str) -> Iterable[Ties]:
        words = target_words(trials, self.names)
        return self.templates.decode(*self.speak(trials, parameters), words, decoding)

    def log_probability(
        self, trials: Corpus, parameters: Parameters, descriptions: Sequence[Description]
    ) -> Array:
        words = target_words(trials, self.names)
        return self.templates.look_up(*self.speak(trials, parameters), words, descriptions)

    def observed(self, trials: Corpus) -> tuple[Array, Array]:
        """Each trial's game, and the template of its description, or -1."""
        words = target_words(trials, self.names)
        said, whole = said_attributes(words, trials.column("description"))
        return _distinct_games(trials, self.names)[0], np.where(
            whole, self.templates.numbers(said), -1
        )

    def observe(self, trials: Corpus) -> Observed:
        (game, numbers), templates = self.observed(trials), self.templates
        scenes = _distinct_games(trials, self.names)[1]
        templates.check_size(game.max() + 1)
        blocks, steps = [], []
        for block in templates.blocks(game.max() + 1):
            part = scenes.take(block)
            options = templates.observe(numbers, game, block, templates.possible(part.true))
            if len(options.cells):
                games, cell = TemplateGames.of(templates, part, options).merged()
                blocks.append(games)
                steps.append(marking(np.append(cell, -1)[options.steps], len(games.node)))
        round_up(blocks)
        for games, taken in zip(blocks, steps):
            taken.resize(len(trials), len(games.node))
        return Observed(blocks, steps)

    def speak(self, trials: Corpus, parameters: Parameters) -> tuple[Array, Array]:
        """Log probabilities [template, game], and each trial's game."""
        game, scenes = _distinct_games(trials, self.names)
        logs = np.empty((len(self.templates.listed), game.max() + 1))
        for block in self.templates.blocks(game.max() + 1):
            part = scenes.take(block)
            possible = self.templates.possible(part.true)
            weights, options = np.full(possible.shape, -np.inf), self.templates.options(possible)
            if possible.any():
                games = TemplateGames.of(self.templates, part, options)
                weights.put(options.cells, model.target_weights(games, parameters, LOG))
            logs[:, block] = self.templates.tree.chain(weights, LOG)
        return logs, game


class Grammar:
    """Any of the attributes, each at most once and in order. Only a fit lists the utterances."""

    def __init__(self, nouns: Sequence[Sequence[str]], names: list[str], incremental: bool):
        self.noun = nouns[0][0] if nouns else None
        self.names, self.incremental = names, incremental

    def describe(self, trials: Corpus, parameters: Parameters, decoding: str) -> Iterable[Ties]:
        game, scenes = _distinct_games(trials, self.names)
        find = search.best_incremental if self.incremental else search.best_global
        found = _in_parts(
            game.max() + 1, lambda part: find(self._batch(scenes.take(part), parameters), 0, True)
        )
        for own, number in zip(target_words(trials, self.names).T.tolist(), game):
            yield [tuple(own[attribute] for attribute in said) for said in found[number]]

    def log_probability(
        self, trials: Corpus, parameters: Parameters, descriptions: Sequence[Description]
    ) -> Array:
        if not self.incremental and len(self.names) > limits.NORMALISED_ATTRIBUTES:
            return np.full(len(trials), np.nan)
        game, scenes = _distinct_games(trials, self.names)
        said, whole = said_attributes(target_words(trials, self.names), descriptions)
        said = list(map(sorted, said))
        case, examples = number_columns([game, *padded(said).T])

        def score(part: slice) -> Array:
            batch = self._batch(scenes.take(game[examples[part]]), parameters)
            utterances = [said[example] for example in examples[part]]
            if self.incremental:
                return batch.incremental_log_probability(utterances, 0)
            return batch.global_log_scores(utterances, 0)

        scores = np.array(_in_parts(len(examples), score))[case]
        if not self.incremental:
            totals = _in_parts(
                game.max() + 1,
                lambda part: self._batch(scenes.take(part), parameters).global_log_normaliser(0),
            )
            scores = LOG.over(scores, np.array(totals)[game])
        return np.where(whole, scores, -np.inf)

    def observe(self, trials: Corpus) -> Observed:
        return self.listed().observe(trials)

    def listed(self) -> Filled:
        what, mend = "attributes of a grammar to fit", "fit templates"
        limits.check(len(self.names), limits.NORMALISED_ATTRIBUTES, what, mend)
        sizes = range(1, len(self.names) + 1)
        templates = (said for size in sizes for said in combinations(self.names, size))
        with_noun = [said for said in templates if self.noun is None or self.noun in said]
        return Filled(with_noun, self.names, self.incremental)

    def _batch(self, scenes: Scenes, parameters: Parameters) -> GrammarBatch:
        given = parameters.reliability
        reliability = np.ones((1, 1, 1)) if given is None else given[:, None, None]
        return GrammarBatch(
            attribute=np.arange(len(self.names)),
            meaning=agents.graded_meaning(~scenes.differs, reliability) * scenes.true[:, None],
            coverage=coverage(scenes.has, scenes.values[:, None], reliability),
            prior=scenes.present.astype(float),
            cost=np.append(parameters.cost, parameters.stop_cost),
            alpha=parameters.alpha,
            noun=None if self.noun is None else self.names.index(self.noun),
        )


Utterances = Attested | Filled | Grammar


def _distinct_games(trials: Corpus, names: list[str]) -> tuple[Array, Scenes]:
    if not names:
        raise PipelineError(f"{trials.name}: no description has an attribute of its target")
    scenes = Scenes.of(trials, names)
    game, examples = scenes.distinct()
    return game, scenes.take(examples)


def _distinct_scenes(trials: Corpus) -> tuple[Array, Array]:
    codes = trials.codes(list(trials.attributes))
    objects = number_columns(codes.reshape(len(codes), -1))[0].reshape(codes.shape[1:])
    return number_columns([trials.column("objects"), objects[0], *np.sort(objects, axis=0)])


def _in_parts(count: int, work: Callable[[slice], Iterable[Any]]) -> list[Any]:
    """Do as many games at once as fit within the limit on an exact search."""
    results: list[Any] = []
    size = 500
    while len(results) < count:
        try:
            results.extend(work(slice(len(results), len(results) + size)))
        except limits.OverLimitError:
            if size == 1:
                raise
            size = max(1, size // 4)
    return results
