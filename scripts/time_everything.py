"""Time every command and main library call, cold and warm, at three sizes, with peak memory.

The inputs are synthetic. A cold time is a first call in a new process, imports included; a warm
time is the same call again. Each measurement is a process of its own. Needs Linux or macOS.
"""

import argparse
import contextlib
import io
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

USUAL_TRIALS = 780
LONGEST_REPEATED = 20.0  # seconds; a longer job's warm time tells nothing new

COMMANDS = {
    "download": "download --from c.zip --to fetched",
    "evaluate, XML": "evaluate --corpus xml --out out",
    "evaluate, XML, no figures": "evaluate --corpus xml --out out --no-figures",
    "evaluate, table, no figures": "evaluate --corpus c.csv --out out --no-figures",
    "figures": "figures out",
    "report": "report out",
    "export": "export --corpus c.csv --out exported",
    "benchmark, basic": "benchmark --corpus c.csv --out board --models basic",
    "benchmark, learned": "benchmark --corpus c.csv --out board --models learned",
    "fit, IP, no intervals": "fit --corpus c.csv --out fitted --model IP --resamples 0",
    "solve": "solve game.toml",
    "reproduce": "reproduce --corpus c.csv",
}
CALLS = ("read_corpus", "two_word_experiment", "sensitivity", "LearnedSpeaker", "Game")


def game_settings(scale: int) -> dict[str, Any]:
    """Seven referents, and 50 utterances at the usual size."""
    words = [f"w{n}" for n in range(15 * scale)]
    pairs = [f"{words[n % len(words)]} {words[n // 3]}" for n in range(1, 40 * scale)]
    return {
        "utterances": list(dict.fromkeys(words[: 11 * scale] + pairs)),
        "referents": {f"r{n}": words[n % 3 :: 1 + n // 2] for n in range(7)},
    }


def prepare(scale: int) -> None:
    from pipeline import sample_corpus, trial_table
    from pipeline.trials.exporting import xml_documents

    corpus = sample_corpus(USUAL_TRIALS * scale, seed=scale)
    trial_table(corpus).to_csv("c.csv", index=False)
    Path("xml").mkdir()
    for name, data in xml_documents(corpus):
        Path(f"xml/{name}.xml").write_bytes(data)
    shutil.make_archive("c", "zip", "xml")
    game = game_settings(scale)
    lines = [f"{name} = {json.dumps(words)}" for name, words in game["referents"].items()]
    head = f"utterances = {json.dumps(game['utterances'])}\n[referents]\n"
    Path("game.toml").write_text(head + "\n".join(lines))


def job_for(name: str, scale: int) -> Callable[[], object]:
    import pipeline
    from pipeline.__main__ import dispatch

    if name in COMMANDS:
        return partial(dispatch, COMMANDS[name].split())
    if name == "read_corpus":
        return partial(pipeline.read_corpus, "c.csv")
    if name == "Game":
        settings = game_settings(scale)
        return lambda: ((g := pipeline.Game(**settings)).global_speaker(), g.incremental_speaker())
    corpus = pipeline.sample_corpus(USUAL_TRIALS * scale, seed=scale)
    if name == "LearnedSpeaker":
        return lambda: pipeline.LearnedSpeaker().fit(corpus).describe(corpus)
    return partial(getattr(pipeline, name), corpus)


def measure(name: str, scale: int) -> str:
    start = time.perf_counter()
    from pipeline import PipelineError

    with contextlib.redirect_stdout(io.StringIO()):
        job = job_for(name, scale)
        try:
            job()
        except PipelineError as error:
            if "over the limit" not in str(error):
                raise
            return "over the limit"
        cold, start = time.perf_counter() - start, time.perf_counter()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        if cold < LONGEST_REPEATED:
            job()
    warm = f"{time.perf_counter() - start:.3g}" if cold < LONGEST_REPEATED else "-"
    return f"{cold:.3g} / {warm} s, {peak / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10, 100])
    parser.add_argument("--only", nargs="+", default=[*COMMANDS, *CALLS], metavar="ROW")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        [scale] = options.scales
        if options.child == "prepare":
            prepare(scale)
        else:
            print(measure(options.child, scale))
        return
    cells: dict[str, list[str]] = {name: [] for name in options.only}
    for scale in options.scales:
        with tempfile.TemporaryDirectory() as folder:
            child = [sys.executable, os.path.abspath(__file__), "--scales", str(scale), "--child"]
            subprocess.check_output([*child, "prepare"], cwd=folder)
            for name, row in cells.items():
                row.append(subprocess.check_output([*child, name], cwd=folder, text=True).strip())
                print(f"{name}, {scale}x: {row[-1]}", file=sys.stderr)
    print("| | " + " | ".join(f"{USUAL_TRIALS * scale:,} trials" for scale in options.scales), "|")
    print("| --- " * (len(options.scales) + 1) + "|")
    for name, row in cells.items():
        print(f"| {name if name in COMMANDS else f'`{name}`'} | {' | '.join(row)} |")


if __name__ == "__main__":
    main()
