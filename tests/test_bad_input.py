import random
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_tables import CLEAN
from test_xml import TRIAL

from pipeline import PipelineError, Settings, limits, load_game, read_corpus, two_word_experiment
from pipeline.games.files import EXAMPLES
from pipeline.solve import tables

pytestmark = pytest.mark.filterwarnings("ignore::pipeline.UndefinedWarning")

SPLINTERS = [*'",;\t\n<>&=[]{}:!-.0\0 ', "nan", "inf", "1e999", "true", "[]", "{}", '""', "猫"]


def mutated(data, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        lines = data.splitlines(keepends=True) or [b""]
        line = rng.randrange(len(lines))
        key, equals, _ = lines[line].partition(b"=")
        splinter = rng.choice(SPLINTERS).encode()
        data = rng.choice(
            [
                data[:at] + data[at + rng.randint(1, 9) :],
                data[:at] + rng.choice([splinter, b"\xff"]) + data[at:],
                data[:at],
                b"".join(lines[:line] + lines[line + 1 :]),
                b"".join(lines[: line + 1] + lines[line:]),
                b"".join([*lines[:line], key, equals, splinter, b"\n", *lines[line + 1 :]]),
            ]
        )
    return data


def evaluate(path):
    return two_word_experiment(read_corpus(path), Settings(None))


def solve(path):
    return list(tables(load_game(path)))


SEEDS = {"t.xml": (TRIAL.encode(), evaluate), "t.csv": (CLEAN.encode(), evaluate)} | {
    f"{name}.toml": ((EXAMPLES / f"{name}.toml").read_bytes(), solve)
    for name in ("tall-cup", "figure3", "pins", "scope-positive")
}


@pytest.mark.parametrize("name", SEEDS)
def test_a_mutated_file_gives_a_result_or_the_packages_error(name):
    (data, use), rng, outcomes = SEEDS[name], random.Random(name), Counter()
    for _ in range(300):
        Path(name).write_bytes(mutated(data, rng))
        try:
            use(name)
            outcomes["result"] += 1
        except PipelineError:
            outcomes["error"] += 1
    assert min(outcomes["result"], outcomes["error"]) >= 10


@pytest.mark.parametrize(
    ("name", "limit", "use"),
    [
        ("big.csv", limits.TABLE_BYTES, read_corpus),
        ("big.xml", limits.XML_BYTES, read_corpus),
        ("big.zip", limits.ARCHIVE_BYTES, read_corpus),
        ("big.toml", limits.GAME_FILE_BYTES, load_game),
    ],
)
def test_a_file_over_its_limit(name, limit, use):
    with open(name, "wb") as file:
        file.truncate(limit + 1)
    with pytest.raises(PipelineError, match=f"{name}: bytes: .* over the limit"):
        use(name)


def test_other_limits(monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_UNPACKED_BYTES", 10_000)
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.xml", " " * 20_000)
    with pytest.raises(PipelineError, match="unpacked bytes"):
        read_corpus("a.zip")
    with pytest.raises(PipelineError, match="objects in trial 't': 1,001"):
        read_corpus(pd.DataFrame({"trial": "t", "target": 1, "a": range(1001)}))
    Path("t.csv").write_text("trial,target,a\n" + "t,1,x\n" * 5000 + 'never read,"')
    with pytest.raises(PipelineError, match="objects in trial 't'"):
        read_corpus("t.csv")
    wordy = dict.fromkeys("abcdefghijklmnopqrst", "v")
    corpus = read_corpus(
        pd.DataFrame([{"trial": 1, "target": 1, "description": " ".join(wordy), **wordy}])
    )
    with pytest.raises(PipelineError, match="utterances to list"):
        two_word_experiment(corpus, Settings(None, "any"))


def wide_table(trials, seed=0):
    """Synthetic: 25 attributes, 2 to 80 objects, missing values, and no attribute of TUNA's."""
    rng, rows = np.random.default_rng(seed), []
    names = ["名词", *(f"trait {n}" for n in range(24))]
    for trial in range(trials):
        for index in range(2 + trial * 78 // (trials - 1)):
            row = {name: f"v {rng.integers(2 + n % 4)}" for n, name in enumerate(names)}
            del row[rng.choice(names[1:])]
            said = [name for n, name in enumerate(row) if not n or rng.random() < 1 / (2 + n)]
            labels = {"trial": f"synthetic-{trial}", "speaker": trial % 7, "target": int(not index)}
            rows.append(labels | row | {"description": " ".join(said) * (not index and trial != 3)})
    return pd.DataFrame(rows)


def test_every_command_runs_on_a_wide_ragged_table(command):
    wide_table(21).to_csv("wide.csv", index=False)
    shared = ["--corpus", "wide.csv", "--out", "out", "--no-figures", "--jobs", 1]
    assert "1 predicted only" in command("evaluate", *shared, "--max-words", "any")
    Path("folds.csv").write_text(
        "trial,fold\n" + "".join(f"synthetic-{n},{n % 2}\n" for n in range(21))
    )
    shared += ["--folds", "folds.csv"]
    command("benchmark", *shared, "--noun", "名词", "--models", "basic,IP-fitted,learned")
    command("fit", *shared, "--model", "GP", "--resamples", 0)
    board = pd.read_csv("out/leaderboard.csv").set_index("model")
    assert (board["trials"] == 20).all()
    assert board["dice"].drop("humans").between(0.01, 1).all()
    assert (pd.read_csv("out/predictions.csv")["trial"] == "synthetic-3").sum() >= 14
