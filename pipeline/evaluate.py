"""Run the two-word experiment: the optimal utterances of the global and incremental speakers."""

import argparse
import json
import textwrap
from collections.abc import Sequence
from dataclasses import asdict

from pipeline import cli, corpus_cli
from pipeline.errors import PipelineError
from pipeline.experiments import printed
from pipeline.experiments.explorer import EXPLORER_FILE, saved_trials
from pipeline.experiments.sensitivity import sensitivity
from pipeline.experiments.two_word import Settings, two_word_experiment
from pipeline.reporting import findings
from pipeline.speakers.inventory import ORDERS

TABLES = ("summary", "lengths", "probabilities")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = cli.make_parser("evaluate", __doc__, "--max-words 3 --order any --out three-words")
    corpus_cli.add_corpus_options(parser)
    add = parser.add_argument
    add("--download", action="store_true", help="first fetch TUNA into corpus/")
    add(
        "--max-words",
        type=lambda text: None if text == "any" else cli.whole_number(1)(text),
        default=Settings.max_words,
        metavar="N",
        help="use descriptions of at most N words, or `any` (default: %(default)s)",
    )
    add("--order", choices=ORDERS, default=Settings.order, help="(default: %(default)s)")
    for name in ("word_cost", "stop_cost", "alpha"):
        option, default = "--" + name.replace("_", "-"), getattr(Settings, name)
        add(option, type=float, default=default, metavar="X", help="(default: %(default)s)")
    add("--sensitivity", action="store_true", help="also repeat it over a grid of settings")
    return parser.parse_args(arguments)


def main(arguments: Sequence[str]) -> None:
    options = parse(arguments)
    settings = Settings(**{name: getattr(options, name) for name in asdict(Settings())})
    if options.download:
        if options.corpus is not None:
            raise PipelineError("--download and --corpus each name a corpus; give one")
        from pipeline.download import fetch

        fetch(corpus_cli.CORPUS_FOLDER)
        options.corpus = str(corpus_cli.CORPUS_FOLDER)
    # The sweep ignores the other settings, so it is a run of its own.
    sweep = ["sensitivity"] * options.sensitivity
    planned = ["evaluate", *sweep], [*TABLES, *sweep], ["optima.csv", EXPLORER_FILE]
    with corpus_cli.start(options, *planned) as job:
        result = two_word_experiment(job.corpus, settings, options.jobs)
        tables = {name: getattr(result, name) for name in TABLES}
        swept = sensitivity(job.corpus, jobs=options.jobs) if options.sensitivity else None
        explorer = json.dumps(saved_trials(job.corpus) | {"inventories": result.inventories})
        per_trial = {"optima.csv": result.optima, EXPLORER_FILE: explorer}
        job.runs["evaluate"] = corpus_cli.Run(asdict(settings), result.counts, tables, per_trial)
        if swept is not None:
            counts = {"read": len(job.corpus)}
            job.runs["sensitivity"] = corpus_cli.Run({}, counts, {"sensitivity": swept}, {})

        corpus_cli.print_findings(findings.two_word(tables), result.counts)
        if job.about_corpus["tuna"] and printed.are_the_papers(asdict(settings)):
            corpus_cli.print_table(printed.beside_two_word_optima(result.summary))
            reason = f"The counts differ from the paper's. {printed.TWO_WORD_OPTIMA_REASON}"
            print("", textwrap.fill(reason, 100), sep="\n")
        elif findings.has_two_word_question(tables):
            corpus_cli.print_table(result.summary)
        if swept is not None:
            lengths = swept.pivot_table("mean_length", [*asdict(settings), "domain"], "model")
            longer = (lengths["IP"] > lengths["GP"] + 1e-9).sum()
            print(f"\nIP's optima are longer in {longer} of {len(lengths)} settings and domains.")


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
