"""A declared model on a corpus: its games, the responses that were made, and their likelihood."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import repeat, starmap
from typing import Any

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, refuse, some
from pipeline.fitting.likelihood import Likelihood, Responses, Values, marking
from pipeline.models import utterances as said
from pipeline.models.declaration import Declaration
from pipeline.models.evaluation import Evaluation, Heard
from pipeline.models.formulas import formula_name
from pipeline.models.layout import Layout, all_columns
from pipeline.models.norms import SideTable, as_numbers
from pipeline.rsa.arithmetic import LOG, PLAIN, Array, Runs
from pipeline.speakers.scenes import number_columns
from pipeline.trials.corpus import Corpus
from pipeline.trials.spelling import Vocabulary
from pipeline.trials.trial import Description, make_word, split_word

STARTS = 8
FALSE_RESPONSE = "something false"


class ModelProblem:
    """`trials` are those that the model is about. One without a response has no likelihood."""

    def __init__(
        self, model: Declaration, utterances: Any, tables: Mapping[str, SideTable], corpus: Corpus
    ) -> None:
        self.model, self.corpus = model, corpus
        if model.listens:
            self.trials = corpus.select(corpus.column("heard") != "").require(
                "trial with `heard`, which a listener needs"
            )
        else:
            self.trials = corpus.singular().require("trial with a single target")
        known = list(all_columns(self.trials.select([0])))
        plain_text = _is_plain_text(utterances) or (
            model.measured and not any(":" in text for text in self.trials.column("heard"))
        )
        self._words = list(self._read_words(plain_text))
        if utterances == said.ATTESTED:
            utterances = {said.ATTESTED: sorted(map(list, set(self._words) - {()}))}
        self.utterances = utterances
        lister = None if model.measured else said.read_utterances(utterances, tables, known)
        self.layout = Layout(model, self.trials, lister, list(tables.values()), self._words)
        self._evaluation = Evaluation(model, self.layout.levels)
        heard, self.responses = self._choices() if model.listens else (None, self._utterances())
        self._block = self.layout.arrays, heard
        free = {k: v for p in model.parameters for k, v in p.free(len(self._levels(p))).items()}
        self._starts = list(_starts(free))
        self._check_terms(self._starts[0])
        self.likelihood = Likelihood(
            self._evaluation, free, self._starts, [self._block], [self.responses.observed]
        )

    def labels(self) -> dict[str, list[str]]:
        return {"parameter": [n for p in self.model.parameters for n in p.labels(self._levels(p))]}

    def report(self, point: Array) -> Array:
        values = self.likelihood.values(point)
        parts = (part for p in self.model.parameters for part in p.report(values, self._levels(p)))
        return np.concatenate([[], *parts])

    def fixed_parameters(self, estimates: Array, typed: Mapping[str, Any]) -> dict[str, Any]:
        by_label = dict(zip(self.labels()["parameter"], estimates.tolist()))
        pairs = zip(self.model.parameters, typed.values())
        return {p.name: p.fixed(by_label, self._levels(p), written) for p, written in pairs}

    def probabilities(self, point: Array) -> Array:
        """Of each of `responses`."""
        with np.errstate(all="ignore"):  # `_check_terms` has named whatever is undefined
            return np.exp(self._evaluation(self.likelihood.values(point), self._block, LOG)).ravel()

    def predicted(self) -> pd.DataFrame:
        """Each `trial`, by position, with each `response` that is open to it and its `probability`.

        A listener's is the `object` at a row of the trials' frame, or -1 for padding. A speaker's
        is an `utterance`, and those come in alphabetical order.
        """
        (trial, cell), layout = self.responses.cells(), self.layout
        table = pd.DataFrame({"trial": trial, "response": self.responses.label[cell]})
        table["probability"] = self.probabilities(np.zeros(0))[cell]
        if self.model.listens:
            table.insert(1, "object", layout.objects[cell % len(layout.objects), trial])
            return table
        utterances = pd.Series([*layout.worded(trial.tolist(), cell)], dtype=object)
        table.insert(1, "utterance", utterances)
        return table.sort_values(["trial", "utterance"], ignore_index=True)

    def has_response(self) -> Array:
        if self.model.listens:
            return self.chosen.sum(0) > 0
        return np.array([bool(words) for words in self._words], dtype=bool)

    def impossible(self) -> dict[int, str]:
        """Why the model cannot produce the response of some trials, by their positions."""
        probability = np.max(
            [self.probabilities(self.likelihood.point(s)) for s in self._starts[:2]], axis=0
        )
        observed = self.responses.observed
        lacking = self.has_response() & (observed.sum(1) == 0)
        zero = observed @ ~(probability > 0) > 0
        return {n: self._why(n, lacking[n]) for n in np.flatnonzero(lacking | zero).tolist()}

    def _why(self, trial: int, lacking: bool) -> str:
        place = f"{self.trials.name}, trial {self.trials.column('trial')[trial]!r}"
        words, layout = self._words[trial], self.layout
        if not lacking:
            what = "the object that was chosen" if self.model.listens else repr(said.spoken(words))
            return (
                f"{place}: the model gives {what} probability 0; give it a lapse, or graded meaning"
            )
        rows = np.arange(*np.searchsorted(layout.row_game, layout.game[trial] + np.arange(2)))
        own = list(layout.worded(repeat(trial), rows[:50]))
        cause = "in this order" if any(sorted(u) == sorted(words) for u in own) else "here"
        is_clear = len({*map(said.spoken, [*own, words])}) == len({*own, words})
        spell = said.spoken if is_clear else " ".join  # two attributes may share a value
        only = some((repr(spell(u)) for u in own), 5) or "nothing"
        return (
            f"{place}: the model cannot say {spell(words)!r} {cause}, "
            f"only {only}; add it to `utterances`"
        )

    def _levels(self, parameter: Any) -> list[str]:
        return self.layout.levels.get(parameter.by, [])

    def _read_words(self, plain_text: bool) -> Iterator[Description]:
        """What was said or heard in each trial, with ignored words and placeholders set aside."""
        trials = self.trials
        parse = cache(Vocabulary({**trials.attributes, **trials.set_aside}).parse)

        def kept(words: Description) -> Iterator[str]:
            for name, value, negated in map(split_word, words):
                if formula_name(name) not in self.model.ignored and trials.is_real(value):
                    yield make_word(formula_name(name), value, negated)

        typed = trials.column("heard" if self.model.listens else "text")
        for name, text, words in zip(trials.column("trial"), typed, trials.column("description")):
            try:
                if plain_text:
                    text = text or said.spoken(tuple(kept(words)))
                    yield said.as_text_words(text) if text else ()
                    continue
                words = parse(text) if self.model.listens else words
                if not said.is_structured(words):
                    raise PipelineError("give each word with its value, as color:red")
                yield tuple(dict.fromkeys(kept(words)))
            except PipelineError as error:
                raise PipelineError(f"{trials.name}, trial {name!r}: {error}") from None

    def _utterances(self) -> Responses:
        layout, arrays = self.layout, self.layout.arrays
        number = {words: index for index, words in enumerate(layout.utterances)}
        ranked = starmap(layout.renumbering.ranked, enumerate(self._words))
        spoken = np.array([number.get(words, -1) for words in ranked])
        rows = pd.Index(layout.row_utterance * len(layout.examples) + layout.row_game)
        observed = marking(
            rows.get_indexer(spoken * len(layout.examples) + layout.game)[:, None], len(rows)
        )
        kinds = [" ".join(map(said.attribute_of, words)) for words in layout.utterances]
        labels = np.array(kinds, dtype=object)[layout.row_utterance]
        structured = np.array([*map(said.is_structured, layout.utterances)])[layout.row_utterance]
        labels[structured & ~arrays.truth.min(1)[arrays.pair[:, 0]]] = FALSE_RESPONSE
        return Responses(labels, layout.row_game, layout.game, observed)

    def _choices(self) -> tuple[Heard, Responses]:
        layout, trials = self.layout, self.trials
        case, examples = number_columns(
            [layout.game, pd.factorize(pd.Series(self._words, dtype=object))[0]]
        )
        ends = np.searchsorted(layout.row_game, np.arange(len(layout.examples) + 1))
        members, problems = [], []
        for trial in examples.tolist():
            words, game = self._words[trial], layout.game[trial]
            length = len(words) if self.model.hears_prefixes else None
            rows = range(ends[game], ends[game + 1])
            members.append(
                [r for r in rows if layout.utterances[layout.row_utterance[r]][:length] == words]
            )
            problems += [self._why(trial, lacking=True)] * (not members[-1])
        refuse(problems)
        heard = Heard(
            np.concatenate(members),
            Runs.of(np.repeat(np.arange(len(members)), [*map(len, members)])),
        )

        frame, objects = trials.full_frame(), layout.objects
        self.chosen = np.append(chosen_counts(trials), 0)[objects]
        cells = np.where(
            self.chosen > 0, case * len(objects) + np.arange(len(objects))[:, None], -1
        )
        observed = marking(cells.T, len(examples) * len(objects), self.chosen.T)
        labels = np.append(self._object_labels(frame), "")[objects[:, examples].T].ravel()
        return heard, Responses(labels, np.arange(len(labels)) // len(objects), case, observed)

    def _object_labels(self, frame: pd.DataFrame) -> Array:
        columns = [self.model.response] if self.model.response else self.layout.seen
        cells = self.layout.frame[columns].astype(object).fillna("").to_numpy().tolist()
        if self.model.response:
            return np.array([row[0] or "none" for row in cells], dtype=object)
        described = (" ".join(make_word(n, v) for n, v in zip(columns, row) if v) for row in cells)
        return np.array([words or "none" for words in described], dtype=object)

    def _check_terms(self, values: Values) -> None:
        """Name a formula that gives what it may not, or that depends on what it may not."""
        layout, arrays = self.layout, self.layout.arrays
        with np.errstate(all="ignore"):
            terms = self._evaluation.terms(values, arrays, PLAIN)._asdict()
        terms["word_cost"] = terms["word_cost"].sum(0)
        first_row = PLAIN.for_each(arrays.games.starts, arrays.games)
        for name, term in terms.items():
            if term is None:
                continue
            term = np.broadcast_to(term, (len(arrays.truth), term.shape[1]))
            low, high = (-np.inf if "cost" in name else 0), (1 if name == "lapse" else np.inf)
            if (wrong := ~(np.isfinite(term) & (low <= term) & (term <= high))).any():
                pair, latent = np.argwhere(wrong)[0].tolist()
                raise PipelineError(
                    f"{name} is {term[pair, latent]:g} for {layout.place(pair)}; "
                    "mend its formula, or the parameters' ranges"
                )
            cells = term[arrays.pair]
            varies = {
                "utterance": name not in ("meaning", "cost", "word_cost")
                and (cells != cells[first_row]).any(),
                "object": name not in ("meaning", "prior") and (cells != cells[:, :1]).any(),
                "latent value": name not in ("meaning", "latent_prior") and term.shape[1] > 1,
            }
            if causes := [cause for cause, does in varies.items() if does]:
                raise PipelineError(f"{name} may not depend on the {causes[0]}; mend its formula")


def _is_plain_text(utterances: Any) -> bool:
    if not isinstance(utterances, Mapping):
        return False
    forms = utterances.values() if "by" in utterances else ()
    return "table" in utterances or "list" in utterances or any(map(_is_plain_text, forms))


def _starts(free: Mapping[str, Any]) -> Iterator[Values]:
    """The priors' medians, and then draws from them."""
    rng = np.random.default_rng(0)
    yield {name: np.full(f.shape, np.median(f.prior.draw(rng, 999))) for name, f in free.items()}
    for _ in range(STARTS - 1):
        yield {name: f.prior.draw(rng, f.shape) for name, f in free.items()}


def chosen_counts(trials: Corpus) -> Array:
    """How many listeners picked each object, trial after trial."""
    names = np.repeat(trials.column("trial"), trials.column("objects"))
    if "chosen" not in trials.set_aside:
        return np.zeros(len(names))
    typed = pd.Series(trials.alone().set_aside["chosen"], dtype=object).fillna("").to_numpy()
    places = [f"{trials.name}, trial {name!r}" for name in names]
    counts = np.nan_to_num(as_numbers(typed, "chosen", places))
    if (counts < 0).any():
        raise PipelineError(f"{places[counts.argmin()]}: chosen is below 0; give a count")
    return counts
