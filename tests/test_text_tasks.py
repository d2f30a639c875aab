"""The commands and experiments on typed text."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from joblib import Memory

from pipeline import (
    PipelineError,
    fill_descriptions,
    read_corpus,
    sample_corpus,
    score_annotator,
    score_listeners,
    score_speakers,
    trial_table,
)
from pipeline.scoring.texts import bleu, edit_distances
from pipeline.words import training


@pytest.fixture(scope="module")
def halves():
    corpus = sample_corpus(260)
    tested = np.arange(260) % 5 == 0
    return corpus.select(~tested), corpus.select(tested)


class Naming:
    """Says one of the object's values, each as likely as any other."""

    def next_token(self, referent, prefix):
        values = set(referent.values())
        return {"": 0.0} if prefix else dict.fromkeys(values, -np.log(len(values)))


def test_the_shared_tasks_scores_worked_on_paper():
    ours = [("the", "red", "chair"), ("a", "big", "red", "desk")]
    theirs = [("the", "blue", "chair", "left"), ("a", "big", "red", "desk")]
    assert edit_distances(ours, theirs).tolist() == [3, 0]
    expected = np.exp(1 - 8 / 7) * (6 / 7 * 3 / 5 * 2 / 3) ** (1 / 3)
    assert bleu(ours, theirs)[0] == pytest.approx(expected)


