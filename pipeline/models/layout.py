"""A model's games on some trials, as arrays. Equal games, and equal meanings, are kept once."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipeline import limits
from pipeline.errors import PipelineError, choice, unknown
from pipeline.models import utterances as said
from pipeline.models.declaration import BUILT_IN_NAMES, OTHERS, Declaration, Formulas
from pipeline.models.formulas import formula_name
from pipeline.models.norms import UTTERANCE, SideTable, as_numbers
from pipeline.models.renumbering import Renumbering
from pipeline.models.utterances import Lister
from pipeline.models.word_truth import WordTruth
from pipeline.rsa.arithmetic import Array, Runs
from pipeline.rsa.tree import STOP, Tree, padded
from pipeline.speakers.scenes import number_columns
from pipeline.text import value_key
from pipeline.trials.corpus import Corpus
from pipeline.trials.trial import Description


class Arrays(NamedTuple):
    """A row is one utterance in one game. A pair is one utterance with one kind of object, and
    stands for all that no formula can tell from it.
    """

    tree: Tree
    games: Runs  # [row]
    pair: Array  # [row, referent]
    present: Array  # [row, referent]
    truth: Array  # [pair, position]: of each word; True past the end
    reliability: Array  # [pair, position]: which formula gives it; -1 past the end
    word_cost: Array  # [row, position]: the same; then STOP's, and -1 past it
    meaning: Array  # [pair]: which formula gives it
    cost: Array  # [pair]
    numbers: dict[str, Array]  # [pair, latent value], or 1 along either axis
    levels: dict[str, Array]  # [pair], by the column that a parameter differs by
    same_answer: Array | None  # [row, referent, referent, latent value]


class Layout:
    """`objects` [referent, trial] are rows of `frame`, in the order of each trial's game."""

    def __init__(
        self,
        model: Declaration,
        trials: Corpus,
        lister: Lister | None,
        tables: Sequence[SideTable],
        heard: Sequence[Description],
    ) -> None:
        """Without a `lister`, a game's one utterance is what was `heard`."""
        self.model, self.trials, self.frame = model, trials, all_columns(trials)
        self._tables = {
            name: own
            for own in tables
            for name in own.cells
            if name not in own.keys([*self.frame, *model.latent.values])
        }
        self._lister: Any = lister
        self._check_names(tables)
        columns = self._columns(lister)
        self.renumbering = Renumbering(self.frame, self._interchangeable(), trials)
        self.frame = self.frame.assign(**self.renumbering.columns)
        kind, examples = number_columns(
            [np.zeros(len(self.frame)), *(self.frame[name].cat.codes for name in columns)]
        )
        self._kinds = self.frame.iloc[examples].astype(object).fillna("")
        self._find_games(kind, [] if lister else [pd.factorize(pd.Series(heard, dtype=object))[0]])
        self._list_utterances(lister, heard)
        self.levels: dict[str, list[str]] = {}
        self.arrays = self._arrays()

    def place(self, pair: int) -> str:
        """A trial and an utterance to which this pair belongs."""
        row = np.argmax(((self._pair == pair) & self._present).any(1))
        trial = self.examples[self.row_game[row]]
        [words] = self.worded([trial], [row])
        return f"{said.spoken(words)!r} in trial {self.trials.column('trial')[trial]!r}"

    def worded(self, trials: Any, rows: Any) -> Iterator[Description]:
        """The utterance of each row, in the words of its trial."""
        for trial, utterance in zip(trials, self.row_utterance[rows]):
            yield self.renumbering.real(trial, self.utterances[utterance])

    def _interchangeable(self) -> list[str]:
        """The attributes whose values a speaker tells apart, and treats alike in all else."""
        model, listers = self.model, getattr(self._lister, "listers", {"": self._lister}).values()
        filled = all(isinstance(lister, said.Templates | said.Grammar) for lister in listers)
        if model.listens or not filled or self._used or {*model.meaning, *model.cost} != {OTHERS}:
            return []
        named = {*model.names, *self._questions(), *(p.by for p in model.parameters)}
        spoken = {name for lister in listers for name in lister.columns} - named
        spoken -= {getattr(self._lister, "column", None)}
        return [name for name in map(formula_name, self.trials.attributes) if name in spoken]

    def _check_names(self, tables: Sequence[SideTable]) -> None:
        parameters = [parameter.name for parameter in self.model.parameters]
        known = [
            *parameters,
            *BUILT_IN_NAMES,
            *self.model.latent.values,
            *self._tables,
            *self.frame,
        ]
        for formula in self.model.formulas():
            for name in sorted(formula.names):
                if name not in known:
                    raise PipelineError(f"{formula.place}: {unknown('name', name, known)}")
                if known.count(name) > 1 or (
                    name in self._tables and sum(name in t.cells for t in tables) > 1
                ):
                    raise PipelineError(
                        f"{formula.place}: {name!r} names two things, "
                        "among the parameters and columns; rename one"
                    )
        for name in (*parameters, *self.model.missing):
            if name not in self.model.names:
                raise PipelineError(
                    f"no formula that has an effect uses {name!r}; use or remove it"
                )
        self._used = [
            table for table in tables if any(self._tables.get(n) is table for n in self.model.names)
        ]

    def _columns(self, lister: Lister | None) -> list[str]:
        """All that the model sees of an object."""
        model = self.model
        named = [p.by for p in model.parameters if p.by] + self._questions()
        named = [
            choice(name, self.frame, "column") for name in (*named, *filter(None, [model.response]))
        ]
        for name in model.ignored:
            choice(name, self.frame, "column to ignore")
        keys = [name for table in self._used for name in table.keys(self.frame)]
        attributes = map(formula_name, self.trials.attributes)
        judges_text = not isinstance(lister, said.Templates | said.Grammar | said.Attested) and (
            "words" in model.names or model.truthful
        )
        self.seen = sorted(
            {*(lister.columns if lister else []), *(attributes if judges_text else [])}
        )
        wanted = {*named, *keys, *model.names, *self.seen}
        return [name for name in self.frame if name in wanted]

    def _questions(self) -> list[str]:
        """The column that is asked about under each latent value."""
        question = self.model.question
        asked = self.model.latent.values.get(question or "", [question] * bool(question))
        return [formula_name(name) for name in asked]

    def _find_games(self, kind: Array, apart: list[Array]) -> None:
        sizes = self.trials.column("objects")
        slot = np.arange(sizes.max())[:, None]
        objects = np.where(slot < sizes, np.cumsum(sizes) - sizes + slot, -1)
        kinds = np.append(kind, kind.max() + 1)[objects]  # padding sorts last
        order = np.argsort(
            kinds * ((slot > 0) | self.model.listens) - (slot == 0) * (not self.model.listens),
            axis=0,
            kind="stable",
        )
        self.objects = np.take_along_axis(objects, order, 0)
        kinds = np.append(kind, -1)[self.objects]
        self.game, self.examples = number_columns([*kinds, *apart])
        self._game_kinds = kinds[:, self.examples].T

    def _list_utterances(self, lister: Lister | None, heard: Sequence[Description]) -> None:
        real = self.trials.is_real
        self._entities = [
            {n: v for n, v in zip(self.seen, row) if v and real(v)}
            for row in self._kinds[self.seen].to_numpy().tolist()
        ]
        number: dict[Description, int] = {}
        listed, cells = [], 0
        width = self._game_kinds.shape[1] * len(self.model.latent.weights)
        for example, kinds in zip(self.examples, self._game_kinds.tolist()):
            objects = [self._entities[kind] for kind in kinds if kind >= 0]
            own = (
                lister(objects, objects if self.model.listens else objects[:1])
                if lister
                else [heard[example]]
            )
            listed.append([number.setdefault(words, len(number)) for words in sorted(set(own))])
            cells += len(listed[-1]) * width * (len(kinds) if self.model.question else 1)
            limits.check(
                cells,
                limits.MODEL_CELLS,
                "utterances times objects and latent values, over all different games",
                "allow fewer utterances",
            )
        if not number:
            raise PipelineError("utterances: none can be said in any of these trials; check them")
        self.utterances = list(number)
        self.row_utterance = np.concatenate([np.array(own, int) for own in listed])
        self.row_game = np.repeat(np.arange(len(listed)), [*map(len, listed)])

    def _arrays(self) -> Arrays:
        model, present = self.model, self._game_kinds >= 0
        kinds = np.where(present, self._game_kinds, self._game_kinds[:, :1])
        kinds, self._present = kinds.astype(np.int32)[self.row_game], present[self.row_game]
        keys, self._pair = np.unique(
            self.row_utterance[:, None] * len(self._kinds) + kinds, return_inverse=True
        )
        utterance, kind = np.divmod(keys, len(self._kinds))

        vocabulary = {
            word: n for n, word in enumerate(sorted({w for u in self.utterances for w in u}))
        }
        words = padded([[vocabulary[word] for word in own] for own in self.utterances])
        truth = WordTruth([*vocabulary], self._entities, self._kinds[self.seen])
        true = np.column_stack([truth(column[utterance], kind) for column in words.T[:-1]])
        numbers = {name: self._numbers(name, utterance, kind) for name in sorted(model.names)}
        by_pair = {name: own for name, own in numbers.items() if own is not None and len(own) > 1}
        levels = {p.by: self._levels(p.by)[kind] for p in model.parameters if p.by}
        word_cost, reliability, meaning, cost = self._formulas([*vocabulary], words)

        alike = number_columns([*reliability.T, meaning, cost])[0][utterance]
        values = (np.unique(own, axis=0, return_inverse=True)[1] for own in by_pair.values())
        merged, kept = number_columns([alike, *true.T, *levels.values(), *values])
        merged = merged.astype(np.int32)  # the arrays by row are most of a large model's memory
        self._pair, utterance = merged[self._pair], utterance[kept]
        numbers |= {name: own[kept] for name, own in by_pair.items()}
        numbers["word_count"] = 1.0 * (words[utterance] != STOP).sum(1, keepdims=True)
        return Arrays(
            tree=Tree.of(words[self.row_utterance], model.incremental, self.row_game),
            games=Runs.of(self.row_game),
            pair=self._pair,
            present=self._present,
            truth=true[kept],
            reliability=reliability[utterance],
            word_cost=word_cost.astype(np.int16)[self.row_utterance],
            meaning=meaning[utterance],
            cost=cost[utterance],
            numbers={name: values for name, values in numbers.items() if values is not None},
            levels={name: own[kept] for name, own in levels.items()},
            same_answer=self._same_answer(kinds) if model.question else None,
        )

    def _formulas(self, vocabulary: list[str], words: Array) -> tuple[Array, Array, Array, Array]:
        """For each utterance, which formulas give its words' costs and reliabilities, and its own
        meaning and cost.
        """
        model, names = self.model, map(said.attribute_of, vocabulary)
        attributes = [[name, formula_name(name)] for name in names]
        word_cost, reliability = (
            np.append(_which(getattr(model, what), attributes, what, self.frame), -1)[words]
            for what in ("word_cost", "reliability")
        )
        word_cost[np.arange(len(words)), (words != STOP).sum(1)] = len(model.word_cost)
        spellings = [
            [said.spoken(u), " ".join(u), " ".join(map(said.attribute_of, u))]
            for u in self.utterances
        ]
        meaning = _which(model.meaning, spellings, "meaning")
        cost = _which(model.cost, spellings, "cost") if model.cost else 0 * meaning
        return word_cost, reliability[:, :-1], meaning, cost

    def _same_answer(self, kinds: Array) -> Array:
        answers = np.stack(
            [pd.factorize(self._kinds[name])[0][kinds] for name in self._questions()], 2
        )
        return answers[:, :, None] == answers[:, None]

    def _levels(self, column: str) -> Array:
        codes, levels = pd.factorize(self._kinds[column], sort=True)
        if "" in levels:
            raise PipelineError(
                f"{self._places()[np.argmin(codes)]}: no {column}, "
                "by which a parameter differs; fill it in"
            )
        limits.check(
            len(levels),
            limits.LEVELS,
            f"values of {column}",
            "let the parameter differ by another column",
        )
        self.levels[column] = levels.tolist()
        return codes

    def _places(self) -> list[str]:
        return [f"{self.trials.name}, trial {trial!r}" for trial in self._kinds["trial"]]

    def _numbers(self, name: str, utterance: Array, kind: Array) -> Array | None:
        latent = self.model.latent.values
        if name in latent:
            return as_numbers(np.array(latent[name], object), name, ["latent"] * len(latent[name]))[
                None
            ]
        if name in self._tables:
            values, source = (
                self._look_up(self._tables[name], name, utterance, kind),
                self._tables[name].name,
            )
        elif name in self.frame:
            values, source = (
                as_numbers(self._kinds[name].to_numpy(), name, self._places())[kind, None],
                self.trials.name,
            )
        else:
            return None
        if name not in self.model.missing and (gaps := np.isnan(values).any(1)).any():
            pair = int(gaps.argmax())
            keys = self._tables[name].keys(self.frame) if name in self._tables else []
            about = "".join(
                f", {k} {self._kinds[k].iloc[kind[pair]]!r}" for k in keys if k != UTTERANCE
            )
            raise PipelineError(
                f"{source}: no {name} for {self.place(pair)}{about}; add it, or give the model "
                f"`missing = {{ {name} = 0 }}`"
            )
        return np.nan_to_num(values, nan=self.model.missing.get(name, 0))

    def _look_up(self, table: SideTable, name: str, utterance: Array, kind: Array) -> Array:
        latent = {
            name: np.array(own, object)[None] for name, own in self.model.latent.values.items()
        }
        if not (keys := table.keys([*self.frame, *latent])):
            raise PipelineError(
                f"{table.name}: no column is {UTTERANCE!r} or one of the trials'; name one so"
            )
        spellings = np.array(  # "big red", or `size:big color:red`
            [[spell(words) for words in self.utterances] for spell in (said.spoken, " ".join)],
            object,
        )
        known = {UTTERANCE: spellings[:, utterance, None], **latent}
        columns = (known[k] if k in known else self._kinds[k].to_numpy()[kind, None] for k in keys)
        # [spelling, pair, latent value], or 1 along any axis that no key differs by
        wanted = dict(zip(keys, np.broadcast_arrays(np.zeros((1, 1, 1)), *columns)[1:]))
        rows = table.rows_for(wanted).max(0)
        if (rows < 0).any():
            absent = {key: values[:, rows < 0].ravel() for key, values in wanted.items()}
            table.refuse_near_misses(absent, {key: own.ravel() for key, own in wanted.items()})
        if (rows < 0).all():
            raise PipelineError(
                f"{table.name}: no row matches these trials by {' and '.join(keys)}; "
                "check their spelling"
            )
        return np.append(table.numbers(name), np.nan)[rows]


def all_columns(trials: Corpus) -> pd.DataFrame:
    """A row per object, with every column of the trials under the name that formulas use."""
    frame = trials.full_frame().drop(columns=["target", "heard", "chosen"], errors="ignore")
    names = [formula_name(name) for name in frame]
    if len(set(names)) < len(names):
        raise PipelineError(f"{trials.name}: two columns differ only in punctuation; --rename one")
    return frame.set_axis(names, axis=1)


def _which(formulas: Formulas, spellings: list[list[str]], what: str, columns: Any = ()) -> Array:
    """The position among `formulas` of each thing, which any of its spellings may name."""
    position = {key: index for index, key in enumerate(formulas)}
    keys = [[*map(value_key, own), OTHERS] for own in spellings]
    found = [next((position[key] for key in own if key in position), -1) for own in keys]
    known = dict.fromkeys(key for own in keys for key in own)
    for key in formulas:
        if key not in known and key not in columns:
            raise PipelineError(
                f"{what}: {unknown('word, attribute or utterance', key, filter(None, known))}"
            )
    if -1 in found:
        raise PipelineError(f"{what}: no entry for {spellings[found.index(-1)][0]!r}; add one")
    return np.array(found, dtype=int)
