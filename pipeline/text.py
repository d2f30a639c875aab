"""When two pieces of typed text are the same, and how text stays text in a spreadsheet."""

import json
import re
import unicodedata
from pathlib import Path
from typing import TextIO

from pipeline.errors import PipelineError

_WHOLE_NUMBER_WITH_POINT = re.compile(r"-?\d+\.0+")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def open_text(path: Path) -> TextIO:
    """Open UTF-8 text, or the Unicode encoding that its byte-order mark names."""
    with path.open("rb") as file:
        return path.open(encoding=json.detect_encoding(file.read(4)), newline="")


def not_unicode(path: Path) -> PipelineError:
    return PipelineError(f"{path}: not Unicode text; save it as UTF-8 (in Excel, 'CSV UTF-8')")


def tidy(text: str) -> str:
    """Drop stray spaces, and store accents in one way."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def fold(text: str) -> str:
    """What all spellings of one word share, whatever their case, width or spacing."""
    key = tidy(unicodedata.normalize("NFKC", text)).casefold().replace("\u2019", "'")
    return key.partition(".")[0] if _WHOLE_NUMBER_WITH_POINT.fullmatch(key) else key


def escape_cell(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
