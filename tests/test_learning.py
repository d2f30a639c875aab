"""What the learned speaker makes of its training trials, against values worked on paper."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pipeline import Corpus, LearnedSpeaker, Trial, read_corpus
from pipeline.speakers import cues, learned, log_linear, styles
from pipeline.speakers.features import Features, listener_features, scene_features
from pipeline.speakers.scenes import Scenes, target_words
from pipeline.speakers.templates import Templates


def cups(said, **columns):
    table = {"trial": range(len(said)), "target": 1, "size": "big", "type": "cup"}
    return read_corpus(pd.DataFrame(table | columns | {"description": said}))


def test_a_cue_is_common_enough_and_a_narrow_one_keeps_to_its_scene_or_attribute(monkeypatch):
    """Cups are in every scene but one, red things in two, and big things in one."""
    scenes = ["cup red big"] * 5 + ["cup red small"] * 4 + ["cup blue tiny"] * 3
    kinds, colour, size = zip(*map(str.split, [*scenes, "pot green tiny"]))
    named = [*"aaaaabbbbcccd"]
    trials = cups(["type"] * 13, type=kinds, colour=colour, size=size, scene=named, shape="round")
    words = target_words(trials, ["type", "colour", "size", "shape"])
    red, big, cup = "target colour:red", "target size:big", "target type:cup"
    own = f"{red} & {big}"
    assert cues.useful_cues(trials, words) == ([red, own, big, cup], [red, own, big])
    found = cues.indicators([red, own], trials, words)
    assert [found[red].sum(), found[own].sum()] == [9, 5]
    assert cues.scales(["size"], [red, own, big]) == {
        f"size | {red}": 0,
        f"size | {own}": 0.5,
        f"size | {big}": 0.5,
    }
    weights = LearnedSpeaker().fit(trials.reworded(lambda _: ["size:big", "colour:red"])).weights()
    weight = weights.set_index("feature")["weight"]
    assert weight[f"size | {red}"] == 0 != weight[f"size | {big}"]
    monkeypatch.setattr(cues, "MOST_CUES", 2)
    assert cues.useful_cues(trials, words)[0] == [red, cup]


def test_a_condition_is_a_cue_where_there_is_one():
    trials = cups(["type"] * 2, condition=["fast", ""])
    found = cues.cue_sets(trials, target_words(trials, ["type"]))
    assert found == [{"target type:cup", "condition fast"}, {"target type:cup"}]


def test_a_location_is_set_apart_and_an_unknown_value_is_marked():
    names, target = ["size", "x-dimension", "colour"], {"size": "big", "x-dimension": "1"}
    trial = Trial("t", (target,), ({"size": "small", "x-dimension": "2"},))
    scenes = Scenes.of(Corpus.from_trials([trial]), names)
    templates = Templates([["size"], ["x-dimension"], names[:2]], names, incremental=False)
    _, singles_out, needless, unlocated = listener_features(scenes, templates, names)[..., 0]
    assert [*map(list, (singles_out, needless, unlocated))] == [[1, 1, 1], [0, 0, 2], [1, 0, 0]]
    unknown = scene_features({}, scenes, True, []).per_attribute["value unknown"]
    assert unknown.ravel().tolist() == [0, 0, 1]


def test_the_candidates_are_single_attributes_then_used_sets_then_their_neighbours(monkeypatch):
    said, singles = [[0, 1]] * 3 + [[2, 3]], {(0,), (1,), (2,), (3,)}
    monkeypatch.setattr(learned, "USUAL_SETS", 8)
    assert {*learned._candidates(said, 4)} == singles | {(0, 1), (2, 3), (0, 1, 2), (0, 1, 3)}
    monkeypatch.setattr(learned, "MOST_SETS", 5)
    assert {*learned._candidates(said, 4)} == singles | {(0, 1)}


def test_attributes_are_preferred_by_mentions_with_the_location_last():
    said = ["x-dimension type size", "x-dimension type", "x-dimension"]
    model = LearnedSpeaker().fit(cups(said, **{"x-dimension": "1"})).models["all"]
    assert model.preference == ["type", "size", "x-dimension"]


@pytest.mark.parametrize(("times", "learns"), [(4, False), (5, True)])
def test_a_placeholder_that_is_said_often_becomes_a_word(times, learns):
    trials = cups(["size type:other"] * times + ["size:small type"] * 5)
    trials = replace(trials, placeholders=frozenset({"other"}))
    names = LearnedSpeaker().fit(trials).models["all"].names
    assert names == ["size", "type", *["type:other"] * learns]


def test_a_style_is_a_persons_departure_from_the_population():
    """Ann twice says the size, which the population says half the time. Elsewhere she does not."""
    shares = styles.departures(["size"], np.array([[1, 1, 0]]), np.array([[0.5, 0.5, 0.2]]))
    here = styles.summed(["ann", "ann", "bo"], shares)
    assert here["ann"] == {"size": [1, 0.5, 2, 2]}
    assert here["bo"]["size"] == pytest.approx([-0.2, 0.16, 0, 1])

    def features(elsewhere, leaving_out=None):
        scene = Features({}, {}, {})
        found = styles.style_features(["size"], ["ann"], here, elsewhere, leaving_out, scene)
        assert not found.per_listener
        return {name.split(maxsplit=1)[1]: own.item() for name, own in found.per_attribute.items()}

    assert features([{"ann": {"size": [-3, 1.5, 0, 7]}}]) == pytest.approx(
        {"leaning to it": 1, "leaning to it elsewhere": -1.5, "leaning to it everywhere": -0.8}
        | {"never says it": 0, "always says it": 0, "length": 1, "length elsewhere": -1.5}
    )
    without_one = features([], shares[:1])
    assert [without_one["leaning to it"], without_one["always says it"]] == [0.5 / 0.75, 1 / 3]
    here["ann"]["size"] = [-2, 1, 0, 4]
    assert features([])["never says it"] == 2 / 3


def test_a_known_speaker_keeps_their_habit_but_no_trial_predicts_itself():
    said, twice = ["size type", "type"] * 20, [f"p{n % 10}" for n in range(40)]
    trials = cups(said, speaker=twice)
    speaker = LearnedSpeaker(adaptive=True).fit(trials)
    assert speaker.models["all"].styles["p0"]["size"][2:] == [4, 4]
    assert np.exp(speaker.log_probability(trials)).min() > 0.8
    weights = speaker.weights().set_index(["domain", "feature"]).loc["all"]
    assert weights["known_speaker"]["speaker's leaning to it"] > 0
    assert weights["weight"].dropna().to_dict() == speaker.models["all"].population

    strangers = cups(said, speaker=[f"p{n}" for n in range(40)])
    found = LearnedSpeaker(adaptive=True).fit(strangers).log_probability(strangers)
    assert np.exp(found).max() < 0.55
    assert list(LearnedSpeaker().fit(trials).weights()) == ["domain", "feature", "weight"]


def test_the_weights_balance_the_likelihood_against_the_penalty():
    """The loss (w - 3)^2 / 2 with the penalty 2 w^2 / 2 is least at 1."""

    def loss(point):
        return float((point[0] - 3) ** 2 / 2), point - 3

    assert log_linear._ridge_fit(loss, 2, np.array([5.0]), 1e-12) == pytest.approx([1], abs=1e-5)


def test_each_inner_fold_is_left_out_of_its_own_fit_and_of_no_other(monkeypatch):
    seen, loss = [], log_linear.LogLinear.loss
    monkeypatch.setattr(
        log_linear.LogLinear, "loss", lambda self, said: seen.append(said) or loss(self, said)
    )
    LearnedSpeaker().fit(cups(["size", "size type", "type"] * 12))
    *inner, whole = seen
    assert ((np.array(inner) == whole).sum(0) == log_linear.INNER_FOLDS - 1).all()
    assert [(said < 0).sum() for said in inner] == [36 / len(inner)] * log_linear.INNER_FOLDS
