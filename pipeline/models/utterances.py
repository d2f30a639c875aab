"""What a model lets speakers say in a scene. A word is `attribute:value`, or else plain text."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, permutations, product
from math import perm, prod
from typing import Any, Protocol

from pipeline import limits
from pipeline.errors import PipelineError, choice, expect, some
from pipeline.models.formulas import formula_name
from pipeline.models.norms import UTTERANCE, SideTable, as_keys
from pipeline.text import spelling_key, value_key
from pipeline.trials.trial import Description, Entity, fits, make_word, name_of, split_word

ATTESTED = "attested"
FORMS = ("grammar", "table", "list", ATTESTED, "by")


class Lister(Protocol):
    """Objects are {column: value}, with the names that formulas use, and a target comes first."""

    columns: list[str]

    def __call__(self, objects: Sequence[Entity], about: Sequence[Entity]) -> Iterable[Description]:
        """The utterances among these `objects`, where those it is `about` may be the referent."""


def read_utterances(typed: Any, tables: Mapping[str, SideTable], known: Sequence[str]) -> Lister:
    """`known` are the trials' columns."""
    if isinstance(typed, list | tuple):
        return Templates([_names(template, known) for template in _some(typed, "utterances")])
    form = expect(typed, Mapping, "utterances", 'a list of templates, "attested" or a table')
    kind = choice(
        next((key for key in FORMS if key in form), next(iter(form), "")),
        FORMS,
        "kind of utterances",
    )
    if kind == "by":
        [column] = _names([form["by"]], known)
        forms = {spelling_key(str(k)): v for k, v in form.items() if k != "by"}
        if any(isinstance(own, Mapping) and "by" in own for own in forms.values()):
            raise PipelineError("utterances: they may differ by one column only")
        return ByColumn(column, {k: read_utterances(v, tables, known) for k, v in forms.items()})
    for key in form:
        choice(
            key, ("grammar", "noun", "order") if kind == "grammar" else [kind], "key of utterances"
        )
    if kind == "grammar":
        names = _names(form["grammar"], known)
        noun = _names([form["noun"]], names)[0] if "noun" in form else None
        return Grammar(
            names, noun, choice(form.get("order", "fixed"), ("fixed", "any"), "order") == "any"
        )
    if kind == "table":
        return FromTable(tables[choice(form["table"], tables, "table")], known)
    if kind == "list":
        return Listed([as_text_words(text) for text in _some(form["list"], "utterances")])
    return Attested([tuple(words) for words in _some(form[ATTESTED], "the attested utterances")])


def as_text_words(text: Any) -> Description:
    words = value_key(expect(text, str, "an utterance", "text")).replace(":", "\uff1a").split()
    return tuple(_some(words, "an utterance"))


def is_structured(words: Description) -> bool:
    return all(":" in word for word in words)


def attribute_of(word: str) -> str:
    """What a reliability or a cost is given for: a word's attribute, or a plain word itself."""
    return name_of(word) if ":" in word else word


def is_true(word: str, entity: Entity) -> bool:
    """A plain word is true of an object that has it as a value."""
    if ":" in word:
        return fits(word, entity.get(name_of(word)), frozenset())
    return word in map(value_key, entity.values())


def spoken(words: Description) -> str:
    """`size:big color:red` is spoken as "big red"."""
    return " ".join(
        split_word(word)[1] if ":" in word else word.replace("\uff1a", ":") for word in words
    )


class Templates:
    """Each is filled with each object's values."""

    def __init__(self, templates: list[list[str]]) -> None:
        self.templates = templates
        self.columns = [name for template in templates for name in template]

    def __call__(self, objects: Sequence[Entity], about: Sequence[Entity]) -> Iterable[Description]:
        for template, entity in product(self.templates, objects):
            if all(name in entity for name in template):
                yield tuple(make_word(name, entity[name]) for name in template)


