"""The choices that lead to each of a list of utterances, laid out for whole-array arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pipeline.rsa.arithmetic import Arithmetic, Array

STOP = -1


class Block(NamedTuple):
    """Choice points with equally many options, whose nodes are adjacent: one dense array."""

    parents: Array
    nodes: slice

    def options(self, values: Array) -> Array:
        """A view of `values` [node, ...] as [choice point, option, ...]."""
        return values[self.nodes].reshape(len(self.parents), -1, *values.shape[1:])


@dataclass(frozen=True)
class Tree:
    """A node is an option at a choice point; parents come before their children.

    A word without a rival has probability 1, so it needs no node. That leaves fewer than two
    nodes per utterance, however long the utterances are.
    """

    blocks: tuple[Block, ...]  # the first holds the first choice, which has no parent
    parent: Array  # [node]: the previous choice, or -1
    example: Array  # [node]: an utterance that passes through it
    position: Array  # [node]: where in that utterance its word or STOP stands
    leaf: Array  # [utterance]: its last choice

    @classmethod
    def flat(cls, utterances: int) -> "Tree":
        """One choice among whole utterances, as the global speaker makes."""
        nodes = np.arange(utterances)
        block = Block(np.array([-1]), slice(0, utterances))
        return cls((block,), np.full(utterances, -1), nodes, np.zeros_like(nodes), nodes)

    @classmethod
    def word_by_word(cls, utterances: Sequence[tuple[int, ...]]) -> "Tree":
        """A choice wherever distinct utterances part, as the incremental speaker makes."""
        ended = [(*words, STOP) for words in utterances]
        blocks: list[Block] = []
        nodes: list[tuple[int, int, int]] = []
        leaf = np.empty(len(ended), dtype=np.intp)
        level = [_choice_point(ended, -1, list(range(len(ended))), 0)]
        while level:
            level.sort(key=lambda point: len(point.options))
            deeper = []
            for _, group in groupby(level, key=lambda point: len(point.options)):
                points, start = list(group), len(nodes)
                for parent, position, options in points:
                    for members in options:
                        if len(members) == 1:
                            leaf[members[0]] = len(nodes)
                        else:
                            deeper.append(_choice_point(ended, len(nodes), members, position + 1))
                        nodes.append((parent, members[0], position))
                parents = np.array([point.parent for point in points])
                blocks.append(Block(parents, slice(start, len(nodes))))
            level = deeper
        parent_of, example, position_of = np.array(nodes).T
        return cls(tuple(blocks), parent_of, example, position_of, leaf)

    @property
    def is_flat(self) -> bool:
        """With a single choice, the nodes are the utterances, in their order."""
        return len(self.blocks) == 1

    def sum_extensions(self, values: Array, arithmetic: Arithmetic) -> Array:
        """[utterance, ...] to [node, ...]: the total over the utterances through each node."""
        if self.is_flat:
            return values
        totals = np.empty((len(self.parent), *values.shape[1:]), values.dtype)
        totals[self.leaf] = values
        for block in self.blocks[:0:-1]:
            totals[block.parents] = arithmetic.total(block.options(totals), 1)[:, 0]
        return totals

    def chain(self, weights: Array, arithmetic: Arithmetic) -> Array:
        """Turn `weights` [node, ...], in place, into the probability of reaching each node.

        Rival options are normalised and multiplied along the path: the chain rule, equation 7.
        """
        for block in self.blocks:
            options = block.options(weights)
            reached = arithmetic.one if block is self.blocks[0] else weights[block.parents, None]
            share = arithmetic.over(reached, arithmetic.total(options, 1))
            arithmetic.times(options, share, out=options)
        return weights


class _ChoicePoint(NamedTuple):
    parent: int
    position: int
    options: list[list[int]]


def _choice_point(
    ended: Sequence[tuple[int, ...]], parent: int, members: list[int], position: int
) -> _ChoicePoint:
    while True:
        by_word: dict[int, list[int]] = {}
        for member in members:
            by_word.setdefault(ended[member][position], []).append(member)
        if len(by_word) > 1 or len(members) == 1:
            return _ChoicePoint(parent, position, list(by_word.values()))
        position += 1
