"""The tasks of `benchmark` that are about typed text."""

import argparse
import json
import os
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from pipeline import cli, corpus_cli
from pipeline.errors import users_code
from pipeline.experiments.annotating import score_annotator
from pipeline.experiments.explorer import saved_trials, trials_file
from pipeline.experiments.listening import score_listeners
from pipeline.experiments.saying import score_speakers
from pipeline.reporting import findings
from pipeline.reporting.tables import with_intervals
from pipeline.speakers.registry import make_users_object
from pipeline.words.hugging_face import HuggingFaceModel
from pipeline.words.learned import TextModel
from pipeline.words.talking import LISTENERS, LISTENING_ALPHA
from pipeline.words.tokens import UNITS

HUGGING_FACE = "hf:"
FINDINGS = {"listen": findings.listening, "say": findings.saying, "annotation": findings.annotation}
SETTINGS = ("folds", "seed", "unit", "models", "predictions", "alpha", "circular", "language_model")


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("for typed text").add_argument
    add_unit_option(add)
    add(
        "--alpha",
        type=float,
        metavar="X",
        help=f"rationality (default: {LISTENING_ALPHA:g} to listen; to say, fitted in training)",
    )
    add(
        "--circular",
        type=_periods,
        metavar="NAME=PERIOD,...",
        help="quantities that come round, or none (default: hue, angle and the like)",
    )
    add(
        "--language-model",
        metavar="NAME",
        help=f"in place of the learned one: module:Class, or {HUGGING_FACE} and a model's name",
    )


def add_unit_option(add: Callable[..., Any]) -> None:
    purpose = "of text; scripts without spaces go by characters anyway (default: %(default)s)"
    add("--unit", choices=UNITS, default=UNITS[0], help=purpose)


def _periods(text: str) -> dict[str, float]:
    pairs = [pair.partition("=") for pair in cli.comma_separated(text) if pair.lower() != "none"]
    try:
        return {name.strip(): float(period) for name, _, period in pairs}
    except ValueError:
        raise argparse.ArgumentTypeError("write NAME=PERIOD, such as hue=360, or none") from None


def _model(options: argparse.Namespace) -> Any:
    if (name := options.language_model) is None:
        return TextModel(options.unit, options.circular, options.seed)
    if name.startswith(HUGGING_FACE):
        return HuggingFaceModel(name.removeprefix(HUGGING_FACE))
    with users_code("--language-model"):
        return make_users_object(name, os.getcwd())


def _shared(options: argparse.Namespace, job: corpus_cli.Job) -> dict[str, Any]:
    return {"folds": options.folds, "test": job.test, "seed": options.seed, "jobs": options.jobs}


def _run(
    name: str,
    options: argparse.Namespace,
    tables: Sequence[str],
    per_trial: Sequence[str],
    score: Callable[[corpus_cli.Job], tuple[Any, dict[str, Any], pd.DataFrame]],
) -> None:
    """`score` gives the result, the settings to record, and the table to print."""
    names = [f"{table}.csv" for table in per_trial]
    with corpus_cli.start(
        options, [name], tables, [*names, *[trials_file(name)] * bool(names)]
    ) as job:
        result, settings, shown = score(job)
        files = {file: getattr(result, table) for file, table in zip(names, per_trial)}
        if files:
            files[trials_file(name)] = json.dumps(saved_trials(job.test or job.corpus))
        saved = {table: getattr(result, table) for table in tables}
        job.runs[name] = corpus_cli.Run(settings, result.counts, saved, files)
        corpus_cli.print_findings(FINDINGS[name](saved), result.counts)
        corpus_cli.print_table(shown)


def listen(options: argparse.Namespace) -> None:
    def score(job: corpus_cli.Job) -> Any:
        options.alpha = LISTENING_ALPHA if options.alpha is None else options.alpha
        how = {"predictions": options.predictions, "alpha": options.alpha, **_shared(options, job)}
        result = score_listeners(job.corpus, _model(options), options.models or LISTENERS, **how)
        shown = with_intervals(result.listeners, ["domain", "model", "accuracy", "perplexity"], 1)
        return result, corpus_cli.recorded(options, SETTINGS, job), shown

    _run(
        "listen",
        options,
        ["listeners", "listener_pairs", "time_course"],
        ["choices", "beliefs"],
        score,
    )


def say(options: argparse.Namespace) -> None:
    def score(job: corpus_cli.Job) -> Any:
        how = {name: getattr(options, name) for name in ("predictions", "alpha", "decoding")}
        result = score_speakers(
            job.corpus, _model(options), options.models, **how, **_shared(options, job)
        )
        columns = [
            "domain",
            "model",
            "edit_distance",
            "accuracy",
            "bleu",
            "identified",
            "dice",
            "uniqueness",
        ]
        settings = corpus_cli.recorded(options, [*SETTINGS, "decoding"], job)
        return (
            result,
            settings | {"bleu": result.bleu_signature},
            with_intervals(result.texts, columns, 1),
        )

    _run("say", options, ["texts", "text_pairs"], ["said"], score)


def annotate(options: argparse.Namespace) -> None:
    def score(job: corpus_cli.Job) -> Any:
        result = score_annotator(job.corpus, unit=options.unit, **_shared(options, job))
        shown = with_intervals(result.annotation, ["domain", "annotated", "dice", "accuracy"], 1)
        return result, corpus_cli.recorded(options, SETTINGS[:3], job), shown

    _run("annotation", options, ["annotation", "confidence"], [], score)


TASKS = {"listen": listen, "say": say, "annotate": annotate}
