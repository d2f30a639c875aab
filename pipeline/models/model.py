"""A user's own RSA model of speakers or listeners."""

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import PipelineError, as_names, choice, expect, some, whole
from pipeline.models import norms
from pipeline.models import utterances as said
from pipeline.models.declaration import Declaration
from pipeline.models.formulas import formula_name
from pipeline.models.problem import ModelProblem
from pipeline.models.simulation import repeated, with_responses
from pipeline.rsa.arithmetic import Array
from pipeline.rsa.model import PRIOR_ENTERS
from pipeline.trials.corpus import Corpus
from pipeline.trials.reading import read_corpus
from pipeline.trials.sheet import SheetSource

Term = float | str
Terms = Term | Mapping[str, Term]
Trials = Corpus | SheetSource


class Model:
    """An RSA model with named parameters. The arguments are the keys of a model file.

    A formula is a number, or arithmetic over the parameters, the columns of the trial table and of
    side tables, latent variables, `words` (the product of the words' meanings) and `word_count`.

    Args:
        agent: "global speaker", "incremental speaker", "listener" (after a whole utterance) or
            "word listener" (after a prefix).
        utterances: templates such as ["color", "size color"], filled with each object's values;
            "attested"; {"grammar": attributes}; {"table": file}; {"list": texts}; or
            {"by": column, value: any of those}. By default, the keys of `meaning`.
        parameters: {name: a number, two bounds, a prior such as "uniform(0, 20)", or
            {"prior": ..., "by": column, "spread": ...}}.
        meaning: a formula, or {utterance: formula}.
        reliability: for `words`, a formula or {attribute: formula}; 1 by default.
        word_cost: a formula, or {attribute: formula}.
        stop_cost: a formula.
        cost: of a whole utterance, a formula or {utterance: formula}.
        alpha: a formula; by default the parameter of that name, or else 1.
        lapse: the chance of a uniform guess; by default the parameter of that name, or else 0.
        prior: over objects, a formula.
        prior_enters: "every listener", or only the "last listener".
        depth: of the speaker or listener; 0 is the literal listener.
        speaker: whom a listener reasons about: "global" or "incremental".
        production: a formula for measured rates, which a listener then uses in place of a speaker.
        truthful: whether speakers say only what is true, even where meaning is graded.
        latent: {variable: its values, or {"values": ..., "prior": weights or a formula}}.
        question: the column that speakers aim to convey, or a latent variable over such columns.
        tables: side tables, as file names or {name: DataFrame}.
        missing: {column: the number that stands for an empty cell or an absent row}.
        ignore: attributes whose words are set aside, such as the noun.
        response: the column that names a listener's choices in tables of rates.
        skip_impossible: whether to leave out, and count, responses that the model cannot produce.
        name: what results call it.
    """

    def __init__(
        self,
        agent: str,
        utterances: Any = None,
        parameters: Mapping[str, Any] | None = None,
        *,
        meaning: Terms = "words",
        reliability: Terms | None = None,
        word_cost: Terms | None = None,
        stop_cost: Term = 0,
        cost: Terms | None = None,
        alpha: Term | None = None,
        lapse: Term | None = None,
        prior: Term | None = None,
        prior_enters: str = PRIOR_ENTERS[0],
        depth: int = 1,
        speaker: str | None = None,
        production: Terms | None = None,
        truthful: bool = False,
        latent: Mapping[str, Any] | None = None,
        question: str | None = None,
        tables: Sequence[str] | Mapping[str, Any] = (),
        missing: Mapping[str, float] | None = None,
        ignore: Sequence[str] = (),
        response: str | None = None,
        skip_impossible: bool = False,
        name: str = "model",
    ) -> None:
        given = locals()
        self.keys: dict[str, Any] = {key: given[key] for key in KEYS}
        self.name, self.synthetic = expect(name, str, "name", "text"), False
        if not re.fullmatch(r'[^\\/:*?"<>|\x00-\x1f]{1,100}', name):
            raise PipelineError(
                f"the name {name!r} cannot begin a file's name; choose a plainer one"
            )
        self.source: Path | None = None  # its file, beside which side tables may lie too
        self.declaration = Declaration(self.keys)
        if utterances is None and production is None and not isinstance(meaning, Mapping):
            raise PipelineError('give `utterances`, such as ["color", "size color"] or "attested"')
        self._tables = (
            dict(tables)
            if isinstance(tables, Mapping)
            else dict.fromkeys(as_names(tables, "tables"))
        )
        limits.check(len(self._tables), limits.SIDE_TABLES, "side tables", "join some")

    def __repr__(self) -> str:
        return f"<Model {self.name}: {self.keys['agent']}, {len(self.free)} free parameter(s)>"

    @property
    def free(self) -> list[str]:
        """The names of the parameters that a fit would estimate."""
        return [parameter.name for parameter in self.declaration.parameters if parameter.is_free]

    def replace(self, **changes: Any) -> Model:
        """A copy with other values for these parameters or keys: `replace(alpha=3, depth=2)`."""
        keys: Any = self.keys | {"parameters": dict(self.keys["parameters"] or {})}
        for key, value in changes.items():
            choice(key, [*keys["parameters"], *KEYS], "parameter or key")
            (keys["parameters"] if key in keys["parameters"] else keys)[key] = value
        with self._named_errors():
            changed = Model(**keys)
        changed.source, changed.synthetic = self.source, self.synthetic
        return changed

    def read(self, trials: Trials) -> Corpus:
        """A corpus, a path or a DataFrame as a corpus, with the columns that this model names."""
        return (
            trials if isinstance(trials, Corpus) else read_corpus(trials, covariates=self.columns())
        )

    def columns(self) -> set[str]:
        """Names that the model uses as numbers or labels, and not as attributes."""
        own, utterances = self.declaration, self.keys["utterances"]
        by = utterances.get("by") if isinstance(utterances, Mapping) else None
        named = [*(parameter.by for parameter in own.parameters), own.response, by]
        return own.names | {formula_name(name) for name in named if isinstance(name, str)}

    def predict(self, trials: Trials) -> pd.DataFrame:
        """In all the `trials`, each utterance's probability or, to a listener, each object's."""
        problem = self._fixed_problem(trials)
        table = problem.predicted()
        if self.declaration.listens:
            table = table[table["object"] >= 0].sort_values("object", ignore_index=True)
            table["object"] = table.groupby("trial").cumcount() + 1
        else:
            table["utterance"] = table["utterance"].map(cache(said.spoken))
        return table.assign(trial=problem.trials.column("trial")[table["trial"]])

    def log_probability(self, trials: Trials) -> pd.Series:
        """Of each trial's response, by trial: -inf if the model cannot produce it, NaN for none."""
        problem = self._fixed_problem(trials)
        found = problem.likelihood.by_trial(np.zeros((1, 0)))[0]
        found[list(problem.impossible())] = -np.inf
        found[~problem.has_response()] = np.nan
        return pd.Series(
            found, pd.Index(problem.trials.column("trial"), name="trial"), name="log_probability"
        )

    def simulate(self, design: Trials, repeats: int = 1, seed: int = 0) -> pd.DataFrame:
        """A synthetic trial table: the design's trials, with responses drawn from this model.

        Args:
            design: the trials. A listener's trial gets as many choices as it has, or else one.
            repeats: how often the design is run, each time with new people.
            seed: the same seed gives the same table.
        """
        rng = np.random.default_rng(whole(seed, "seed"))
        corpus = repeated(self.read(design), repeats)
        frame, pooled = corpus.full_frame().rename(columns=formula_name), {}
        for parameter in self.declaration.parameters:
            if parameter.spread is not None and not parameter.is_free and parameter.by in frame:
                levels = frame[parameter.by].dropna().unique().tolist()
                pooled[parameter.name] = {
                    "by": parameter.by,
                    "values": parameter.drawn(levels, rng),
                }
        typed = {name.lower(): value for name, value in (self.keys["parameters"] or {}).items()}
        return with_responses(self.replace(parameters=typed | pooled)._fixed_problem(corpus), rng)

    def problem(self, corpus: Corpus) -> ModelProblem:
        """The model on these trials."""
        utterances = self.keys["utterances"]
        if utterances is None and not self.declaration.measured:
            utterances = {"list": list(self.keys["meaning"])}
        with self._named_errors():
            return ModelProblem(self.declaration, utterances, self.side_tables(corpus), corpus)

    def fitted(self, problem: ModelProblem, estimates: Array) -> Model:
        """With its parameters fixed, and with all that it took from the trials and side tables."""
        tables = self.side_tables(problem.corpus).items()
        fixed = self.replace(
            parameters=problem.fixed_parameters(estimates, self.keys["parameters"] or {}),
            utterances=problem.utterances,
            tables={name: table.cells.to_dict("list") for name, table in tables},
        )
        fixed.synthetic = problem.corpus.synthetic
        return fixed

    def table_sources(self, corpus: Corpus) -> dict[str, Any]:
        folders = [path.parent for path in (corpus.source, self.source) if path] + [Path()]
        return {name: norms.find(name, given, folders) for name, given in self._tables.items()}

    def side_tables(self, corpus: Corpus) -> dict[str, norms.SideTable]:
        sources = self.table_sources(corpus).items()
        return {n: norms.SideTable(n, source, self.declaration.names) for n, source in sources}

    def _fixed_problem(self, trials: Trials) -> ModelProblem:
        if self.free:
            raise PipelineError(
                f"{self.name}: {some(self.free)} must have a value; "
                "fit the model, or give one with --set or `replace`"
            )
        return self.problem(self.read(trials))

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except PipelineError as error:
            raise type(error)(f"{self.name}: {error}") from None


KEYS = list(inspect.signature(Model).parameters)
