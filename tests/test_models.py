"""Declared models: what they compute, how they are fitted, and what they refuse."""

import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import approx_fprime

from pipeline import (
    Game,
    Model,
    PipelineError,
    fit_models,
    fit_speakers,
    load_model,
    read_corpus,
    save_model,
)
from pipeline.fitting.estimation import estimate
from pipeline.models.formulas import Formula
from pipeline.models.layout import Layout

pytestmark = pytest.mark.filterwarnings("ignore::pipeline.UndefinedWarning")

TEMPLATES = ["size", "color", "size color"]
PINS = [("small", "blue"), ("big", "blue"), ("big", "red")]
DESIGN = pd.DataFrame(
    {"trial": t, "speaker": "p", "condition": f"c{t}", "target": int(n == t), "size": s, "color": c}
    for t in range(3)
    for n, (s, c) in enumerate(PINS)
)
FILE = """agent = "global speaker"
utterances = ["size", "color", "size color"]
reliability = { size = "size_reliability", color = 0.95 }
word_cost = 0.2

[parameters]
alpha = "uniform(0, 20)"
size_reliability = [0.5, 1]
"""
PIN_MODEL = Model(
    "global speaker",
    TEMPLATES,
    {"alpha": "uniform(0, 20)", "size_reliability": [0.5, 1]},
    reliability={"size": "size_reliability", "color": 0.95},
    word_cost=0.2,
)
TRUTH = {"alpha": 4, "size_reliability": 0.8}
SAID = PIN_MODEL.replace(**TRUTH).simulate(DESIGN, repeats=150)


@pytest.mark.parametrize("seed", range(60))
def test_a_declared_model_is_the_same_game(seed):
    rng = random.Random(seed)
    scene = [
        {
            "size": rng.choice(["big", "small"]),
            "color": rng.choice(["red", "blue", None]),
            "weight": rng.choice([1, 3]),
        }
        for _ in range(rng.randint(2, 4))
    ]
    scene[0]["color"] = "red"
    referents = {n: [e[a] for a in ("size", "color") if e[a]] for n, e in enumerate(scene)}
    utterances = sorted(
        {" ".join(own[a:b]) for own in referents.values() for a, b in ((0, 1), (1, 2), (0, 2))}
        - {""}
    )
    shared = {
        "alpha": rng.choice([1, 3.5]),
        "stop_cost": rng.choice([0, 0.4]),
        "truthful": rng.random() < 0.3,
        "prior_enters": rng.choice(["every listener", "last listener"]),
    }
    asks, graded = seed % 3 == 0, rng.choice([1, 0.8])
    questions = {a: {"question": {n: e[a] for n, e in enumerate(scene)}} for a in ("size", "color")}
    game = Game(
        referents,
        utterances,
        {word: 0.3 for word in utterances if word in ("big", "small")},
        reliability={word: graded for word in utterances if word in ("red", "blue")},
        prior={n: e["weight"] for n, e in enumerate(scene)},
        utterance_cost=lambda text: 0.2 * len(text.split()) ** 2,
        latent=questions if asks else None,
        latent_prior={"size": 1, "color": 4} if asks else None,
        **shared,
    )
    kind, depth = rng.choice(["global", "incremental"]), rng.choice([1, 1, 2, 3])
    keys = shared | {
        "word_cost": {"size": 0.3},
        "reliability": {"color": graded},
        "prior": "weight",
    }
    keys |= {"cost": "0.2 * word_count ^ 2", "depth": depth}
    if asks:
        keys |= {
            "question": "asked",
            "latent": {"asked": {"values": ["size", "color"], "prior": [1, 4]}},
        }
    table = pd.DataFrame(scene).assign(trial=1, target=[1] + [0] * (len(scene) - 1))

    said = Model(f"{kind} speaker", TEMPLATES, **keys).predict(table).set_index("utterance")
    expected = getattr(game, f"{kind}_speaker")(depth).loc[0]
    assert said["probability"].to_dict() == pytest.approx(expected.to_dict(), abs=1e-12)

    size = scene[0]["size"]
    heard = table.drop(columns="target").assign(heard=f"size:{size} color:red")
    chosen = Model("listener", TEMPLATES, speaker=kind, lapse=0.1, **keys).predict(heard)
    expected = 0.9 * game.pragmatic_listener(depth, kind).loc[f"{size} red"] + 0.1 / len(scene)
    assert chosen["probability"].tolist() == pytest.approx(expected.tolist(), abs=1e-12)
    early = Model("word listener", TEMPLATES, **keys | {"depth": 1}).predict(
        heard.assign(heard=f"size:{size}")
    )
    assert early["probability"].tolist() == pytest.approx(
        game.word_listener(size).tolist(), abs=1e-12
    )
    if not asks and shared["prior_enters"] == "every listener":
        literal = Model("listener", TEMPLATES, **keys | {"depth": 0}).predict(heard)["probability"]
        assert literal.tolist() == pytest.approx(
            game.literal_listener().loc[f"{size} red"].tolist()
        )


