"""From a model's formulas and parameter values to the probability of each response."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pipeline.fitting.likelihood import Values
from pipeline.models.declaration import Declaration
from pipeline.models.formulas import Formula
from pipeline.models.layout import Arrays
from pipeline.rsa import agents, model
from pipeline.rsa.arithmetic import Arithmetic, Array, Runs
from pipeline.rsa.model import Listed


class Heard(NamedTuple):
    """A case is one game with one thing heard in it."""

    rows: Array  # the utterances that begin so, case after case
    cases: Runs


class Terms(NamedTuple):
    """What the formulas give, in plain numbers. Each is [pair, latent value], or 1 along either."""

    meaning: Array
    alpha: Array
    word_cost: Array  # [formula, pair, latent value]
    cost: Array | None
    prior: Any
    latent_prior: Array
    lapse: Array | None


@dataclass(frozen=True, eq=False)
class Evaluation:
    model: Declaration
    levels: Mapping[str, Sequence[str]]

    def __call__(
        self, values: Values, block: tuple[Arrays, Heard | None], log: Arithmetic
    ) -> Array:
        """Log probabilities: a speaker's of each row, or a listener's of each [case, referent]."""
        (arrays, heard), own, xp = block, self.model, log.xp
        terms, first = self.terms(values, arrays, log.plain), arrays.pair[:, 0]
        game = self._game(terms, arrays, log)
        rows = agents.EVERY_REFERENT if own.listens else agents.FIRST_REFERENT
        if own.depth == 1:  # meanings are plain numbers, which a literal listener can simply add
            literal = self._game(terms, arrays, log.plain)
            belief = model.prefix_listener(literal, literal.meaning, log.plain, rows)
            said = model.speaker_to(belief.divided(log), game, log)
        else:
            said = model.speaker(game, log, own.depth, rows)
        said = model.over_latent(said, game.latent_prior, log)
        if heard is None:
            chosen, pair = said[:, 0, 0], first
            guess = agents.normalise(xp.ones(len(first)), arrays.games, log.plain)
        else:
            row = heard.rows[heard.cases.starts]
            prior = None if terms.prior is None else log.lift(_pick(terms.prior, arrays.pair[row]))
            belief = agents.listener(log.total(said[heard.rows], heard.cases), prior, log)
            chosen, pair = log.over(*belief)[..., 0], first[row, None]
            guess = agents.normalise(arrays.present[row] * 1.0, 1, log.plain)
        if terms.lapse is None:
            return chosen
        lapse = _pick(terms.lapse, pair)[..., 0]
        return log.lift((1 - lapse) * xp.exp(chosen) + lapse * guess)

    def _game(self, terms: Terms, arrays: Arrays, arithmetic: Arithmetic) -> Listed:
        own, xp, lift, first = self.model, arithmetic.xp, arithmetic.lift, arrays.pair[:, 0]
        shape = *arrays.pair.shape, len(own.latent.weights)
        meaning = _pick(lift(terms.meaning), arrays.pair)
        meaning = arithmetic.times(meaning, lift(arrays.present[..., None] * 1.0))
        costs = xp.concatenate([terms.word_cost, 0 * terms.word_cost[:1]])[..., 0]
        by_word = costs[arrays.word_cost, first[:, None] if costs.shape[1] > 1 else 0]
        whole = (
            None
            if terms.cost is None
            else xp.broadcast_to(_pick(terms.cost, first), (len(first), 1))[:, 0]
        )
        node_pair = first if arrays.tree.through is None else first[arrays.tree.example]
        has_prior = terms.prior is not None and own.prior_everywhere
        return Listed(
            tree=arrays.tree,
            meaning=xp.broadcast_to(meaning, shape),
            cost=model.node_costs(arrays.tree, by_word, whole, arithmetic),
            alpha=_pick(terms.alpha, node_pair)[..., None],
            prior=_pick(lift(terms.prior), arrays.pair) if has_prior else None,
            latent_prior=_pick(agents.normalise(lift(terms.latent_prior), 1, arithmetic), first)[
                :, None
            ],
            same_answer=None if arrays.same_answer is None else lift(arrays.same_answer * 1.0),
            sayable=arrays.truth.min(1)[arrays.pair, None] if own.truthful else None,
        )

    def terms(self, values: Values, arrays: Arrays, plain: Arithmetic) -> Terms:
        own, xp = self.model, plain.xp
        names: dict[str, Any] = dict(arrays.numbers)
        for parameter in own.parameters:
            value = parameter.at(values, self.levels.get(parameter.by or "", ()), xp)
            names[parameter.name] = (
                xp.asarray(value)[arrays.levels[parameter.by], None] if parameter.by else value
            )

        def one(formula: Formula) -> Array:
            return xp.atleast_2d(formula(names, xp))

        def stacked(formulas: Sequence[Formula]) -> Array:
            return xp.stack(xp.broadcast_arrays(*map(one, formulas)))

        def for_each_pair(formulas: Mapping[str, Formula], which: Array) -> Array:
            each = stacked(list(formulas.values()))
            pair = np.arange(len(which)).reshape(-1, *[1] * (which.ndim - 1))
            return (
                each[0]
                if len(each) == 1 and which.ndim == 1
                else each[which, pair if each.shape[1] > 1 else 0]
            )

        if "words" in own.names:
            graded = agents.graded_meaning(
                arrays.truth[..., None], for_each_pair(own.reliability, arrays.reliability)
            )
            words = xp.where(
                arrays.reliability >= 0,
                np.arange(arrays.truth.size).reshape(arrays.truth.shape),
                -1,
            )
            names["words"] = agents.utterance_meaning(graded.reshape(words.size, -1), words, plain)
        speaks, latent_prior = own.depth > 0, xp.array([own.latent.weights], float)
        for formula in own.latent.priors:
            latent_prior = latent_prior * one(formula)
        stop_cost = own.stop_cost if own.incremental else _FREE
        costs = [*own.word_cost.values(), stop_cost]
        return Terms(
            meaning=for_each_pair(own.meaning, arrays.meaning),
            alpha=one(own.alpha if speaks else _FREE),
            word_cost=stacked(costs if speaks else [_FREE] * len(costs)),
            cost=for_each_pair(own.cost, arrays.cost) if own.cost and speaks else None,
            prior=None if own.prior is None else one(own.prior),
            latent_prior=latent_prior,
            lapse=None if own.lapse is None else one(own.lapse),
        )


_FREE = Formula(0, "")


def _pick(by_pair: Array, pairs: Array) -> Array:
    """[..., latent value] for these pairs. What is the same for all stays one number."""
    return by_pair[pairs] if len(by_pair) > 1 else by_pair.reshape(*[1] * pairs.ndim, -1)
