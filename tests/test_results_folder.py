import errno
import os
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from matplotlib import font_manager

from pipeline import PipelineError, load_game, open_results
from pipeline.drawing.style import render
from pipeline.games.game import Game
from pipeline.reporting.saving import save_runs

CORPUS = {"name": "c", "synthetic": False, "tuna": False, "fingerprint": "1"}


def save(files, command="evaluate", corpus=CORPUS, **settings):
    return save_runs(Path("out"), corpus, {command: ({"tables": [], "settings": settings}, files)})


def contents(folder="out"):
    return {
        p.name: p.read_text() for p in Path(folder).iterdir() if p.is_file() and p.suffix != ".json"
    }


def test_a_run_replaces_its_own_files_and_no_others():
    save({"a": "1", "stale": "1"})
    save({"board": "1"}, "benchmark")
    save({"page": "1"}, "report")
    Path("out/mine").write_text("mine")
    inode = os.stat("out").st_ino
    save({"a": "2"})
    assert (os.stat("out").st_ino, os.listdir()) == (inode, ["out"])
    assert contents() == {"a": "2", "board": "1", "mine": "mine"}
    with pytest.raises(PipelineError, match="mine would be overwritten"):
        save({"mine": "3"})
    with pytest.raises(PipelineError, match="results of benchmark on other trials"):
        save({"a": "3"}, corpus=CORPUS | {"fingerprint": "2"})
    assert contents() == {"a": "2", "board": "1", "mine": "mine"}


@pytest.mark.parametrize(
    ("manifest", "message"),
    [("[]", "another program's"), ('{"format": "tuna-rsa results", "format_version": 9}', "later")],
)
def test_a_manifest_that_is_not_ours_is_left_alone(manifest, message):
    Path("out").mkdir()
    Path("out/run.json").write_text(manifest)
    with pytest.raises(PipelineError, match=message):
        save({"a": "1"})
    assert os.listdir("out") == ["run.json"]


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()])
def test_a_full_disk_or_an_interrupt_leaves_the_earlier_run(monkeypatch, failure):
    def fail(_):
        raise failure

    save({"a": "1", "b": "1"})
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((PipelineError, KeyboardInterrupt)):
        save({"a": "2", "b": "2"})
    assert contents() == {"a": "1", "b": "1"}
    assert len(os.listdir("out")) == 3


def test_what_a_run_replaces_is_kept_unless_it_is_an_unedited_repeat():
    assert save({"a": "1", "b": "1"}, alpha=1) is None
    assert save({"a": "1", "b": "1"}, alpha=1) is None
    Path("out/b").write_text("edited")
    assert contents(save({"a": "1", "b": "1"}, alpha=1)) == {"b": "edited"}
    assert contents(save({"a": "2", "b": "1"}, alpha=1)) == {"a": "1", "b": "1"}
    other_settings = save({"a": "2"}, alpha=2)
    assert contents(other_settings) == {"a": "2", "b": "1"}
    assert open_results(other_settings).runs["evaluate"]["settings"] == {"alpha": 1}
    other_trials = save({"a": "2"}, corpus=CORPUS | {"fingerprint": "2"}, alpha=2)
    assert open_results(other_trials).corpus == CORPUS
    assert len(os.listdir("out/replaced")) == 4


def test_commands_say_where_they_keep_earlier_work(command):
    quick = ["--out", "out", "--no-figures", "--models"]
    assert "kept" not in command("benchmark", *quick, "greedy")
    assert "kept" not in command("benchmark", *quick, "greedy")
    Path("out/leaderboard.tex").write_text("mine")
    kept = command("benchmark", *quick, "greedy").partition("is kept in ")[2].splitlines()[0]
    assert contents(kept) == {"leaderboard.tex": "mine"}
    command("report", "out")
    Path("out/report.html").write_text("my page")
    kept = command("report", "out").partition("is kept in ")[2].strip()
    assert contents(kept) == {"report.html": "my page"}


def test_a_run_never_writes_over_its_input_and_checks_before_it_computes(command, monkeypatch):
    command("export", "--out", "out")
    command("benchmark", "--models", "greedy", "--out", "out", "--no-figures")
    Path("out/lengths.png").write_text("mine")
    Path("file").write_text("")
    before = contents()
    monkeypatch.setattr("pipeline.evaluate.two_word_experiment", None)
    for arguments, message in (
        ("export --corpus out/trials.csv --out out", "this run reads it"),
        ("benchmark --predictions out/predictions.csv --out out", "this run reads it"),
        ("evaluate --out out", "lengths.png would be overwritten"),
        ("evaluate --out file/under", "this is a file"),
    ):
        assert message in command(*arguments.split(), code=2)
    assert contents() == before


