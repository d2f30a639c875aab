import zipfile
from pathlib import Path

import pytest
from lxml import etree

from pipeline import PipelineError, read_corpus
from pipeline.trials import xml_files

TRIAL = """<?xml version="1.0"?>
<!DOCTYPE TRIAL SYSTEM "absent.dtd">
<TRIAL CARDINALITY="1" CONDITION="+LOC" DOMAIN="pets" ID="s9001t4">
 <DOMAIN>
  <ENTITY TYPE="distractor"><ATTRIBUTE NAME="type" VALUE="cat"/>
   <ATTRIBUTE NAME="age" VALUE="young "/><ATTRIBUTE NAME="x" VALUE="unknown"/></ENTITY>
  <ENTITY TYPE="target"><ATTRIBUTE NAME="type" VALUE="dog"/>
   <ATTRIBUTE NAME="age" VALUE="old "/><ATTRIBUTE NAME="x" VALUE="unknown"/></ENTITY>
 </DOMAIN>
 <STRING-DESCRIPTION>old <!-- sic -->non-cat</STRING-DESCRIPTION>
 <DESCRIPTION><DESCRIPTION><ATTRIBUTE NAME="age" VALUE="old">old</ATTRIBUTE></DESCRIPTION>
  <META-ATTRIBUTE NAME="location" VALUE="up"><ATTRIBUTE NAME="x" VALUE="unknown"/></META-ATTRIBUTE>
  <ATTRIBUTE NAME="type" VALUE="cat" POLARITY="neg"/><ATTRIBUTE NAME="tail" VALUE="1"/>
 </DESCRIPTION>
 <ATTRIBUTE-SET><ATTRIBUTE NAME="other" VALUE="other"/>
  <ATTRIBUTE NAME="type" VALUE="cat" POLARITY="neg"/><ATTRIBUTE NAME="age" VALUE="old"/>
  <ATTRIBUTE NAME="x" VALUE="unknown"/><ATTRIBUTE NAME="age" VALUE="old"/></ATTRIBUTE-SET>
</TRIAL>
"""


def read(text, encoding="utf-8"):
    Path("one.xml").write_bytes(text.encode(encoding))
    return read_corpus("one.xml")


def test_the_quirks_are_absorbed():
    corpus = read(TRIAL.replace("\n", "\r\n"))
    trial = corpus[0]
    assert (trial.speaker, trial.scene, trial.text) == ("9001", "4", "old non-cat")
    assert trial.target == {"type": "dog", "age": "old", "x": "unknown"}
    assert trial.description == ("age:old", "age:old", "x:unknown", "!type:cat", "other:other")
    truth = corpus.truth(trial.description[1:])[..., 0]
    assert truth.tolist() == [[True, False], [False, False], [True, False], [False, False]]
    assert corpus.word_frame()["position"].tolist() == [1, 2, 3, 4, 5]
    assert corpus.object_frame()["target"].tolist() == [True, False]
    assert corpus.trial_frame().loc[0, "condition"] == "+LOC"


def test_the_shared_tasks_names_are_read():
    root = etree.fromstring(TRIAL.replace("dog", "person").encode())
    root[1].tag, root[2].tag = "WORD-STRING", "ANNOTATED-WORD-STRING"
    del root.attrib["DOMAIN"], root.attrib["CARDINALITY"]
    trial = read(etree.tostring(root).decode())[0]
    assert (trial.domain, trial.text, trial.description[0]) == ("people", "old non-cat", "age:old")


def test_a_plural_trial_has_its_logical_form_and_is_counted_out(command):
    marks = (
        '<DESCRIPTION><ATTRIBUTE NAME="x" VALUE="1"/>'
        '<DESCRIPTION><ATTRIBUTE NAME="type" VALUE="cat"/></DESCRIPTION>'
        '<DESCRIPTION><ATTRIBUTE NAME="type" VALUE="dog"/></DESCRIPTION></DESCRIPTION></TRIAL>'
    )
    plural = TRIAL.partition("<DESCRIPTION>")[0].replace("distractor", "target") + marks
    trial = read(plural.replace('CARDINALITY="1"', 'CARDINALITY="2"').replace("t4", "t8"))[0]
    assert trial.logical_form == (("x:1", "type:cat"), ("x:1", "type:dog"))
    Path("two.xml").write_text(TRIAL)
    assert "1 left out, plural" in command(
        "evaluate", "--corpus", ".", "--max-words", "any", "--no-figures"
    )


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("utf-16", "狗"), ("iso-8859-1", "chién"), ("windows-1252", "cœur"), ("gbk", "狗")],
)
def test_any_declared_encoding(encoding, word):
    text = TRIAL.replace('"1.0"?', f'"1.0" encoding="{encoding}"?').replace("dog", word)
    assert read(text, encoding)[0].target["type"] == word


