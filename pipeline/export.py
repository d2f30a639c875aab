"""Write the trials as a trial table (trials.csv) and as JSON Lines (trials.jsonl)."""

import json
from collections.abc import Sequence

from pipeline import cli, corpus_cli
from pipeline.trials.exporting import records, trial_table


def main(arguments: Sequence[str]) -> None:
    parser = cli.make_parser("export", __doc__, "--no-descriptions --out for-my-model")
    corpus_cli.add_corpus_options(parser, figures=False)
    parser.add_argument(
        "--no-descriptions",
        action="store_true",
        help="leave out what people said, for a system that will be scored on these trials",
    )
    options = parser.parse_args(arguments)
    with corpus_cli.start(options, ["export"], [], ["trials.csv", "trials.jsonl"]) as job:
        corpus = job.corpus.without_descriptions() if options.no_descriptions else job.corpus
        lines = "".join(json.dumps(trial, ensure_ascii=False) + "\n" for trial in records(corpus))
        files = {"trials.csv": trial_table(corpus), "trials.jsonl": lines}
        settings = {"descriptions": not options.no_descriptions}
        job.runs["export"] = corpus_cli.Run(settings, {"read": len(corpus)}, {}, files)


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
