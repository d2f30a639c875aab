"""The one model: a tree of choices, meanings and numbers, put together by `agents.py`.

A `Game` is this model on one scene, a corpus speaker is it on many, and a fit is it with
free numbers. Arrays are [utterance or node, referent, game].
"""

from typing import Any, NamedTuple, Protocol

from pipeline.rsa import agents
from pipeline.rsa.agents import Belief
from pipeline.rsa.arithmetic import Arithmetic, Array, Runs
from pipeline.rsa.tree import Tree

PRIOR_ENTERS = ("every listener", "last listener")


class Parameters(NamedTuple):
    alpha: Any
    cost: Array  # [attribute]
    stop_cost: float = 0.0
    reliability: Array | None = None  # [attribute]; none for Boolean meaning


class TargetGames(Protocol):
    """Games in which only the target is described, and only by what is true of it.

    Their options lie end to end, in one-dimensional arrays.
    """

    @property
    def rivals(self) -> Runs: ...

    def costs(self, by_attribute: Array) -> Array:
        """Of each option, from each attribute's and, last, STOP's."""

    def listener(self, reliability: Array | None, arithmetic: Arithmetic) -> Belief:
        """The literal belief in the target after each option."""


def after_prefixes(belief: Belief, tree: Tree, arithmetic: Arithmetic) -> Belief:
    """From the listener of whole utterances to that of each node (equation 4).

    A prefix means the sum of its extensions. That is divided by their number, which is the
    same for all referents, and cancels.
    """
    return Belief(*(tree.sum_extensions(part, arithmetic) for part in belief))


class Listed(NamedTuple):
    """Listed utterances and all that a speaker weighs. The last axis runs over latent values."""

    tree: Tree
    meaning: Array  # [utterance, referent, latent]
    cost: Array  # [node, 1, 1]
    alpha: Any
    prior: Array | None = None  # over referents, as the listeners whom speakers imagine hold it
    latent_prior: Array | None = None
    same_answer: Array | None = None  # [1 or utterance, referent, referent, latent]
    sayable: Array | None = None  # [utterance, referent, latent]: narrows the speaker's choice


def prefix_listener(
    game: Listed, evidence: Array, arithmetic: Arithmetic, rows: slice = agents.EVERY_REFERENT
) -> Belief:
    """The listener whom the speaker addresses at each node, as far as that speaker cares."""
    belief = agents.listener(evidence, game.prior, arithmetic)
    share = belief.share[:, rows]
    if game.same_answer is not None:  # any referent that answers the question alike will do
        alike = arithmetic.times(belief.share[:, None], game.same_answer[:, rows])
        share = arithmetic.total(alike, 2)[:, :, 0]
    belief = after_prefixes(Belief(share, belief.total), game.tree, arithmetic)
    if game.sayable is None:
        return belief
    is_open = game.tree.sum_extensions(game.sayable[:, rows] * 1.0, arithmetic.plain) > 0
    return belief._replace(share=arithmetic.times(belief.share, arithmetic.lift(is_open * 1.0)))


def speaker(
    game: Listed, arithmetic: Arithmetic, depth: int = 1, rows: slice = agents.EVERY_REFERENT
) -> Array:
    """Each utterance's probability; at depth 0, its meaning.

    The first speaker knows the latent value. Each later one addresses the pragmatic listener of
    the one before, who does not, and answers all the latent values' questions at once.
    """
    evidence = game.meaning
    for level in range(1, depth + 1):
        if level > 1:
            evidence = over_latent(evidence, game.latent_prior, arithmetic)
            game = game._replace(latent_prior=None)
            if game.same_answer is not None:
                game = game._replace(same_answer=game.same_answer.min(-1, keepdims=True))
        belief = prefix_listener(
            game, evidence, arithmetic, rows if level == depth else agents.EVERY_REFERENT
        )
        evidence = speaker_to(belief, game, arithmetic)
    return evidence


def speaker_to(belief: Belief, game: Listed, arithmetic: Arithmetic) -> Array:
    """Each utterance's probability, for a speaker who addresses this listener."""
    weights = agents.speaker_weights(belief, game.cost, game.alpha, arithmetic)
    return game.tree.chain(weights, arithmetic)


def over_latent(given_latent: Array, latent_prior: Array | None, arithmetic: Arithmetic) -> Array:
    """The mean over latent values."""
    if latent_prior is None or given_latent.shape[2] == 1:
        return given_latent
    return arithmetic.total(arithmetic.times(given_latent, latent_prior), 2)


def node_costs(tree: Tree, by_word: Array, whole: Array | None, arithmetic: Arithmetic) -> Array:
    """[node, 1, 1], from costs [utterance, position] and those of `whole` utterances.

    Word by word, each step pays for the rise in the cheapest utterance that is still possible.
    That differs from the cheapest one itself by the same for all rivals.
    """
    cost = tree.chosen(by_word).sum(1)
    if whole is not None and tree.through is not None:
        whole = -arithmetic.largest(-whole[tree.extensions], tree.through)
    return (cost if whole is None else cost + whole)[:, None, None]


def target_weights(games: TargetGames, parameters: Parameters, arithmetic: Arithmetic) -> Array:
    """The speaker's weight for each option."""
    belief = games.listener(parameters.reliability, arithmetic)
    cost = games.costs(arithmetic.xp.append(parameters.cost, parameters.stop_cost))
    return agents.speaker_weights(belief, cost, parameters.alpha, arithmetic)
