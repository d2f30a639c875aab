"""What a `TextModel` or an `Annotator` has learned, as plain data. Arrays are in base64."""

import base64
from dataclasses import asdict
from typing import Any

import numpy as np

from pipeline.rsa.arithmetic import Array
from pipeline.words.annotator import Annotator, Tagger
from pipeline.words.candidates import CUES
from pipeline.words.grounding import Grounding
from pipeline.words.learned import TextModel
from pipeline.words.learned_prefixes import Learned
from pipeline.words.lexicon import Lexicon
from pipeline.words.objects import ObjectFeatures
from pipeline.words.vocabulary import TokenVocabulary

FLOATS, INTEGERS = "<f4", "<i8"


def plain(learner: TextModel | Annotator) -> dict[str, Any]:
    learned: Any = learner.learned
    fields = {
        "objects": asdict(learned.grounding.objects),
        "vocabulary": asdict(learned.grounding.vocabulary),
        "lexicon": _packed(learned.grounding.lexicon.counts),
    }
    if isinstance(learned, Tagger):
        arrays = {
            "features": _packed(learned.features, INTEGERS),
            "weights": _packed(learned.weights),
        }
        return fields | {"loose": learned.loose, "words": learned.words} | arrays
    networks = [learned.speaker, *learned.meanings]
    packed = [{name: _packed(array) for name, array in own.items()} for own in networks]
    return fields | {"styles": learned.styles, "networks": packed}


def restored(learner: Any, fields: dict[str, Any]) -> Any:
    """The learner with what `plain` gave. Each array must have the size that the rest implies."""
    objects, vocabulary = (
        ObjectFeatures(**fields["objects"]),
        TokenVocabulary(**fields["vocabulary"]),
    )
    counts = _unpacked(fields["lexicon"], (len(vocabulary.tokens), len(objects.words) + 1))
    grounding = Grounding(objects, vocabulary, Lexicon(counts))
    if isinstance(learner, Annotator):
        features = _unpacked(fields["features"], (-1,), INTEGERS)
        weights = _unpacked(fields["weights"], (len(CUES) + len(features),))
        learner.learned = Tagger(grounding, fields["loose"], fields["words"], features, weights)
        return learner
    shapes = learner.shapes(Learned(grounding, fields["styles"], [], {}))
    speaker, *meanings = (
        {name: _unpacked(packed[name], shape) for name, shape in own.items()}
        for packed, own in zip(fields["networks"], shapes, strict=True)
    )
    learner.learned = Learned(grounding, fields["styles"], meanings, speaker)
    return learner


def _packed(array: Array, kind: str = FLOATS) -> str:
    return base64.b64encode(array.astype(kind).tobytes()).decode()


def _unpacked(text: str, shape: tuple[int, ...], kind: str = FLOATS) -> Array:
    array = np.frombuffer(base64.b64decode(text, validate=True), kind).reshape(shape)
    if not np.isfinite(array).all():
        raise ValueError("a weight is not a number")
    return array