def test_a_question_under_discussion_worked_on_paper():
    referents = {"a": ["big", "red"], "b": ["big", "blue"], "c": ["small", "blue"]}
    size, colour = ({n: words[k] for n, words in referents.items()} for k in (0, 1))
    game = Game(
        referents,
        ["big", "blue"],
        latent={"size": {"question": size}, "colour": {"question": colour}},
    )
    # "big" is said with 2/3, 2/3 and 0 to convey size, and with 1, 1/3 and 1/3 to convey colour.
    assert game.pragmatic_listener().loc["big"].tolist() == pytest.approx([5 / 9, 3 / 9, 1 / 9])
    assert game.latent_listener().loc["big"].tolist() == pytest.approx([4 / 9, 5 / 9])


def test_a_deeper_speaker_keeps_a_fixed_question_and_answers_all_latent_ones():
    referents = {"a": ["big", "red"], "b": ["big", "blue"], "c": ["small", "blue"]}
    size, colour = ({n: words[k] for n, words in referents.items()} for k in (0, 1))
    # L1 is 1/2, 1/2, 0 after "big", and 1/5, 1/5, 3/5 after "blue": "big" is 1 against 2/5.
    fixed = Game(referents, ["big", "blue"], question=size)
    assert fixed.global_speaker(2).loc["a", "big"] == pytest.approx(5 / 7)
    # L1 gives a 3/7 after "big" and 1 after "red", but either word settles the size.
    truthful = Game(referents, ["big", "red", "blue"], question=size, truthful=True)
    assert truthful.global_speaker(2).loc["a", "big"] == pytest.approx(1 / 2)
    # L1 gives a 5/9 after "big", and 1/9 after "blue".
    latent = {"size": {"question": size}, "colour": {"question": colour}}
    either = Game(referents, ["big", "blue"], latent=latent)
    assert either.global_speaker(2).loc["a", "big"] == pytest.approx(5 / 6)


def test_what_only_a_level_or_a_formula_tells_apart_stays_apart():
    cups = {"trial": [1, 2], "target": 1, "size": "big", "color": "red", "condition": ["a", "b"]}
    price = {"price": {"by": "condition", "values": {"a": 0, "b": np.log(3)}}}
    priced = Model("global speaker", ["size", "size color"], price, word_cost="price")
    found = priced.predict(pd.DataFrame(cups))["probability"]
    assert found.tolist() == pytest.approx([1 / 2, 1 / 2, 3 / 4, 1 / 4])
    vague = Model("global speaker", ["color", "size"], meaning={"color": 0, "size": 1})
    assert vague.predict(pd.DataFrame(cups))["probability"].tolist() == pytest.approx([0, 1] * 2)


def test_a_prior_that_enters_last_leaves_the_speaker_alone():
    given = {"referents": {"a": ["x", "y"], "b": ["x"]}, "utterances": ["x", "y"]}
    game = Game(**given, prior={"a": 9, "b": 1}, prior_enters="last listener")
    assert game.global_speaker().equals(Game(**given).global_speaker())
    assert game.pragmatic_listener().loc["x"].tolist() == pytest.approx([3 / 4, 1 / 4])


