"""Fill in each missing description from its text, and write the trial table (trials.csv)."""

from collections.abc import Sequence

import pandas as pd

from pipeline import cli, corpus_cli, text_cli
from pipeline.experiments.annotating import fill_descriptions
from pipeline.trials.corpus import LABEL_CONFIDENCE, LABELLED_BY

DOUBTFUL = 0.7


def main(arguments: Sequence[str]) -> None:
    parser = cli.make_parser("annotate", __doc__, "--corpus responses.csv --out annotated")
    corpus_cli.add_corpus_options(parser, figures=False)
    text_cli.add_unit_option(parser.add_argument)
    options = parser.parse_args(arguments)
    with corpus_cli.start(options, ["annotate"], [], ["trials.csv"]) as job:
        corpus, table = job.corpus, fill_descriptions(job.corpus, options.unit)
        blank = corpus.select(corpus.lengths() == 0)
        new = table[table["trial"].isin(blank.column("trial"))]
        confidence = pd.to_numeric(new[LABEL_CONFIDENCE], errors="coerce").dropna()
        before = int(corpus.model_labelled().sum())
        counts = {
            "read": len(corpus),
            "with a given description": len(corpus.described()) - before,
            "model-labelled before": before,
            "model-labelled now": len(confidence),
            "left blank, plural or without text": len(blank) - len(confidence),
        }
        job.runs["annotate"] = corpus_cli.Run(
            {"unit": options.unit}, counts, {}, {"trials.csv": table}
        )
        corpus_cli.print_findings([], counts)
        if len(confidence):
            print(
                f"{(confidence < DOUBTFUL).sum():,} have a {LABEL_CONFIDENCE} below {DOUBTFUL}. "
                f"Review those first, and clear {LABELLED_BY} on each that you have checked."
            )


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
