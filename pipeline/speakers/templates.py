"""Utterances as templates: sequences of attributes, to be filled with a scene's values."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pipeline import limits
from pipeline.errors import PipelineError
from pipeline.rsa import agents
from pipeline.rsa.arithmetic import LOG, PLAIN, Array, Runs, changes
from pipeline.rsa.tree import STOP, Tree, padded
from pipeline.speakers.protocol import Ties
from pipeline.speakers.scenes import said_attributes
from pipeline.trials.trial import Description

DECODINGS = ("dice", "probable")
BLOCK_CELLS = 2**17  # nodes times games that are solved at once


class Options(NamedTuple):
    """Some cells of a [node, game] array, with rival options side by side."""

    cells: Array
    rivals: Runs
    steps: Any = None  # [trial, step]: which of them each trial took, or -1


class Templates:
    """A speaker's alternatives, chosen whole or attribute by attribute."""

    def __init__(self, templates: Sequence[Sequence[str]], names: list[str], incremental: bool):
        self.listed = [tuple(map(names.index, template)) for template in templates]
        self.words, self.incremental = padded(self.listed), incremental
        self.tree = Tree.of(self.words, incremental)
        self.prefixes = self.words[self.tree.example]
        if self.tree.position is not None:
            self.prefixes[np.arange(self.words.shape[1]) > self.tree.position[:, None]] = STOP
        # [template or node, attribute]: what it holds, has said so far, and adds.
        self.members, self.said, self.added = (
            1.0 * (rows[..., None] == np.arange(len(names))).any(1)
            for rows in (self.words, self.prefixes, self.tree.chosen(self.words))
        )
        self.ends = (self.tree.chosen(self.words) == STOP).any(1)
        self._orders: dict[frozenset[int], list[int]] = {}
        for number, template in enumerate(self.listed):
            self._orders.setdefault(frozenset(template), []).append(number)

    def numbers(self, said: Sequence[Sequence[int]]) -> Array:
        """The number of each sequence of attributes, or -1."""
        number = {template: index for index, template in enumerate(self.listed)}
        return np.array([number.get(tuple(attributes), -1) for attributes in said], dtype=int)

    def possible(self, available: Array) -> Array:
        """[node, game]: it leads to a template whose attributes are all `available`."""
        return self.tree.sum_extensions(self.members @ ~available == 0, PLAIN)

    def observe(self, said: Array, game: Array, block: slice, possible: Array) -> Options:
        """The options on the way to each trial's template (or -1), in a block of games."""
        own = (block.start <= game) & (game < block.stop) & (said >= 0)
        choice, path = self.tree.rivals.run, self.tree.paths()[said[own]]
        within = game[own, None] - block.start
        made = np.zeros((choice[-1] + 2, possible.shape[1]), dtype=bool)
        made[np.append(choice, -1)[path], within] = True
        options = self.options(made[choice] & possible)
        number = np.full(possible.shape, -1)
        number.put(options.cells, np.arange(len(options.cells)))
        steps = np.full((len(said), path.shape[1]), -1, dtype=np.int32)
        steps[own] = np.where(path >= 0, number[path, within], -1)
        return options._replace(steps=steps)

    def options(self, wanted: Array) -> Options:
        game, node = np.nonzero(wanted.T)
        rivals = Runs.starting(changes(game) | changes(self.tree.rivals.run[node]))
        return Options(node * wanted.shape[1] + game, rivals)

    def blocks(self, games: int) -> list[slice]:
        size = max(1, BLOCK_CELLS // len(self.said))
        return [slice(start, min(start + size, games)) for start in range(0, games, size)]

    def check_size(self, games: int) -> None:
        what, mend = "different games times choices to fit", "fit on fewer trials"
        limits.check(games * len(self.said), limits.FITTED_CELLS, what, mend)

    def decode(self, log_probability: Array, game: Array, words: Array, how: str) -> Iterator[Ties]:
        """The sets of words that are most probable, or have the best expected Dice.

        `log_probability` is [template, game], and `words` is the target's [attribute, trial].
        """
        value = self._agreement(how) @ np.exp(log_probability)
        value *= log_probability[self._first_orders] > -np.inf
        best = [self._first_orders[column].tolist() for column in agents.optimal(value).T]
        for own, number in zip(words.T.tolist(), game):
            yield [tuple(own[attribute] for attribute in self.listed[t]) for t in best[number]]

    def look_up(
        self, log_probability: Array, game: Array, words: Array, descriptions: Sequence[Description]
    ) -> Array:
        """The log probability of each description, in whatever order."""
        said, whole = said_attributes(words, descriptions)
        orders = padded([self._orders.get(frozenset(attributes), []) for attributes in said])
        found = np.where(
            (orders >= 0) & whole[:, None], log_probability[orders, game[:, None]], -np.inf
        )
        return LOG.total(found, 1)[:, 0]

    @cached_property
    def _first_orders(self) -> Array:
        return np.array([orders[0] for orders in self._orders.values()])

    def _agreement(self, decoding: str) -> Any:
        from scipy import sparse

        if decoding == "dice":
            sizes, first = self.members.sum(1), self._first_orders
            return 2 * (self.members[first] @ self.members.T) / (sizes[first, None] + sizes)
        pairs = [(row, t) for row, orders in enumerate(self._orders.values()) for t in orders]
        return sparse.csr_array((np.ones(len(pairs)), np.transpose(pairs)))


def check_templates(templates: Sequence[Sequence[str]], names: Sequence[str]) -> None:
    whole = {tuple(t) for t in templates if t and len({*t} & {*names}) == len(t)}
    if not templates or len(whole) < len(templates):
        raise PipelineError("the alternatives must be distinct lists of the model's attributes")
