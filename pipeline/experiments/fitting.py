"""Estimate GP's and IP's parameters, with intervals, a held-out comparison and a check of fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from pipeline.errors import number, refuse, unknown
from pipeline.experiments.cross_validation import cross_validate
from pipeline.parallel import spread
from pipeline.scoring.folds import assign_folds
from pipeline.scoring.intervals import percentiles, resampled_counts, speaker_numbers
from pipeline.scoring.standings import likelihood_standings, paired
from pipeline.speakers.fitted import FittedSpeaker, truthful
from pipeline.speakers.likelihood import Likelihood, parameters
from pipeline.trials.corpus import Array, Corpus
from pipeline.trials.distinguishing import shortest_descriptions
from pipeline.trials.sheet import SheetSource
from pipeline.trials.trial import name_of

FITTED = {
    "GP": partial(FittedSpeaker, "GP"),
    "IP": partial(FittedSpeaker, "IP"),
    "GP-boolean": partial(FittedSpeaker, "GP", graded=False),
    "IP-boolean": partial(FittedSpeaker, "IP", graded=False),
}
RESAMPLES = 200
RESAMPLES_PER_TASK = 5
ON_BOUND, UNIDENTIFIED = "on a bound", "not identified by these data"
# Standard errors, in the optimiser's terms, above which the data say next to nothing.
VAGUE_LOG_ALPHA, VAGUE_OTHERWISE = 1.5, 5.0
NEARLY_BOOLEAN = 0.9995


@dataclass(frozen=True)
class FitResult:
    speakers: dict[str, FittedSpeaker]
    parameters: pd.DataFrame
    held_out: pd.DataFrame
    """Mean log-likelihood on the trials that all the models can produce."""
    held_out_pairs: pd.DataFrame
    predicted: pd.DataFrame
    """Observed and fitted rates, on the trials used for fitting."""
    counts: dict[str, int]


def fit_speakers(
    corpus: Corpus,
    models: Sequence[str] = tuple(FITTED),
    resamples: int = RESAMPLES,
    folds: SheetSource = "speaker",
    seed: int = 0,
    jobs: int | None = None,
) -> FitResult:
    """GP and IP have graded meaning, and their "-boolean" forms do not."""
    number(resamples, "resamples", 0, 100_000)
    models = [models] if isinstance(models, str) else models
    for name in models:
        if name not in FITTED:
            raise unknown("model", name, FITTED)
    singular = corpus.singular().by_name()
    described = singular.described().require("described trial with a single target")
    trials = truthful(described).require("description that is wholly true of its target")
    factories = {name: FITTED[name] for name in models}
    numbers = assign_folds(trials, folds, seed, corpus)
    held_out, missing = cross_validate(factories, trials, numbers, jobs)
    refuse([f"{name}: {reason}" for name, reason in missing.items()])
    log_probability = np.column_stack([found.log_probability for found in held_out.values()])
    speakers = {name: factory() for name, factory in factories.items()}
    for speaker in speakers.values():
        speaker.fit(trials)

    tables: dict[str, list[pd.DataFrame]] = {"estimates": [], "rates": [], "held": [], "pairs": []}
    for domain, rows, part in trials.domains():
        people, needed = speaker_numbers(part), _needed(part)
        for name, speaker in speakers.items():
            fit = _DomainFit(speaker, domain, part)
            estimates = fit.estimates(people, resamples, seed, jobs)
            tables["estimates"].append(_labelled(estimates, domain=domain, model=name))
            tables["rates"].append(_labelled(fit.rates(needed), domain=domain, model=name))
        held = likelihood_standings(log_probability[rows], people, seed)
        tables["held"].append(_labelled(held, domain=domain, model=[*speakers], trials=len(rows)))
        pairs = list(combinations(range(len(speakers)), 2))
        differences = paired(log_probability[rows], [*speakers], pairs, people, seed)
        tables["pairs"].append(_labelled(differences, domain=domain))
    whole = {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items()}
    counts = {
        "read": len(corpus),
        "used": len(trials),
        "left out, plural": len(corpus) - len(singular),
        "left out, no description": len(singular) - len(described),
        "left out, a word is not a true value of the target": len(described) - len(trials),
    }
    return FitResult(
        speakers, whole["estimates"], whole["held"], whole["pairs"], whole["rates"], counts
    )


class _DomainFit:
    def __init__(self, speaker: FittedSpeaker, domain: str, trials: Corpus) -> None:
        self.model = speaker.models[domain]
        self.point = self.model.point()
        self.likelihood, self.scenes = speaker.likelihood(self.model, trials)
        self.mentioned = self.scenes.mentioned(trials.column("description"))[0]
        self.said = self.likelihood.sets.index(self.mentioned)

    def estimates(self, people: Array, resamples: int, seed: int, jobs: int | None) -> pd.DataFrame:
        table = pd.DataFrame(self.model.rows(), columns=["parameter", "attribute", "estimate"])
        table[["low", "high"]], notes = np.nan, self._notes()
        if resamples and people.any():
            weights = resampled_counts(people.max() + 1, resamples, np.random.default_rng(seed))
            blocks = np.array_split(weights, -(-resamples // RESAMPLES_PER_TASK))
            tasks = ((self.likelihood, self.said, block[:, people], self.point) for block in blocks)
            draws = np.vstack(list(spread(_refit, tasks, len(blocks), jobs, "resamples")))
            # Along a flat direction the optimiser stays put, which would feign a tight interval.
            table[["low", "high"]] = np.where(notes == UNIDENTIFIED, np.nan, percentiles(draws)).T
        return table.assign(note=notes)

    def rates(self, needed: list[set[str]]) -> pd.DataFrame:
        probability = np.exp(self.likelihood.log_probabilities(self.point))
        rows = list(self._rates(probability, needed))
        return pd.DataFrame(
            rows, columns=["measure", "attributes", "trials", "observed", "predicted"]
        )

    def _rates(self, probability: Array, needed: list[set[str]]) -> Iterator[tuple[object, ...]]:
        expected = self.likelihood.sets.members.T @ probability
        for row, name in enumerate(self.model.cost):
            helps = np.array([name in names for names in needed])
            for measure, chosen in (("needed", helps), ("needless", ~helps)):
                if (among := chosen & self.scenes.true[row]).any():
                    rates = self.mentioned[row, among].mean(), expected[row, among].mean()
                    yield f"said when {measure}", name, among.sum(), *rates
        for row, names in enumerate(self.model.alternatives):
            rates = (self.said == row).mean(), probability[row].mean()
            yield "said as the whole set", " + ".join(names), len(self.said), *rates

    def _notes(self) -> Array:
        """From the curvature of the likelihood in the parameters that are off their bounds."""
        low, high = self.likelihood.bounds().T
        on_bound = (self.point < low + 1e-3) | (self.point > high - 1e-3)
        first = 1 + len(self.model.cost)
        on_bound[first:] |= np.array([*self.model.reliability.values()]) > NEARLY_BOOLEAN
        loss, step = self.likelihood.loss(self.likelihood.counts(self.said)), 1e-4
        shifts = step * np.eye(len(self.point))[~on_bound]

        def slope(point: Array) -> Array:
            return loss(point)[1][~on_bound]

        rows = [(slope(self.point + s) - slope(self.point - s)) / (2 * step) for s in shifts]
        curvatures, directions = np.linalg.eigh(np.reshape(rows, (len(rows), len(rows))))
        error = np.zeros(len(self.point))
        error[~on_bound] = np.sqrt(directions**2 @ (1 / np.maximum(curvatures, 1e-8)))
        vague = error > VAGUE_OTHERWISE
        if error[0] > VAGUE_LOG_ALPHA:  # the data then fix only alpha times each cost
            vague[:first] = True
        return np.select([on_bound, vague], [ON_BOUND, UNIDENTIFIED], "")


def _refit(likelihood: Likelihood, said: Array, weights: Array, start: Array) -> Array:
    points = (likelihood.maximise(likelihood.counts(said, own), start) for own in weights)
    return np.array([np.hstack(parameters(point, likelihood.attributes)) for point in points])


def _needed(trials: Corpus) -> list[set[str]]:
    """For each trial, the attributes that are part of some shortest description."""
    return [{name_of(w) for words in shortest_descriptions(t) for w in words} for t in trials]


def _labelled(table: pd.DataFrame, **labels: object) -> pd.DataFrame:
    return table.assign(**labels)[[*labels, *table]]
