"""Each model figure printed in the two papers, beside the computed one."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline.experiments import printed
from pipeline.experiments.two_word import two_word_experiment
from pipeline.games.files import EXAMPLES, load_game
from pipeline.trials.corpus import Corpus
from pipeline.trials.reading import is_tuna

AGREES, DIFFERS, FAILS = "agrees", "differs", "FAILS"
WORKED_EXAMPLE = "s106t1"


class Check(NamedTuple):
    place: str
    what: str
    printed: str  # as text, because its digits say how it was rounded
    computed: float
    reason: str = ""  # why the two are known to differ


def reproduce_papers(corpus: Corpus | None = None) -> pd.DataFrame:
    """A row per printed figure. Section 4's need the TUNA corpus."""
    checks = [*_figure_1(), *_figure_3(), *_section_3(), *_ambiguity()]
    if corpus is not None and is_tuna(corpus):
        checks += _section_4(corpus)
    return compare(checks)


def compare(checks: Sequence[Check]) -> pd.DataFrame:
    """A figure agrees if ours rounds to it. Whole numbers and "0.5" must be met to 0.005."""
    table = pd.DataFrame(checks)
    table.insert(4, "difference", table["computed"] - table["printed"].astype(float))
    digits = np.array([max(2, len(text.partition(".")[2])) for text in table["printed"]])
    close = table["difference"].abs() <= 0.5 * 10.0**-digits + 1e-12
    table.insert(5, "status", np.select([close, table["reason"] != ""], [AGREES, DIFFERS], FAILS))
    return table


def _example(name: str) -> Any:
    return load_game(EXAMPLES / f"{name}.toml")


def _cells(place: str, symbol: str, table: pd.DataFrame, figures: str) -> Iterator[Check]:
    cells = table.stack().items()
    for ((given, outcome), value), figure in zip(cells, figures.split(), strict=True):
        yield Check(place, f"{symbol}({outcome} | {given})", figure, value)


def _figure_1() -> Iterator[Check]:
    game, place = _example("figure1"), "Cohn-Gordon, Figure 1"
    yield from _cells(f"{place}b", "L0", game.literal_listener(), "0.5 0.5 0 1 0 0 0.5 0 0.5")
    yield from _cells(f"{place}b", "GP", game.global_speaker(), "0.25 0.5 0.25 1 0 0 0 0 1")
    yield from _cells(f"{place}b", "L1", game.pragmatic_listener(), "0.2 0.8 0 1 0 0 0.2 0 0.8")
    yield Check(f"{place}c", "S1(red | R1)", "0.57", game.word_speaker().loc["R1", "red"])
    yield from _cells(f"{place}c", "after red, S1", game.word_speaker("red").loc[["R2"]], "0.5 0.5")
    yield Check(f"{place}d", "L1(R3 | red)", "0.64", game.word_listener("red")["R3"])
    rounding = "The exact values are 3/7, 8/21 and 4/21, which round to 0.43, 0.38 and 0.19."
    for check in _cells(
        f"{place}e", "IP", game.incremental_speaker(), "0.42 0.38 0.20 1 0 0 0 0 1"
    ):
        yield check._replace(reason=rounding) if check.printed in ("0.42", "0.20") else check


def _figure_3() -> Iterator[Check]:
    game, place = _example("figure3"), "Cohn-Gordon, Figure 3"
    yield from _cells(place, "GP", game.global_speaker().loc[["W1"]], "0.33 0 0.33 0.33")
    yield from _cells(place, "IP", game.incremental_speaker().loc[["W1"]], "0.4 0 0.3 0.3")
    after_a = game.word_speaker("A").loc["W1"]
    yield Check(place, "after A, S1(A | W1)", "1.0", after_a["A"])
    slip = 'The text says that B follows A, a slip: AB is false of W1, and its formula has "A".'
    yield Check(place, "after A, S1(B | W1), in the text", "1.0", after_a["B"], slip)


