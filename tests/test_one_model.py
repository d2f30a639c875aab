"""A game, a corpus speaker and a fit's likelihood are one model, and the oracle's."""

import random
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from oracle import Oracle, optima
from scipy.optimize import approx_fprime

from pipeline import (
    Corpus,
    FittedSpeaker,
    Game,
    LearnedSpeaker,
    PipelineError,
    RationalSpeaker,
    Trial,
    fit_speakers,
    read_corpus,
    run_leaderboard,
    sample_corpus,
    sensitivity,
    trial_table,
    two_word_experiment,
)
from pipeline.speakers import inventory, log_linear, templates
from pipeline.speakers.rational import UTTERANCES
from pipeline.speakers.registry import built_in
from pipeline.speakers.scenes import target_words

pytestmark = pytest.mark.filterwarnings("ignore::pipeline.UndefinedWarning")

NAMES = ["size", "colour", "type"]
RATIONAL = {
    name: make
    for group in built_in("type").values()
    for name, make in group.items()
    if name.startswith(("GP", "IP"))
}


def random_corpus(seed, trials=14, false_words=False):
    """Scenes of 1 to 5 objects, with missing values for an odd seed, and words in any order."""
    rng, made = random.Random(seed), []
    for index in range(trials):
        scene = [
            {a: rng.choice("xyz") for a in NAMES if rng.random() < 1 - 0.25 * (seed % 2)}
            for _ in range(rng.randint(1, 5))
        ]
        scene[0].setdefault("type", "x")
        said = [a for a in NAMES if a in scene[0] and (rng.random() < 0.6 or a == "type")]
        said = rng.sample(said, len(said)) if rng.random() < 0.3 else said
        words = [f"{a}:{scene[0][a]}" for a in said]
        if false_words and index % 4 == 3:
            words[0] = rng.choice(["size:x", "!colour:y"])
        made.append(
            Trial(
                f"synthetic-{index:02}", (scene[0],), tuple(scene[1:]), tuple(dict.fromkeys(words))
            )
        )
    return Corpus.from_trials(made)


def as_a_game(speaker, trial):
    """The speaker's utterances in this scene, listed, with its numbers word by word."""
    model = speaker.models["all"]
    names = list(model.cost)
    referents = {n: [f"{a}:{v}" for a, v in e.items()] for n, e in enumerate(trial.entities)}
    if speaker.utterances == "attested":
        for words, entity in zip(referents.values(), trial.entities):
            words += ["!colour:y"] * (entity.get("colour", "y") != "y")
        said = map(tuple, model.alternatives)
        utterances = [u for u in said if any(set(u) <= set(own) for own in referents.values())]
    else:
        templates = model.alternatives
        if speaker.utterances == "grammar":
            sets = (t for n in (1, 2, 3) for t in combinations(names, n))
            templates = [t for t in sets if speaker.noun in (None, *t)]
        values = {a: {f"{a}:{e[a]}" for e in trial.entities if a in e} for a in names}
        utterances = [u for t in templates for u in product(*(sorted(values[a]) for a in t))]
    attribute = {word: word.lstrip("!").split(":")[0] for u in utterances for word in u}
    return {
        "referents": referents,
        "utterances": utterances,
        "word_cost": {word: model.cost[a] for word, a in attribute.items()},
        "stop_cost": model.stop_cost,
        "alpha": model.alpha,
        "reliability": {word: model.reliability.get(a, 1) for word, a in attribute.items()},
        "truthful": True,
    }


def literal(speaker, trial):
    oracle = Oracle(**as_a_game(speaker, trial))
    return oracle.global_speaker(0) if speaker.model == "GP" else oracle.incremental_speaker(0)


