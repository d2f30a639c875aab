"""Fitted models and speakers as readable JSON."""

import inspect
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import PipelineError, as_path
from pipeline.models.files import read_model_file
from pipeline.models.model import Model
from pipeline.reporting import text_models
from pipeline.reporting.atomic import replace_file
from pipeline.speakers.learned import LearnedSpeaker, Weights
from pipeline.speakers.rational import Estimates, FittedSpeaker
from pipeline.text import open_text
from pipeline.words.annotator import Annotator
from pipeline.words.learned import TextModel

FORMAT = "tuna-rsa model"
FORMAT_VERSION = 2  # version 1 lacks the other kinds, and the settings that now have defaults
KINDS: dict[str, Any] = {"fitted": (FittedSpeaker, Estimates), "learned": (LearnedSpeaker, Weights)}

Savable = FittedSpeaker | LearnedSpeaker | Model | TextModel | Annotator


def model_json(speaker: Savable) -> str:
    fitted = getattr(speaker, "models", True) and getattr(speaker, "learned", True)
    if not isinstance(speaker, Savable) or not fitted:
        raise PipelineError(
            "only a Model is saved, or after `fit` a FittedSpeaker, LearnedSpeaker, TextModel "
            "or Annotator"
        )
    document = {"format": FORMAT, "format_version": FORMAT_VERSION, "synthetic": speaker.synthetic}
    if isinstance(speaker, Model):
        document |= {"kind": "model", "keys": speaker.keys}
    elif isinstance(speaker, TextModel | Annotator):
        kind = "text" if isinstance(speaker, TextModel) else "annotator"
        document |= {
            "kind": kind,
            "settings": _settings(speaker),
            "learned": text_models.plain(speaker),
        }
    else:
        document |= {
            "kind": "fitted" if isinstance(speaker, FittedSpeaker) else "learned",
            "settings": _settings(speaker),
            "attributes": speaker.attributes,
            "domains": {domain: asdict(model) for domain, model in speaker.models.items()},
        }
    return json.dumps(document, indent=1, ensure_ascii=False, default=_plain) + "\n"


def _settings(speaker: Savable) -> dict[str, Any]:
    return {name: getattr(speaker, name) for name in inspect.signature(type(speaker)).parameters}


def _plain(value: Any) -> Any:
    """A side table that was given as a DataFrame, a path, or a number of numpy's."""
    if isinstance(value, pd.DataFrame):
        return value.astype(object).where(value.notna(), "").to_dict("list")
    return value.item() if isinstance(value, np.generic) else str(value)


def save_model(speaker: Savable, path: str | Path) -> None:
    """Write a fitted `speaker` or model to `path`, as JSON that `load_model` reads."""
    replace_file(as_path(path, "path"), model_json(speaker))


def load_model(path: str | Path) -> Any:
    """The model or speaker that `save_model` or `fit` wrote to `path`; or else the `Model` in a
    TOML file, or the shipped one of that name.
    """
    path = as_path(path, "path")
    if path.suffix.lower() == ".toml" or not (path.suffix or path.is_file()):
        return read_model_file(path)
    if not path.is_file():
        raise PipelineError(f"{path}: no such file; check the path")
    limits.check(path.stat().st_size, limits.MODEL_FILE_BYTES, f"{path}: bytes", "check the path")
    try:
        with open_text(path) as file:
            document = json.load(file, parse_constant=_no_constant)
        if document["format"] != FORMAT:
            raise ValueError("another program's format")
        if document["format_version"] <= FORMAT_VERSION:
            return _speaker(document, path)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise PipelineError(f"{path}: not a whole model ({error!r}); fit it again") from None
    raise PipelineError(f"{path}: written by a later release; upgrade tuna-rsa")


def _speaker(document: dict[str, Any], path: Path) -> Savable:
    if document["kind"] == "model":
        declared = Model(**document["keys"])
        declared.synthetic, declared.source = document["synthetic"], path
        return declared
    if document["kind"] in ("text", "annotator"):
        learner = (TextModel if document["kind"] == "text" else Annotator)(**document["settings"])
        learner.synthetic = document["synthetic"]
        return text_models.restored(learner, document["learned"])
    speaker_class, model_class = KINDS[document["kind"]]
    speaker = speaker_class(**document["settings"])
    speaker.synthetic = document["synthetic"]
    for domain, fields in document["domains"].items():
        speaker.models[domain] = model = model_class(**fields)
        speaker.attributes[domain] = list(document["attributes"][domain])
        model.check()
    return speaker


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number")
