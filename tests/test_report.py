import re
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from lxml import html

from pipeline import Corpus, Game, read_corpus, trial_table, two_word_experiment
from pipeline.__main__ import dispatch
from pipeline.experiments import explorer
from pipeline.reporting import findings
from pipeline.trials.exporting import xml_documents

HOSTILE = "</script><img src=x onerror=alert(1)> & <b>bold</b>"
ODD_NAME = "a trial #1 & 50% + 猫"
BROWSERS = {"chromium": ["chromium"], "firefox": ["firefox-esr", "firefox"]}


@pytest.fixture(scope="module")
def report(tmp_path_factory, sample):
    """The address of a report on the sample and one hostile trial, with that corpus."""
    folder = tmp_path_factory.mktemp("report")
    short = next(trial for trial in sample if len(trial.description) == 2)
    placeholder = replace(short, id="vague", description=("type:other",))
    corpus = Corpus.from_trials(
        [*sample, placeholder, replace(short, id=ODD_NAME, text=HOSTILE, condition="<i>")]
    )
    (folder / "c").mkdir()
    for index, (_, data) in enumerate(xml_documents(corpus)):
        (folder / f"c/{index}.xml").write_bytes(data)
    shared = ["--corpus", str(folder / "c"), "--out", str(folder / "out"), "--no-figures"]
    listen = [
        "--task",
        "listen",
        "--language-model",
        "test_text_tasks:Naming",
        "--models",
        "literal",
    ]
    for own in (["evaluate"], ["benchmark", "--models", "GP,IP,greedy"], ["benchmark", *listen]):
        dispatch([*own, *shared])
    dispatch(["report", str(folder / "out")])
    return (folder / "out/report.html").as_uri(), read_corpus(folder / "c")


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (program := next(filter(None, map(shutil.which, BROWSERS[request.param])), None)):
        pytest.skip(f"needs {request.param} on the PATH")
    channel = {"channel": "moz-firefox"} if request.param == "firefox" else {}
    with sync_api.sync_playwright() as playwright:
        launched = getattr(playwright, request.param).launch(executable_path=program, **channel)
        yield launched
        launched.close()


@pytest.fixture
def page(browser, report):
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url))
    page.goto(report[0])
    yield page
    page.close()
    assert not trouble


def listed(page):
    return page.eval_on_selector_all("#trials a", "links => links.map((a) => a.firstChild.data)")


def test_a_reader_searches_opens_a_trial_and_follows_its_link(page, report):
    corpus = report[1]
    result = two_word_experiment(corpus)
    best = result.optima.groupby(["trial", "model"])["utterance"].agg(frozenset).unstack()
    assert "synthetic" in page.inner_text("header")
    assert listed(page)[1:12] == [f"synthetic-s1t{n}" for n in range(1, 12)]
    page.check("#disagree")
    disagreeing = (best["GP"] != best["IP"]).sum()
    assert page.inner_text("#count").startswith(f"{disagreeing} of {len(corpus)} trials")
    page.uncheck("#disagree")
    page.fill("#search", "+LOC  DESK table")
    expected = [t.id for t in corpus if t.condition == "+LOC" and "table" in t.text]
    assert sorted(listed(page)) == sorted(expected) != []
    page.fill("#search", "onerror")
    page.click("#trials a")
    page.wait_for_selector("#trial:focus")

    link = page.url
    page.goto("about:blank")
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(link)
    page.wait_for_selector("#trial:focus")
    assert page.inner_text("#trial h3") == ODD_NAME
    assert HOSTILE in page.inner_text("#trial dl")
    assert page.locator("#trial img, #trial b, #trial i").count() == 0
    overflow = (
        "[...document.querySelectorAll('html, .broad')].map((e) => e.scrollWidth - e.clientWidth)"
    )
    assert set(page.evaluate(overflow)) == {0}
    page.click("#trials a")  # the trial is open already
    page.wait_for_selector("#trial:focus")

    [odd] = [trial for trial in corpus if trial.id == ODD_NAME]
    row, column = (int(odd.target[f"{axis}-dimension"]) for axis in "yx")
    assert page.locator(".grid tr").nth(row).locator("td").nth(column - 1).inner_text() == "target"
    referents = {n: [f"{k}:{v}" for k, v in e.items()] for n, e in enumerate(odd.entities)}
    game = Game(referents, result.inventories[odd.domain], word_cost=1)
    cells = page.locator(".beliefs", has_text="The person's description").locator("td")
    shown = [float(text.replace("out", "0")) for text in cells.all_inner_texts()]
    assert shown == pytest.approx(game.beliefs(odd.description)[1:].to_numpy().ravel(), abs=0.006)
    steps = [float(text.split()[-1]) for text in page.locator(".step").all_inner_texts()]
    assert sorted(steps) == pytest.approx(sorted(game.tree(0)["step"]), abs=0.006)


