"""Many trials, stored by column so that a million of them fit in memory."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipeline.errors import PipelineError, expect
from pipeline.trials.trial import Description, Trial, fits, make_word, name_of, split_word

Array = NDArray[Any]

LABELS = ("domain", "speaker", "scene", "condition")
LISTENING = ("listener", "heard")
LABELLED_BY, LABEL_CONFIDENCE, MODEL = "labelled_by", "label_confidence", "model"  # see `annotate`
KEPT_ASIDE = ("chosen", LABELLED_BY, LABEL_CONFIDENCE)
MODEL_LABELLED_NOTE = "descriptions that are model-labelled"
SYNTHETIC_PREFIX = "synthetic-"
TRIALS_AT_ONCE = 2_000
_TRIAL_FIELDS = {
    **dict.fromkeys(("id", "text", "domain"), (str, "text")),
    **dict.fromkeys(("targets", "distractors"), (Sequence, "a tuple of objects")),
    "description": (tuple, "a tuple of words"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Trials in the order of their file. Iterating gives `Trial` objects.

    `table` has a row per trial. That trial's objects are the `objects` entries of each
    attribute from `first` on, with its `targets` in front. Selections share the attributes.
    """

    table: pd.DataFrame
    attributes: Mapping[str, pd.Categorical]
    name: str = "corpus"
    notes: Mapping[str, int] = field(default_factory=dict)
    """Counts of what the reader passed over or merged."""
    set_aside: Mapping[str, pd.Categorical] = field(default_factory=dict)
    """A table's other columns, `chosen` among them, stored as the attributes are."""
    source: Path | None = None
    noun: str | None = None
    """The attribute that the user named as the noun, or "none"."""
    placeholders: frozenset[str] = frozenset()
    """Values that are true of nothing. Only TUNA has any."""

    @classmethod
    def from_trials(cls, trials: Iterable[Trial]) -> Corpus:
        """A corpus of these `Trial` objects, in their order."""
        listed = [
            expect(trial, Trial, "each trial", "a Trial")
            for trial in expect(trials, Iterable, "trials", "a list")
        ]
        for name, (kind, wanted) in _TRIAL_FIELDS.items():
            for value in {type(v): v for v in map(attrgetter(name), listed)}.values():
                expect(value, kind, f"a trial's {name}", wanted)
        entities = [entity for trial in listed for entity in trial.entities]
        fields = (*LABELS, "text", "description", "logical_form", "spans")
        table = make_table(
            objects=[len(trial.targets) + len(trial.distractors) for trial in listed],
            targets=[len(trial.targets) for trial in listed],
            trial=[trial.id for trial in listed],
            **{name: [getattr(trial, name) for trial in listed] for name in fields},
        )
        # Readers share one mapping among equal objects, so most need no second look.
        identities = np.fromiter(map(id, entities), np.uintp, len(entities))
        _, firsts, which = np.unique(identities, return_index=True, return_inverse=True)
        kinds = [expect(entities[n], Mapping, "an object", "{attribute: value}") for n in firsts]
        attributes = {}
        for name in sorted(set().union(*kinds)):
            column = np.array([entity.get(name) for entity in kinds], dtype=object)
            codes, values = pd.factorize(column, sort=True)
            attributes[name] = pd.Categorical.from_codes(codes[which], values)
        placeholders = frozenset().union(*{trial.placeholders for trial in listed})
        return cls(table, attributes, placeholders=placeholders)

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"<Corpus {self.name}: {len(self):,} trials>"

    def __iter__(self) -> Iterator[Trial]:
        for part in self.parts():
            yield from part._trials()

    def __getitem__(self, index: int) -> Trial:
        return next(iter(self.select([index])))

    def column(self, name: str) -> Any:
        """A column of `table`, as an array."""
        return self.table[name].to_numpy()

    def select(self, rows: Array | Sequence[int] | slice) -> Corpus:
        """The trials at these positions, or where this mask is true."""
        return replace(self, table=self.table.iloc[rows].reset_index(drop=True))

    def alone(self) -> Corpus:
        """The same trials without the other trials' objects, to send to a worker."""
        rows, sizes = self._object_rows()[0], self.column("objects")
        own, aside = (
            {n: c[rows] for n, c in kind.items()} for kind in (self.attributes, self.set_aside)
        )
        return replace(
            self,
            table=self.table.assign(first=np.cumsum(sizes) - sizes),
            attributes=own,
            set_aside=aside,
        )

    def by_name(self) -> Corpus:
        """In the order of the trials' names, so that the file's order can change no result."""
        return self.select(np.argsort(self.column("trial"), kind="stable"))

    def file_order(self, names: Any) -> Array:
        """What sorts these names of trials back into this corpus's order."""
        return np.argsort(pd.Index(self.column("trial")).get_indexer_for(names), kind="stable")

    def without_descriptions(self) -> Corpus:
        """The same scenes with nothing left of what people said."""
        nothing = dict.fromkeys(("description", "logical_form", "spans"), [()] * len(self))
        aside = {name: column for name, column in self.set_aside.items() if name not in KEPT_ASIDE}
        return replace(self.with_columns(text=[""] * len(self), **nothing), set_aside=aside)

    def with_columns(self, **columns: Any) -> Corpus:
        """The same trials with other values in these columns of `table`."""
        given = {name: pd.Series(values, dtype=object) for name, values in columns.items()}
        return replace(self, table=self.table.assign(**given))

    def reworded(self, change: Callable[[Description], Iterable[str]]) -> Corpus:
        said = self.column("description")
        changed = {words: tuple(change(words)) for words in set(said)}
        return self.with_columns(description=[changed[words] for words in said])

    def singular(self) -> Corpus:
        """The trials with a single target."""
        return self.select(self.column("targets") == 1)

    def described(self) -> Corpus:
        """The trials with a description."""
        return self.select(self.lengths() > 0)

    def usable(self) -> Corpus:
        """The described trials with a single target, of which there must be one."""
        return self.singular().described().require("described trial with a single target")

    def typed(self) -> Corpus:
        """The trials with text and a single target, of which there must be one."""
        singular = self.singular()
        with_text = singular.select(singular.column("text") != "")
        return with_text.require("trial with a single target has `text`; add that column")

    def model_labelled(self) -> Array:
        """Which trials have a description that `annotate` gave, and nobody has reviewed."""
        if LABELLED_BY not in self.set_aside:
            return np.zeros(len(self), bool)
        marks = self.set_aside[LABELLED_BY][self.column("first")]
        return np.array([str(mark).lower() == MODEL for mark in marks], bool) & (self.lengths() > 0)

    def people(self) -> Array:
        """Who responded in each trial: its listener if something was heard, else its speaker."""
        listened = (self.column("heard") != "") & (self.column("listener") != "")
        return np.where(listened, self.column("listener"), self.column("speaker"))

    def lengths(self) -> Array:
        """The number of words in each description, counted as recorded."""
        return np.fromiter(map(len, self.column("description")), int, len(self))

    def domains(self) -> Iterator[tuple[str, Array, Corpus]]:
        """Each domain's name, the positions of its trials, and those trials."""
        codes, names = pd.factorize(self.column("domain"), sort=True)
        for code, name in enumerate(names):
            rows = np.flatnonzero(codes == code)
            yield name, rows, self.select(rows)

    def parts(self) -> Iterator[Corpus]:
        """A few thousand trials at a time, in order, for work that takes much memory."""
        for start in range(0, len(self), TRIALS_AT_ONCE):
            yield self.select(slice(start, start + TRIALS_AT_ONCE))

    def batches(self, most_objects: int) -> Iterator[Array]:
        """Positions of trials of similar size, so that padding them at most doubles the work."""
        sizes = self.column("objects")
        size_class = np.ceil(np.log2(sizes))
        for value in np.unique(size_class):
            rows = np.flatnonzero(size_class == value)
            step = max(1, most_objects // sizes[rows].max())
            yield from (rows[start : start + step] for start in range(0, len(rows), step))

    def codes(self, names: Sequence[str]) -> Array:
        """Value numbers [attribute, object, trial], the target first; -1 for no value."""
        first, sizes = self.column("first"), self.column("objects")
        slot = np.arange(sizes.max(initial=1))[:, None]
        present = slot < sizes
        index = np.where(present, first + slot, 0)
        codes = np.full((len(names), *index.shape), -1, dtype=np.int32)
        for row, name in zip(codes, names):
            if name in self.attributes:
                np.copyto(row, self.attributes[name].codes[index], where=present)
        return codes

    def values(self, name: str) -> list[str]:
        """Of the attribute with this name."""
        return self.attributes[name].categories.tolist() if name in self.attributes else []

    def is_real(self, value: str) -> bool:
        return value.lower() not in self.placeholders

    def truth(self, words: Sequence[str]) -> Array:
        """Whether each word is true of each object: [word, object, trial], the target first."""
        shape = (len(words), self.column("objects").max(initial=1), len(self))
        truth = np.zeros(shape, dtype=bool)
        names = sorted({name_of(word) for word in words})
        codes = dict(zip(names, self.codes(names)))
        code_of = {name: {value: i for i, value in enumerate(self.values(name))} for name in names}
        for row, word in zip(truth, words):
            name, value, negated = split_word(word)
            for candidate in code_of[name] if negated else code_of[name].keys() & {value}:
                if fits(word, candidate, self.placeholders):
                    row |= codes[name] == code_of[name][candidate]
        return truth

    def targets(self) -> list[dict[str, str]]:
        """Each trial's first target."""
        return self.entities(self.column("first"))

    def target_attributes(self) -> list[str]:
        """The attributes for which some target has a value."""
        first = self.column("first")
        return [name for name, own in self.attributes.items() if (own.codes[first] >= 0).any()]

    def target_words(self, names: Sequence[str]) -> Array:
        """The target's `name:value` word for each [attribute, trial], or ""."""
        words = np.empty((len(names), len(self)), dtype=object)
        for row, name, codes in zip(words, names, self.codes(names)[:, 0]):
            known = [make_word(name, value) for value in self.values(name)]
            row[:] = np.array([*known, ""], dtype=object)[codes]
        return words

    @property
    def synthetic(self) -> bool:
        return any(trial.startswith(SYNTHETIC_PREFIX) for trial in self.column("trial"))

    def digests(self) -> Array:
        """A number per trial that changes with its content, but not with its objects' order."""
        rows, trial = self._object_rows()
        objects = (rows - self.column("first")[trial] < self.column("targets")[trial]).astype("u8")
        for name, column in self.attributes.items():
            words = _hash([make_word(name, value) for value in self.values(name)])
            objects += np.append(words, np.uint64(0))[column.codes[rows]]
        if "chosen" in self.set_aside:
            objects += _hash(self.set_aside["chosen"][rows].astype(str))
        digests = np.zeros(len(self), dtype="u8")
        np.add.at(digests, trial, pd.util.hash_array(objects))
        both = zip(self.column("description"), self.column("text"))
        said = [" ".join(words) or text for words, text in both] + self.column("heard")
        for labels in (said, *(self.column(label) for label in ("trial", *LABELS))):
            digests = pd.util.hash_array(digests + _hash(labels))
        return digests

    @cached_property
    def fingerprint(self) -> str:
        """Identifies all but the plural trials, however they were stored."""
        digests = np.sort(self.select(self.column("targets") < 2).digests()).astype("<u8")
        return hashlib.sha256(digests.tobytes()).hexdigest()[:16]

    def trial_frame(self) -> pd.DataFrame:
        """A row per trial."""
        columns = ["trial", *LABELS, "targets", "objects", "text", "description", "logical_form"]
        return self.table[columns].copy()

    def object_frame(self) -> pd.DataFrame:
        """A row per object: its trial, whether it is a target, and a column per attribute."""
        rows, trial = self._object_rows()
        target = rows - self.column("first")[trial] < self.column("targets")[trial]
        values = {name: column[rows] for name, column in self.attributes.items()}
        return pd.DataFrame({"trial": self.column("trial")[trial], "target": target, **values})

    def full_frame(self) -> pd.DataFrame:
        """`object_frame` with every label and every other column too, all as categories."""
        frame, (rows, trial) = self.object_frame(), self._object_rows()
        for name in ("trial", *LABELS, *LISTENING):
            frame[name] = pd.Categorical(self.column(name))[trial]
        return frame.assign(**{name: column[rows] for name, column in self.set_aside.items()})

    def word_frame(self) -> pd.DataFrame:
        """A row per word said, with its position in the description."""
        words = self.described().table[["trial", "description"]].explode("description")
        words.insert(1, "position", words.groupby(level=0).cumcount() + 1)
        return words.rename(columns={"description": "word"}).reset_index(drop=True)

    def require(self, what: str) -> Corpus:
        if not len(self):
            raise PipelineError(f"{self.name}: no {what}")
        return self

    def _object_rows(self) -> tuple[Array, Array]:
        """Where each object is stored, and the position of its trial."""
        sizes = self.column("objects")
        trial = np.repeat(np.arange(len(self)), sizes)
        shift = self.column("first") - (np.cumsum(sizes) - sizes)
        return np.arange(len(trial)) + shift[trial], trial

    def entities(self, rows: Array) -> list[dict[str, str]]:
        """The objects that are stored at these rows."""
        entities: list[dict[str, str]] = [{} for _ in rows]
        for name, column in self.attributes.items():
            values = self.values(name)
            for entity, code in zip(entities, column.codes[rows].tolist()):
                if code >= 0:
                    entity[name] = values[code]
        return entities

    def _trials(self) -> Iterator[Trial]:
        entities, start = self.entities(self._object_rows()[0]), 0
        fields = ("trial", "targets", "objects", "description", *LABELS, "text", "logical_form")
        columns = (self.column(name).tolist() for name in (*fields, "spans"))
        for name, targets, size, *rest, spans in zip(*columns):
            scene = tuple(entities[start : (start := start + size)])
            rest += self.placeholders, spans
            yield Trial(name, scene[:targets], scene[targets:], *rest)


def as_corpus(given: object, what: str = "corpus") -> Corpus:
    return expect(given, Corpus, what, "a Corpus, from read_corpus or Corpus.from_trials")


def make_table(objects: Any, targets: Any, **labels: Any) -> pd.DataFrame:
    """The `table` of a corpus whose objects are stored trial after trial."""
    sizes = np.asarray(objects, dtype=int)
    blank: dict[str, Any] = dict.fromkeys(("text", *LISTENING), [""] * len(sizes))
    blank |= dict.fromkeys(("logical_form", "spans"), [()] * len(sizes))
    table = pd.DataFrame({k: pd.Series(v, dtype=object) for k, v in (blank | labels).items()})
    return table.assign(
        objects=sizes, targets=np.asarray(targets, dtype=int), first=np.cumsum(sizes) - sizes
    )


def concatenate(parts: Sequence[Corpus]) -> Corpus:
    """Freshly built corpora as one, in the order of their trials' names."""
    table = pd.concat([part.table for part in parts], ignore_index=True)
    table["first"] = table["objects"].cumsum() - table["objects"]
    attributes = {}
    for name in sorted({name for part in parts for name in part.attributes}):
        values = pd.Index(sorted({value for part in parts for value in part.values(name)}))
        codes = [
            part.attributes[name].set_categories(values).codes
            if name in part.attributes
            else np.full(part.column("objects").sum(), -1, dtype=np.int8)
            for part in parts
        ]
        attributes[name] = pd.Categorical.from_codes(np.concatenate(codes), values)
    return Corpus(table.sort_values("trial", kind="stable", ignore_index=True), attributes)


def _hash(texts: Any) -> Array:
    return pd.util.hash_array(np.asarray(texts, dtype=object))
