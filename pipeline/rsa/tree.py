"""The choices that lead to each of a list of utterances, for one game or many laid end to end."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from pipeline.rsa import agents
from pipeline.rsa.arithmetic import Arithmetic, Array, Runs, changes

STOP = -1


def padded(utterances: Sequence[Sequence[int]]) -> Array:
    """[utterance, position]: each utterance's word numbers, and then STOP to the end."""
    lengths = np.fromiter(map(len, utterances), int, len(utterances))
    words = np.full((len(utterances), lengths.max(initial=0) + 1), STOP, dtype=np.int32)
    words[np.arange(words.shape[1]) < lengths[:, None]] = list(chain.from_iterable(utterances))
    return words


class Tree(NamedTuple):
    """A node is an option at a choice point. The global speaker makes one choice, among whole
    utterances, so its nodes are the utterances. The incremental one chooses wherever they part.
    """

    rivals: Runs  # [node]: the options of one choice
    path: Array | None = None  # [utterance, position]: its nodes; -1 once it has no rival left
    extensions: Array | None = None  # the utterances through each node, node after node
    through: Runs | None = None  # which node that is
    position: Array | None = None  # [node]: where its word or STOP stands in those utterances

    @classmethod
    def of(cls, words: Array, incremental: bool, game: Array | None = None) -> Tree:
        """`words` are distinct and `padded`. Those of many games must come sorted, game by game."""
        parent = np.zeros(len(words), int) if game is None else game
        if not incremental:
            return cls(Runs.of(parent))
        going = np.lexsort(words.T[::-1]) if game is None else np.arange(len(words))
        path = np.full(words.shape[::-1], -1)
        extensions, new_nodes, new_choices, nodes = [], [], [], 0
        for column, on_path in zip(words.T, path):
            new_choice = changes(parent)
            new_node = new_choice | changes(column[going])
            on_path[going] = node = nodes + np.cumsum(new_node) - 1
            extensions.append(going)
            new_nodes.append(new_node)
            new_choices.append(new_choice[new_node])
            nodes += len(new_choices[-1])
            shared = ~(new_node & np.roll(new_node, -1))
            going, parent = going[shared], node[shared]
            if not len(going):
                break
        position = np.repeat(np.arange(len(new_choices)), [*map(len, new_choices)])
        rivals, through = (Runs.starting(np.concatenate(new)) for new in (new_choices, new_nodes))
        return cls(rivals, path[: len(new_nodes)].T, np.concatenate(extensions), through, position)

    @property
    def example(self) -> Array:
        """[node]: an utterance that passes through it."""
        if self.extensions is None or self.through is None:
            return np.arange(len(self.rivals.run))
        return self.extensions[self.through.starts]

    def paths(self) -> Array:
        return self.example[:, None] if self.path is None else self.path

    def chosen(self, steps: Array) -> Array:
        """[utterance, position] to [node, step]: what each node adds, a word or them all."""
        return steps if self.position is None else steps[self.example, self.position, None]

    def sum_extensions(self, values: Array, arithmetic: Arithmetic) -> Array:
        """[utterance, ...] to [node, ...]: the total over the utterances through each node."""
        if self.through is None:
            return values
        return arithmetic.total(values[self.extensions], self.through)

    def chain(self, weights: Array, arithmetic: Arithmetic) -> Array:
        """[node, ...] to [utterance, ...]: choose among rivals, step after step (equation 7)."""
        steps = agents.normalise(weights, self.rivals, arithmetic)
        return steps if self.path is None else arithmetic.product(steps, self.path)
