"""Tables as experiments export them give the clean table's result, or a question."""

import io
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pipeline import PipelineError, read_corpus, run_leaderboard, trial_table
from pipeline.speakers.classic import FullBrevity
from pipeline.trials.columns import find_noun


def experiment(trials=60):
    rng, rows = np.random.default_rng(0), []
    values = {"size": ["big", "small"], "colour": ["red", "blue", "grey"], "type": ["pin", "cup"]}
    for trial, index in np.ndindex(trials, 4):
        own = {name: rng.choice(options) for name, options in values.items()}
        said = [f"{n}:{v}" for n, v in own.items() if n == "type" or rng.random() < 0.5]
        labels = {
            "trial": f"synthetic-{trial}",
            "speaker": f"p{trial % 6}",
            "target": int(not index),
        }
        rows.append(labels | {"description": " ".join(said) * (not index)} | own)
    return pd.DataFrame(rows)


CLEAN = experiment()
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, _, BODY = TEXT.partition("\n")
ROW, IS_TARGET = np.arange(len(CLEAN)), CLEAN["target"] == 1
EXPECTED = list(read_corpus(CLEAN))


def read(table, **options):
    if isinstance(table, str):
        Path("t.csv").write_text(table, encoding="utf-8")
    return list(read_corpus("t.csv" if isinstance(table, str) else table, **options))


def said(change):
    return CLEAN.assign(description=CLEAN["description"].map(change))


def marks(true, false):
    return CLEAN.assign(target=np.where(IS_TARGET, true, false))


def with_row(row):
    return TEXT.replace("synthetic-7,", f"{row}\nsynthetic-7,", 1)


def write_table(separator):
    head, body = (
        CLEAN.set_axis((ROW + 1).astype(str)).to_csv(sep=separator, quoting=2).split("\n", 1)
    )
    return f"{head[3:]}\n{body}"


