"""A person's style: how often they said each attribute, against what the population predicts."""

from collections.abc import Sequence

import numpy as np

from pipeline.speakers.features import Features
from pipeline.trials.corpus import Array

Style = dict[str, list[float]]  # attribute: [said minus expected, its variance, said, trials]

SHRINKAGE = 0.5
CUE_SCALE = 0.4  # one leaning says less about other attributes, so those weights shrink more


def departures(names: Sequence[str], said: Array, expected: Array) -> list[Style]:
    """Each trial's share of its speaker's style, from [attribute, trial] arrays."""
    parts = np.array([said - expected, expected * (1 - expected), said, np.ones_like(expected)])
    return [dict(zip(names, trial)) for trial in parts.T.tolist()]


def summed(people: Sequence[str], shares: Sequence[Style]) -> dict[str, Style]:
    styles: dict[str, Style] = {}
    for person, share in zip(people, shares):
        style = styles.setdefault(person, {})
        for name, parts in share.items():
            style[name] = [a + b for a, b in zip(style.get(name, [0.0] * len(parts)), parts)]
    return styles


def style_features(
    names: Sequence[str],
    people: Sequence[str],
    here: dict[str, Style],
    elsewhere: Sequence[dict[str, Style]],
    leaving_out: Sequence[Style] | None,
    scene: Features,
) -> Features:
    """In training, `leaving_out` takes each trial's own share out, as it will be absent later."""
    own = _array(names, [here.get(person, {}) for person in people])
    if leaving_out is not None:
        own -= _array(names, leaving_out)
    pooled = summed(
        [p for styles in elsewhere for p in styles], [s for d in elsewhere for s in d.values()]
    )
    other_names = sorted({name for style in pooled.values() for name in style})
    others = [pooled.get(person, {}) for person in people]
    other, same = _array(other_names, others), _array(names, others)

    cues = {f"speaker's {name}": lean for name, lean in zip(names, _lean(own))}
    cues |= {f"speaker's {name} elsewhere": lean for name, lean in zip(other_names, _lean(other))}
    wordy = _lean(own.sum(1)), _lean(other.sum(1))
    cues |= {"speaker's length": wordy[0], "speaker's length elsewhere": wordy[1]}
    both = own + same
    per_attribute = {
        "speaker's leaning to it": _lean(own),
        "speaker's leaning to it elsewhere": _lean(same),
        "speaker's leaning to it everywhere": _lean(both),
        "speaker never says it": (both[2] < 0.5) * np.sqrt(np.maximum(both[3], 0)) / 3,
        "speaker always says it": (both[2] > both[3] - 0.5) * np.sqrt(np.maximum(both[3], 0)) / 3,
        "speaker's length": np.broadcast_to(wordy[0], own.shape[1:]),
        "speaker's length elsewhere": np.broadcast_to(wordy[1], own.shape[1:]),
    }
    per_listener = {" times speaker's length": np.mean(wordy, axis=0)} if scene.per_listener else {}
    return Features({k: CUE_SCALE * v for k, v in cues.items()}, per_attribute, per_listener)


def _array(names: Sequence[str], styles: Sequence[Style]) -> Array:
    """[part, attribute, trial]."""
    rows = [[style.get(name, [0.0] * 4) for name in names] for style in styles]
    return np.array(rows).reshape(len(styles), len(names), 4).T


def _lean(style: Array) -> Array:
    """One Newton step towards the person's own log odds, shrunk towards the population's."""
    return style[0] / (style[1] + SHRINKAGE)
