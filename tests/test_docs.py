import re
import shlex
from itertools import chain
from pathlib import Path

import pandas as pd
import pytest
from conftest import ROOT

from pipeline.experiments.printed import TWO_WORD_OPTIMA

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"([^\n]*)\n\n```(\w+)\n(.*?)```", re.DOTALL)
WITH_EXAMPLES = [page for page in PAGES if "```python" in page.read_text(encoding="utf-8")]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_a_pages_examples_run_as_written(page, command, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {}
    blocks = BLOCK.findall(text)
    assert 2 * len(blocks) == text.count("```")
    for introduction, language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language == "sh":
            for line in code.splitlines():
                command(*shlex.split(line.removeprefix("python -m pipeline.")))
        elif language != "bash":
            Path(re.search(r"`(\w+\.\w+)`", introduction)[1]).write_text(code, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+)[#)]", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_tutorial_runs_and_draws_its_pictures():
    nbformat, nbclient = map(pytest.importorskip, ("nbformat", "nbclient"))
    notebook = nbformat.read(ROOT / "docs" / "tutorial.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=120).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2


def test_the_readmes_findings_are_those_in_results():
    def value(file, column, **where):
        table = pd.read_csv(ROOT / "results" / file)
        rows = table.loc[(table[list(where)] == pd.Series(where)).all(axis=1), column]
        return rows.tolist()

    def lead(model):
        pair = {"model": f"GP-{model}", "baseline": f"IP-{model}", "score": "dice"}
        return [-own for own in value("more/fitted/comparisons.csv", "difference", **pair)]

    optima = (value("summary.csv", "two_word_optima", model=name) for name in ("IP", "GP"))
    printed = [[TWO_WORD_OPTIMA[d, name] for name in ("IP", "GP")] for d in ("furniture", "people")]
    counts = [*value("summary.csv", "trials", model="GP"), *chain(*zip(*optima), *printed)]
    studies = (ROOT / "results/measured/studies.md").read_text(encoding="utf-8")
    exact = "more/monroe-potts-probable/leaderboard.csv", "accuracy"
    shares = [
        *lead("graded"),
        *lead("attested-fitted"),
        *(value("more/b5-ref/leaderboard.csv", "dice", model=name)[0] for name in ("IP", "GP")),
        *map(float, re.findall(r"(?im)^\| (?:English|Spanish) .*\| -(\S+) \[.*\] \|$", studies)),
        *value(*exact, model="learned"),
        *value(*exact, model="S1 basic+gen"),
    ]
    listeners = "global", "monroe_2017_dev best", "humans"
    accuracies = [value("more/colors/listeners.csv", "accuracy", model=n)[0] for n in listeners]
    expected = [*map(str, counts), *map("{:.2f}".format, shares), *map("{:.1%}".format, accuracies)]
    findings = PAGES[0].read_text(encoding="utf-8").split("## Findings")[1].split("##")[0]
    assert re.findall(r"-?\b\d+(?:\.\d+%?)?", findings.replace("−", "-")) == expected