SAME = {
    "commas": said(lambda text: text.replace(" ", ",")),
    "semicolons": said(lambda text: text.replace(" ", ";")),
    "bare names": said(lambda text: text.replace(" ", " ,").replace("type:pin", "type;")),
    "Chinese commas": said(lambda text: text.replace(" ", "，")),
    "lists": said(str.split),
    "arrays": said(lambda text: np.array(text.split())),
    "R's row numbers": CLEAN.assign(X=ROW + 1),
    "pandas's row numbers": CLEAN.assign(**{"Unnamed: 0": ROW}),
    "a response time on the target": CLEAN.assign(rt=pd.Series(900 + 7 * ROW).where(IS_TARGET)),
    "a response time on each row": CLEAN.assign(rt=ROW // 4 * 13),
    "the speaker's age, and a block": CLEAN.assign(age=20 + ROW // 4 % 6, block=ROW // 100),
    "participant": CLEAN.rename(columns={"speaker": "Participant"}),
    "subject_id": CLEAN.rename(columns={"speaker": "subject_id"}),
    "WorkerId": CLEAN.rename(columns={"speaker": "WorkerId"}),
    "French": marks("VRAI", "FAUX"),
    "Spanish": marks("VERDADERO", "FALSO"),
    "Russian": marks("ИСТИНА", "ЛОЖЬ"),
    "NA for no mark, description or scene": marks("1", "NA").replace("", "NA").assign(scene="NA"),
    "write.table": write_table(" "),
    "write.table with tabs": write_table("\t"),
    "a repeated header": with_row(HEADER),
    "a repeated header with a byte-order mark": with_row("\ufeff" + HEADER.upper()),
    "a line break in the header": TEXT.replace("speaker", '"speaker\n"', 1),
    "a line break in another heading": CLEAN.assign(**{"time\n(ms)": ROW // 4}).to_csv(index=False),
    "an instruction": with_row("Press the space bar"),
    "an instruction with a speaker": with_row(",p1,,Read this first,,,"),
    "a named screen": with_row("consent,p1,NA,NA,NA,NA,NA"),
}  # fmt: skip


@pytest.mark.parametrize("way", SAME)
def test_it_reads_as_the_clean_table(way):
    assert read(SAME[way]) == EXPECTED


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("image", CLEAN["size"] + CLEAN["colour"] + CLEAN["type"] + ".png"),
        ("clicked", (ROW % 4 == ROW % 28 // 24).astype(int)),
        ("rt", ROW * 37 % 1000),
        ("side", np.where(ROW % 3, "left", "right")),
        ("shape", np.where(IS_TARGET, "framed", "plain")),
    ],
)
def test_a_column_that_may_be_no_attribute_is_asked_about(name, values):
    table = CLEAN.assign(**{name: values})
    with pytest.raises(PipelineError, match=f"'{name}'.*--drop {name}.*--attributes"):
        read(table)
    assert read(table, drop=[name]) == read(table, attributes="size,colour,type") == EXPECTED
    assert name in read(table, attributes=[name, "size", "colour", "type"])[0].target


def test_an_attribute_that_nobody_mentions_is_kept_if_it_is_a_usual_one():
    assert read(CLEAN.assign(orientation=np.where(ROW % 3, "left", "right")))[0].target[
        "orientation"
    ]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (CLEAN.rename(columns={"speaker": "vp"}), "--rename vp=speaker; if not, --drop vp"),
        (said(lambda text: text.replace(" ", "|")), "joins words"),
        (said(lambda text: text.replace(" ", "+")), "joins words"),
        (with_row(HEADER.replace("size,colour", "colour,size")), "row 30: a second header"),
        (with_row(",p1,0,,big,red,pin"), "row 30: no trial"),
        *((TEXT.replace("grey", e), "colour is .*; mend") for e in ("#SPILL!", "#WERT!", "#NV")),
    ],
)
def test_what_is_ambiguous_is_refused(table, message):
    with pytest.raises(PipelineError, match=message):
        read(table)


def test_commands_take_the_options_and_print_what_they_found(command):
    table = CLEAN.assign(image=ROW * 7, broken="#REF!", block=1).rename(columns={"speaker": "vp"})
    table.rename(columns={"target": "is target"}).to_csv("t.csv", index=False)
    options = ["--drop", "image,broken", "--rename", "vp=speaker,is target=target"]
    printed = command("export", "--corpus", "t.csv", "--out", "out", *options)
    found = "attributes: colour, size, type\n  noun: type\n  6 speakers\n"
    assert found + "  other columns, not attributes: block" in printed
    assert list(read_corpus("out/trials.csv")) == EXPECTED
    assert "did you mean 'image'" in command(
        "export", "--corpus", "t.csv", *options, "--drop", "imag", code=2
    )


def test_rows_that_belong_to_no_trial_are_counted():
    read(with_row("Press the space bar\nconsent,p1,,,,,"))
    assert read_corpus("t.csv").notes == {"rows passed over that belong to no trial": 2}


@pytest.mark.parametrize("heading", ["noun", "shape", "Ding"])
def test_a_noun_under_another_heading(heading):
    def board(table, **options):
        return run_leaderboard(read_corpus(table, **options), "full-brevity").leaderboard

    table = said(lambda text: text.replace("type", heading)).rename(columns={"type": heading})
    if heading == "Ding":
        with pytest.raises(PipelineError, match="--noun ding, or --noun none"):
            board(table)
        assert not board(table, noun="none").equals(board(CLEAN))
    for options in ({"noun": heading}, {"rename": {heading: "type"}}, {})[
        : 3 - (heading == "Ding")
    ]:
        pd.testing.assert_frame_equal(board(table, **options), board(CLEAN))


def test_text_is_kept_as_typed_and_is_no_attribute():
    table = CLEAN.assign(text=np.where(IS_TARGET, np.where(ROW % 8, "The Pin", "the pin"), ""))
    corpus = read_corpus(table)
    assert [trial.text for trial in corpus][:2] == ["the pin", "The Pin"]
    assert "text" not in corpus.attributes
    assert list(read_corpus(trial_table(corpus))) == list(corpus)


def two_objects(first, second, description="v"):
    table = {"trial": "t", "target": [1, 0], "description": [description, ""], "v": [first, second]}
    return read_corpus(pd.DataFrame(table).assign(type="pin"))[0]


@pytest.mark.parametrize(
    "pair",
    [("kʷa", "kwa"), ("Maße", "Masse"), ("m²", "m2"), ("ﬁ", "fi"), ("007", "7"), ("other", "self")],
)
def test_different_values_stay_apart(pair):
    trial = two_objects(*pair)
    assert trial.description == (f"v:{pair[0]}",)
    assert trial.description[0] in trial.true_words()
    assert trial.ruled_out(trial.description[0])


@pytest.mark.parametrize("pair", [("Red", "RED"), ("é", "e\u0301"), ("1", "1.0"), ("0.5", "0.50")])
def test_spellings_of_one_value_merge(pair):
    trial = two_objects(*pair)
    assert trial.target == trial.distractors[0]


def test_na_is_empty_unless_a_description_mentions_it():
    assert "v" not in two_objects("EU", "NA").distractors[0]
    assert two_objects("NA", "EU").description == ("v:NA",)
    assert two_objects("EU", "NA", "v:NA").distractors[0]["v"] == "NA"
    assert "v" not in two_objects("Na", "NA", "v:Na").distractors[0]


def test_a_value_may_hold_a_comma():
    assert two_objects("1,5", "2", "v:1,5,type").description == ("v:1,5", "type:pin")


def workbook():
    book = openpyxl.Workbook()
    for row in [list(CLEAN), *CLEAN.replace("", None).to_numpy().tolist()]:
        book.active.append(row)
    return book, book.active


def test_a_merged_cell_holds_its_value_throughout():
    book, page = workbook()
    for top in range(2, len(CLEAN), 4):
        for column in "AB":
            page.merge_cells(f"{column}{top}:{column}{top + 3}")
    for row in np.flatnonzero(CLEAN["type"] == CLEAN["type"].shift(-1)) + 2:
        if row % 2:
            page.merge_cells(f"G{row}:G{row + 1}")
    page.append(["The end of the experiment"])
    page.merge_cells(f"A{page.max_row}:G{page.max_row}")
    book.save("t.xlsx")
    assert list(read_corpus("t.xlsx")) == EXPECTED


@pytest.mark.parametrize(
    ("stored", "refused"), [("<v/>", True), ("<v>0</v>", True), ("<v>5</v>", False)]
)
def test_a_formula_needs_its_stored_value(stored, refused):
    book, page = workbook()
    page["G3"] = "=2+3"
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile("t.xlsx", "w") as archive:
        for name in source.namelist():
            text = source.read(name).decode().replace("<v></v>", "<v/>").replace("<v />", "<v/>")
            archive.writestr(name, text.replace("</f><v/>", "</f>" + stored))
    if refused:
        with pytest.raises(PipelineError, match="row 3: type is a formula with no stored value"):
            read_corpus("t.xlsx")
    else:
        assert read_corpus("t.xlsx")[0].distractors[0]["type"] == "5"


class NounLast(FullBrevity):
    """The shared inputs' scores are of this form, which minimises before it adds the noun."""

    def choose(self, trial, preferred, noun):
        return super().choose(trial, preferred, [])


@pytest.mark.parametrize(
    ("name", "dice"),
    [
        *((f"{n}.csv", 0.839) for n in ("clean", "comma-joined", "row-numbers", "participant")),
        *((f"{n}.csv", 0.839) for n in ("noun-column", "excel-windows", "repeated-header")),
        ("merged-cells.xlsx", 0.839),
        ("r-write-table.tsv", 0.839),
        ("gaps-clean.csv", 0.867),
        ("gaps-from-r.csv", 0.867),
    ],
)
def test_the_shared_inputs_that_are_read(shared, name, dice):
    corpus = read_corpus(shared / "inputs" / name)
    board = run_leaderboard(corpus, {"brief": partial(NounLast, find_noun(corpus)[0])}).leaderboard
    assert board["dice"][0] == pytest.approx(dice, abs=5e-4)
    if dice == 0.839:
        assert board["dice_low"][0] == pytest.approx(0.808, abs=5e-4)
        assert board["over_specification_without_noun"][1] == pytest.approx(0.26, abs=5e-3)


def test_the_other_shared_inputs(shared, command):
    def benchmark(name, *options, code=0):
        corpus = shared / "inputs" / name
        return command("benchmark", "--corpus", corpus, "--no-figures", *options, code=code)

    assert "--drop item" in benchmark("item-and-rt.csv", code=2)
    assert "row 5: type is a formula" in benchmark("uncalculated-formulas.xlsx", code=2)
    copied = shared / "inputs" / "comma-joined-predictions.csv"
    assert "copy 1.000 [1.000" in " ".join(benchmark("clean.csv", "--predictions", copied).split())
    assert "GP 1.000" in " ".join(benchmark("value-other.csv", "--models", "GP").split())
    printed = " ".join(benchmark("two-speakers.csv", "--models", "GP").split())
    assert "2 speakers" in printed
    assert "GP 0.747 0.30" in printed
    first, second = (command("solve", shared / "inputs" / f"order-{n}.toml") for n in "ab")
    assert sorted(first.splitlines()) == sorted(second.splitlines())
