"""One TUNA XML document to one `Trial`. The corpus's quirks end here."""

import re
import sys
from collections.abc import Iterable
from functools import lru_cache
from itertools import starmap

from lxml import etree

from pipeline import limits
from pipeline.errors import PipelineError
from pipeline.text import spelling_key, tidy
from pipeline.trials.spelling import spell_name
from pipeline.trials.trial import Description, Entity, Trial, distinct, make_word

type Element = etree._Element

_SPEAKER_AND_SCENE = re.compile(r"s(\d+)t(\d+)$", re.IGNORECASE)
_OFFLINE = {"load_dtd": False, "resolve_entities": False, "no_network": True}
_TEXT_TAGS = ("STRING-DESCRIPTION", "WORD-STRING")
_MARKED_TEXT_TAGS = ("DESCRIPTION", "ANNOTATED-WORD-STRING")


def make_parser() -> etree.XMLParser:
    # Leave `collect_ids` alone: turning it off makes libxml2 load the DTD after all.
    return etree.XMLParser(remove_comments=True, remove_pis=True, **_OFFLINE)


def parse_trial(file: str, data: bytes, parser: etree.XMLParser) -> Trial | None:
    """The trial in this document, or None if it is XML of another kind."""
    try:
        root = etree.fromstring(data, parser)
        faults = [e for e in parser.error_log if "ENTITY" in e.type_name] if b"&" in data else []
        if faults:  # libxml2 only warns, and leaves the entity's text out
            raise etree.XMLSyntaxError(faults[0].message, 0, faults[0].line, 0)
    except etree.XMLSyntaxError as error:
        if not _was_tuna(file, data):
            return None
        cause = re.sub(r", (line \d+, column \d+|use XML_PARSE.*)", "", tidy(error.msg or "empty"))
        raise PipelineError(
            f"{file}, line {max(error.lineno or 1, 1)}: damaged XML ({cause}); "
            "mend the file or fetch it again"
        ) from None
    if not _is_tuna(root):
        return None
    try:
        return _trial(root)
    except PipelineError as error:
        raise PipelineError(f"{file}, {error}") from None


def _is_tuna(root: Element | None) -> bool:
    """Other corpora have a root named TRIAL too, but none of these parts."""
    if root is None or root.tag != "TRIAL":
        return False
    return "CARDINALITY" in root.attrib or any(c.tag in ("DOMAIN", *_TEXT_TAGS) for c in root)


def _was_tuna(file: str, data: bytes) -> bool:
    if _SPEAKER_AND_SCENE.search(file.rpartition(".")[0]):
        return True
    try:
        return _is_tuna(etree.fromstring(data, etree.XMLParser(recover=True, **_OFFLINE)))
    except etree.XMLSyntaxError:
        return False


def _trial(root: Element) -> Trial:
    name = tidy(root.get("ID", ""))
    parts = {child.tag: child for child in root}
    if not name:
        raise _fault(root, "TRIAL has no ID; give it one")
    if len(parts) < len(root):
        raise _fault(root, "TRIAL holds one of its parts twice; keep one")
    targets, distractors = _entities(parts.get("DOMAIN", root))
    if root.get("CARDINALITY", "").strip() not in ("", str(len(targets))):
        raise _fault(root, f"CARDINALITY disagrees with the {len(targets)} target(s); mend either")

    text = next((parts[tag] for tag in _TEXT_TAGS if tag in parts), None)
    marked = next((parts[tag] for tag in _MARKED_TEXT_TAGS if tag in parts), None)
    marks = [] if marked is None else list(marked.iter("ATTRIBUTE"))
    spoken = _words(marks)
    recorded = spoken
    if "ATTRIBUTE-SET" in parts:
        recorded = _words(parts["ATTRIBUTE-SET"].iter("ATTRIBUTE"))
    if len(recorded) > limits.WORDS_PER_DESCRIPTION:
        raise _fault(root, f"the description is over the limit of {limits.WORDS_PER_DESCRIPTION}")
    speaker_and_scene = _SPEAKER_AND_SCENE.search(name)
    speaker, scene = speaker_and_scene.groups() if speaker_and_scene else ("", "")
    # The shared tasks' files do not name their domain.
    implied_domain = "people" if targets[0].get("type") == "person" else "furniture"
    return Trial(
        id=name,
        targets=targets,
        distractors=distractors,
        description=tuple(sorted(recorded, key=(spoken + recorded).index)),
        domain=root.get("DOMAIN", "").strip().lower() or implied_domain,
        speaker=speaker,
        scene=scene,
        condition=root.get("CONDITION", "").strip().upper(),
        text="" if text is None else tidy("".join(text.itertext())),
        logical_form=_disjuncts(marked) if len(targets) > 1 and marked is not None else (),
        spans=tuple(zip(spoken, map(_phrase, marks))),
    )


