"""Score speakers, listeners or another system's predictions against people, on held-out trials."""

import argparse
import json
import textwrap
from collections.abc import Sequence
from itertools import repeat

import pandas as pd

from pipeline import cli, corpus_cli, text_cli
from pipeline.errors import PipelineError, as_names
from pipeline.experiments import printed
from pipeline.experiments.explorer import saved_trials, trials_file
from pipeline.experiments.leaderboard import run_leaderboard
from pipeline.experiments.subsets import SUBSETS, VAN_DEEMTER
from pipeline.reporting import findings, tables
from pipeline.reporting.leaderboard_table import footnotes, not_scored, readable
from pipeline.scoring.standings import HUMANS
from pipeline.speakers.registry import built_in
from pipeline.speakers.templates import DECODINGS
from pipeline.words.talking import DECODINGS as TEXT_DECODINGS
from pipeline.words.talking import SPEAKERS

SETTINGS = (
    "models",
    "folds",
    "seed",
    "predictions",
    "subset",
    "noun",
    "preference",
    "decoding",
    "repeats",
)
DESCRIBE = "describe"
ONLY_FOR = {
    **dict.fromkeys(("subset", "preference", "repeats"), (DESCRIBE,)),
    **dict.fromkeys(("alpha", "circular", "language_model"), ("listen", "say")),
    **dict.fromkeys(("models", "predictions"), (DESCRIBE, "listen", "say")),
    "decoding": (DESCRIBE, "say"),
    "unit": tuple(text_cli.TASKS),
}
TABLES = ("leaderboard", "by_condition", "comparisons")
FILES = ("predictions.csv", "leaderboard.md", "leaderboard.tex", trials_file("benchmark"))
PRINTED = ["domain", "model", "Dice [95%]", "accuracy", "unique", "over-spec.", "log-lik."]
LEADERS = 3


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = cli.make_parser("benchmark", __doc__, "--models GP,IP,learned --folds scene")
    corpus_cli.add_corpus_options(parser)
    corpus_cli.add_fold_options(parser)
    add, groups = parser.add_argument, built_in(None)
    add(
        "--task",
        choices=(DESCRIBE, *text_cli.TASKS),
        default=DESCRIBE,
        help="describe: choose attributes (the default); listen: pick the target from its text; "
        "say: produce text; annotate: read the attributes in a text",
    )
    add("--test", metavar="TABLE", help="train on the corpus and score these, in place of folds")
    add(
        "--models",
        type=cli.comma_separated,
        metavar="NAMES",
        help=f"to describe: any of {', '.join(groups['default'])}; the groups "
        f"{', '.join(groups)}; or module:Class. To listen or say: {', '.join(SPEAKERS)} "
        "(default: all that apply, or none to describe or say if --predictions is given)",
    )
    add(
        "--predictions",
        metavar="FILE",
        help="also score a table of model, trial, and description, text or correct",
    )
    add(
        "--decoding",
        choices=list(dict.fromkeys([*DECODINGS, *TEXT_DECODINGS])),
        help="what learned speakers aim at: by default expected Dice, or the closest text",
    )
    text_cli.add_options(parser)
    add = parser.add_argument_group("to describe").add_argument
    add("--subset", choices=SUBSETS, help="a published selection, scored on attribute names")
    add(
        "--preference",
        action="append",
        default=[],
        metavar="[DOMAIN=]ATTRIBUTES",
        help="the Incremental Algorithm's order; repeat it for each domain that has its own "
        "(default: the best on the training folds)",
    )
    add(
        "--repeats",
        type=cli.whole_number(1, 100),
        default=1,
        metavar="N",
        help="deal the folds so many times, and average (default: %(default)s)",
    )
    options = parser.parse_args(arguments)
    for name, tasks in ONLY_FOR.items():
        if options.task not in tasks and getattr(options, name) != parser.get_default(name):
            parser.error(f"--{name.replace('_', '-')} is for --task {' or '.join(tasks)}")
    if options.test is not None and options.folds != parser.get_default("folds"):
        parser.error("--test takes the place of --folds; give one")
    return options


def main(arguments: Sequence[str]) -> None:
    options = parse(arguments)
    text_cli.TASKS.get(options.task, _describe)(options)


def _preference(typed: list[str]) -> list[str] | dict[str, list[str]]:
    parts = [text.rpartition("=") for text in typed]
    orders = {domain.strip(): as_names(names, "--preference") for domain, _, names in parts}
    if len(orders) < len(typed) or ("" in orders and len(orders) > 1):
        raise PipelineError("give --preference once, or once for each domain as DOMAIN=ATTRIBUTES")
    return orders.get("", orders or [])


def _describe(options: argparse.Namespace) -> None:
    options.decoding = options.decoding or DECODINGS[0]
    options.preference = _preference(options.preference)
    settings = {name: getattr(options, name) for name in SETTINGS}
    with corpus_cli.start(options, ["benchmark"], TABLES, FILES) as job:
        result = run_leaderboard(job.corpus, **settings, jobs=options.jobs, test=job.test)
        short = readable(result.leaderboard)
        notes = footnotes(result.leaderboard, job.synthetic, result.missing)
        files = (
            result.predictions,
            tables.markdown(short, notes),
            tables.latex(short, notes),
            json.dumps(saved_trials(job.test or job.corpus)),
        )
        settings = corpus_cli.recorded(options, SETTINGS, job)
        settings |= {"missing": result.missing} if result.missing else {}
        saved = {name: getattr(result, name) for name in TABLES}
        job.runs["benchmark"] = corpus_cli.Run(
            settings, result.counts, saved, dict(zip(FILES, files))
        )

        corpus_cli.print_findings(findings.leaderboard(saved), result.counts)
        shown = (
            short[short["model"].isin(_leaders(short))]
            if options.models is None and not options.predictions
            else short
        )
        corpus_cli.print_table(shown.filter(PRINTED))
        rest = [f"leaderboard.md has every {'model and ' * (len(shown) < len(short))}score."]
        print("", *map(textwrap.fill, [*not_scored(result.missing), *rest], repeat(100)), sep="\n")
        if job.about_corpus["tuna"] and options.subset == VAN_DEEMTER:
            beside = printed.beside_van_deemter(result.leaderboard)
            if len(beside):
                corpus_cli.print_table(beside)


def _leaders(table: pd.DataFrame) -> list[str]:
    return [*table.groupby("domain").head(LEADERS)["model"], "GP", "IP", HUMANS]


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