def test_a_tilde_is_the_home_folder(command, monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    command("export", "--out=~/x")
    command("evaluate", "--corpus=~/x/trials.csv", "--out=~/x", "--no-figures")
    command("solve", "figure1", "--tree=~/tree.svg")
    assert os.listdir() == ["home"]
    assert list(open_results("~/x").runs) == ["evaluate", "export"]


@pytest.mark.parametrize("failing", range(10))
def test_a_file_that_cannot_be_moved_leaves_the_earlier_run(monkeypatch, failing):
    calls, replace = count(), os.replace

    def fail_once(source, destination):
        if next(calls) == failing:
            raise PermissionError(errno.EACCES, "in use", str(source))
        replace(source, destination)

    save({"a": "1", "b": "1", "c": "1"})
    manifest = Path("out/run.json").read_text()
    monkeypatch.setattr(os, "replace", fail_once)
    with pytest.raises(PipelineError, match="Earlier results are unchanged"):
        save({"a": "2", "b": "2"})
    assert (contents(), Path("out/run.json").read_text()) == (dict.fromkeys("abc", "1"), manifest)
    assert not list(Path("out").glob(".*"))


def test_another_programs_files_are_never_touched():
    Path("out/theirs").mkdir(parents=True)
    written, finished = [], threading.Event()

    def write():
        while not finished.is_set():
            written.append(Path("out", "theirs" * (len(written) % 2), f"{len(written)}.txt"))
            written[-1].write_text("theirs")
            time.sleep(0.001)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for run in range(20):
            save({"a": str(run)})
    finally:
        finished.set()
        writer.join()
    assert len(written) > 2
    assert all(path.read_text() == "theirs" for path in written)


@pytest.mark.parametrize("platform", sorted({sys.platform, "win32"}))
def test_runs_into_one_folder_take_turns(monkeypatch, platform):
    monkeypatch.setattr("pipeline.reporting.atomic.sys", SimpleNamespace(platform=platform))
    names = [f"run{number}" for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: save({name: name}, name), names))
    assert contents() == {name: name for name in open_results("out").runs}
    assert sorted(contents()) == sorted(names)


KILLED_AT_STEP = """
import os, sys
from pathlib import Path
from pipeline.reporting.saving import save_runs

def die_at_the_given_step(event, _):
    if event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "open") and not next(steps, 0):
        os._exit(9)

for step in range(200):
    folder, corpus = Path(str(step)), {corpus}
    save_runs(folder, corpus, dict(evaluate=(dict(tables=[]), dict(a="old", b="old"))))
    (folder / "mine").mkdir()
    (folder / "mine" / "notes").write_text("mine")
    if not os.fork():
        steps = iter([1] * step)
        sys.addaudithook(die_at_the_given_step)
        save_runs(folder, corpus, dict(evaluate=(dict(tables=[]), dict(a="new", c="new"))))
        os._exit(0)
    if not os.wait()[1]:
        break
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_any_step_leaves_one_whole_run_and_loses_nothing():
    subprocess.run([sys.executable, "-c", KILLED_AT_STEP.format(corpus=CORPUS)], check=True)
    outcomes = []
    for folder in Path().glob("[0-9]*"):
        assert len({path.read_text() for path in folder.glob("[abc]")}) <= 1
        assert (folder / "mine" / "notes").read_text() == "mine"
        listed = open_results(folder).runs["evaluate"]["files"]
        assert listed == sorted(path.name for path in folder.glob("[abc]"))
        outcomes.append(tuple((folder / name).read_text() for name in listed))
        assert contents(next(folder.glob("replaced/*"), folder)) == {"a": "old", "b": "old"}
    assert len(outcomes) > 15
    assert set(outcomes) == {("old", "old"), ("new", "new")}


def test_text_is_no_formula_and_reads_back_unchanged():
    cells = ["+LOC", "-LOC", "=1+1", "@x", "'=kept", "007", "NA", "", "猫"]
    table = pd.DataFrame({"condition": cells, "difference": -1.5})
    save({"t.csv": table})
    lines = Path("out/t.csv").read_text(encoding="utf-8-sig").splitlines()
    assert lines[1:3] == ["'+LOC,-1.5", "'-LOC,-1.5"]
    assert open_results("out").table("t").to_dict() == table.to_dict()


def test_dollars_are_not_mathematics():
    game = Game({r"$\nonsense{$": ["$x_$"], "_b": ["y"]}, ["$x_$", "y"])
    drawing = render(game.plot_beliefs("$x_$"), "svg").decode()
    assert all(f">{label}</text>" in drawing for label in (r"$\nonsense{$", "$x_$", "_b"))
    with pytest.raises(PipelineError, match="picture format"):
        render(load_game("figure1").plot_tree("R1"), "bmp")


def test_other_scripts_get_a_font_that_has_them():
    if not any("CJK" in path for path in font_manager.findSystemFonts()):
        pytest.skip("no Chinese font is installed")
    with warnings.catch_warnings(record=True, action="always") as missing_glyphs:
        render(Game({"猫": ["红色"]}, ["红色"]).plot_tree("猫"), "png")
    assert not missing_glyphs
