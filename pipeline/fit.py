"""Estimate alpha, costs and reliabilities by maximum likelihood, or train a learned speaker."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline import cli, corpus_cli
from pipeline.errors import unknown
from pipeline.experiments.fitting import FITTED, RESAMPLES, fit_speakers
from pipeline.reporting.model_files import model_json
from pipeline.speakers.registry import built_in

TABLES = ("parameters", "held_out", "held_out_pairs", "predicted")
LEARNED = {n: make for n, make in built_in(None)["default"].items() if n.startswith("learned")}


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = cli.make_parser("fit", __doc__, "--corpus trials.csv --model GP,IP --resamples 0")
    corpus_cli.add_corpus_options(parser)
    corpus_cli.add_fold_options(parser)
    parser.add_argument(
        "--model",
        "--models",
        dest="models",
        type=cli.comma_separated,
        default=list(FITTED),
        metavar="NAMES",
        help=f"any of {', '.join(FITTED)} (default: these four) or {', '.join(LEARNED)}",
    )
    parser.add_argument(
        "--resamples",
        type=cli.whole_number(0, 100_000),
        default=RESAMPLES,
        metavar="N",
        help="bootstrap resamples for the intervals; 0 for none (default: %(default)s)",
    )
    options = parser.parse_args(arguments)
    spelled = {name.lower(): name for name in (*FITTED, *LEARNED)}
    for name in options.models:
        if name.lower() not in spelled:
            raise unknown("model", name, spelled.values())
    options.models = list(dict.fromkeys(spelled[name.lower()] for name in options.models))
    return options


def main(arguments: Sequence[str]) -> None:
    options = parse(arguments)
    rational = [name for name in options.models if name in FITTED]
    learned = [name for name in options.models if name in LEARNED]
    planned = [*TABLES * bool(rational), *["weights"] * bool(learned)]
    model_files = {name: f"{name}.model.json" for name in options.models}
    with corpus_cli.start(options, ["fit"], planned, [*model_files.values()]) as job:
        speakers: dict[str, Any] = {}
        tables, counts = {}, {"read": len(job.corpus)}
        if rational:
            settings = options.resamples, options.folds, options.seed, options.jobs
            result = fit_speakers(job.corpus, rational, *settings)
            speakers, counts = dict(result.speakers), result.counts
            tables = {name: getattr(result, name) for name in TABLES}
        if learned:
            speakers |= {name: LEARNED[name]().fit(job.corpus) for name in learned}
            weights = {name: speakers[name].weights() for name in learned}
            tables["weights"] = pd.concat(weights, names=["model"]).reset_index("model")
            counts["used by learned speakers"] = len(job.corpus.singular().described())
        record = {name: getattr(options, name) for name in ("models", "resamples", "seed")}
        files = {model_files[name]: model_json(speaker) for name, speaker in speakers.items()}
        record["folds"] = Path(options.folds).name
        job.runs["fit"] = corpus_cli.Run(record, counts, tables, files)

        corpus_cli.print_counts(counts)
        if rational:
            corpus_cli.print_table(result.parameters)
            corpus_cli.print_table(result.held_out)
        if learned:
            print(f"\nweights.csv has the {len(tables['weights']):,} learned weights.")


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