@pytest.mark.parametrize(
    ("utterances", "expected"),
    [
        ({"grammar": ["size", "color"], "noun": "color"}, 6),
        ({"grammar": "size color", "order": "any"}, 12),
        ("attested", 7),
        ({"list": ["small", "big blue"]}, 2),
    ],
)
def test_each_kind_of_utterances(utterances, expected):
    found = Model("incremental speaker", utterances, reliability=0.9).predict(SAID).groupby("trial")
    assert set(found.size()) == {expected}
    assert found["probability"].sum().tolist() == pytest.approx([1] * 450)


def test_gradients_agree_with_finite_differences():
    parameters = {
        "alpha": {"prior": "lognormal(1, 1)", "by": "condition", "spread": "halfnormal(1)"},
        "price": {"prior": "normal(0, 1)", "by": "condition"},
        "sure": "beta(8, 2)",
        "lapse": [0, 0.3],
    }
    model = Model(
        "incremental speaker",
        TEMPLATES,
        parameters,
        reliability="sure",
        cost="price * word_count",
        depth=2,
    )
    likelihood = model.problem(model.read(SAID)).likelihood
    loss, point = likelihood.losses()(None), likelihood.point(likelihood.starts[1])
    assert loss(point)[0] == pytest.approx(-likelihood.by_trial(point[None]).sum(), rel=1e-12)
    assert loss(point)[1] == pytest.approx(
        approx_fprime(point, lambda at: loss(at)[0], 1e-7), abs=1e-2
    )


def test_a_fit_recovers_its_parameters_is_saved_and_beats_a_rival():
    rival = PIN_MODEL.replace(name="rival", word_cost=2)
    result = fit_models(SAID, [PIN_MODEL, rival], jobs=1)
    own = result.parameters.query("model == 'model'").set_index("parameter")
    assert all(
        own.loc[name, "low"] < value < own.loc[name, "high"] for name, value in TRUTH.items()
    )
    assert result.held_out_pairs["low"].item() > 0
    rates = result.rates.query("model == 'model'")
    assert rates.groupby("group")[["observed", "predicted"]].sum().to_numpy() == pytest.approx(1)
    said = SAID.query("condition == 'c0' and target == 1")["description"]
    both = rates.query("group == 'c0' and response == 'size color'").iloc[0]
    assert both["observed"] == (said == "size:small color:blue").mean()
    assert both["observed_low"] < both["predicted_low"] < both["predicted"] < both["observed_high"]

    save_model(result.models["model"], "m.json")
    each = load_model("m.json").log_probability(SAID)
    fitted = result.trial_likelihoods.query("model == 'model'").set_index("trial")["log_likelihood"]
    assert each.to_dict() == pytest.approx(fitted.to_dict())


def test_a_posterior_that_is_known_exactly(command):
    """A literal listener with a lapse picks the wrong one of two with chance lapse / 2."""
    Path("t.csv").write_text(
        "trial,heard,chosen,color\nsynthetic-1,color:red,70,red\nsynthetic-1,,10,blue\n"
    )
    Path("m.toml").write_text(
        'agent = "listener"\ndepth = 0\nutterances = ["color"]\nlapse = "2 * slip"\n'
        '[parameters]\nslip = "uniform(0, 0.5)"'
    )
    fit = "fit", "--corpus", "t.csv", "--model", "m.toml", "--method", "posterior"
    for out, jobs in (("a", 1), ("b", 2)):
        printed = command(*fit, "--out", out, "--jobs", jobs)
    assert "; converged" in printed
    assert Path("a/m.draws.csv").read_bytes() == Path("b/m.draws.csv").read_bytes()
    found, exact = pd.read_csv("a/parameters.csv").iloc[0], stats.beta(11, 71)
    expected = [exact.mean(), *exact.interval(0.95)]
    assert found[["estimate", "low", "high"]].tolist() == pytest.approx(expected, abs=0.008)
    assert "synthetic" in Path("a/posterior.svg").read_text()
    command("report", "a")

    tree = pytest.importorskip("xarray").open_datatree("a/m.nc", engine="h5netcdf")
    draws = pd.read_csv("a/m.draws.csv")
    assert tree.posterior["slip"].to_numpy().ravel() == pytest.approx(draws["slip"])
    assert tree.posterior["slip"].shape == tree.sample_stats["diverging"].shape == (4, 1000)