def _section_3() -> Iterator[Check]:
    for language, incremental in (("english", "0.5 0.5"), ("spanish", "0.73 0.27")):
        game, place = _example(language), f"Cohn-Gordon, 3.1 {language.title()}"
        yield from _cells(place, "GP", game.global_speaker().iloc[:1, :2], "0.73 0.27")
        yield from _cells(place, "IP", game.incremental_speaker().iloc[:1, :2], incremental)
    game, place = _example("tall-cup"), "Cohn-Gordon, 3.2"
    beliefs = game.beliefs("tall pitcher").iloc[1:][["tall cup", "pitcher"]]
    yield from _cells(place, "L1", beliefs, "0.6 0.4 0 1")
    yield Check(
        place,
        "equation 6 alone, L1(key | tall pitcher)",
        "0",
        game.one_step_listener("tall pitcher")["key"],
        "Read literally, equation 6 gives referents already ruled out a share, by the dead-end "
        "rule. The default listener carries its belief from word to word, and agrees.",
    )


def _section_4(corpus: Corpus) -> Iterator[Check]:
    result, place = two_word_experiment(corpus), "Cohn-Gordon, 4.3"
    summary = result.summary.set_index(["domain", "model"])
    yield Check(
        "Cohn-Gordon, 4.2",
        "share of descriptions with at most two words",
        "0.32",
        len(result.trials) / len(corpus.singular()),
        "197 of 780 is 25%; the people domain alone has 32%.",
    )
    for domain, trials in (("furniture", "83"), ("people", "114")):
        yield Check(place, f"{domain} trials", trials, summary.loc[(domain, "GP"), "trials"])
        gp, ip = summary.loc[domain].loc[["GP", "IP"], "two_word_optima"]
        yield Check(place, f"{domain}: IP has more two-word optima (1 = yes)", "1", float(ip > gp))
    for key, count in printed.TWO_WORD_OPTIMA.items():
        what, computed = "{} two-word optima, {}".format(*key), summary.loc[key, "two_word_optima"]
        yield Check(place, what, str(count), computed, printed.TWO_WORD_OPTIMA_REASON)
    example = result.optima[result.optima["trial"] == WORKED_EXAMPLE]
    for model, text, words in (
        ("GP", "grey", "colour:grey"),
        ("IP", "right middle", "x-dimension:4 y-dimension:2"),
    ):
        found = example.loc[example["model"] == model, "utterance"].tolist() == [words]
        yield Check(place, f'Figure 4: {model} says "{text}" (1 = yes)', "1", float(found))


def _ambiguity() -> Iterator[Check]:
    positive, negative = _example("scope-positive"), _example("scope-negative")
    yield from _cells("Xiang, (15)", "L0", positive.literal_listener(), "0.765 0.235")
    yield from _cells("Xiang, (17)", "L0", negative.literal_listener(), "0.71 0.29")
    for game, figures in ((positive, ("0.765", "0.53")), (negative, ("0.71", "1"))):
        [utterance] = game.utterances
        beliefs = game.sweep(utterance, "low", [0.5, 1])["literal", "w1"]
        for (weight, belief), figure in zip(beliefs.items(), figures):
            yield Check("Xiang, 5.3", f"L0(w1 | {utterance}), P(low) = {weight:g}", figure, belief)
    yield from _cells("Xiang, (20)", "L1", positive.pragmatic_listener(), "0.64 0.36")
    yield from _cells("Xiang, (21)", "L1", negative.pragmatic_listener(), "0.47 0.53")

    observed = (
        "These are people's rates, which the model falls short of, as the paper says. It gives "
        "them as 79% and 77% in section 3.2, but as 73% and 73% in section 5.5."
    )
    for what, rate, predicted, first_observed in (
        ("'announced' judged false", 1 - positive.judgment("announced", "w2"), "0.64", "0.79"),
        ("'hid' judged true", negative.judgment("hid", "w2"), "0.53", "0.77"),
    ):
        yield Check("Xiang, 5.5", what, predicted, rate)
        yield Check("Xiang, 3.2", f"{what}, observed", first_observed, rate, observed)
        yield Check("Xiang, 5.5", f"{what}, observed", "0.73", rate, observed)
    name_announced = {"w1": "no", "w2": "no"}
    with_question = negative.judgment("hid", "w2", name_announced)
    yield Check("Xiang, 6", "'hid' judged true under the question", "1", with_question)
