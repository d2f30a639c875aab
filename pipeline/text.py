"""When two pieces of typed text are the same, and how text stays text in a spreadsheet."""

import io
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import TextIO

from pipeline.errors import PipelineError

# Unicode, and what Excel writes on Windows. Each further code page is one more wrong guess to make.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (*range(1250, 1257), 932, 949)),
    "gb18030",
)
_WHOLE_NUMBER_WITH_POINT = re.compile(r"-?\d+\.0+")
_DECIMAL = re.compile(r"-?\d+\.\d+")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def open_text(path: Path) -> TextIO:
    import chardet

    data = path.read_bytes()
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)
    return io.TextIOWrapper(io.BytesIO(data), found["encoding"] or "utf-8", newline="")


def not_text(path: Path) -> PipelineError:
    return PipelineError(f"{path}: not readable as text; save it as UTF-8 (in Excel, 'CSV UTF-8')")


def tidy(text: str) -> str:
    """Drop stray spaces, and store accents in one way."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def spelling_key(text: str) -> str:
    """What spellings of one name share: they differ in letter case, or as 1 and 1.0 do."""
    key = tidy(text).lower()
    return key.partition(".")[0] if _WHOLE_NUMBER_WITH_POINT.fullmatch(key) else key


def value_key(text: str) -> str:
    """The same for a value. 0.5 and 0.50 are one value, while 1.1 and 1.10 are two trials."""
    key = spelling_key(text)
    return key.rstrip("0") if _DECIMAL.fullmatch(key) else key


def as_decimals(texts: Collection[str]) -> tuple[list[str], list[str]]:
    """With a point for a decimal comma; and those, such as 1,200, where a comma may be either."""
    commas = [text for text in texts if "," in text]
    ambiguous = commas if all(map(_THOUSANDS.fullmatch, commas)) else []
    return [text.replace(",", ".").replace("\u2212", "-") for text in texts], ambiguous


def escape_cell(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