def test_a_pooled_parameter_is_recovered_compared_and_predicts_a_new_speaker():
    def model(price, name):
        return Model(
            "global speaker",
            TEMPLATES,
            {"price": price},
            alpha=3,
            word_cost="price",
            reliability=0.9,
            name=name,
        )

    design = pd.concat(DESIGN.assign(trial=DESIGN["trial"] + 3 * n) for n in range(10))
    trials = model({"value": 0.2, "by": "speaker", "spread": 0.5}, "true").simulate(design, 20)
    pooled = model({"prior": "normal(0, 1)", "by": "speaker", "spread": "halfnormal(1)"}, "pooled")
    result = fit_models(trials, [pooled, model("normal(0, 1)", "flat")], chains=2, draws=200)
    own = result.parameters.query("model == 'pooled'").set_index("parameter")
    assert len(own) == 22
    assert own.loc["price_spread", "low"] < 0.5 < own.loc["price_spread", "high"]
    assert result.held_out_pairs["low"].item() > 0
    assert result.fits["verdict"].str.contains("effective samples, below 400").all()
    population = model(own.loc["price", "estimate"], "population")
    pd.testing.assert_frame_equal(
        result.models["pooled"].predict(DESIGN), population.predict(DESIGN)
    )
    with pytest.raises(PipelineError, match="use --method posterior"):
        fit_models(trials, pooled, "likelihood")


def test_a_built_in_speaker_has_a_posterior_and_rates_too():
    corpus = PIN_MODEL.read(SAID)
    result = fit_speakers(
        corpus, ["GP-boolean"], method="posterior", by="condition", chains=2, draws=100, jobs=-1
    )
    assert list(result.draws["GP-boolean"].columns[3:6]) == ["alpha", "cost[size]", "cost[color]"]
    assert result.rates["observed"].corr(result.rates["predicted"]) > 0.95


def test_the_commands_simulate_fit_and_predict(command):
    Path("m.toml").write_text(FILE)
    DESIGN.to_csv("design.csv", index=False)
    simulate = ["simulate", "--model", "m.toml", "--corpus", "design.csv", "--out", "a"]
    assert "alpha, size_reliability must have a value" in command(*simulate, code=2)
    command(*simulate, "--set", "alpha=4", "--set", "size_reliability=0.8", "--repeats", 150)
    pd.testing.assert_frame_equal(pd.read_csv("a/simulated.csv").astype(str), SAID.astype(str))
    fit = ["fit", "--model", "m.toml", "--corpus", "a/simulated.csv", "--out", "b"]
    assert "size_reliability" not in command(
        *fit, "--set", "size_reliability=0.8", "--resamples", 0
    )
    command("predict", "--model", "b/m.model.json", "--corpus", "design.csv", "--out", "c")
    assert pd.read_csv("c/responses.csv")["probability"].sum() == pytest.approx(3)


NORMS = pd.DataFrame({"utterance": ["small", "big", "Blue", "red"], "rarity": ["0,5", 1, 2, 3]})


def test_norms_are_looked_up_and_travel_with_a_fitted_model():
    Path("norms.csv").write_text("My norms\n" + NORMS.to_csv(sep=";", index=False))
    model = Model(
        "global speaker",
        TEMPLATES,
        {"alpha": [0, 9]},
        cost="rarity",
        tables=["norms.csv"],
        reliability=0.9,
    )
    with pytest.raises(
        PipelineError, match=r"norms.csv: no rarity for '\w+ \w+' in trial .*missing = "
    ):
        fit_models(SAID, model)
    fitted = fit_models(SAID, model.replace(missing={"rarity": 1}), resamples=0).models["model"]
    save_model(fitted.replace(alpha=1), "m.json")
    Path("norms.csv").unlink()
    costs = {"small": 0.5, "big": 1, "blue": 2, "red": 3}
    same = Model("global speaker", TEMPLATES, cost=costs | {"size color": 1}, reliability=0.9)
    pd.testing.assert_frame_equal(load_model("m.json").predict(DESIGN), same.predict(DESIGN))