def by_set(distribution):
    totals = {}
    for words, probability in distribution.items():
        totals[frozenset(words)] = totals.get(frozenset(words), 0) + probability
    return totals


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("utterances", UTTERANCES)
@pytest.mark.parametrize(("model", "graded"), [("GP", True), ("IP", True), ("IP", False)])
def test_a_game_the_corpus_speaker_and_the_likelihood_agree(model, graded, utterances, seed):
    corpus, rng = random_corpus(seed), np.random.default_rng(seed)
    speaker = FittedSpeaker(model, graded, utterances=utterances)
    problem = speaker.problem(corpus)
    values = {
        "log alpha": 0.9,
        "scaled cost": rng.normal(size=3),
        "reliability": rng.uniform(0.6, 0.95, 3),
    }
    point = problem.likelihood.point(values)
    speaker.models["all"], speaker.attributes["all"] = (
        problem.estimates(problem.report(point)),
        NAMES,
    )
    costs = [*speaker.models["all"].cost.values()]
    assert costs == pytest.approx(values["scaled cost"] / np.exp(0.9))
    losses, any_order = problem.likelihood.losses(), speaker.log_probability(corpus)
    for index, trial in enumerate(problem.trials):
        game = Game(**as_a_game(speaker, trial))
        row = (game.global_speaker() if model == "GP" else game.incremental_speaker()).loc[0]
        assert row.tolist() == pytest.approx(
            [*map(float, literal(speaker, trial).values())], rel=1e-9
        )
        orders = [u for u in row.index if set(u.split()) == set(trial.description)]
        assert any_order[trial.id] == pytest.approx(np.log(row[orders].sum()), rel=0, abs=1e-9)
        own = -losses(np.arange(len(corpus)) == index)(point)[0]
        assert own == pytest.approx(np.log(row[" ".join(trial.description)]), rel=0, abs=1e-9)
    loss = losses(None)
    numeric = approx_fprime(point, lambda at: loss(at)[0], 1e-7)
    assert loss(point)[1] == pytest.approx(numeric, abs=1e-4)


@pytest.mark.parametrize("name", RATIONAL)
def test_every_rational_speaker_on_the_leaderboard_is_the_oracles(name, monkeypatch):
    monkeypatch.setattr(templates, "BLOCK_CELLS", 2**19 if "fitted" in name else 20)
    monkeypatch.setattr(inventory, "BATCH_CELLS", 2**19 if "fitted" in name else 20)
    speaker = RATIONAL[name]().fit(random_corpus(1, 30, false_words=True))
    monkeypatch.setattr(templates, "BLOCK_CELLS", 20)
    for unseen in (random_corpus(3, false_words=True), random_corpus(4)):
        for trial, ties, log_probability in zip(
            unseen, speaker.describe(unseen), speaker.log_probability(unseen)
        ):
            expected = literal(speaker, trial)
            assert sorted(map(" ".join, ties)) == (optima(expected) if expected else [])
            said = float(by_set(expected).get(frozenset(trial.description), 0))
            assert np.exp(log_probability) == pytest.approx(said, rel=1e-9, abs=1e-200)


@pytest.mark.parametrize("make", [RationalSpeaker, RATIONAL["GP"], RATIONAL["IP-grammar"]])
def test_unfitted_speakers_have_the_papers_settings(make):
    model = make().fit(random_corpus(5)).models["all"]
    assert (model.alpha, set(model.cost.values()), model.stop_cost) == (1, {1}, 0)
    assert model.reliability == {}


@pytest.mark.parametrize(
    ("utterances", "noun", "expected"),
    [
        ("templates", "type", ["colour size type", "size colour type", "size type"]),
        ("attribute sets", "type", ["size colour type", "size type"]),
        ("grammar", "type", ["type"]),
        ("grammar", None, []),
    ],
)
def test_what_each_kind_of_speaker_learns_can_be_said(utterances, noun, expected):
    said = ["size colour type", "size colour type", "colour size type", "size type"]
    cups = {"trial": range(4), "target": 1, "size": "big", "colour": "red", "type": "cup"}
    trials = read_corpus(pd.DataFrame(cups | {"description": said}))
    model = RationalSpeaker(utterances=utterances, noun=noun).fit(trials).models["all"]
    assert list(map(" ".join, model.alternatives)) == expected


@pytest.mark.parametrize("utterances", UTTERANCES)
def test_given_settings_reach_the_speaker(utterances):
    corpus = random_corpus(5)
    speaker = RationalSpeaker("IP", False, utterances, alpha=2, word_cost=0.3, stop_cost=0.8).fit(
        corpus
    )
    model = speaker.models["all"]
    assert (model.alpha, set(model.cost.values()), model.stop_cost) == (2, {0.3}, 0.8)
    expected = [float(by_set(literal(speaker, t))[frozenset(t.description)]) for t in corpus]
    assert np.exp(speaker.log_probability(corpus)).tolist() == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("model", ["GP", "IP"])
