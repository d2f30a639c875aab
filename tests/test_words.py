"""Typed text: the listeners and speakers against a literal oracle, and the learned models."""

import json
import math
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

from pipeline import (
    Annotator,
    Corpus,
    PipelineError,
    TextGame,
    TextModel,
    Trial,
    load_model,
    sample_corpus,
    save_model,
)
from pipeline.scoring.scores import agreement
from pipeline.words import talking, tokens
from pipeline.words.clarity import ALPHAS, matching_alpha
from pipeline.words.tokens import END

WORDS = ("red", "big", "cup")
CUPS = {name: {"colour": name} for name in ("red", "blue", "green")}
DESKS = {
    "A": {"type": "desk", "colour": "grey", "orientation": "left", "size": "large"},
    "B": {"type": "desk", "colour": "grey", "orientation": "front", "size": "large"},
    "C": {"type": "chair", "colour": "red", "orientation": "left", "size": "large"},
}


class Dice:
    """A random language of at most two words, so that all its twelve texts can be listed."""

    def __init__(self, seed):
        self.seed = seed

    def next_token(self, referent, prefix):
        offered = [*WORDS * (len(prefix) < 2), *[END] * bool(prefix)]
        key = [*" ".join([referent["colour"], *prefix]).encode()]
        shares = np.random.default_rng([self.seed, *key]).dirichlet(np.ones(len(offered)))
        return dict(zip(offered, np.log(shares)))


class Oracle:
    """The equations of docs/real-words.md, one number at a time."""

    texts = tuple((*words, END) for n in (1, 2) for words in product(WORDS, repeat=n))

    def __init__(self, model, alpha):
        self.model, self.alpha = model, alpha

    def say(self, text, referent):
        steps = (self.model.next_token(CUPS[referent], text[:n]) for n in range(len(text)))
        return math.prod(math.exp(step[token]) for step, token in zip(steps, text))

    def usual(self, text):
        return sum(self.say(text, referent) for referent in CUPS)

    def literal(self, text, referent):
        return self.say(text, referent) / self.usual(text)

    def speaker(self, text, referent, rivals, base):
        weights = {own: base(own) * self.literal(own, referent) ** self.alpha for own in rivals}
        return weights[text] / sum(weights.values())

    def whole(self, text, referent, base):
        return self.speaker(text, referent, self.texts, base)

    def stepwise(self, text, referent, base):
        prefixes = [text[:n] for n in range(1, len(text) + 1)]
        rivals = [{t[: len(p)] for t in self.texts if t[: len(p) - 1] == p[:-1]} for p in prefixes]
        return math.prod(self.speaker(p, referent, own, base) for p, own in zip(prefixes, rivals))


def normalised(values):
    return np.array(values) / sum(values)


@pytest.mark.parametrize(("seed", "alpha"), [(0, 1), (1, 3), (2, 0.5)])
def test_listeners_and_speakers_agree_with_the_oracle(seed, alpha, monkeypatch):
    monkeypatch.setattr("pipeline.words.plugged.PluggedReading.beam", 12)
    oracle, game = Oracle(Dice(seed), alpha), TextGame(CUPS, Dice(seed), alpha)
    for text in oracle.texts[1::3]:
        typed, prefixes = " ".join(text), [text[:n] for n in range(len(text) + 1)]
        literal = [[oracle.literal(prefix, r) for r in CUPS] for prefix in prefixes]
        stepwise = [
            normalised([oracle.stepwise(p, r, oracle.usual) for r in CUPS]) for p in prefixes
        ]
        whole = normalised([oracle.whole(text, r, oracle.usual) for r in CUPS])
        assert game.beliefs(typed).to_numpy() == pytest.approx(np.array(literal), abs=1e-9)
        assert game.beliefs(typed, "incremental").to_numpy() == pytest.approx(
            np.array(stepwise), abs=1e-9
        )
        assert game.listener(typed, "global").to_numpy() == pytest.approx(whole, abs=1e-9)
    for referent in CUPS:

        def own(text, referent=referent):
            return oracle.say(text, referent)

        for kind, probability in (
            ("literal", lambda text, referent, own: own(text)),
            ("global", oracle.whole),
            ("incremental", oracle.stepwise),
        ):
            values = [probability(text, referent, own) for text in oracle.texts]
            assert game.say(referent, kind) == " ".join(oracle.texts[np.argmax(values)]).strip()