def test_a_response_that_cannot_be_produced_is_named_or_counted():
    trials = SAID.copy()
    trials.loc[0, "description"] = "color size"
    with pytest.raises(
        PipelineError, match=r"trial 'synthetic-0-1': .* 'blue small' in this order"
    ):
        fit_models(trials, PIN_MODEL)
    counts = fit_models(trials, PIN_MODEL.replace(skip_impossible=True), resamples=0).counts
    assert (counts["used"], counts["left out, the model cannot produce the response"]) == (449, 1)
    assert PIN_MODEL.replace(**TRUTH).log_probability(trials).iloc[0] == -np.inf
    trials.loc[0, "description"] = "color:red"
    with pytest.raises(PipelineError, match="gives 'red' probability 0"):
        fit_models(trials, Model("global speaker", TEMPLATES, {"alpha": [0, 9]}))


def random_scenes(rng, count):
    values = {"size": ["1", "0", "big", None], "color": ["red", "blue", "absent", "tan", None]}
    rows = []
    for trial in range(count):
        scene = [
            {n: rng.choice(own) for n, own in values.items()} for _ in range(rng.randint(1, 5))
        ]
        scene[0]["size"] = rng.choice(values["size"][:-1])
        said = rng.choice(["size", f"size color:{rng.choice(values['color'][:-1])}"])
        rows += [{"trial": trial, "target": 1, "description": said} | scene[0]]
        rows += [{"trial": trial, "target": 0} | entity for entity in scene[1:]]
    return pd.DataFrame(rows)


@pytest.mark.parametrize("agent", ["global speaker", "incremental speaker"])
@pytest.mark.parametrize("utterances", [TEMPLATES, {"grammar": ["size", "color"]}])
def test_scenes_that_differ_only_in_names_are_solved_once(agent, utterances, monkeypatch):
    trials = read_corpus(random_scenes(random.Random(0), 150))
    model = Model(agent, utterances, alpha=2, reliability={"size": 0.7}, word_cost=0.3, lapse=0.1)

    def answers():
        problem = model.problem(trials)
        predicted = model.predict(trials), model.simulate(trials)
        refused = [message.split(", only")[0] for message in problem.impossible().values()]
        return len(problem.layout.examples), predicted, model.log_probability(trials), refused

    games, predicted, likelihood, refused = answers()
    monkeypatch.setattr(Layout, "_interchangeable", lambda _: [])
    apart = answers()
    assert games < 0.7 * apart[0]
    for table, expected in zip(predicted, apart[1]):
        pd.testing.assert_frame_equal(table, expected, rtol=1e-12)
    pd.testing.assert_series_equal(likelihood, apart[2], rtol=1e-12)
    assert len(refused) > 5
    assert refused == apart[3]