@pytest.mark.parametrize(
    ("utterances", "noun"), [*product(UTTERANCES, [None]), ("grammar", "type")]
)
def test_one_target_among_other_distractors_is_another_game(model, utterances, noun):
    """With graded meaning and missing values, and with a description that has no noun."""
    speaker = RationalSpeaker(model, True, utterances, noun=noun).fit(random_corpus(1, 30))
    target, said = dict.fromkeys(NAMES, "x"), [("type:x",), ("size:x", "type:x"), ("size:x",)]
    trials = [
        replace(trial, targets=(target,), description=said[index % 3])
        for index, trial in enumerate(random_corpus(7, 12))
    ]
    expected = [float(by_set(literal(speaker, t)).get(frozenset(t.description), 0)) for t in trials]
    found = speaker.log_probability(Corpus.from_trials(trials))
    assert np.exp(found).tolist() == pytest.approx(expected, rel=1e-9)


def test_a_placeholder_fits_any_target_that_does_not_have_it_as_a_value():
    trials = read_corpus(pd.DataFrame({"trial": [1, 2], "target": 1, "type": ["cup", "other"]}))
    assert target_words(trials, ["type", "type:other"]).tolist() == [
        ["type:cup", "type:other"],
        ["type:other", ""],
    ]


def test_a_graded_speakers_reliability_is_its_share_of_true_mentions():
    target = {"size": "big", "colour": "red", "type": "pin"}
    said = [
        "size:big colour:blue type:pin",
        "size:small colour:blue",
        "size:big",
        "size:big type:other",
    ]
    trials = [
        Trial(str(n), (target,), (), tuple(s.split()), placeholders=frozenset({"other"}))
        for n, s in enumerate(said)
    ]
    model = RationalSpeaker(graded=True).fit(Corpus.from_trials(trials)).models["all"]
    assert model.reliability == pytest.approx({"size": 4 / 6, "colour": 0.5, "type": 2 / 3})


@pytest.mark.parametrize("incremental", [False, True])
def test_a_learned_speaker_is_its_weights_times_its_features(incremental):
    corpus = random_corpus(1, 40)
    speaker = LearnedSpeaker(incremental, decoding="probable").fit(corpus)
    model = speaker.models["all"]

    def left(trial, names):
        return sum(all(e.get(a) == trial.target[a] for a in names) for e in trial.entities)

    def score(trial, said, added, ends):
        weight, others = model.population.get, max(len(trial.distractors), 1)
        cues = [c for c in model.cues if c in {f"target {a}:{v}" for a, v in trial.target.items()}]
        total = -weight("log literal listener") * np.log(left(trial, said))
        total += ends * (
            weight(f"length {len(said)}")
            + weight("singles out the target") * (left(trial, said) == 1)
            + weight("singles out the target without its location") * (left(trial, said) == 1)
        )
        for name in added:
            share = (len(trial.entities) - left(trial, [name])) / others
            total += 3 * weight(f"{name} | always") + sum(weight(f"{name} | {cue}") for cue in cues)
            total += share * weight("share of distractors ruled out")
            before = [
                a for a in model.preference[: model.preference.index(name)] if a in trial.target
            ]
            chosen = left(trial, [*before, name]) < left(trial, before)
            total += chosen * weight("the Incremental Algorithm chooses it")
            total += (share == 1) * weight("rules out every distractor")
            total += sum(weight(f"{early} with {name}", 0) for early in said[: said.index(name)])
            needless = left(trial, said) == left(trial, [a for a in said if a != name])
            total += needless * weight("needless attributes")
        return np.exp(total)

    for trial in corpus.select(slice(12)):
        sets = [tuple(s) for s in model.alternatives if set(s) <= set(trial.target)]
        expected = {s: score(trial, s, s, True) for s in sets}
        expected = {s: weight / sum(expected.values()) for s, weight in expected.items()}
        for own in sets * incremental:
            expected[own] = 1
            for n in range(len(own) + 1):
                onward = {s[: n + 1] for s in sets if s[:n] == own[:n]}
                weights = {s: score(trial, s, s[n:], len(s) == n) for s in onward}
                expected[own] *= weights[own[: n + 1]] / sum(weights.values())
        said = [[f"{a}:{trial.target[a]}" for a in s] for s in sets]
        found = speaker.log_probability(Corpus.from_trials([trial] * len(sets)), said)
        assert np.exp(found).tolist() == pytest.approx([*expected.values()], rel=1e-5)

        def dice(one, expected=expected):
            return sum(
                p * 2 * len({*one} & {*s}) / (len(one) + len(s)) for s, p in expected.items()
            )

        for speaker.decoding, value in (("probable", expected.get), ("dice", dice)):
            [[best]] = speaker.describe(Corpus.from_trials([trial]))
            assert tuple(word.split(":")[0] for word in best) == max(sets, key=value)


