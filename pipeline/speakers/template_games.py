"""Games over templates, laid out so that whatever recurs among them is computed once."""

from typing import NamedTuple

import numpy as np

from pipeline.rsa import agents
from pipeline.rsa.agents import Belief
from pipeline.rsa.arithmetic import Arithmetic, Array, Runs
from pipeline.rsa.tree import Tree, padded
from pipeline.speakers.scenes import Scenes, coverage, number_columns
from pipeline.speakers.templates import Options, Templates


class Failures(NamedTuple):
    """Where no object lacks what another has, a prefix's extensions mean the same for all. Then
    only the words that are false of an object set it apart from the target.
    """

    words: Array  # [kind of failure, position]

    def meanings(self, reliability: Array, plain: Arithmetic) -> Array:
        true, false = (agents.graded_meaning(np.array(t), reliability) for t in (True, False))
        return agents.utterance_meaning(false / true, self.words, plain)


class Fillings(NamedTuple):
    """Otherwise, all fillings of a template together mean the product of its coverages."""

    tree: Tree
    prefixes: Array  # [node, position]
    templates: Array  # [template, position]
    same: Array  # [attribute, kind of object]: it has the target's value
    has: Array
    values: Array

    def meanings(self, reliability: Array, plain: Arithmetic) -> Array:
        covered = coverage(self.has, self.values, reliability[:, None])
        meaning = agents.graded_meaning(self.same, reliability[:, None])
        own = plain.over(meaning * (covered > 0), covered)
        fillings = agents.utterance_meaning(covered, self.templates, plain)
        share = agents.utterance_meaning(own, self.prefixes, plain)
        return (share * self.tree.sum_extensions(fillings, plain)).ravel()


class TemplateGames(NamedTuple):
    """A cell is one node in one game. Cells that are alike to the listener share a row."""

    rivals: Runs  # [cell]
    node: Array  # [cell]
    row: Array  # [cell]
    added: Array  # [node, attribute or STOP]
    evidence: Array  # [row, referent]: which of the `table`'s meanings, or -1 for nobody
    table: Failures | Fillings

    @classmethod
    def of(cls, templates: Templates, scenes: Scenes, options: Options) -> TemplateGames:
        node, game = np.divmod(options.cells, scenes.true.shape[1])
        kind, examples = scenes.object_kinds()
        member, trial = np.unravel_index(examples, kind.shape)
        differs, has = scenes.differs[:, member, trial], scenes.has[:, member, trial]
        table: Failures | Fillings
        if templates.incremental and ((scenes.has != scenes.has[:, :1]) & scenes.present).any():
            shared = templates.tree, templates.prefixes, templates.words
            table = Fillings(*shared, ~differs, has, scenes.values[:, trial])
            entry = np.arange(len(templates.said) * len(examples))
        else:
            said, false = np.packbits(templates.said.T > 0, axis=0), np.packbits(differs, axis=0)
            failed = (said[:, :, None] & false[:, None]).reshape(len(said), -1)
            entry, first = number_columns(failed)
            sets = np.unpackbits(failed[:, first], axis=0).T
            table = Failures(padded([np.flatnonzero(members).tolist() for members in sets]))
        entry = np.where(scenes.present[member, trial], entry.reshape(-1, len(examples)), -1)
        evidence = entry.astype(np.int32)[node, kind[:, game]]
        evidence[1:].sort(axis=0)
        row, first = number_columns(evidence)
        added = np.column_stack([templates.added, templates.ends & templates.incremental])
        return cls(options.rivals, node, row, added, evidence[:, first].T, table)

    def costs(self, by_attribute: Array) -> Array:
        return (self.added @ by_attribute)[self.node]

    def listener(self, reliability: Array | None, arithmetic: Arithmetic) -> Belief:
        plain = arithmetic.plain
        graded = np.ones(self.added.shape[1] - 1) if reliability is None else reliability
        meanings = plain.xp.append(self.table.meanings(graded, plain), 0)
        belief = agents.listener(meanings[self.evidence], None, plain, 0)
        share, total = Belief(belief.share, belief.total[:, 0]).divided(arithmetic)
        return Belief(share[self.row], total)

    def merged(self) -> tuple[TemplateGames, Array]:
        """Each choice once, though many games may pose it; and where each cell has gone."""
        run, starts = self.rivals
        options = np.split(np.column_stack([self.node, self.row]), starts[1:])
        choice, first = number_columns([np.array([own.tobytes() for own in options], object)])
        kept = first[choice[run]] == run
        cell = starts[first[choice[run]]] + np.arange(len(run)) - starts[run]
        rivals = Runs.of(run[kept])
        run, node, row = (
            a.astype(np.uint32) for a in (rivals.run, self.node[kept], self.row[kept])
        )
        games = self._replace(rivals=Runs(run, rivals.starts), node=node, row=row)
        return games, (np.cumsum(kept) - 1)[cell]