class Grammar:
    """Each attribute at most once, with any of the scene's values."""

    def __init__(self, columns: list[str], noun: str | None, any_order: bool) -> None:
        self.columns, self.noun, self.any_order = columns, noun, any_order

    def __call__(self, objects: Sequence[Entity], about: Sequence[Entity]) -> Iterable[Description]:
        words = {n: sorted({make_word(n, e[n]) for e in objects if n in e}) for n in self.columns}
        words = {name: own for name, own in words.items() if own}
        most = prod(len(own) + 1 for own in words.values()) * (
            perm(len(words)) if self.any_order else 1
        )
        limits.check(
            most,
            limits.LISTED_UTTERANCES,
            "utterances of the grammar in one scene",
            "use templates",
        )
        for size in range(1, len(words) + 1):
            for said in (permutations if self.any_order else combinations)(words, size):
                if self.noun is None or self.noun in said:
                    yield from product(*(words[name] for name in said))


class Listed:
    def __init__(self, utterances: list[Description]) -> None:
        self.utterances, self.columns = utterances, list[str]()

    def __call__(self, objects: Sequence[Entity], about: Sequence[Entity]) -> Iterable[Description]:
        return self.utterances


class Attested:
    """Those that are true of one of the objects, found by walking the words that are."""

    def __init__(self, utterances: list[Description]) -> None:
        self.columns = sorted({name_of(word) for words in utterances for word in words})
        self._negated = {word for words in utterances for word in words if split_word(word)[2]}
        self._utterances = set(utterances)
        self._prefixes = {words[: n + 1] for words in utterances for n in range(len(words))}

    def __call__(self, objects: Sequence[Entity], about: Sequence[Entity]) -> Iterable[Description]:
        for entity in objects:
            true = [make_word(*pair) for pair in entity.items()]
            true += [word for word in self._negated if is_true(word, entity)]
            level: list[Description] = [()]
            while level := [(*p, w) for p in level for w in true if (*p, w) in self._prefixes]:
                yield from self._utterances.intersection(level)


class FromTable:
    """Those that a side table lists for the target or, to a listener, for any object."""

    def __init__(self, table: SideTable, known: Sequence[str]) -> None:
        if UTTERANCE not in table.cells:
            raise PipelineError(f"{table.name}: no column {UTTERANCE!r} to list the utterances")
        self.columns = [name for name in table.keys(known) if name != UTTERANCE]
        self._listed: dict[tuple[str, ...], list[Description]] = {}
        keys = (as_keys(table.cells[name].to_numpy()) for name in self.columns)
        for text, *key in zip(table.cells[UTTERANCE], *keys):
            self._listed.setdefault(tuple(key), []).append(as_text_words(text))

    def __call__(self, objects: Sequence[Entity], about: Sequence[Entity]) -> Iterable[Description]:
        for entity in about:
            yield from self._listed.get(
                tuple(value_key(entity.get(n, "")) for n in self.columns), []
            )


class ByColumn:
    def __init__(self, column: str, listers: dict[str, Lister]) -> None:
        self.column, self.listers = column, listers
        self.columns = [column, *(name for own in listers.values() for name in own.columns)]

    def __call__(self, objects: Sequence[Entity], about: Sequence[Entity]) -> Iterable[Description]:
        level = spelling_key(objects[0].get(self.column, ""))
        if level not in self.listers:
            raise PipelineError(
                f"utterances: none are given for the {self.column} {level!r}, "
                f"only for {some(self.listers)}"
            )
        return self.listers[level](objects, about)


def _some(typed: Any, what: str) -> Any:
    if not isinstance(typed, list | tuple) or not typed:
        raise PipelineError(f"{what} must list at least one entry")
    return typed


def _names(typed: Any, known: Sequence[str]) -> list[str]:
    listed = typed.replace(",", " ").split() if isinstance(typed, str) else typed
    names = (expect(name, str, "a column", "its name") for name in _some(listed, "a template"))
    try:
        return [choice(formula_name(name), known, "column") for name in names]
    except PipelineError as error:
        raise PipelineError(f"utterances: {error}") from None
