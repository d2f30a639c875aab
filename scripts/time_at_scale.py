"""Time commands at 7,800 and 78,000 synthetic trials, with the memory of all their processes.

One table is the sample. The other has 500 nouns and 12 values an attribute, so that few of its
utterances are true of anything in a scene.
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from pipeline import read_corpus, sample_corpus, trial_table

SIZES = (7_800, 78_000)
OBJECTS, NOUNS, VALUES, TRIALS_A_SPEAKER = 7, 500, 12, 13
MENTIONED = {"a": 0.6, "b": 0.35, "c": 0.2, "d": 0.1, "e": 0.05}
COMMANDS = (
    *("evaluate --max-words any", "evaluate --sensitivity", "evaluate"),
    *("benchmark", "fit", "export", "figures", "report"),
    *("fit --model own.toml", "predict", "simulate"),
)
NEED_TEXT = ("annotate", *(f"benchmark --task {task}" for task in ("annotate", "listen", "say")))
OF_A_FOLDER = ("figures", "report")  # they work on what the commands before them wrote
OWN_MODEL = """agent = "incremental speaker"
utterances = ["type", "{adjective} type"]
ignore = {ignored}
skip_impossible = true
reliability = "trust"
word_cost = "price"
parameters = {{ alpha = [0, 20], trust = [0.5, 1], price = [0, 2] }}
"""


def many_nouns(
    trials: int,
    nouns: int = NOUNS,
    values_each: int = VALUES,
    mentioned: Mapping[str, float] = MENTIONED,
) -> pd.DataFrame:
    rng, rows = np.random.default_rng(0), trials * OBJECTS
    values = {name: rng.integers(values_each, size=rows) for name in mentioned}
    noun = rng.integers(nouns, size=rows)
    values["type"] = np.where(rng.random(rows) < 0.4, noun[::OBJECTS].repeat(OBJECTS), noun)
    said = rng.random((trials, len(mentioned))) < list(mentioned.values())
    descriptions = np.full(rows, "", object)
    descriptions[::OBJECTS] = [" ".join([*np.array([*mentioned])[own], "type"]) for own in said]
    trial, position = np.divmod(np.arange(rows), OBJECTS)
    table = {
        "trial": [f"synthetic-{n}" for n in trial],
        "speaker": trial // TRIALS_A_SPEAKER,
        "target": (position == 0) * 1,
        "description": descriptions,
    }
    return pd.DataFrame(table | {name: [f"{name}{v}" for v in own] for name, own in values.items()})


def own_model(table: pd.DataFrame) -> str:
    names = list(read_corpus(table).attributes)
    adjective = "a" if "a" in names else "orientation"
    return OWN_MODEL.format(adjective=adjective, ignored=sorted({*names} - {adjective, "type"}))


def measure(command: str, trials: Path) -> tuple[float, int]:
    """Seconds, and the most bytes held at once."""
    out = str(trials.with_suffix(""))
    where = [out] if command in OF_A_FOLDER else ["--corpus", str(trials), "--out", out]
    if command in ("predict", "simulate"):
        where += ["--model", f"{out}/own.model.json"]
    if command == "annotate":
        where = ["--corpus", f"{out}-half.csv", "--out", f"{out}-half"]
    start, peak = time.perf_counter(), 0
    line = [sys.executable, "-m", "pipeline", *command.split(), *where]
    run = psutil.Popen(line, stdout=subprocess.DEVNULL, cwd=trials.parent)
    while run.poll() is None:
        with contextlib.suppress(psutil.Error):  # a worker may end while it is counted
            peak = max(peak, sum(p.memory_info().rss for p in [run, *run.children(True)]))
        time.sleep(0.1)
    if run.poll():
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, peak


def main() -> None:
    makers = {"sample": lambda n: trial_table(sample_corpus(n)), "500 nouns": many_nouns}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", default=[*COMMANDS, *NEED_TEXT])
    parser.add_argument("--sizes", type=int, nargs=2, default=SIZES)
    parser.add_argument("--tables", choices=makers, nargs="+", default=list(makers))
    options = parser.parse_args()
    print("| command | trials | {:,} | {:,} | ratio | memory |".format(*options.sizes))
    print("| --- " * 6 + "|")
    for kind in options.tables:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{size}.csv") for size in options.sizes]
            for size, path in zip(options.sizes, paths):
                (table := makers[kind](size)).to_csv(path, index=False)
                table.loc[len(table) // 2 :, "description"] = ""
                table.to_csv(path.with_stem(f"{size}-half"), index=False)
            Path(folder, "own.toml").write_text(own_model(table))
            for command in (
                own for own in options.commands if own not in NEED_TEXT or "text" in table
            ):
                (small, _), (large, peak) = (measure(command, path) for path in paths)
                figures = (
                    f"{small:.1f} s | {large:.1f} s | {large / small:.1f} | {peak / 1e6:,.0f} MB"
                )
                print(f"| `{command}` | {kind} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
