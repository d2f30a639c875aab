"""What a release has stored must open in every later one. Never regenerate `stored/`."""

import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

from pipeline import load_model, open_results, read_corpus

STORED = ROOT / "tests" / "stored"


def test_a_results_folder_of_format_1(command):
    shutil.copytree(STORED / "format-1", "old")
    command("figures", "old")
    command("report", "old")
    results = open_results("old")
    assert results.table("summary")["two_word_optima"].tolist() == [2, 6]
    assert results.corpus["fingerprint"] == read_corpus(STORED / "synthetic.csv").fingerprint
    assert "synthetic-s1t1" in (results.folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "expected"), [("IP", -7.3000217), ("learned-adaptive", -4.6664479)]
)
def test_a_model_of_format_1(name, expected):
    trials = read_corpus(STORED / "synthetic.csv")
    model = load_model(STORED / "format-1" / f"{name}.model.json")
    assert model.log_probability(trials, trials.column("description")).sum() == pytest.approx(
        expected
    )


def test_a_speaker_of_format_2():
    trials = read_corpus(STORED / "synthetic.csv")
    model = load_model(STORED / "format-2" / "IP.model.json")
    found = model.log_probability(trials, trials.column("description"))
    assert found.sum() == pytest.approx(-7.3000108)


def test_a_declared_model_of_format_2():
    scene = {"trial": 1, "condition": "b", "target": [1, 0], "size": ["small", "big"]}
    model = load_model(STORED / "format-2" / "norms.model.json")
    found = model.predict(pd.DataFrame(scene | {"colour": "red"})).set_index("response")
    # At alpha 2, "small" is sure and costs 1, and "red" is right half the time and free.
    assert found["probability"]["size"] == pytest.approx(1 / (1 + np.exp(2) / 4))