def _phrase(mark: Element) -> str:
    """The text under a mark. A row or a column has none, and shares that of its location."""
    text = " ".join(mark.itertext()) if len(mark) else mark.text or ""
    if not text.strip() and (parent := mark.getparent()).tag == "META-ATTRIBUTE":
        text = " ".join(parent.itertext())
    return " ".join(text.split())


def _entities(domain: Element) -> tuple[tuple[Entity, ...], tuple[Entity, ...]]:
    if len(domain) > limits.OBJECTS_PER_TRIAL:
        raise _fault(domain, f"the scene is over the limit of {limits.OBJECTS_PER_TRIAL:,} objects")
    by_role: dict[str, list[Entity]] = {"target": [], "distractor": []}
    for element in domain.iterchildren("ENTITY"):
        try:
            role, entity = _entity(
                element.get("TYPE", ""), tuple((a.get("NAME"), a.get("VALUE")) for a in element)
            )
        except PipelineError as error:
            raise _fault(element, str(error)) from None
        by_role[role].append(entity)
    if not by_role["target"]:
        raise _fault(domain, 'no target; give one ENTITY in DOMAIN the TYPE "target"')
    return tuple(by_role["target"]), tuple(by_role["distractor"])


@lru_cache(maxsize=2**14)  # the same objects recur from trial to trial
def _entity(role: str, attributes: tuple[tuple[str | None, str | None], ...]) -> tuple[str, Entity]:
    role, entity = role.strip().lower(), dict[str, str]()
    if role not in ("target", "distractor"):
        raise PipelineError('ENTITY needs TYPE="target" or TYPE="distractor"')
    limits.check(len(attributes), limits.ATTRIBUTES, "attributes", "keep fewer")
    for name, value in starmap(_pair, attributes):
        if value and entity.setdefault(name, value) != value:
            raise PipelineError(f"this ENTITY has two values for {name}; keep one")
    return role, entity


@lru_cache(maxsize=2**12)
def _pair(name: str | None, value: str | None) -> tuple[str, str]:
    if not name or not tidy(name) or value is None:
        raise PipelineError("every ATTRIBUTE needs a NAME and a VALUE")
    if ":" in name:
        raise PipelineError(f"the attribute name {name!r} holds a colon; rename it")
    return sys.intern(spell_name(name)), sys.intern(tidy(value))


def _words(marks: Iterable[Element]) -> Description:
    words = []
    for mark in marks:
        try:
            words.append(_word(mark.get("NAME"), mark.get("VALUE"), mark.get("POLARITY", "")))
        except PipelineError as error:
            raise _fault(mark, str(error)) from None
    return tuple(words)


@lru_cache(maxsize=2**12)
def _word(name: str | None, value: str | None, polarity: str) -> str:
    return make_word(*_pair(name, value or None), spelling_key(polarity) == "neg")


def _disjuncts(description: Element) -> tuple[Description, ...]:
    """Sibling DESCRIPTIONs are alternatives, and an attribute beside them applies to all."""
    shared: Description = ()
    alternatives: list[Description] = []
    for child in description.iterchildren("*"):
        if child.tag == "DESCRIPTION":
            alternatives += _disjuncts(child)
        else:
            shared += _words(child.iter("ATTRIBUTE"))
    return tuple(distinct(shared + words) for words in alternatives or [()])


def _fault(element: Element, message: str) -> PipelineError:
    return PipelineError(f"line {element.sourceline}: {message}")
