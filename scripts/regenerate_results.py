"""Regenerate the results under results/, or check that the main ones are current.

Those under results/more/ need TUNA too. Some also need other people's data, in a folder that
results/README.md describes.
"""

import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from pipeline import PipelineError, cli, corpus_cli, open_results, read_corpus
from pipeline.__main__ import dispatch
from pipeline.errors import choice, refuse
from pipeline.fitting.uncertainty import UNIDENTIFIED
from pipeline.trials.reading import is_tuna

RESULTS = Path(__file__).resolve().parent.parent / "results"
CHECKED = ("evaluate --sensitivity", "benchmark --repeats 5", "fit")
# A network's training magnifies the differences between processors, so these are not checked.
TEXT = tuple(f"benchmark --task {task}" for task in ("listen", "say", "annotate"))
THEIR_FOLDS = (
    "benchmark --folds {data}/monroe_potts_2015/folds.csv "
    "--predictions {data}/monroe_potts_2015/predictions.csv --models learned"
)
LEARNED = "--models learned,incremental-algorithm,incremental-algorithm-untuned"
MORE = {
    "any-length": ["evaluate --max-words any"],
    "fitted": [
        "benchmark --repeats 3 --models GP-graded,IP-graded,GP-attested-fitted,IP-attested-fitted"
    ],
    "ablation": ["benchmark --repeats 3 --models ablation"],
    "by-scene": [
        "benchmark --folds scene --repeats 5 --models ablation,incremental-algorithm",
        "benchmark --folds scene --task listen",
    ],
    "by-trial": ["benchmark --folds trial --task say --models global,global-adaptive"],
    "van-deemter": ["benchmark --subset van-deemter --models incremental-algorithm,full-brevity"],
    "monroe-potts": [THEIR_FOLDS + ",learned-adaptive"],
    "monroe-potts-probable": [THEIR_FOLDS + " --decoding probable"],
    "degen": ["benchmark --corpus {data}/degen_2020/trials.csv --repeats 3 " + LEARNED],
    "b5-ref": ["benchmark --corpus {data}/b5_ref/trials.csv --models GP,IP,GP-grammar,IP-grammar"],
    "b5-ref-by-scene": [
        "benchmark --corpus {data}/b5_ref/trials.csv --folds scene --repeats 3 " + LEARNED
    ],
    "colors": [
        "benchmark --task listen --corpus {data}/colors_in_context/train.csv "
        "--test {data}/colors_in_context/dev.csv "
        "--predictions {data}/colors_in_context/monroe_2017_dev.csv"
    ],
}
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


def run(line: str, tuna: str | Path, data: str | None, *out: str) -> None:
    if "{data}" in line and data is None:
        print(f"Passed over, since it needs --data: {line}")
        return
    command, *rest = (part.format(data=data) for part in line.split())
    start = time.perf_counter()
    dispatch([command, "--corpus", str(tuna), *rest, "--out", *out])
    print(f"{time.perf_counter() - start:.0f} s: {line}\n")


def main(arguments: Sequence[str]) -> None:
    parser = cli.Parser(description=__doc__)
    parts = ("main", "text", *MORE)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--corpus", metavar="PATH", help="(default: $TUNA_CORPUS, else corpus/)")
    parser.add_argument("--data", metavar="FOLDER", help="other people's data")
    parser.add_argument("--check", action="store_true", help="compare the tables; write nothing")
    options = parser.parse_args(arguments)
    source = corpus_cli.find_corpus(options.corpus)
    if source is None or not is_tuna(read_corpus(source)):
        raise PipelineError("results/ is of the TUNA corpus; run `python -m pipeline.download`")
    if options.check:
        with tempfile.TemporaryDirectory() as scratch:
            for line in CHECKED:
                run(line, source, None, scratch, "--no-figures")
            refuse(list(differences(Path(scratch))))
        print("results/ is current.")
        return
    for part in [choice(name, parts, "part") for name in options.parts or parts]:
        out = [str(RESULTS / "more" / part), "--no-figures"] if part in MORE else [str(RESULTS)]
        for line in {"main": CHECKED, "text": TEXT, **MORE}[part]:
            run(line, source, options.data, *out)


if __name__ == "__main__":
    raise SystemExit(cli.run(main))
