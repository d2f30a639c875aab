import subprocess
import sys
from pathlib import Path

import pytest

from pipeline import load_game
from pipeline.__main__ import COMMANDS, dispatch
from pipeline.experiments import papers
from pipeline.games.files import EXAMPLES, example_names

FIGURE_1 = (EXAMPLES / "figure1.toml").read_text()


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_listed_has_an_example_and_refuses_alike(name, command, capsys):
    assert f"  {name} " in command()
    with pytest.raises(SystemExit, match="0"):
        dispatch([name, "--help"])
    assert f"example:\n  python -m pipeline.{name}" in capsys.readouterr().out
    assert command(name, "--nonsense", code=2).startswith("error: ")


def test_an_error_is_one_line_and_exit_code_2():
    arguments = [sys.executable, "-m", "pipeline.evaluate", "--alpha", "nan"]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "alpha must be a number" in done.stderr


def test_reproduce_fails_when_a_figure_that_should_agree_does_not(command, monkeypatch):
    assert "Section 4 was skipped" in command("reproduce")
    example = papers._example
    monkeypatch.setattr(
        papers, "_example", lambda name: example(name.replace("english", "spanish"))
    )
    assert "FAILS: 2" in command("reproduce", code=1)


def test_on_tuna_the_four_counts_and_one_share_differ(tuna):
    section = papers.reproduce_papers(tuna).query("place.str.contains(', 4')")
    assert section["status"].value_counts().to_dict() == {"agrees": 6, "differs": 5}


@pytest.mark.parametrize("name", example_names())
def test_every_example_solves(name, command):
    assert "speaker" in command("solve", name).lower()


def test_solve_prints_tables_and_draws_the_tree(command):
    printed = command("solve", "figure1", "--hear", "red dress", "--tree", "tree.svg")
    assert all(figure in printed for figure in ("0.429", "0.381", "0.636"))
    assert ">0.57</text>" in Path("tree.svg").read_text()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (FIGURE_1.replace("\n", "\r\n"), "utf-16"),
        (
            FIGURE_1.replace("utterances", "Utterances").replace("referents", "REFERENTS"),
            "utf-8-sig",
        ),
        (FIGURE_1.replace('R3 = ["red"', 'R3\u00a0= [" Red "'), "utf-8"),
    ],
)
def test_a_game_file_as_people_save_it(text, encoding):
    Path("g.toml").write_bytes(text.encode(encoding))
    assert (
        load_game("g.toml").incremental_speaker().equals(load_game("figure1").incremental_speaker())
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("alhpa = 2\n" + FIGURE_1, "unknown key 'alhpa'; did you mean 'alpha'?"),
        (FIGURE_1 + "alpha = 2\n", "move it above the first [table]"),
        ("alpha = nan\n" + FIGURE_1, "not NaN"),
        (FIGURE_1.replace('"red dress"', "red dress"), "line 2"),
    ],
)
def test_mistakes_in_a_game_file(text, message, command):
    Path("g.toml").write_text(text)
    printed = command("solve", "g.toml", code=2)
    assert printed.startswith("error: g.toml: ")
    assert message in printed


def test_only_letter_case_merges_words_in_a_game_file():
    text = 'utterances = ["kʷa", "KWA", "Maße", "Masse"]\n[referents]\n'
    Path("g.toml").write_text(text + 'a = ["kʷa", "Maße"]\nb = ["kwa", "Masse"]', encoding="utf-8")
    assert load_game("g.toml").meanings()["a"].tolist() == [1, 0, 1, 0]
