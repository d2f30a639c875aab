"""Set each model figure printed in the two papers beside the computed one.

The exit code is 1 if a figure that should agree does not.
"""

import textwrap
from collections.abc import Sequence

from pipeline import cli, corpus_cli
from pipeline.experiments.papers import DIFFERS, FAILS, reproduce_papers
from pipeline.trials.reading import is_tuna, read_corpus


def main(arguments: Sequence[str]) -> int:
    parser = cli.make_parser("reproduce", __doc__, "--corpus corpus")
    parser.add_argument(
        "--corpus",
        metavar="PATH",
        help="TUNA, for the figures of section 4 (default: $TUNA_CORPUS, else corpus/)",
    )
    source = corpus_cli.find_corpus(parser.parse_args(arguments).corpus)
    corpus = None if source is None else read_corpus(source)
    table = reproduce_papers(corpus)

    reasons = list(dict.fromkeys(table.loc[table["status"] == DIFFERS, "reason"]))
    line = "{:<26}{:<50}{:>8}{:>10}{:>12}  {}".format
    print(line("place", "figure", "printed", "computed", "difference", "").rstrip())
    for row in table.itertuples():
        mark = f" [{reasons.index(row.reason) + 1}]" if row.status == DIFFERS else ""
        numbers = f"{row.computed:.3f}", f"{row.difference:+z.3f}"
        print(line(row.place, row.what, row.printed, *numbers, row.status + mark))
    print()
    for number, reason in enumerate(reasons, start=1):
        print(textwrap.fill(f"[{number}] {reason}", 100, subsequent_indent="    "))
    print("\n" + "; ".join(f"{s}: {n}" for s, n in table["status"].value_counts().items()))
    if corpus is None or not is_tuna(corpus):
        print("Section 4 was skipped: it needs the TUNA corpus (python -m pipeline.download).")
    return int((table["status"] == FAILS).any())


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
