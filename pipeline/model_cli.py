"""What the commands that take a model file share."""

import argparse
import tomllib
import warnings
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from pipeline import cli, corpus_cli
from pipeline.errors import PipelineError, unknown
from pipeline.models.files import STUDIES, studies
from pipeline.models.model import Model
from pipeline.reporting.model_files import load_model


def add_set_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a parameter or a key of the model, such as alpha=3 or depth=2; repeatable",
    )


def add_model_options(parser: argparse.ArgumentParser) -> None:
    corpus_cli.add_corpus_options(parser, figures=False)
    parser.add_argument(
        "--model",
        required=True,
        metavar="NAME_OR_FILE",
        help="a fitted NAME.model.json, or a model file whose parameters have values",
    )
    add_set_option(parser)


def load_models(
    names: Sequence[str], options: argparse.Namespace, others: Iterable[str] = ()
) -> list[Model]:
    models = []
    for name in names:
        path = cli.path(name)
        if not (path.suffix or path.exists() or name.lower() in studies()):
            raise unknown("model", name, [*others, *studies()])
        if not isinstance(model := load_model(name), Model):
            raise PipelineError(
                f"{name}: a built-in speaker; in Python, load_model gives its `describe`"
            )
        if model.synthetic:
            warnings.warn(f"{name} was fitted to synthetic trials", stacklevel=1)
        models.append(model.replace(**dict(map(_change, options.set))))
    return models


def start(
    options: argparse.Namespace,
    models: Sequence[Model],
    command: str,
    tables: Sequence[str],
    files: Sequence[str],
) -> AbstractContextManager[corpus_cli.Job]:
    """Without --corpus, a shipped model gets the synthetic table that lies beside it."""
    sources = [model.source for model in models if model.source]
    if options.corpus is None and sources and STUDIES in sources[0].parents:
        options.corpus = str(sources[0].with_name("trials.csv"))
    covariates = {name for model in models for name in model.columns()}
    return corpus_cli.start(options, [command], tables, files, covariates, sources)


def _change(typed: str) -> tuple[str, Any]:
    name, equals, value = map(str.strip, typed.partition("="))
    if not equals:
        raise PipelineError(f"--set {typed}: write NAME=VALUE, such as alpha=3")
    try:
        return name, tomllib.loads(f"value = {value}")["value"]
    except ValueError, RecursionError:  # a shell has taken its quotation marks away
        return name, value
