"""Regenerate everything under results/ from the TUNA corpus, or check that it is current."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from pipeline import PipelineError, cli, corpus_cli, open_results, read_corpus
from pipeline.__main__ import dispatch
from pipeline.errors import refuse
from pipeline.fitting.uncertainty import UNIDENTIFIED
from pipeline.trials.reading import is_tuna

RESULTS = Path(__file__).resolve().parent.parent / "results"
RUNS = {"evaluate": ["--sensitivity"], "benchmark": [], "fit": []}
# Where an optimiser stops depends a little on the processor's arithmetic.
TOLERANCES = {"evaluate": 1e-9, "sensitivity": 1e-9, "benchmark": 5e-3, "fit": 2e-2}


def differences(fresh: Path) -> Iterator[str]:
    committed, computed = open_results(RESULTS), open_results(fresh)
    for command, tolerance in TOLERANCES.items():
        saved = committed.tables(command)
        for name, table in computed.tables(command).items():
            pair = [saved.get(name, pd.DataFrame()), table]
            if name == "parameters":  # along a flat direction, any estimate is as good
                pair = [rows[rows["note"] != UNIDENTIFIED] for rows in pair]
            try:
                pd.testing.assert_frame_equal(pair[0], pair[1], rtol=tolerance, atol=tolerance)
            except AssertionError as error:
                yield f"results/{name}.csv is out of date: {str(error)[:300]}"


def main(arguments: Sequence[str]) -> None:
    parser = cli.Parser(description=__doc__)
    parser.add_argument("--corpus", metavar="PATH", help="(default: $TUNA_CORPUS, else corpus/)")
    parser.add_argument("--check", action="store_true", help="compare the tables; write nothing")
    options = parser.parse_args(arguments)
    source = corpus_cli.find_corpus(options.corpus)
    if source is None or not is_tuna(read_corpus(source)):
        raise PipelineError("results/ is of the TUNA corpus; run `python -m pipeline.download`")
    with tempfile.TemporaryDirectory() as scratch:
        out = [scratch, "--no-figures"] if options.check else [str(RESULTS)]
        for command, extra in RUNS.items():
            dispatch([command, "--corpus", str(source), *extra, "--out", *out])
        if options.check:
            refuse(list(differences(Path(scratch))))
            print("results/ is current.")


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
