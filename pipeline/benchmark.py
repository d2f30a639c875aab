"""Cross-validate speakers, or score another system's predictions, against people's descriptions."""

import argparse
import textwrap
from collections.abc import Sequence
from pathlib import Path

from pipeline import cli, corpus_cli
from pipeline.experiments import printed
from pipeline.experiments.leaderboard import run_leaderboard
from pipeline.experiments.subsets import SUBSETS, VAN_DEEMTER
from pipeline.reporting import tables
from pipeline.reporting.leaderboard_table import footnotes, readable
from pipeline.speakers.registry import built_in
from pipeline.speakers.templates import DECODINGS

SETTINGS = ("models", "folds", "seed", "predictions", "subset", "noun", "preference", "decoding")
TABLES = ("leaderboard", "by_condition", "comparisons")
FILES = ("predictions.csv", "leaderboard.md", "leaderboard.tex")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = cli.make_parser("benchmark", __doc__, "--models GP,IP,learned --folds scene")
    corpus_cli.add_corpus_options(parser)
    corpus_cli.add_fold_options(parser)
    add, groups = parser.add_argument, built_in(None)
    add(
        "--models",
        type=cli.comma_separated,
        metavar="NAMES",
        help=f"any of {', '.join(groups['default'])}; the groups {', '.join(groups)}; or "
        "module:Class (default: default, or none if --predictions is given)",
    )
    add("--predictions", metavar="FILE", help="also score a table of model, trial, description")
    add("--subset", choices=SUBSETS, help="a published selection, scored on attribute names")
    add(
        "--preference",
        type=cli.comma_separated,
        default=[],
        metavar="ATTRIBUTES",
        help="the Incremental Algorithm's order (default: learned from the training folds)",
    )
    add(
        "--decoding",
        choices=DECODINGS,
        default=DECODINGS[0],
        help="what learned speakers aim at: expected Dice (the default) or probability",
    )
    return parser.parse_args(arguments)


def main(arguments: Sequence[str]) -> None:
    options = parse(arguments)
    settings = {name: getattr(options, name) for name in SETTINGS}
    with corpus_cli.start(options, ["benchmark"], TABLES, FILES) as job:
        result = run_leaderboard(job.corpus, **settings, jobs=options.jobs)
        short = readable(result.leaderboard)
        notes = footnotes(result.leaderboard, job.corpus.synthetic, result.missing)
        files = result.predictions, tables.markdown(short, notes), tables.latex(short, notes)
        for name in ("folds", "predictions"):
            settings[name] = settings[name] and Path(settings[name]).name
        settings |= {"missing": result.missing} if result.missing else {}
        saved = {name: getattr(result, name) for name in TABLES}
        job.runs["benchmark"] = corpus_cli.Run(
            settings, result.counts, saved, dict(zip(FILES, files))
        )

        corpus_cli.print_counts(result.counts)
        corpus_cli.print_table(short)
        print("", *(textwrap.fill(note, 100) for note in notes), sep="\n")
        if job.about_corpus["tuna"] and options.subset == VAN_DEEMTER:
            beside = printed.beside_van_deemter(result.leaderboard)
            if len(beside):
                corpus_cli.print_table(beside)


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