def test_copies_count_once_and_what_is_passed_over_is_counted():
    with zipfile.ZipFile("c.zip", "w") as archive:
        archive.writestr("top/Corpus/s9001t4.xml", TRIAL)
        archive.writestr("top/MachineLearning/s9001t4.xml", TRIAL.replace("\n", "\r\n"))
        archive.writestr("top/other.xml", '<TRIAL ID="1"><CONTEXT/></TRIAL>')
        archive.writestr("top/broken.xml", "<project><unclosed>")
        archive.writestr("__MACOSX/top/._s9001t4.xml", b"\0\5")
        archive.writestr("top/README", "")
    corpus = read_corpus("c.zip")
    assert len(corpus) == 1
    assert sorted(corpus.notes.values()) == [1, 1, 1, 2]


def test_two_different_trials_with_one_id():
    Path("a.xml").write_text(TRIAL)
    Path("b.xml").write_text(TRIAL.replace("young", "old"))
    with pytest.raises(PipelineError, match=r"a\.xml and b\.xml: different trials .*s9001t4"):
        read_corpus(".")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TRIAL[:420], "line 8: damaged XML"),
        (TRIAL.replace('"target"', '"distractor"'), "line 4: no target"),
        (TRIAL.replace('NAME="type" VALUE="dog"', 'NAME="type"'), "line 7: .*NAME and a VALUE"),
        (TRIAL.replace("dog", "&eacute;"), "line 7: damaged XML .*eacute"),
        (TRIAL.replace("<DOMAIN>", "<DOMAIN>" + "<a>" * 300), "line 4: damaged XML .*depth"),
    ],
)
def test_damage_names_the_file_and_the_line(text, message):
    with pytest.raises(PipelineError, match=rf"one\.xml, {message}"):
        read(text)


def test_workers_report_damage_and_give_the_same_trials(sample, documents, monkeypatch):
    monkeypatch.setattr(xml_files, "BATCH_BYTES", 50_000)
    for name, data in documents.items():
        Path(f"{name}.xml").write_bytes(data)
    assert list(read_corpus(".", jobs=2)) == list(sample)
    Path("s1t1.xml").write_bytes(b"")
    with pytest.raises(PipelineError, match=r"s1t1\.xml, line 1"):
        read_corpus(".", jobs=2)


def test_xml_opens_no_other_file(tmp_path):
    Path("secret.txt").write_text("hidden")
    Path("absent.dtd").write_text("not even a DTD <")
    entity = f'"absent.dtd" [<!ENTITY x SYSTEM "{(tmp_path / "secret.txt").as_uri()}">]'
    assert (
        "hidden"
        not in read(TRIAL.replace('"absent.dtd"', entity).replace("non-cat", "&x;"))[0].text
    )


def test_a_parameter_entity_opens_no_other_file():
    Path("more.dtd").write_text('<!ENTITY x "hidden">')
    declared = '"absent.dtd" [<!ENTITY % more SYSTEM "more.dtd"> %more;]'
    with pytest.raises(PipelineError, match="Entity 'x' not defined"):
        read(TRIAL.replace('"absent.dtd"', declared).replace("dog", "&x;"))


def test_an_entity_means_what_its_own_document_says():
    for word in ("dog", "wolf"):
        declared = f'"absent.dtd" [<!ENTITY x "{word}">]'
        text = TRIAL.replace("dog", "&x;").replace('"absent.dtd"', declared)
        assert read(text)[0].target["type"] == word


def test_marked_words_keep_the_spaces_between_them():
    assert (
        read(TRIAL.replace("old <!-- sic -->non-cat", "<b>red</b> <b>chair</b>"))[0].text
        == "red chair"
    )


@pytest.mark.parametrize("method", [zipfile.ZIP_LZMA, zipfile.ZIP_BZIP2, zipfile.ZIP_DEFLATED])
def test_a_damaged_zip_is_one_message(method):
    with zipfile.ZipFile("c.zip", "w", method) as archive:
        archive.writestr("s1t1.xml", TRIAL)
    data = bytearray(Path("c.zip").read_bytes())
    data[60:90] = b"\xff" * 30
    Path("c.zip").write_bytes(data)
    with pytest.raises(PipelineError, match="not a whole, readable archive"):
        read_corpus("c.zip")
