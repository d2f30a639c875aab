"""Fit your own model, a published one or a built-in speaker, by likelihood or as a posterior."""

import argparse
import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from pipeline import cli, corpus_cli, model_cli
from pipeline.errors import PipelineError
from pipeline.experiments.explorer import saved_trials, trials_file
from pipeline.experiments.fit_result import FitResult
from pipeline.experiments.model_fits import choose_method, fit_models
from pipeline.experiments.speaker_fits import FITTED, fit_speakers
from pipeline.fitting.estimation import METHODS, Method
from pipeline.models.files import studies
from pipeline.reporting import findings
from pipeline.reporting.atomic import Content
from pipeline.reporting.draws import netcdf
from pipeline.reporting.model_files import model_json
from pipeline.speakers.registry import built_in

LEARNED = {n: make for n, make in built_in(None)["default"].items() if n.startswith("learned")}
BUILT_IN = {name.lower(): name for name in (*FITTED, *LEARNED)}
TABLES = ("parameters", "fits", "held_out", "held_out_pairs", "rates", "predicted", "traces")
SETTINGS = ("folds", "by", "set")
PER_TRIAL = "trial_likelihoods.csv"
ROWS_PRINTED = 16


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    example = "--corpus trials.csv --model mine.toml --method posterior"
    parser = cli.make_parser("fit", __doc__, example)
    corpus_cli.add_corpus_options(parser)
    corpus_cli.add_fold_options(parser)
    add = parser.add_argument
    add(
        "--model",
        "--models",
        dest="models",
        type=cli.comma_separated,
        default=list(FITTED),
        metavar="NAMES_OR_FILES",
        help=f"model files, or any of {', '.join(studies())}; or the built-in {', '.join(FITTED)} "
        f"(default: these four) and {', '.join(LEARNED)}",
    )
    model_cli.add_set_option(parser)
    add("--method", choices=METHODS, help="(default: likelihood, unless a parameter is pooled)")
    add(
        "--by",
        type=cli.comma_separated,
        metavar="COLUMNS",
        help="give rates by these (default: condition)",
    )
    for name, purpose in (
        ("resamples", "bootstrap resamples for the intervals; 0 for none"),
        ("chains", "of a posterior"),
        ("draws", "of each chain"),
    ):
        default, text = getattr(Method, name), f"{purpose} (default: %(default)s)"
        add(f"--{name}", type=cli.whole_number(0), default=default, metavar="N", help=text)
    return parser.parse_args(arguments)


def main(arguments: Sequence[str]) -> None:
    options = parse(arguments)
    names = list(dict.fromkeys(BUILT_IN.get(name.lower(), name) for name in options.models))
    rational, learned = ([name for name in names if name in kind] for kind in (FITTED, LEARNED))
    declared = [name for name in names if name not in (*rational, *learned)]
    if (rational or learned) and (declared or options.set):
        raise PipelineError(
            "built-in speakers take no --set, and are fitted apart from model files"
        )
    models = model_cli.load_models(declared, options, others=BUILT_IN.values())
    how = {name: getattr(options, name) for name in ("resamples", "chains", "draws", "seed")}
    how["method"] = choose_method(options.method, models)
    saved = [*rational, *learned, *(model.name for model in models)]
    endings = ["model.json", *["draws.csv", "nc"] * (how["method"] == "posterior")]
    planned = [
        PER_TRIAL,
        trials_file("fit"),
        *(f"{name}.{ending}" for name in saved for ending in endings),
    ]
    with model_cli.start(options, models, "fit", [*TABLES, "weights"], planned) as job:
        result, run = None, how | {"folds": options.folds, "jobs": options.jobs}
        if models:
            result = fit_models(job.corpus, models, by=options.by or "condition", **run)
        elif rational:
            result = fit_speakers(job.corpus, rational, by=options.by or (), **run)
        tables, files = _outputs(result, job.corpus.synthetic) if result else ({}, {})
        counts = dict(result.counts) if result else {"read": len(job.corpus)}
        if learned:
            speakers: dict[str, Any] = {name: LEARNED[name]().fit(job.corpus) for name in learned}
            files |= {f"{name}.model.json": model_json(own) for name, own in speakers.items()}
            weights = {name: speaker.weights() for name, speaker in speakers.items()}
            tables["weights"] = pd.concat(weights, names=["model"]).reset_index("model")
            counts["used by learned speakers"] = len(job.corpus.usable())
        files[trials_file("fit")] = json.dumps(saved_trials(job.corpus))
        record = {"models": saved, **how} | corpus_cli.recorded(options, SETTINGS, job)
        job.runs["fit"] = corpus_cli.Run(record, counts, tables, files)

        corpus_cli.print_findings(findings.fit(tables), counts)
        if result:
            _print(result)
        if learned:
            print(f"\nweights.csv has the {len(tables['weights']):,} learned weights.")


def _outputs(
    result: FitResult, synthetic: bool
) -> tuple[dict[str, pd.DataFrame], dict[str, Content]]:
    tables = {name: getattr(result, name) for name in TABLES if len(getattr(result, name))}
    files: dict[str, Content] = {PER_TRIAL: result.trial_likelihoods}
    files |= {f"{name}.model.json": model_json(model) for name, model in result.models.items()}
    for name, draws in result.draws.items():
        files |= {f"{name}.draws.csv": draws, f"{name}.nc": netcdf(draws, synthetic)}
    return tables, files


def _print(result: FitResult) -> None:
    for fit in result.fits.itertuples():
        if getattr(fit, "unreliable_left_out", 0) and len(result.held_out_pairs):
            print(
                f"{fit.model}: leave-one-out is unreliable for {fit.unreliable_left_out} trial(s)"
            )
    shown = result.parameters
    if len(shown) > ROWS_PRINTED:
        is_general = ~shown["parameter"].str.contains("[", regex=False) & (
            shown.get("attribute", "") == ""
        )
        shown = shown[is_general].head(ROWS_PRINTED)
    if len(shown):
        corpus_cli.print_table(shown.loc[:, (shown.notna() & (shown != "")).any()])
    if len(shown) < len(result.parameters):
        print(f"parameters.csv has {len(result.parameters) - len(shown):,} more.")


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
