import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from pipeline import Corpus, Game, two_word_experiment
from pipeline.trials.exporting import xml_documents

HOSTILE = "</script><img src=x onerror=alert(1)> & <b>bold</b>"
ODD_NAME = "a trial #1 & 50% + 猫"


@pytest.fixture
def page():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, trouble = browser.new_page(), []
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url))
        yield page
        browser.close()
    assert not trouble


def test_a_reader_filters_opens_a_trial_and_follows_its_link(page, command, sample):
    short = next(trial for trial in sample if len(trial.description) == 2)
    odd = replace(short, id=ODD_NAME, text=HOSTILE, condition="<i>")
    corpus = Corpus.from_trials([*sample, odd])
    Path("c").mkdir()
    for index, (_, data) in enumerate(xml_documents(corpus)):
        Path(f"c/{index}.xml").write_bytes(data)
    command("evaluate", "--corpus", "c", "--out", "out", "--no-figures")
    command("benchmark", "--corpus", "c", "--out", "out", "--no-figures", "--models", "GP,IP")
    command("report", "out")
    result = two_word_experiment(corpus)
    best = result.optima.groupby(["trial", "model"])["utterance"].agg(frozenset).unstack()
    disagreeing = best.index[best["GP"] != best["IP"]]

    page.goto(Path("out/report.html").resolve().as_uri())
    assert page.locator("h2").all_inner_texts() == ["Findings", "Leaderboard", "Trial explorer"]
    assert "synthetic" in page.inner_text("header")
    page.focus("#disagree")
    page.keyboard.press("Space")
    assert 0 < len(disagreeing) < len(best)
    assert page.inner_text("#count").startswith(f"{len(disagreeing)} of {len(best)} trials")
    page.uncheck("#disagree")
    page.fill("#search", "onerror")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_selector("#trial:focus")

    link = page.url
    page.goto("about:blank")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(link)
    page.wait_for_selector("#trial:focus")
    assert page.inner_text("#trial h3") == ODD_NAME
    assert HOSTILE in page.inner_text("#trial dl")
    assert page.locator("#trial img, #trial b, #trial i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    cell = 5 * (int(odd.target["y-dimension"]) - 1) + int(odd.target["x-dimension"])
    assert page.locator(f".scene > .target:nth-child({cell})").count() == 1

    referents = {n: [f"{k}:{v}" for k, v in e.items()] for n, e in enumerate(odd.entities)}
    game = Game(referents, result.inventories[odd.domain], word_cost=1)
    shown = [float(text) for text in page.locator(".beliefs >> nth=0 >> td").all_inner_texts()]
    assert shown == pytest.approx(game.beliefs(odd.description)[1:].to_numpy().ravel(), abs=0.006)
    steps = [float(text.split()[-1]) for text in page.locator(".step").all_inner_texts()]
    assert sorted(steps) == pytest.approx(sorted(game.tree(0)["step"]), abs=0.006)


def test_a_damaged_folder_is_one_message(command):
    command("evaluate", "--out", "out", "--no-figures")
    Path("out/summary.csv").write_text("domain\nx\n")
    for name in ("report", "figures"):
        assert "not as it was written" in command(name, "out", code=2)
