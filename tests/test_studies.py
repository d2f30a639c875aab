"""The shipped models against their authors' values, and against separate implementations'."""

import numpy as np
import pandas as pd
import pytest

from pipeline import Game, Model, fit_models, load_model
from pipeline.models.files import studies

FOLDERS = {"degen-2020-size-colour": "degen_2020", "waldon-degen-2021-global": "waldon_degen_2021"}


def trials_of(name, shared):
    return shared / FOLDERS.get(name, name.replace("-", "_")) / "trials.csv"


@pytest.mark.parametrize("name", ["degen-2020-typicality", "degen-2020-nominal"])
def test_the_authors_logged_likelihood_at_their_samples(shared, name):
    model, path = load_model(name), trials_of(name, shared)
    samples = pd.read_csv(path.with_name("published_samples.csv"))
    likelihood = model.problem(model.read(path)).likelihood
    points = np.array([likelihood.point(sample) for sample in samples.to_dict("records")])
    assert len(points) == 20
    logged = samples["log_likelihood"].tolist()
    assert likelihood.by_trial(points).sum(1).tolist() == pytest.approx(logged, rel=0, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "maximum", "estimates"),
    [
        ("degen-2020-size-colour", -814.208, [40, 0.821, 0.904, 0, 0]),
        ("degen-2020-typicality", -1162.790, [20, 0.890, 1, 0.817, 0.735]),
        ("degen-2020-nominal", -1256.785, [20, 2.736, 0, 0.558, 0]),
        ("frank-2016", -928.081, [2.676, 0.148]),
        ("waldon-degen-2021", -1728.28, None),
        ("waldon-degen-2021-global", -1392.99, None),
    ],
)
def test_the_maxima(shared, name, maximum, estimates):
    result = fit_models(trials_of(name, shared), name, resamples=0)
    assert result.fits["log_likelihood"].item() == pytest.approx(maximum, abs=0.005)
    assert result.trial_likelihoods["log_likelihood"].sum() == pytest.approx(maximum, abs=0.005)
    if estimates:
        assert result.parameters["estimate"].tolist() == pytest.approx(estimates, abs=5e-4)


def test_size_and_colour_at_the_published_estimates(shared):
    values = [31.4, 0.79, 0.88, 0.02, 0.03]
    model = load_model("degen-2020-size-colour")
    model = model.replace(**dict(zip(model.free, values)))
    corpus = model.read(shared / "degen_2020" / "trials.csv")
    assert model.log_probability(corpus).sum() == pytest.approx(-826.807, abs=5e-4)

    def needless(model):
        both = model.predict(corpus).query("response == 'size color'").set_index("trial")
        enough = {t.id: all(d["size"] != t.target["size"] for d in t.distractors) for t in corpus}
        rates = both["probability"].groupby(enough).mean().to_dict()
        return [rates[True], rates[False]]

    assert needless(model) == pytest.approx([0.412, 0.073], abs=5e-4)
    assert needless(model.replace(meaning="words"))[1] == pytest.approx(0.80, abs=5e-3)


def test_waldon_and_degens_trials(shared):
    for name, expected in (
        ("waldon-degen-2021-global", -2258.886),
        ("waldon-degen-2021", -2282.082),
    ):
        model = load_model(name)
        model = model.replace(**dict(zip(model.free, [7, 0.8, 0.95, 0.1, 0.1])))
        found = model.log_probability(trials_of(name, shared)).sum()
        assert found == pytest.approx(expected, abs=5e-4)


def test_waldon_and_degens_predictions(shared):
    expected = pd.read_csv(shared / "waldon_degen_2021" / "predictions.csv")
    others = {"color": ["big blue", "big red"], "size": ["big red", "small red"]}
    rows = [
        {"trial": n, "target": int(not k), "size": pin.split()[0], "color": pin.split()[1]}
        | {"type": "pin", **case}
        for n, case in enumerate(expected.drop(columns="probability").to_dict("records"))
        for k, pin in enumerate(["small blue", *others[case["redundant"]]])
    ]
    before, after = ["size type", "color type"], ["type size", "type color"]
    orders = {
        "english": [*before, "size color type"],
        "split": [*after, "size type color"],
        "postnom": [*after, "type color size"],
        "conj": [*after, "type color size", "type size color"],
    }
    languages = expected["language"].unique()
    by_language = {
        n: next(v for k, v in reversed(orders.items()) if k in n.lower()) for n in languages
    }
    model = Model(
        "incremental speaker",
        {"by": "language", **by_language},
        alpha="alpha",
        reliability={"size": "size_reliability", "color": "color_reliability"},
        word_cost={"size": 0.1, "color": 0.1},
    )
    found = model.predict(pd.DataFrame(rows))
    both = found[found["response"].str.count(" ") == 2].groupby("trial", sort=False)["probability"]
    assert len(expected) == 1728
    assert both.sum().tolist() == pytest.approx(expected["probability"].tolist(), rel=0, abs=1e-12)


