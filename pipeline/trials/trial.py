"""One trial, and what its words mean."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

Entity = Mapping[str, str]
Description = tuple[str, ...]

NEGATION = "!"
TUNA_PLACEHOLDERS = frozenset({"other", "unknown"})  # its annotators' words for "none of these"
TUNA_ATTRIBUTES = (
    *("type", "colour", "size", "orientation", "x-dimension", "y-dimension", "age", "hairColour"),
    *("hasBeard", "hasGlasses", "hasHair", "hasShirt", "hasSuit", "hasTie"),
)
DEFAULT_NOUN = "type"
LOCATION = frozenset({"x-dimension", "y-dimension"})


def make_word(name: str, value: str, negated: bool = False) -> str:
    return f"{NEGATION * negated}{name}:{value}"


@lru_cache(maxsize=2**16)
def split_word(word: str) -> tuple[str, str, bool]:
    """The attribute's name, its value, and whether the word negates it."""
    name, _, value = word.removeprefix(NEGATION).partition(":")
    return name, value, word.startswith(NEGATION)


def name_of(word: str) -> str:
    return split_word(word)[0]


def distinct(words: Iterable[str]) -> Description:
    """Each word once, in the order of first mention."""
    return tuple(dict.fromkeys(words))


@lru_cache(maxsize=2**16)
def fits(word: str, value: str | None, placeholders: frozenset[str]) -> bool:
    """Whether `word` is true of an object that has `value` for the word's attribute."""
    _, said, negated = split_word(word)
    if value is None or value.lower() in placeholders or said.lower() in placeholders:
        return False
    return (value == said) != negated


@dataclass(frozen=True)
class Trial:
    """A scene and, if someone described its target, what they said.

    Args:
        id: a name that no other trial has.
        targets, distractors: objects, each as {attribute: value}.
        description: `name:value` words in the order of first mention, with repeats as recorded.
        domain, speaker, scene, condition: labels.
        text: what was typed.
        logical_form: for a plural description, a disjunction of conjunctions of words.
        placeholders: values that are true of nothing. Only TUNA has any.
        spans: pairs of a word and the phrase of `text` that expresses it, where those are marked.
    """

    id: str
    targets: tuple[Entity, ...]
    distractors: tuple[Entity, ...]
    description: Description = ()
    domain: str = "all"
    speaker: str = ""
    scene: str = ""
    condition: str = ""
    text: str = ""
    logical_form: tuple[Description, ...] = ()
    placeholders: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    spans: tuple[tuple[str, str], ...] = field(default=(), repr=False, compare=False)

    @property
    def target(self) -> Entity:
        return self.targets[0]

    @property
    def entities(self) -> tuple[Entity, ...]:
        return self.targets + self.distractors

    def is_true(self, word: str, entity: Entity) -> bool:
        return fits(word, entity.get(name_of(word)), self.placeholders)

    def true_words(self) -> Description:
        """The words that are true of the target, in alphabetical order."""
        words = (make_word(name, value) for name, value in self.target.items())
        return tuple(sorted(word for word in words if self.is_true(word, self.target)))

    def ruled_out(self, word: str) -> int:
        """The distractors of which `word` is false, as one bit each."""
        name = name_of(word)
        return sum(
            1 << index
            for index, entity in enumerate(self.distractors)
            if not fits(word, entity.get(name), self.placeholders)
        )
