"""English for the synthetic sample's descriptions, in a few manners."""

from pipeline.trials.trial import Description, split_word

MANNERS = 12
_SYNONYMS = {
    "large": ("large", "big", "larger"),
    "small": ("small", "little", "smaller"),
    "grey": ("grey", "gray", "grey"),
    "desk": ("desk", "table", "desk"),
    "sofa": ("sofa", "couch", "sofa"),
    "person": ("man", "person", "guy"),
    "old": ("old", "elderly", "older"),
    "front": ("front", "forward", "us"),
    "back": ("back", "away", "backwards"),
}
_THINGS = {
    "hasHair": "hair",
    "hasBeard": "a beard",
    "hasGlasses": "glasses",
    "hasSuit": "a suit",
    "hasShirt": "a shirt",
    "hasTie": "a tie",
}
_PLACES = {
    "y-dimension": ("row", ("top", "middle", "bottom")),
    "x-dimension": ("column", ("first", "second", "third", "fourth", "last")),
}


def typed_text(words: Description, manner: int) -> str:
    """A manner chooses the article and, apart from that, among synonyms."""
    article, synonym = divmod(manner, 3)
    before, noun, after = [], "one", []
    for name, value, _ in map(split_word, words):
        said = _SYNONYMS.get(value, (value,) * 3)[synonym]
        if name == "type":
            noun = said
        elif name == "orientation":
            after.append(f"facing {said}")
        elif name == "hairColour":
            after.append(f"with {said} hair")
        elif name in _THINGS:
            after.append(f"{'with' if value == '1' else 'without'} {_THINGS[name]}")
        elif name in _PLACES:
            line, places = _PLACES[name]
            after.append(f"in the {places[int(value) - 1]} {line}")
        else:
            before.append(said)
    return " ".join([*(["the"], [], ["the"], ["pick", "the"])[article], *before, noun, *after])
