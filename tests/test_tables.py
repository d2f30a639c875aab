import csv
import io
import unicodedata
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from pipeline import PipelineError, read_corpus, trial_table
from pipeline.reporting.tables import write_csv

ROWS = [
    ["trial", "speaker", "target", "description", "hair colour", "code", "type"],
    ["t1", "p1", "0", "", "dark", "none at all", "猫"],
    ["t1", "p1", "1", "hair colour type", "light brown", "007", "café"],
    ["t2", "p2", "1", "hair colour:light brown code:null", "dark", "None", "café"],
    ["t2", "p2", "0", "", "", "null", "猫"],
    ["t3", "p2", "1", "", "dark", "007", "猫"],
]


def as_text(rows, **style):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **style}).writerows(rows)
    return buffer.getvalue()


CLEAN = as_text(ROWS)


def read(text=CLEAN, encoding="utf-8"):
    Path("t.csv").write_bytes(text.encode(encoding))
    return list(read_corpus("t.csv"))


def test_values_stay_as_typed():
    first, second, third = read()
    assert first.description == ("hair colour:light brown", "type:café")
    assert (first.target["code"], first.distractors[0]["code"]) == ("007", "none at all")
    assert second.description == ("hair colour:light brown", "code:null")
    assert second.distractors == ({"code": "null", "type": "猫"},)
    assert (third.description, third.distractors) == ((), ())


SAVED = {
    "semicolons": (as_text(ROWS, delimiter=";"), "utf-8"),
    "Unicode text": (as_text(ROWS, delimiter="\t", lineterminator="\r\n"), "utf-16"),
    "byte-order mark": (CLEAN, "utf-8-sig"),
    "old Mac": (CLEAN.replace("\n", "\r"), "utf-8"),
    "quoted": (as_text(ROWS, quoting=csv.QUOTE_ALL), "utf-8"),
    "spaces": (CLEAN.replace(",", " , ").replace("light brown ,", "light\u00a0 brown,"), "utf-8"),
    "header case": (as_text([[name.upper() for name in ROWS[0]], *ROWS[1:]]), "utf-8"),
    "value case": (CLEAN.replace("dark", "DARK", 1).replace("colour type", "Colour TYPE"), "utf-8"),
    "accents": (unicodedata.normalize("NFD", CLEAN), "utf-8"),
    "empty rows": (CLEAN.replace("\nt2", "\n\n  \n,,,,,,\nt2"), "utf-8"),
    "title": ('Experiment 1, "pilot\n\n' + CLEAN, "utf-8"),
    "empty column": (CLEAN.replace("\n", ",\n"), "utf-8"),
    "row numbers": (as_text([[n or "", *row] for n, row in enumerate(ROWS)]), "utf-8"),
    "marks": (CLEAN.replace("1,1", "1,x").replace("2,1", "2,TRUE").replace(",0,", ",,"), "utf-8"),
    "exponents": (CLEAN.replace(",1,", ",1.00E+00,").replace(",0,", ",0.0,"), "utf-8"),
    "R's empty cells": (CLEAN.replace(",0,,", ",no,NA,"), "utf-8"),
    "commas in words": (CLEAN.replace("hair colour type", '"hair colour, type"'), "utf-8"),
    "rows apart": (as_text([ROWS[i] for i in (0, 1, 3, 5, 2, 4)]), "utf-8"),
}  # fmt: skip


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(way):
    assert read(*SAVED[way]) == read()


def test_workbooks_and_dataframes():
    book = openpyxl.Workbook()
    book.active.append(["notes"])
    page = book.create_sheet("data")
    for row in [["My study"], [], *ROWS]:
        page.append([None, *(int(cell) if cell.isdigit() else cell or None for cell in row)])
    page["G5"].number_format = page["G8"].number_format = "000"
    book.save("t.xlsx")
    assert list(read_corpus("t.xlsx")) == read()
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0]).replace("", None).astype({"target": float})
    assert list(read_corpus(frame)) == read()
    book.copy_worksheet(page)
    book.save("t.xlsx")
    with pytest.raises(PipelineError, match="sheets data, data Copy each hold a table"):
        read_corpus("t.xlsx")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("p1,1", "p1,0"), "row 2: trial 't1' has no target; put 1"),
        (CLEAN.replace("colour type", "colour tpye"), "row 3, .*'tpye'; did you mean 'type'"),
        (CLEAN.replace("code,type", "code,Code"), "row 1: the column 'code' is repeated"),
        (CLEAN[:-8], "row 6: 5 cell.* where the header has 7.*cut short"),
        (CLEAN + 't4,p2,1,"type', "line 7: .*cut short"),
        (CLEAN.replace("p2,0", "p3,0"), "row 5: trial 't2' has the speaker 'p3' here but 'p2'"),
        (CLEAN.replace("p2,0", "p2,maybe"), "row 5: target is 'maybe'"),
        (CLEAN.replace("light brown,007", ",007"), "row 3, .*the target has no hair colour"),
        (CLEAN.replace("target", "goal"), "no header row with the columns trial, target"),
        (CLEAN.replace("None", "#N/A"), "row 4: code is #N/A; mend its formula"),
        (as_text(ROWS[:1]), "no rows under the header"),
        (CLEAN.replace("p1,1", "p1,0").replace("code:", "cod:"), "(?s)2 problems.*row 2.*row 4"),
    ],
)
def test_mistakes_name_the_row_and_the_mend(text, message):
    with pytest.raises(PipelineError, match=message) as error:
        read(text)
    assert "t.csv" in str(error.value)


@pytest.mark.parametrize(
    ("word", "page"),
    [
        *((word, 1252) for word in ("grün", "crème", "pequeño", "blå", "cœur")),
        *(("żółty", 1250), ("těžká červená židle", 1250), ("красный", 1251)),
        *(("κόκκινο", 1253), ("kırmızı", 1254)),
    ],
)
def test_excels_windows_encoding(word, page):
    text = CLEAN.replace("猫", word).replace("café", "café" if page == 1252 else "cup")
    assert read(text, f"cp{page}") == read(text)


def test_awkward_values_survive_an_export():
    awkward = ["=1+1", "'=x", "-3", "@a b", 'say "hi"', "a,b", "1:2", "type"]
    frame = pd.DataFrame({"trial": awkward, "target": 1, "description": "v", "type": "t"})
    corpus = read_corpus(frame.assign(v=[f"'{v}" if v[0] == "'" else v for v in awkward]))
    write_csv(trial_table(corpus), Path("out.csv"))
    assert list(read_corpus("out.csv")) == list(corpus)
    with Path("out.csv").open() as file:
        assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)


def test_tuna_exported_reads_back_the_same(tuna, shared, command):
    command("export", "--corpus", shared / "tuna", "--out", "out")
    again = read_corpus("out/trials.csv")
    assert (again.fingerprint, again.placeholders) == (tuna.fingerprint, {"other", "unknown"})
    assert [(t.description, t.entities, t.condition, t.text) for t in again] == [
        (t.description, t.entities, t.condition, t.text) for t in tuna
    ]
    assert len(Path("out/trials.jsonl").read_text().splitlines()) == 780
