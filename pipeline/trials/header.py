"""Which row of a table is its header, and what its columns are called."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pipeline import limits
from pipeline.errors import PipelineError, refuse, some, unknown
from pipeline.text import spelling_key, unescape_cell
from pipeline.trials.spelling import spell_name

Row = Sequence[str]

WITHIN_ROWS = 50


class Rows(NamedTuple):
    """What a file holds from its header on."""

    header_row: int  # as a spreadsheet numbers it
    header: Row
    body: Iterator[Row]
    notes: Mapping[str, int] = {}


@dataclass(frozen=True)
class Headings:
    """The columns that a table must have, and those that its user renames or drops."""

    required: Sequence[str]
    rename: Mapping[str, str] = field(default_factory=dict)
    drop: Sequence[str] = ()
    any_of: Sequence[str] = ()  # it must have one of these too, punctuation aside

    def name(self, cell: str) -> str:
        typed = unescape_cell(cell.lstrip("\ufeff"))  # joined files keep their byte-order marks
        renamed = {spelling_key(old): new for old, new in self.rename.items()}
        return spell_name(renamed.get(spelling_key(typed), typed))

    def are_in(self, row: Row) -> bool:
        names = set(map(self.name, row))
        plain = {re.sub(r"\W", "_", name).lower() for name in names}
        return names >= {*self.required} and bool(plain & {*self.any_of} or not self.any_of)

    def not_found(self, source: object, rows: Iterable[Row]) -> PipelineError:
        def likeness(row: Row) -> tuple[int, bool]:
            return sum(self.name(cell) in (*self.required, *self.any_of) for cell in row), len(
                row
            ) > 1

        nearest = max(rows, key=likeness, default=[])
        seen = f" (the nearest has {some(cell[:30] for cell in nearest)})" if any(nearest) else ""
        wanted = [*self.required, *[" or ".join(self.any_of[:6])] * bool(self.any_of)]
        option = ", or use --rename OLD=NEW" * ("target" in self.any_of)
        return PipelineError(
            f"{source}: no header row with the columns {some(wanted)}{seen}; "
            f"name the columns so{option}"
        )

    def kept(self, place: str, header: Row) -> dict[int, str]:
        """The name of each column that is not dropped, by its position."""
        limits.check(sum(map(bool, header)), limits.COLUMNS, f"{place}: columns", "keep fewer")
        keys = [spelling_key(unescape_cell(cell)) for cell in header]
        for typed in (*self.rename, *self.drop):
            if spelling_key(typed) not in keys:
                raise PipelineError(f"{place}: {unknown('column', typed, filter(None, header))}")
        dropped = set(map(spelling_key, self.drop))
        kept = {n: self.name(cell) for n, cell in enumerate(header) if keys[n] not in dropped}
        names = [spelling_key(name) for name in kept.values() if name]
        repeated = sorted({name for name in names if names.count(name) > 1})
        refuse([f"{place}: the column {n!r} is repeated; rename or remove one" for n in repeated])
        if not self.are_in([header[position] for position in kept]):
            raise PipelineError(f"{place}: a column that is needed is dropped; keep it")
        return kept
