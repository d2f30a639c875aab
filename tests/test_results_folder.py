import errno
import os
import subprocess
import sys
import warnings
from pathlib import Path

import pandas as pd
import pytest
from matplotlib import font_manager

from pipeline import PipelineError, load_game, open_results
from pipeline.drawing.style import render
from pipeline.games.game import Game
from pipeline.reporting.folder import save_run

CORPUS = {"name": "c", "synthetic": False, "tuna": False, "fingerprint": "1"}


def save(files, command="evaluate", corpus=CORPUS):
    save_run(Path("out"), command, corpus, {"tables": []}, files)


def contents():
    return {
        p.name: p.read_text() for p in Path("out").iterdir() if p.is_file() and p.suffix != ".json"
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
    with pytest.raises(type(failure)):
        save({"a": "2", "b": "2"})
    assert contents() == {"a": "1", "b": "1"}
    assert len(os.listdir("out")) == 3


KILLED_AT_STEP = """
import os, sys
from pathlib import Path
from pipeline.reporting.folder import save_run
from pipeline.reporting import stand_in

stand_in.MOST_LINKS = {links}

def die_at_the_given_step(event, _):
    if event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "open") and not next(steps, 0):
        os._exit(9)

for step in range(200):
    folder, corpus = Path(str(step)), {corpus}
    save_run(folder, "evaluate", corpus, dict(tables=[]), dict(a="old", b="old"))
    (folder / "mine").mkdir()
    (folder / "mine" / "notes").write_text("mine")
    if not os.fork():
        steps = iter([1] * step)
        sys.addaudithook(die_at_the_given_step)
        save_run(folder, "evaluate", corpus, dict(tables=[]), dict(a="new", c="new"))
        os._exit(0)
    if not os.wait()[1]:
        break
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("can_swap", [sys.platform == "linux", False])
def test_a_kill_at_any_step_leaves_one_whole_run(can_swap):
    script = KILLED_AT_STEP.format(corpus=CORPUS, links=99 * can_swap)
    subprocess.run([sys.executable, "-c", script], check=True)
    outcomes = []
    for folder in Path().glob("[0-9]*"):
        as_left = [path.read_text() for path in folder.glob("[abc]")]
        assert len(set(as_left)) <= 1
        assert len(as_left) == 2 or not can_swap
        assert (folder / "mine" / "notes").read_text() == "mine"
        listed = open_results(folder).runs["evaluate"]["files"]
        assert listed == sorted(path.name for path in folder.glob("[abc]"))
        outcomes.append(tuple((folder / name).read_text() for name in listed))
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
