"""Utterances with several parses, after Xiang, Dai and Wang. Equations have their numbers."""

from collections.abc import Collection, Iterable, Mapping
from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, as_list, number, some
from pipeline.games import inputs
from pipeline.rsa import agents
from pipeline.rsa.arithmetic import LOG, Array


class AmbiguityGame:
    """A game whose utterances have several parses.

    Args:
        prior: {state: weight}.
        utterances: {utterance: {parse: the states where that parse is true}}.
        parse_weights: {utterance: {parse: weight}}; equal by default.
        production: {utterance: {state: measured rate}}, which the pragmatic listener then uses in
            place of the model's speaker.
        cost: {utterance: cost}, for the model's speaker.
        alpha: that speaker's rationality.
    """

    def __init__(
        self,
        prior: Mapping[str, float],
        utterances: Mapping[str, Mapping[str, Collection[str]]],
        parse_weights: Mapping[str, Mapping[str, float]] | None = None,
        production: Mapping[str, Mapping[str, float]] | None = None,
        cost: Mapping[str, float] | None = None,
        alpha: float = 1,
    ) -> None:
        self.states = list(inputs.not_empty(inputs.as_mapping(prior, "prior"), "prior"))
        self.utterances = list(inputs.as_mapping(utterances, "utterances"))
        inputs.not_empty(self.utterances, "utterances")
        self.alpha = number(alpha, "alpha", low=0)
        self._log_prior = LOG.lift(inputs.prior_for(self.states, "state", prior))
        self._cost = inputs.values_for(self.utterances, "utterance", cost, "cost", 0)
        weights = self._by_utterance(parse_weights, "parse_weights")
        self._production = {
            utterance: inputs.values_for(self.states, "state", rates, "production", None, 0, 1)
            for utterance, rates in self._by_utterance(production, "production").items()
        }
        self._parses, self._listeners, self._weights = {}, {}, {}
        for utterance, typed in utterances.items():
            what = f"the parses of {utterance!r}"
            parses = inputs.not_empty(inputs.as_mapping(typed, what), what)
            self._parses[utterance] = list(parses)
            truth = LOG.lift(np.array([self._truth(states) for states in parses.values()]))
            self._listeners[utterance] = agents.log_listener(truth, self._log_prior)
            self._weights[utterance] = inputs.values_for(
                list(parses), "parse", weights.get(utterance, 1), "parse weight", None, low=0
            )
            if not self._weights[utterance].any():
                raise PipelineError(f"{what} all have weight 0; give one a positive weight")

    def literal_listener(self) -> pd.DataFrame:
        """Equation 13: a row per utterance, a column per state."""
        return self._table(self._log_literal(), self.utterances)

    def speaker(self) -> pd.DataFrame:
        """Equation 9, over the game's utterances: a row per state."""
        rows, columns = pd.Index(self.states, name="state"), pd.Index(self.utterances)
        return inputs.distributions(self._log_speaker().T, rows, columns.rename("utterance"))

    def pragmatic_listener(self, measured: bool | None = None) -> pd.DataFrame:
        """Equation 7. `measured` picks the production rates or the model's speaker."""
        if measured is None:
            measured = bool(self._production)
        if measured and not self._production:
            raise PipelineError("the game has no production rates; give `production`")
        heard = list(self._production) if measured else self.utterances
        said = LOG.lift(np.array([*self._production.values()])) if measured else self._log_speaker()
        return self._table(agents.log_listener(said, self._log_prior), heard)

    def judgment(
        self,
        utterance: str,
        context: str,
        question: Mapping[str, Any] | None = None,
        measured: bool | None = None,
    ) -> float:
        """The probability of judging the utterance true when the context describes that state.

        `question` is {state: its answer to the question under discussion}. States that answer
        as the context does are pooled (section 6). `measured` is as for `pragmatic_listener`.
        """
        inputs.position(context, self.states, "state")
        answers = {state: state for state in self.states}
        if question is not None:
            answers = dict(inputs.as_mapping(question, "question"))
            self._truth(list(answers))
            if lacking := [state for state in self.states if state not in answers]:
                raise PipelineError(f"the question has no answer for the state {some(lacking)}")
        belief = self._belief(self.pragmatic_listener(measured), utterance)
        return float(
            belief[[answers[s] == answers[context] for s in self.states]].sum(skipna=False)
        )

    def sweep(
        self, utterance: str, parse: str, weights: Iterable[float] | None = None
    ) -> pd.DataFrame:
        """The listeners' beliefs as the parse's probability takes the `weights` (default: 0 to 1).

        The other parses share the rest in their given proportions, and the pragmatic listener
        uses the model's speaker, since measured rates do not respond to a bias.
        """
        inputs.position(utterance, self.utterances, "utterance")
        index = inputs.position(parse, self._parses[utterance], "parse")
        chosen = np.arange(len(self._parses[utterance])) == index
        if chosen.all():
            raise PipelineError(f"{utterance!r} has one parse, so there is no bias to vary")
        others = np.where(chosen, 0, self._weights[utterance])
        others = others if others.any() else 1.0 * ~chosen
        rows, variant = {}, copy(self)
        for typed in np.linspace(0, 1, 21) if weights is None else as_list(weights, "weights"):
            weight = number(typed, "a parse's probability", 0, 1)
            mixed = weight * chosen + (1 - weight) * others / others.sum()
            variant._weights = {**self._weights, utterance: mixed}
            listeners = variant.literal_listener(), variant.pragmatic_listener(measured=False)
            beliefs = [self._belief(listener, utterance) for listener in listeners]
            rows[weight] = pd.concat(beliefs, keys=["literal", "pragmatic"])
        return pd.DataFrame(rows).T.rename_axis(parse)

    def _log_literal(self) -> Array:
        """A parse that is true of no possible state has no listener, and gives up its weight."""
        mixtures = [
            LOG.total(self._listeners[u] + LOG.lift(self._weights[u])[:, None], 0)
            for u in self.utterances
        ]
        return agents.log_listener(np.concatenate(mixtures))

    def _log_speaker(self) -> Array:
        belief = agents.listener(self._log_literal()[..., None], None, LOG)
        return agents.log_choice(belief, self._cost, self.alpha)[..., 0]

    def _truth(self, typed: Any) -> list[bool]:
        states = (typed,) if typed in self.states else inputs.as_words(typed, "a parse's states")
        for state in states:
            inputs.position(state, self.states, "state")
        return [state in states for state in self.states]

    def _by_utterance(self, typed: Any, what: str) -> Mapping[str, Any]:
        given = inputs.as_mapping({} if typed is None else typed, what)
        for utterance in given:
            inputs.position(utterance, self.utterances, "utterance")
        return given

    def _belief(self, listener: pd.DataFrame, utterance: str) -> pd.Series:
        inputs.position(utterance, self.utterances, "utterance")
        if utterance not in listener.index:
            raise PipelineError(f"{utterance!r} has no production rates; pass measured=False")
        return listener.loc[utterance]

    def _table(self, log_rows: Array, heard: list[str]) -> pd.DataFrame:
        rows, columns = pd.Index(heard, name="utterance"), pd.Index(self.states, name="state")
        return inputs.distributions(log_rows, rows, columns)