def test_the_closest_text_is_what_most_texts_share():
    class Wavering:
        def next_token(self, referent, prefix):
            shares = {
                (): {"it": 0.3, "a": 0.17, "the": 0.17, "that": 0.16, "red": 0.2},
                ("it",): {END: 1},
            }.get(prefix) or {{"red": "cup", "cup": END}.get(prefix[-1], "red"): 1}
            return {token: math.log(share) for token, share in shares.items()}

    game = TextGame(CUPS, Wavering())
    assert [game.say("red", "literal", decoding=how) for how in ("probable", "closest")] == [
        "it",
        "red cup",
    ]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([0.0], "must be {token: log probability}"),
        ({"a": 0.5, "b": 0.5}, "sum to 3.3"),
        (None, "NoneType"),
    ],
)
def test_a_faulty_language_model_is_one_message(answer, message):
    model = type("Faulty", (), {"next_token": lambda *_: answer})()
    with pytest.raises(PipelineError, match=f"next_token: .*{message}"):
        TextGame(CUPS, model).listener("a")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The GREY-haired man’s hat, (left).", "the grey haired man's hat left"),
        ("赤い椅子 red", "赤 い 椅 子 red"),
        ("สีแดง", "สี แ ด ง"),
        ("लाल कुर्सी", "लाल कुर्सी"),
        ("red👍🏽!", "red 👍🏽"),
        (" ?! ", ""),
    ],
)
def test_tokens(text, expected):
    assert tokens.split(text) == tuple(expected.split())


@pytest.fixture(scope="module")
def trials():
    return sample_corpus(520)


@pytest.fixture(scope="module")
def model(trials):
    return TextModel().fit(trials)


def test_a_learned_listener_follows_the_words_in_a_new_scene(model):
    beliefs = TextGame(DESKS, model).beliefs("the gray table facing forward")
    assert beliefs.index.tolist() == ["", "the", "gray", "table", "facing", "forward", "(end)"]
    assert beliefs.iloc[0].tolist() == pytest.approx([1 / 3] * 3)
    assert beliefs.loc["table", "C"] < 0.1 < beliefs.loc["table", ["A", "B"]].min()
    assert beliefs.loc["(end)", "B"] > 0.7


@pytest.mark.parametrize("kind", talking.LISTENERS)
def test_odd_text_gives_a_belief_and_no_words_give_chance(model, kind):
    game = TextGame(DESKS, model)
    for text in ("", " ... "):
        assert game.listener(text, kind).tolist() == pytest.approx([1 / 3] * 3)
    for text in ("zxqv blorp", "🪑🪑", "red chair " * 150):
        assert game.listener(text, kind).sum() == pytest.approx(1)
    assert game.listener("the red chiar 🪑", kind).idxmax() == "C"
    with pytest.raises(PipelineError, match="characters: 5,001, over the limit"):
        game.listener("x" * 5001, kind)


def test_nothing_depends_on_which_object_is_the_target(model, trials):
    some = trials.select(slice(26))
    turned = Corpus.from_trials(
        replace(t, targets=t.distractors[-1:], distractors=t.entities[:-1], description=())
        for t in some
    )
    before, after = (
        talking.listen(model, own, some.column("text"), talking.LISTENERS, 1)
        for own in (some, turned)
    )
    for one, other, kind in (
        (*pair, kind) for pair in zip(before, after) for kind in talking.LISTENERS
    ):
        assert np.roll(one.by_listener[kind], 1, 1) == pytest.approx(
            other.by_listener[kind], abs=1e-4
        )


def test_a_speaker_adapts_to_a_person(model, trials):
    said = {
        person: [
            TextGame(dict(enumerate(t.entities)), model).say(0, person=person)
            for t in trials.select(slice(4))
        ]
        for person in ("7", "19")  # the first says no article, and the second "pick the"
    }
    picks = [sum(text.startswith("pick") for text in own) for own in said.values()]
    assert picks[0] == 0 < picks[1]
    with pytest.raises(PipelineError, match="unknown person 'nobody'"):
        TextGame(DESKS, model).say("A", person="nobody")


