"""Estimate GP's and IP's parameters, with intervals, a held-out comparison and a check of fit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import cast

import numpy as np
import pandas as pd

from pipeline.errors import PipelineError, as_names, choice, number, refuse
from pipeline.experiments.cross_validation import cross_validate
from pipeline.fitting.optimiser import maximise
from pipeline.fitting.uncertainty import UNIDENTIFIED, bootstrap
from pipeline.parallel import spread
from pipeline.resampling import speaker_numbers
from pipeline.scoring.folds import assign_folds
from pipeline.scoring.standings import likelihood_standings, paired
from pipeline.speakers.mentions import truthful
from pipeline.speakers.rational import Estimates, FittedSpeaker, Problem
from pipeline.speakers.scenes import Scenes, said_attributes, target_words
from pipeline.speakers.utterances import Filled
from pipeline.trials.corpus import Corpus, as_corpus
from pipeline.trials.distinguishing import shortest_descriptions
from pipeline.trials.sheet import SheetSource
from pipeline.trials.trial import name_of

FITTED = {
    "GP": partial(FittedSpeaker, "GP", utterances="templates"),
    "IP": partial(FittedSpeaker, "IP", utterances="templates"),
    "GP-boolean": partial(FittedSpeaker, "GP", utterances="templates", graded=False),
    "IP-boolean": partial(FittedSpeaker, "IP", utterances="templates", graded=False),
}
RESAMPLES = 200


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
    factories = {choice(name, FITTED, "model"): FITTED[name] for name in as_names(models, "models")}
    singular = as_corpus(corpus).singular().by_name()
    described = singular.usable()
    trials = truthful(described).require("description that is wholly true of its target")
    numbers = assign_folds(trials, folds, seed, corpus)
    held_out, missing = cross_validate(factories, trials, numbers, jobs)
    refuse([f"{name}: {reason}" for name, reason in missing.items()])
    log_probability = np.column_stack([found.log_probability for found in held_out.values()])
    speakers = {name: factory() for name, factory in factories.items()}

    tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
    plan = [(domain, part, name) for domain, _, part in trials.domains() for name in speakers]
    inner_jobs = jobs if len(plan) == 1 else 1
    tasks = ((speakers[name], part, resamples, seed, inner_jobs) for _, part, name in plan)
    fits = spread(_fit_domain, tasks, len(plan), jobs, "fits", long=len(speakers) > 1)
    for (model, estimates, rates), (domain, part, name) in zip(fits, plan):
        speakers[name].models[domain], speakers[name].synthetic = model, part.synthetic
        speakers[name].attributes[domain] = part.target_attributes()
        tables["estimates"].append(_labelled(estimates, domain=domain, model=name))
        tables["rates"].append(_labelled(rates, domain=domain, model=name))
    for domain, rows, part in trials.domains():
        people = speaker_numbers(part)
        held = likelihood_standings(log_probability[rows], people, seed)
        tables["held"].append(_labelled(held, domain=domain, model=[*speakers], trials=len(rows)))
        pairs = list(combinations(range(len(speakers)), 2))
        differences = paired(log_probability[rows], [*speakers], pairs, people, seed)
        tables["pairs"].append(_labelled(differences, domain=domain))
    whole = {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items()}
    if (whole["estimates"]["note"] == UNIDENTIFIED).all():
        raise PipelineError(
            f"{corpus.name}: these trials identify no parameter; "
            "check that scenes have distractors, and that descriptions differ"
        )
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


def _fit_domain(
    speaker: FittedSpeaker, trials: Corpus, resamples: int, seed: int, jobs: int | None
) -> tuple[Estimates, pd.DataFrame, pd.DataFrame]:
    problem = speaker.problem(trials)
    optimum, people = maximise(problem.likelihood), speaker_numbers(trials)
    model = problem.estimates(optimum.point)
    estimates, _ = bootstrap(
        problem.likelihood, optimum, problem.report, people, resamples, seed, jobs
    )
    names = dict(zip(("parameter", "attribute"), zip(*model.rows())))
    columns = ["measure", "attributes", "trials", "observed", "predicted"]
    rates = pd.DataFrame(_rates(problem, model, _needed(trials)), columns=columns)
    return model, _labelled(estimates, **names), rates


def _rates(
    problem: Problem, model: Estimates, needed: list[set[str]]
) -> Iterator[tuple[object, ...]]:
    filled = cast(Filled, problem.utterances)
    log_probability, game = filled.speak(problem.trials, model.parameters())
    probability, members = np.exp(log_probability), filled.templates.members
    words = target_words(problem.trials, filled.names)
    said = filled.templates.numbers(said_attributes(words, problem.trials.column("description"))[0])
    expected = (members.T @ probability)[:, game]
    true = Scenes.of(problem.trials, filled.names).true
    for row, name in enumerate(filled.names):
        helps = np.array([name in names for names in needed])
        for measure, chosen in (("needed", helps), ("needless", ~helps)):
            if (among := chosen & true[row]).any():
                rates = members[said[among], row].mean(), expected[row, among].mean()
                yield f"said when {measure}", name, among.sum(), *rates
    shares = probability[:, : game.max() + 1] @ np.bincount(game) / len(game)
    for row, names in enumerate(model.alternatives):
        yield (
            "said as the whole set",
            " + ".join(names),
            len(said),
            (said == row).mean(),
            shares[row],
        )


def _needed(trials: Corpus) -> list[set[str]]:
    """For each trial, the attributes that are part of some shortest description."""
    return [{name_of(w) for words in shortest_descriptions(t) for w in words} for t in trials]


def _labelled(table: pd.DataFrame, **labels: object) -> pd.DataFrame:
    return table.assign(**labels)[[*labels, *table]]