def test_every_trial_says_what_each_model_said_and_why_an_object_is_out(page, report):
    long = [trial for trial in report[1] if len(trial.description) > 2][-1]
    page.goto(f"{report[0]}#trial={long.id}")
    page.wait_for_selector("#trial:focus")
    assert page.inner_text("#trials [aria-current=true]").startswith(long.id)
    text = page.inner_text("#trial")
    assert all(part in text for part in ("greedy", "at most 2 words", "The literal listener"))
    heard = page.locator(".beliefs th[scope=row]").all_inner_texts()
    assert heard == ["(before)", *long.text.split(), "(end)"]
    page.goto(f"{report[0]}#trial=vague")
    page.wait_for_selector("h3 >> text=vague")
    assert "type:other is an annotator's placeholder" in page.inner_text("#trial")
    assert "[object" not in page.inner_text("#trial")
    assert "no object is left" in page.inner_text("#trial")


def test_filters_and_sorting_survive_back_and_reload(page):
    page.select_option("#domain", "people")
    page.fill("#search", "with")
    page.click("#next")
    page.select_option("#benchmark select", "furniture")
    page.click("#benchmark th >> text=length")

    def state():
        cells = page.locator("#benchmark tr:visible td[data-label=length]").all_inner_texts()
        controls = [page.input_value(name) for name in ("#domain", "#search", "#benchmark select")]
        return controls, listed(page), page.inner_text("#count"), [*map(float, cells)]

    before = state()
    assert "page 2" in before[2]
    assert before[3] == sorted(before[3], reverse=True)
    assert len(before[3]) == 4
    # A page with an unload handler is built afresh on return, which is the harder case.
    page.evaluate("addEventListener('unload', () => {})")
    page.goto("about:blank")
    page.go_back()
    assert state() == before
    page.reload()
    assert state() == before


def test_a_report_on_ones_own_data_leads_with_the_fit(command, sample):
    trial_table(sample.select(sample.column("domain") == "furniture")).drop(
        columns="domain"
    ).to_csv("t.csv", index=False)
    shared = "--corpus", "t.csv", "--out", "out", "--no-figures"
    assert "words on average" in command("evaluate", "--max-words", "any", *shared)
    printed = command("fit", "--model", "IP-boolean", "--resamples", "0", *shared)
    assert len(printed.splitlines()) < 25
    command("report", "out")
    page = html.parse("out/report.html")
    assert page.xpath("//h2/text()")[:3] == ["Findings", "Fitted models", "Best utterances"]
    text = " ".join(page.xpath("//main//text()"))
    assert "IP-boolean-templates-fitted" in text
    assert not re.search(r"two-word optima|\ball:|all trials|-0\.000\b", text)


@pytest.mark.parametrize(
    ("gap", "expected"),
    [
        ((-0.0004, -0.023, 0.025), "IP is tied with GP in Dice: 0.000 [-0.025, 0.023]"),
        ((0.0004, -0.023, 0.025), "IP is tied with GP in Dice: 0.000 [-0.025, 0.023]"),
        ((0.02, 0.01, 0.03), "IP is behind GP in Dice: -0.020 [-0.030, -0.010]"),
    ],
)
def test_a_finding_goes_no_further_than_its_interval(gap, expected):
    shared = {"domain": "all", "trials": 9}
    board = {"model": ["GP", "IP"], "dice": [0.5 + gap[0], 0.5], "dice_low": 0.4, "dice_high": 0.6}
    pair = {
        "model": "GP",
        "baseline": "IP",
        "score": "dice",
        **dict(zip(("difference", "low", "high"), gap)),
    }
    tables = {
        "leaderboard": pd.DataFrame(board | shared).assign(adaptive=False),
        "comparisons": pd.DataFrame([pair | shared]),
    }
    leader, contrast = findings.leaderboard(tables)
    assert contrast == f"In 9 trials, at the paper's settings, {expected}."
    assert ("is tied with" in leader) == ("tied" in expected)


@pytest.mark.parametrize(("identified", "leader"), [(0.95, "clear has"), (0.8, "terse has")])
def test_saying_little_does_not_lead_the_speakers_of_text(identified, leader):
    texts = {"model": ["terse", "clear"], "edit_distance": [4, 5], "identified": [0.5, identified]}
    same = {"domain": "all", "trials": 9, "edit_distance_low": 3, "edit_distance_high": 6}
    pairs = pd.DataFrame(columns=["domain", "score"])
    [finding] = findings.saying({"texts": pd.DataFrame(texts | same), "text_pairs": pairs})
    assert finding.startswith(f"In 9 trials, {leader}")
    assert "50%" in finding


def test_a_large_corpus_is_thinned_no_further_than_it_must_be(sample, monkeypatch):
    monkeypatch.setattr(explorer, "MOST_TRIALS", len(sample) - 1)
    assert len({t["trial"] for t in explorer.saved_trials(sample)["trials"]}) == len(sample) - 1


def test_a_damaged_folder_is_one_message(command):
    command("evaluate", "--out", "out", "--no-figures")
    Path("out/summary.csv").write_text("domain\nx\n")
    for name in ("report", "figures"):
        assert "not as it was written" in command(name, "out", code=2)
