"""A choice among sets of the target's attributes: what fitted and learned speakers share."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from pipeline import limits
from pipeline.errors import PipelineError
from pipeline.rsa import agents
from pipeline.rsa.arithmetic import LOG, PLAIN, Array
from pipeline.rsa.tree import Tree
from pipeline.speakers.protocol import Ties
from pipeline.speakers.scenes import Scenes
from pipeline.trials.trial import Description

DECODINGS = ("dice", "probable")


class AttributeSets:
    """Sets of attributes, chosen whole or one by one in the order of `names`."""

    def __init__(self, sets: Sequence[Sequence[str]], names: list[str], incremental: bool) -> None:
        self.sets = [tuple(sorted(map(names.index, members))) for members in sets]
        self.members = np.zeros((len(sets), len(names)))
        for row, members in zip(self.members, self.sets):
            row[list(members)] = 1
        self.tree = Tree.word_by_word(self.sets) if incremental else Tree.flat(len(sets))
        # [node, attribute]: all that is said once the choice is made, and what it adds.
        self.said = self.added = self.members[self.tree.example]
        if incremental:
            place = self.said.cumsum(1) - 1
            self.added = self.said * (place == self.tree.position[:, None])
            self.said = self.said * (place <= self.tree.position[:, None])
        self.ends = ~self.added.any(1) if incremental else np.ones(len(sets), dtype=bool)

    def check_size(self, trials: int) -> None:
        what, mend = "trials times sets of attributes to fit", "fit on fewer trials"
        limits.check(trials * len(self.said), limits.FITTED_CELLS, what, mend)

    def index(self, said: Array) -> Array:
        """The number of each column's set, or -1."""
        number = {members: index for index, members in enumerate(self.sets)}
        return np.array([number.get(tuple(np.flatnonzero(c).tolist()), -1) for c in said.T], int)

    def log_possible(self, available: Array) -> Array:
        """0 for each [node, trial] that leads to a set the target has, and else -inf."""
        whole = (self.members @ ~available == 0).astype(float)
        return LOG.lift(self.tree.sum_extensions(whole, PLAIN) > 0)

    def log_probabilities(self, scores: Array) -> Array:
        """[set, trial], from the log weight of each [node, trial]."""
        return self.tree.chain(scores, LOG)[self.tree.leaf]

    def decode(self, log_probability: Array, scenes: Scenes, decoding: str) -> Iterator[Ties]:
        """The most probable sets, or those with the best expected Dice."""
        value = np.exp(log_probability)
        if decoding == "dice":
            value = (self._dice @ value) * (log_probability > -np.inf)
        for trial, best in enumerate(agents.optimal(value).T):
            yield [scenes.description(trial, self.sets[row]) for row in np.flatnonzero(best)]

    def look_up(
        self, log_probability: Array, scenes: Scenes, descriptions: Sequence[Description]
    ) -> Array:
        said, whole = scenes.mentioned(descriptions)
        rows = self.index(said)
        return np.where(whole & (rows >= 0), log_probability[rows, np.arange(len(rows))], -np.inf)

    @cached_property
    def _dice(self) -> Array:
        sizes = self.members.sum(1)
        return 2 * (self.members @ self.members.T) / (sizes[:, None] + sizes)


def check_alternatives(sets: Sequence[Sequence[str]], names: Sequence[str]) -> None:
    distinct = {frozenset(members) for members in sets if members and {*members} <= {*names}}
    if not sets or len(distinct) < len(sets):
        raise PipelineError("the alternatives must be distinct sets of the model's attributes")
