"""Speakers by name."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

from pipeline.errors import PipelineError, unknown
from pipeline.speakers.classic import (
    FullBrevity,
    Greedy,
    IncrementalAlgorithm,
    MostFrequent,
    Preference,
    UntunedIncrementalAlgorithm,
)
from pipeline.speakers.learned import LearnedSpeaker
from pipeline.speakers.protocol import Speaker
from pipeline.speakers.rational import MODELS, FittedSpeaker, RationalSpeaker

Factory = Callable[[], Speaker]


def built_in(
    noun: str | None, preference: Preference = (), decoding: str = "dice"
) -> dict[str, dict[str, Factory]]:
    """Each group's speakers. `decoding` is that of the learned ones."""
    basic: dict[str, Factory] = {
        model + suffix + meaning: partial(RationalSpeaker, model, bool(meaning), kind, noun=noun)
        for suffix, kind in (("", "attested"), ("-grammar", "grammar"))
        for meaning in ("", "-graded")
        for model in MODELS
    }
    basic |= {
        "full-brevity": partial(FullBrevity, noun),
        "greedy": partial(Greedy, noun, preference),
        "incremental-algorithm": partial(IncrementalAlgorithm, noun, preference),
        "most-frequent": MostFrequent,
    }
    fitted: dict[str, Factory] = {f"{m}-fitted": partial(FittedSpeaker, m) for m in MODELS}
    learned: dict[str, Factory] = {}
    ablations: dict[str, Factory] = {}
    for name, incremental in (("learned", False), ("learned-incremental", True)):
        speaker = partial(LearnedSpeaker, incremental, decoding=decoding)
        learned |= {name: speaker, f"{name}-adaptive": partial(speaker, adaptive=True)}
        ablations |= {name: speaker, f"{name}-literal": partial(speaker, pragmatic=False)}
    ablations["incremental-algorithm-untuned"] = partial(UntunedIncrementalAlgorithm, noun)
    refitted: dict[str, Factory] = {
        f"{m}-{kind}-fitted": partial(FittedSpeaker, m, utterances=kind, noun=noun)
        for kind in ("attested", "grammar")
        for m in MODELS
    }
    default = {**basic, **fitted, **learned}
    return {"basic": basic, "default": default, "ablation": ablations, "fitted": fitted | refitted}


def resolve(names: Sequence[str], groups: dict[str, dict[str, Factory]]) -> dict[str, Factory]:
    """Speakers from their names, the names of groups, and `module:Class`."""
    choices = {n: {n: factory} for group in groups.values() for n, factory in group.items()}
    choices |= groups
    spelled = {name.lower(): name for name in choices}
    chosen: dict[str, Factory] = {}
    for name in map(str.strip, names):
        if ":" in name:
            _users_class(name, os.getcwd())  # fail now, not after the other models have run
            chosen[name] = partial(make_users_object, name, os.getcwd())
        elif name.lower() in spelled:
            chosen |= choices[spelled[name.lower()]]
        else:
            raise unknown("model", name, choices)
    return chosen


def is_built_in(factory: Factory) -> bool:
    """Such a factory, `module:Class` among them, reaches a worker as names alone."""
    made_by = factory.func if isinstance(factory, partial) else factory
    return getattr(made_by, "__module__", "").startswith("pipeline.")


def make_users_object(name: str, folder: str) -> Any:
    return _users_class(name, folder)()


def _users_class(name: str, folder: str) -> Factory:
    module, _, attribute = name.partition(":")
    if folder not in sys.path:  # `tuna-rsa` starts without it, and so may a worker
        sys.path.append(folder)
    try:
        return getattr(import_module(module.removesuffix(".py")), attribute)
    except Exception as error:  # the user's module may raise anything
        raise PipelineError(
            f"{name}: cannot be loaded ({type(error).__name__}: {error}); "
            "write module:Class, for a module in this folder or an installed one"
        ) from None