def test_a_hue_comes_round_in_a_language_without_spaces():
    rng, names = np.random.default_rng(0), ["赤い色", "黄の色", "緑の色", "青い色"]

    def trial(number):
        hues = rng.integers(360, size=3)
        hues[hues < 20] += 20  # the model must reach these from the other side of the circle
        target, *others = ({"hue": str(hue)} for hue in hues)
        return Trial(
            f"synthetic-{number}", (target,), tuple(others), text=names[(hues[0] + 45) % 360 // 90]
        )

    model = TextModel().fit(Corpus.from_trials(map(trial, range(400))))
    game = TextGame({hue: {"hue": hue} for hue in (2.5, 90, 180, 270)}, model)
    assert [game.listener(name).idxmax() for name in names] == list(game.referents)
    assert [game.say(hue, "literal") for hue in game.referents] == names
    around = TextGame({hue: {"hue": hue} for hue in (10, 370)}, model)
    assert around.listener(names[0]).tolist() == pytest.approx([0.5, 0.5], abs=1e-4)
    with pytest.raises(PipelineError, match="hue holds numbers, but here it has 'red'"):
        TextGame({1: {"hue": "red"}}, model).listener("x")
    with pytest.raises(PipelineError, match="unknown attribute 'heu'; did you mean 'hue'"):
        TextGame({1: {"hue": 3}, 2: {"heu": 4}}, model)
    stray = Trial("stray", ({"hue": "n/a"},), (), text="x")
    with pytest.raises(PipelineError, match="here it has 'n/a'"):
        TextModel().fit(Corpus.from_trials([*map(trial, range(40)), stray]))
    thousands = Trial("thousands", ({"hue": "1,200"},), (), text="x")
    with pytest.raises(PipelineError, match="'1,200'; write it without a comma"):
        TextModel().fit(Corpus.from_trials([*map(trial, range(40)), thousands]))


def test_alpha_is_the_least_that_makes_a_speaker_as_clear_as_people(model, trials):
    some = trials.select(trials.column("domain") == "furniture").select(slice(30))

    def clarity(texts):
        games = (TextGame(dict(enumerate(trial.entities)), model) for trial in some)
        return np.mean([game.listener(text)[0] for game, text in zip(games, texts)])

    spoken = talking.say(model, some, [("global", alpha) for alpha in ALPHAS], "probable")
    assert clarity(spoken[0]) < clarity(spoken[-1])
    for texts in (spoken[0], spoken[-1]):
        found = matching_alpha(model, some.with_columns(text=texts), "probable")
        level = clarity(texts) - 1e-6
        assert found == next(a for a, own in zip(ALPHAS, spoken) if clarity(own) >= level)


@pytest.fixture(scope="module")
def annotator(trials):
    return Annotator().fit(trials.select(slice(260)))


def test_the_annotator_reads_words_in_their_order_and_false_ones_too(annotator):
    target = DESKS["A"]
    assert annotator.read("a big gray table", target)[0] == (
        "size:large",
        "colour:grey",
        "type:desk",
    )
    assert annotator.read("the desk, red", target)[0] == ("type:desk", "colour:red")
    assert annotator.read("", target) == annotator.read("🪑", target) == ((), 0)


def test_the_annotator_starts_from_spellings_and_gains_from_descriptions(annotator, trials):
    untaught = Annotator().fit(trials.select(slice(260)).with_columns(description=[()] * 260))
    assert untaught.read("the grey desk", DESKS["A"])[0] == ("colour:grey", "type:desk")
    tested = trials.select(slice(260, None))
    before, after = (
        np.mean(
            [
                agreement(*pair)[0]
                for pair in zip(own.annotate(tested)["description"], tested.column("description"))
            ]
        )
        for own in (untaught, annotator)
    )
    assert 0.6 < before < after - 0.05
    assert after > 0.95


def test_marked_spans_tell_which_word_says_what():
    target, spans = {"a": "p", "b": "q"}, (("a:p", "foo"), ("b:q", "bar"))
    trials = Corpus.from_trials(
        Trial(str(n), (target,), (), ("a:p", "b:q"), text="foo bar", spans=spans) for n in range(20)
    )
    assert Annotator().fit(trials).read("bar", target)[0] == ("b:q",)
    assert len(Annotator(spans=False).fit(trials).read("bar", target)[0]) != 1


def test_learned_models_are_saved_and_loaded(model, annotator, trials):
    save_model(model, "text.json")
    save_model(annotator, "annotator.json")
    before, after = (TextGame(DESKS, own) for own in (model, load_model("text.json")))
    pd.testing.assert_frame_equal(
        *(own.beliefs("red chair", "incremental") for own in (before, after))
    )
    assert before.say("B") == after.say("B")
    pd.testing.assert_frame_equal(
        load_model("annotator.json").annotate(trials), annotator.annotate(trials)
    )
    document = json.loads(Path("text.json").read_text())
    assert document["synthetic"]
    document["learned"]["vocabulary"]["tokens"].pop()
    Path("text.json").write_text(json.dumps(document))
    with pytest.raises(PipelineError, match="not a whole model"):
        load_model("text.json")
    with pytest.raises(PipelineError, match="after `fit`"):
        save_model(TextModel(), "none.json")


def test_stored_text_models_still_work():
    stored = ROOT / "tests" / "stored" / "format-2"
    game = TextGame(CUPS, load_model(stored / "text.model.json"))
    assert (game.listener("the blue one").idxmax(), game.say("green")) == ("blue", "the green one")
    annotator = load_model(stored / "annotator.model.json")
    assert annotator.read("the blue one", CUPS["blue"])[0] == ("colour:blue",)