@pytest.mark.parametrize("most_for_choosing", [2000, 100])
def test_the_penalty_is_chosen_on_held_out_trials(most_for_choosing, monkeypatch):
    monkeypatch.setattr(log_linear, "MOST_FOR_CHOOSING", most_for_choosing)
    rng = np.random.default_rng(0)
    cups = pd.DataFrame({name: rng.choice([*"stuvwxyz"], 150) for name in NAMES})
    cups = cups.assign(trial=range(150), target=1)

    def penalty(said):
        speaker = LearnedSpeaker().fit(read_corpus(cups.assign(description=said)))
        return speaker.models["all"].penalty

    # Each value is a cue. Noise could be learned by heart, but only a rule carries over.
    assert penalty(rng.choice(NAMES, 150)) >= 3
    assert penalty(np.where(cups["size"] < "w", "size", "colour")) <= 1


def test_a_learned_speakers_gradient_agrees_with_finite_differences(monkeypatch):
    monkeypatch.setattr(templates, "BLOCK_CELLS", 100)
    corpus = Corpus.from_trials(replace(t, speaker=t.id[-1]) for t in random_corpus(2, 40))
    corpus = corpus.select([*range(40), 0, 0])
    speaker = LearnedSpeaker(incremental=True, adaptive=True).fit(corpus)
    chooser, _ = speaker._chooser(speaker.models["all"], corpus, styled=True)
    said = chooser.game % len(chooser.templates.listed)
    point, loss = np.random.default_rng(0).normal(0, 0.2, len(chooser.labels)), chooser.loss(said)
    assert loss(point)[1] == pytest.approx(approx_fprime(point, lambda at: loss(at)[0]), abs=1e-3)
    reported = chooser.log_probabilities(chooser._weights(point))[said, chooser.game]
    assert loss(point)[0] == pytest.approx(-reported.sum())


@pytest.mark.parametrize(
    "call",
    [
        *(two_word_experiment, sensitivity, run_leaderboard, fit_speakers, trial_table),
        *(read_corpus, sample_corpus, Corpus.from_trials, FittedSpeaker().fit),
        *(LearnedSpeaker().describe, RationalSpeaker().log_probability),
    ],
)
def test_a_wrong_type_gets_a_clear_error(call):
    with pytest.raises(PipelineError, match="must be a"):
        call(["not", "this"])


CUP, ONE_WORD = {"type": "cup"}, ({"a": ["x"]}, ["x"])


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("graded", lambda _: RationalSpeaker(graded="no")),
        ("noun", lambda _: FittedSpeaker(noun=["type"])),
        ("adaptive", lambda _: LearnedSpeaker(adaptive="no")),
        ("truthful", lambda _: Game(*ONE_WORD, truthful="no")),
        ("seed", lambda _: Game(*ONE_WORD).sample("a", seed=0.5)),
        ("seed", lambda corpus: run_leaderboard(corpus, "greedy", seed="1")),
        ("jobs", lambda corpus: two_word_experiment(corpus, jobs="all")),
        ("jobs", lambda corpus: run_leaderboard(corpus, "greedy", jobs=0)),
        ("alphas", lambda corpus: sensitivity(corpus, alphas=2)),
        ("orders", lambda corpus: sensitivity(corpus, orders="any")),
        ("targets", lambda _: Corpus.from_trials([Trial("a", CUP, (CUP,))])),
        ("object", lambda _: Corpus.from_trials([Trial("a", ("cup",), ())])),
        ("description", lambda _: Corpus.from_trials([Trial("a", (CUP,), (), "type:cup")])),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(sample, name, call):
    with pytest.raises(PipelineError, match=f"{name} must"):
        call(sample)
