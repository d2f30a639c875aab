import json
import random
import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from lxml import etree
from oracle import Oracle, optima

from pipeline import (
    Corpus,
    Settings,
    open_results,
    read_corpus,
    sensitivity,
    trial_table,
    two_word_experiment,
)
from pipeline.experiments import target_speakers, two_word
from pipeline.speakers import inventory
from pipeline.trials.trial import distinct

TABLES = ("summary", "optima", "lengths", "probabilities")


def assert_same(one, other):
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name), check_exact=True)


def test_every_expected_optimum(tuna, shared):
    expected = pd.read_csv(shared / "expected" / "two_word_optima.csv")
    pd.testing.assert_frame_equal(two_word_experiment(tuna).optima, expected, rtol=0, atol=1e-9)


def test_every_expected_summary(tuna, shared):
    keys = ["max_words", "order", "word_cost", "stop_cost"]
    groups = pd.read_csv(shared / "expected" / "two_word_summary.csv").groupby(keys)
    swept = sensitivity(tuna, (2, 3), word_costs=(0, 1), stop_costs=(0, 1), alphas=(1,))
    assert len(groups) == 6
    for setting, rows in groups:
        expected = rows.drop(columns=keys).reset_index(drop=True)
        in_sweep = swept.groupby(keys).get_group(setting)[expected.columns].reset_index(drop=True)
        for found in (two_word_experiment(tuna, Settings(*setting)).summary, in_sweep):
            pd.testing.assert_frame_equal(found, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "layouts", [["dist/corpus/singular/{}"], ["top/TUNA_{}/Corpus", "top/ML/{}"]]
)
def test_zips_with_shuffled_entities_give_the_same_tables(tuna, shared, layouts):
    rng = random.Random(0)
    with zipfile.ZipFile("c.zip", "w") as archive:
        for path in sorted(shared.glob("tuna/singular/*/*.xml"), reverse=True):
            root = etree.fromstring(path.read_bytes())
            root[0][:] = rng.sample(list(root[0]), len(root[0]))
            for layout in layouts:
                name = f"{layout.format(path.parent.name)}/{path.name}"
                archive.writestr(name, etree.tostring(root))
    zipped = read_corpus("c.zip")
    assert zipped.fingerprint == tuna.fingerprint
    assert_same(two_word_experiment(zipped), two_word_experiment(tuna))


def test_batches_and_workers_change_nothing(sample, monkeypatch):
    whole = two_word_experiment(sample, Settings(4), jobs=1)
    monkeypatch.setattr(two_word, "TASK_OBJECTS", 70)
    assert_same(two_word_experiment(sample, Settings(4), jobs=2), whole)


@pytest.mark.parametrize("settings", [Settings(3, "any", 0.5, 1, 5), Settings(None, alpha=500)])
def test_each_game_over_its_own_utterances_gives_the_same_tables(sample, settings, monkeypatch):
    monkeypatch.setattr(target_speakers, "SHORT_INVENTORY", 10_000)
    shared, swept = two_word_experiment(sample, settings), sensitivity(sample, [3], ["spoken"])
    monkeypatch.setattr(target_speakers, "SHORT_INVENTORY", 0)
    monkeypatch.setattr(inventory, "BATCH_CELLS", 2000)
    own = two_word_experiment(sample, settings, jobs=1)
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(own, name), getattr(shared, name), rtol=1e-9)
    pd.testing.assert_frame_equal(sensitivity(sample, [3], ["spoken"], jobs=1), swept)


def test_scenes_of_different_sizes_agree_with_the_oracle(sample):
    trials = [replace(t, distractors=t.distractors[: n % 7]) for n, t in enumerate(sample)]
    result = two_word_experiment(Corpus.from_trials(trials))
    found = result.optima.groupby(["trial", "model"])["utterance"].agg(sorted)
    for trial in result.trials:
        said = {distinct(t.description) for t in result.trials if t.domain == trial.domain}
        referents = {n: [f"{k}:{v}" for k, v in e.items()] for n, e in enumerate(trial.entities)}
        oracle = Oracle(referents, list(said), dict.fromkeys(set().union(*said), 1))
        assert found[trial.id, "GP"] == optima(oracle.global_speaker(0))
        assert found[trial.id, "IP"] == optima(oracle.incremental_speaker(0))


def test_a_trial_without_a_description_is_predicted_but_not_counted():
    table = {"trial": [*"aabb"], "target": [1, 0] * 2, "description": ["c", "", "", ""]}
    result = two_word_experiment(read_corpus(pd.DataFrame(table).assign(c=[*"xyxz"])))
    assert result.summary["trials"].tolist() == result.summary["optima"].tolist() == [1, 1]
    assert result.optima["trial"].tolist() == [*"aabb"]


def test_the_paper_is_shown_only_for_its_corpus_and_settings(shared, command, monkeypatch):
    monkeypatch.setenv("TUNA_CORPUS", str(shared / "tuna"))
    printed = command("evaluate", "--no-figures")
    assert all(text in printed for text in ("printed_in_paper", "287", "differ"))
    run = json.loads(Path("results/run.json").read_text())["runs"]["evaluate"]
    assert (run["trials"]["read"], run["trials"]["used"]) == (780, 197)
    assert "paper" not in command("evaluate", "--no-figures", "--word-cost", "0")


def test_without_a_corpus_everything_says_synthetic(command):
    lines = command("evaluate").splitlines()
    assert "synthetic" in lines[0]
    assert lines[-1].strip() == "python -m pipeline.download"
    assert "paper" not in "".join(lines)
    files = [p for p in Path("results/synthetic").iterdir() if p.suffix != ".png"]
    assert len(files) == 9
    assert all("synthetic" in path.read_text() for path in files)


def test_figures_are_redrawn_from_the_aggregate_tables_alone(command):
    command("evaluate", "--out", "out")
    drawn = {path: path.read_bytes() for path in Path("out").glob("*.svg")}
    for path in [*drawn, Path("out/optima.csv"), Path("out/explorer.json")]:
        path.unlink()
    command("figures", "out")
    assert len(drawn) == 3
    assert {path: path.read_bytes() for path in drawn} == drawn
    assert open_results("out").table("summary")["model"].tolist() == ["GP", "IP"] * 2


@pytest.mark.parametrize("named", ["missing", "empty", ""])
def test_a_named_corpus_is_never_replaced_by_the_sample(command, named):
    Path("empty").mkdir()
    assert command("evaluate", "--corpus", named, code=2).startswith(f"error: {named}: no ")
    assert not Path("results").exists()


def test_the_sweep_is_drawn_and_outlives_a_later_run(command, sample):
    trial_table(sample).to_csv("t.csv", index=False)
    assert "of 648 settings" in command(
        "evaluate", "--corpus", "t.csv", "--out", "out", "--sensitivity"
    )
    command("evaluate", "--corpus", "t.csv", "--out", "out", "--no-figures")
    assert sorted(path.name for path in Path("out").glob("*.png")) == ["sensitivity.png"]
    command("evaluate", "--out", "out", "--no-figures")
    assert list(open_results("out").runs) == ["evaluate"]
    assert not list(Path("out").glob("sensitivity.*"))