def test_tunas_placeholders_are_set_aside_and_their_trials_kept(tuna):
    counts = fit_speakers(tuna, ["GP-boolean"], 0).counts
    assert (counts["used"], counts["read"]) == (717, 780)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            '"size_reliability",',
            '"size_reliabilty",',
            "reliability of 'size': unknown name .*did you mean",
        ),
        (
            "[parameters]",
            "[parameters]\nspare = [0, 1]",
            "no formula that has an effect uses 'spare'",
        ),
        ("word_cost", "word_cots", "unknown key 'word_cots'; did you mean 'word_cost'"),
        ('"size color"', '"size colour"', "utterances: unknown column 'colour'"),
        ("color = 0.95", "colr = 0.95", "reliability: unknown .*'colr'"),
        ("global speaker", "globl speaker", "unknown agent"),
        ("uniform(0, 20)", "uniform(20, 0)", "'alpha': the lower bound"),
        ("uniform(0, 20)", "cauchy(0, 1)", "unknown distribution"),
        ("[0.5, 1]", '[0.5, 1]\nmeaning = "words"', "move it above"),
        ("0.2", "\"__import__('os')\"", "is not arithmetic"),
        ("0.2", '"alpha.real"', "is not arithmetic"),
        ("0.2", '"size"', "size is 'big'; a formula needs a number"),
        ("0.2", '"log(-alpha)"', "word_cost is nan for"),
        ("0.2", '"words"', "word_cost may not depend on the object"),
        ("0.2", '0.2\nmeaning = "words - 1"', "meaning is -"),
        ("0.2", '"' + "-" * 60 + '1"', "nesting: 51, over the limit"),
        ("0.2", '"' + "1+" * 2000 + '1"', "characters: 4,001, over the limit"),
        ("0.2", "[" * 20 + "]" * 20, "nested over the limit"),
        ("0.2", "0.2\n#" + "x" * 70_000, "bytes: .* over the limit"),
        ("0.2", "0.2\ndepth = 1000", "depth must be a number from 1 to 20"),
        (
            "0.2",
            f"0.2\nlatent = {{ a = {[*range(50)]}, b = {[*range(50)]} }}",
            "latent values: 2,500",
        ),
        ("0.2", '0.2\ntables = ["absent.csv"]', "absent.csv: no such table"),
    ],
    ids=lambda text: text[:20],
)
def test_mistakes_in_a_model_file_name_their_place(old, new, message):
    Path("m.toml").write_text(FILE.replace(old, new))
    with pytest.raises(PipelineError, match=rf"^m(\.toml)?: .*{message}"):
        fit_models(SAID, "m.toml")


def test_too_many_games_are_refused():
    names = [f"a{n}" for n in range(12)]
    wide = pd.DataFrame(dict.fromkeys(names, range(5))).assign(trial=1, target=[1, 0, 0, 0, 0])
    with pytest.raises(PipelineError, match=r"grammar in one scene: .* over the limit"):
        Model("global speaker", {"grammar": names}).predict(wide)


def test_formulas_do_arithmetic():
    text = "max(-X^2, 1, 2/8) + exp(log(3)) * (x >= 2) - sqrt(abs(1 - 5)) + logistic(0) + min(x, 0)"
    assert Formula(text, "")({"x": np.array([1, 2])}, np).tolist() == pytest.approx([-0.5, 2.5])


@pytest.mark.parametrize(
    ("meant", "typed"), [("red", "red."), ("small", "smal"), ("small", "samll")]
)
def test_a_norm_that_misses_by_a_slip_is_not_taken_for_missing(meant, typed):
    norms = NORMS.replace({"utterance": {meant: typed}})
    model = Model("global speaker", ["size", "color"], cost="rarity", missing={"rarity": 0})
    row = NORMS["utterance"].tolist().index(meant) + 1
    message = f"row {row}: utterance is '{typed}', and the trials have '{meant}'"
    with pytest.raises(PipelineError, match=re.escape(message)):
        model.replace(tables={"norms": norms}).predict(DESIGN)


def test_a_slip_is_found_in_one_row_of_several_but_a_true_neighbour_is_no_slip():
    def rated(*rows):
        norms = pd.DataFrame(rows, columns=["utterance", "size", "fit"])
        model = Model("global speaker", ["size"], meaning="1 + fit", missing={"fit": 0})
        return model.replace(tables={"norms": norms}).predict(DESIGN)

    rows = [("small", "small", 1), ("big", "big", 1)]
    with pytest.raises(PipelineError, match="row 3: utterance is 'smalll'"):
        rated(*rows, ("smalll", "big", 0.2))
    assert rated(*rows, ("smell", "small", 0.2)).equals(rated(*rows))


@pytest.mark.parametrize(("most", "asked", "given"), [(10**6, None, None), (1, None, 1), (1, 2, 2)])
def test_a_large_model_is_copied_to_workers_only_on_request(monkeypatch, most, asked, given):
    seen = []

    def spy(problem, method, jobs):
        seen.append(jobs)
        return estimate(problem, method, 1)

    monkeypatch.setattr("pipeline.experiments.model_fits.MOST_CELLS_TO_COPY", most)
    monkeypatch.setattr("pipeline.experiments.model_fits.estimate", spy)
    fit_models(SAID, PIN_MODEL.replace(**TRUTH), jobs=asked)
    assert seen == [given]
