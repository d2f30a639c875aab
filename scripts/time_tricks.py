"""Time a command with and without each piece of code that exists for speed alone."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from time_at_scale import many_nouns, own_model

RUNS = 5
# For each: a command, and the statement that turns the trick off. A worker would not hear of it.
TRICKS = {
    "rsa/shared_tree.py": (
        "evaluate --sensitivity --corpus few-words.csv --jobs 1",
        "import pipeline.experiments.target_speakers as m; m.SHORT_INVENTORY = 0",
    ),
    "speakers/block_sizes.py": (
        "fit --model IP --resamples 0 --jobs 1",
        "import pipeline.speakers.utterances as m; m.round_up = lambda blocks: None",
    ),
    "models/renumbering.py": (
        "fit --model own.toml --corpus nouns.csv --jobs 1",
        "import pipeline.models.layout as m; m.Layout._interchangeable = lambda self: []",
    ),
    "fitting/one_thread.py": (
        "fit --jobs 2",
        "import pipeline.fitting.one_thread as m; m.use_one_thread = None",
    ),
}


def seconds(command: str, statement: str, folder: str) -> float:
    program = f"{statement}\nfrom pipeline.__main__ import main\nraise SystemExit(main())"
    line = [sys.executable, "-c", program, *command.split()]
    start = time.perf_counter()
    subprocess.run(line, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    print("| code | command | with | without | saved |", "| --- " * 5 + "|", sep="\n")
    with tempfile.TemporaryDirectory() as folder:
        (nouns := many_nouns(7_800)).to_csv(Path(folder, "nouns.csv"), index=False)
        Path(folder, "own.toml").write_text(own_model(nouns))
        few_words = many_nouns(78_000, nouns=3, values_each=2, mentioned={"a": 0.6, "b": 0.35})
        few_words.to_csv(Path(folder, "few-words.csv"), index=False)
        for trick, (command, off) in TRICKS.items():
            times = [[seconds(command, own, folder) for own in ("", off)] for _ in range(RUNS)]
            on, without = map(min, zip(*times))
            figures = f"{on:.1f} s | {without:.1f} s | {1 - on / without:.0%}"
            print(f"| `{trick}` | `{command}` | {figures} |", flush=True)


if __name__ == "__main__":
    main()