@pytest.mark.parametrize(
    ("depth", "alpha", "correlation"),
    [(1, 1, 0.858), (2, 1, 0.928), (3, 1, 0.947), (1, 3.1, 0.945), (2, 1.4, 0.952)],
)
def test_frank_and_colleagues_correlations(shared, depth, alpha, correlation):
    path = shared / "frank_2016" / "trials.csv"
    table = pd.read_csv(path)
    observed = table["chosen"] / table.groupby("trial")["chosen"].transform("sum")
    predicted = load_model("frank-2016").replace(depth=depth, alpha=alpha, lapse=0).predict(path)
    assert observed.corr(predicted["probability"]) == pytest.approx(correlation, abs=5e-4)


@pytest.mark.parametrize(
    ("name", "fixed", "correlation"),
    [("kreiss-degen-2020", {"alpha": 1}, 0.63), ("kreiss-degen-2020-production", {}, 0.94)],
)
def test_kreiss_and_degens_correlations(shared, name, fixed, correlation):
    model = load_model(name).replace(lapse=1e-9, **fixed)
    rates = fit_models(shared / "kreiss_degen_2020" / "trials.csv", model).rates
    target = rates.query("response == 'target'")
    assert len(target) == 8
    assert target["observed"].corr(target["predicted"]) == pytest.approx(correlation, abs=5e-3)


def test_the_typicality_posterior(shared):
    name = "degen-2020-typicality"
    table = fit_models(trials_of(name, shared), name, "posterior", draws=400).parameters
    mean, sd = np.array([[15.9, 0.87, 0.99, 1.15, 0.72], [2.6, 0.02, 0.01, 0.27, 0.03]])
    assert (abs(table["estimate"] - mean) < 0.3 * sd).all()
    assert table["r_hat"].max() <= 1.01
    assert table["ess"].min() >= 400


@pytest.mark.parametrize("name", studies())
def test_every_study_runs_on_its_synthetic_table(name, command):
    printed = command("fit", "--model", name, "--resamples", 0, "--no-figures")
    assert "synthetic trials" in printed
    assert "; converged" in printed


LEXICA = [{"a": a, "b": b} for a, b in ((1, 1), (1, 0), (0, 1))]
HEIGHTS = {1: 0.1, 2: 0.2, 3: 0.4, 4: 0.2, 5: 0.1}
AFTER_TALL = [0.0045, 0.0226, 0.1162, 0.4052, 0.4515]


@pytest.mark.parametrize(
    ("depth", "expected"), [(1, [0.683186, 0.627937]), (2, [0.675413, 0.499385])]
)
def test_lexical_uncertainty(depth, expected):
    lexica = [{"short": s, "long": g, "silence": LEXICA[0]} for s in LEXICA for g in LEXICA]
    costs = {"short": 1, "long": 2, "silence": 5}
    latent = {n: {"meanings": lexicon} for n, lexicon in enumerate(lexica)}
    game = Game(latent=latent, prior={"a": 2, "b": 1}, utterance_cost=costs, alpha=3)
    assert game.pragmatic_listener(depth)["a"][:2].tolist() == pytest.approx(expected, abs=5e-7)

    rows = [(n, u, s, v) for n, own in enumerate(lexica) for u in own for s, v in own[u].items()]
    model = Model(
        "listener",
        {"list": list(costs)},
        meaning="true_in",
        cost=costs,
        alpha=3,
        prior="weight",
        depth=depth,
        latent={"lexicon": list(range(9))},
        tables={"lexica": pd.DataFrame(rows, columns=["lexicon", "utterance", "state", "true_in"])},
    )
    heard = ["short", "short", "long", "long"]
    trials = pd.DataFrame(
        {"trial": heard, "heard": heard, "state": [*"abab"], "weight": [2, 1] * 2}
    )
    assert model.predict(trials)["probability"][::2].tolist() == pytest.approx(expected, abs=5e-7)


def test_a_threshold():
    def meanings(threshold):
        return {"tall": {h: h >= threshold for h in HEIGHTS}, "silence": dict.fromkeys(HEIGHTS, 1)}

    latent = {threshold: {"meanings": meanings(threshold)} for threshold in HEIGHTS}
    game = Game(latent=latent, prior=HEIGHTS, utterance_cost={"tall": 1}, alpha=4)
    assert game.pragmatic_listener().loc["tall"].tolist() == pytest.approx(AFTER_TALL, abs=5e-5)
    assert game.word_listener("tall").tolist() == pytest.approx(AFTER_TALL, abs=5e-5)

    model = Model(
        "listener",
        meaning={"tall": "height >= threshold", "silence": 1},
        cost={"tall": 1},
        alpha=4,
        prior="share",
        latent={"threshold": list(HEIGHTS)},
    )
    trials = pd.DataFrame(
        {"trial": 1, "heard": "tall", "height": HEIGHTS.keys(), "share": HEIGHTS.values()}
    )
    assert model.predict(trials)["probability"].tolist() == pytest.approx(AFTER_TALL, abs=5e-5)