def test_listeners_are_scored_beside_people_and_another_system(command, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    rows = [
        (n, n % 5, int(colour == "red"), text * (colour == "red"), int(colour == picked), colour)
        for n, (text, picked) in enumerate(
            [("RED!", "red"), ("red", "red"), ("blue", "red"), ("it", "blue")] * 5
        )
        for colour in ("blue", "red")
    ]
    pd.DataFrame(rows, columns=["trial", "speaker", "target", "text", "chosen", "colour"]).to_csv(
        "t.csv", index=False
    )
    Path("theirs.csv").write_text("Trial;Correct\n" + "".join(f"{n};{n < 4}\n" for n in range(20)))
    options = "--language-model", "test_text_tasks:Naming", "--predictions", "theirs.csv"
    command("benchmark", "--task", "listen", "--corpus", "t.csv", *options, "--out", "out")
    table = pd.read_csv("out/listeners.csv", index_col="model")["accuracy"]
    assert table[["literal", "no words", "humans", "theirs"]].tolist() == [0.625, 0.5, 0.75, 0.2]
    beliefs = pd.read_csv("out/beliefs.csv").query("trial == 2 and model == 'literal'")
    assert beliefs["word"].fillna("").tolist() == ["", "blue", "(end)"]
    assert beliefs["target"].tolist() == [0.5, 0, 0]


@pytest.fixture
def remembered_training(monkeypatch, tmp_path):
    """Train each network once. Any change in what it is taught would train it again."""
    monkeypatch.setattr(training, "train", Memory(tmp_path, verbose=0).cache(training.train))


def test_held_out_labels_change_no_prediction(halves, remembered_training):
    training, test = halves
    shuffled = test.with_columns(description=test.column("description")[::-1])
    one, other = (score_listeners(training, test=own) for own in (test, shuffled))
    pd.testing.assert_frame_equal(one.beliefs, other.beliefs)
    accuracy = one.listeners.groupby("model")["accuracy"].min()
    assert accuracy["no words"] == pytest.approx(1 / 7)
    assert accuracy["literal"] > 0.8

    retyped = shuffled.with_columns(text=test.column("text")[::-1])
    one, other = (score_speakers(training, test=own) for own in (test, retyped))
    pd.testing.assert_frame_equal(one.said, other.said)
    scores = one.texts.groupby("model")[["edit_distance", "identified", "belief"]].mean()
    assert scores.loc["global", "identified"] > 0.9
    assert scores.loc["global", "belief"] > scores.loc["literal", "belief"]
    assert scores.loc["most-frequent", "identified"] < 0.5
    assert scores.loc["global-adaptive", "edit_distance"] < scores.loc["global", "edit_distance"]


def test_another_systems_texts_are_scored_for_one_domain(halves):
    training, test = halves
    own = test.trial_frame().query("domain == 'furniture'")
    copied = own[["trial"]].assign(model="copy", text=own["text"].str.upper() + ".")
    given = pd.concat([copied, copied.assign(model="silent", text="")])
    table = score_speakers(training, test=test, predictions=given).texts.set_index(
        ["model", "domain"]
    )
    assert table.loc["copy"].index.tolist() == ["furniture"]
    copy, silent = (table.loc[name, "furniture"] for name in ("copy", "silent"))
    assert copy[["edit_distance", "accuracy", "bleu"]].tolist() == pytest.approx([0, 1, 1])
    assert copy["dice"] > 0.9
    assert silent[["accuracy", "dice", "identified"]].tolist() == pytest.approx([0, 0, 1 / 7])
    assert silent["edit_distance"] == copy["length"]
    with pytest.raises(PipelineError, match=r"(?s)repeated trial.*silent is missing 1 trial"):
        score_speakers(training, test=test, predictions=pd.concat([given[:-1], given[:1]]))


def test_annotate_fills_only_what_is_missing_and_marks_it(command, sample):
    table = trial_table(sample).assign(rt=lambda own: own["target"].map({1: "512", 0: ""}))
    targets = table.index[table["target"] == 1]
    table.loc[targets[0], "description"] = "size:huge"  # wrong, but given
    blanked = table.copy()
    blanked.loc[targets[100:], "description"] = ""
    blanked.to_csv("t.csv", index=False)
    assert "30 model-labelled now" in command("annotate", "--corpus", "t.csv", "--out", "out")
    filled = pd.read_csv("out/trials.csv", dtype=str, keep_default_na=False).loc[targets]
    assert filled["description"][:100].equals(table["description"][targets[:100]])
    assert filled["labelled_by"].tolist() == [""] * 100 + ["model"] * 30
    assert (filled["description"] == table["description"][targets])[100:].mean() > 0.5
    assert filled["label_confidence"][100:].astype(float).between(0, 1).all()
    assert set(filled["rt"]) == {"512"}

    again = read_corpus("out/trials.csv")
    assert again.notes["descriptions that are model-labelled"] == 30
    assert list(again.attributes) == list(sample.attributes)
    assert (
        fill_descriptions(again).loc[targets, "labelled_by"].tolist()
        == filled["labelled_by"].tolist()
    )
    shared = "--corpus", "out/trials.csv", "--out", "again"
    command("export", *shared)
    assert read_corpus("again/trials.csv").model_labelled().tolist() == [False] * 100 + [True] * 30
    assert Path("again/trials.jsonl").read_text().count('"labelled_by": "model"') == 30
    command("benchmark", *shared, "--models", "greedy", "--no-figures")
    command("report", "again")
    page = Path("again/report.html").read_text(encoding="utf-8")
    assert "30 of their descriptions are model-labelled" in page
    assert page.count('"modelLabelled":true') == 30
    with pytest.raises(PipelineError, match="no trial has both text and a description"):
        score_annotator(again.select(slice(100, None)))


def test_a_test_table_is_scored_in_any_spelling_but_never_trained_on(command, halves):
    for name, half in zip(("train", "test"), halves):
        trial_table(half).to_csv(f"{name}.csv", index=False)
    Path("loud.csv").write_text(
        Path("test.csv").read_text().replace("grey", "GREY").replace("desk", "Desk")
    )
    for name in ("test", "loud"):
        options = "--models", "IP,learned-adaptive", "--out", name, "--no-figures"
        command("benchmark", "--corpus", "train.csv", "--test", f"{name}.csv", *options)
    board = pd.read_csv("test/leaderboard.csv")
    assert board.equals(pd.read_csv("loud/leaderboard.csv"))
    assert board.groupby("domain")["trials"].max().sum() == 52
    assert "52 trial(s) are in test.csv too" in command(
        "benchmark", "--corpus", "test.csv", "--test", "loud.csv", code=2
    )


def test_synthetic_trials_are_labelled_when_only_the_test_table_is(command, halves):
    training, test = map(trial_table, halves)
    training.assign(trial=training["trial"].str.removeprefix("synthetic-")).to_csv(
        "train.csv", index=False
    )
    test.to_csv("test.csv", index=False)
    options = "--corpus", "train.csv", "--test", "test.csv", "--models", "greedy", "--out", "out"
    command("benchmark", *options, "--no-figures")
    command("figures", "out")
    command("report", "out")
    for name in ("leaderboard.md", "leaderboard.tex", "leaderboard.svg", "report.html"):
        assert "synthetic data" in Path("out", name).read_text(encoding="utf-8")


def test_texts_get_attributes_only_in_folds_that_have_annotated_trials_to_learn_from():
    trials = sample_corpus(26)
    said = [words * (n < 13) for n, words in enumerate(trials.column("description"))]
    given = trials.trial_frame()[["trial", "text"]].assign(model="copy")
    result = score_speakers(trials.with_columns(description=said), predictions=given)
    table = result.said.query("model == 'copy'")
    assert table["labelled_by"].tolist() == [""] * 13 + ["model"] * 13
    assert table["description"].isna().tolist() == [True] * 13 + [False] * 13


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--alpha 2", "--alpha is for --task listen or say"),
        ("--task listen --subset van-deemter", "--subset is for --task describe"),
        ("--task listen --models GP", "unknown listener 'GP'"),
        ("--task say --models global-adaptive", "nobody can be adapted to; try --folds trial"),
        ("--task say --decoding dice", "unknown decoding 'dice'"),
        ("--task listen --circular size=360 --jobs 1", "size cannot be circular"),
        ("--task listen --language-model nothing:Here", "cannot be loaded"),
        ("--task listen --corpus plain.csv", "no trial with a single target has `text`"),
        ("--task listen --corpus clicks.csv", "Leave it out with --drop clicked"),
        ("--predictions texts.csv", "add --task say"),
    ],
)
def test_mistakes_get_one_message(command, sample, arguments, message):
    table = trial_table(sample)
    table.drop(columns="text").to_csv("plain.csv", index=False)
    table.drop(columns="description").assign(clicked=table["target"]).to_csv(
        "clicks.csv", index=False
    )
    sample.trial_frame()[["trial", "text"]].to_csv("texts.csv", index=False)
    assert message in command("benchmark", *arguments.split(), code=2)


def test_tunas_spans_are_read(tuna):
    assert all(phrase for trial in tuna.select(slice(50)) for _, phrase in trial.spans)
    marked = [word for trial in tuna for word, _ in trial.spans if word in trial.description]
    assert len(marked) > 0.99 * tuna.lengths().sum()
