"""TOML files as people type them."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pipeline import limits
from pipeline.errors import PipelineError
from pipeline.text import not_text, open_text, spelling_key


def read_toml(path: Path, most_bytes: int) -> dict[str, Any]:
    """The document, with its own keys in lower case and with underscores."""
    limits.check(path.stat().st_size, most_bytes, f"{path}: bytes", "use tables, or the library")
    try:
        with open_text(path) as file:
            text = file.read().replace("\u00a0", " ")
        document = tomllib.loads(re.sub(r"\r\n?", "\n", text))
    except UnicodeError:
        raise not_text(path) from None
    except (ValueError, RecursionError) as error:
        raise PipelineError(f"{path}: {error}; write it as TOML, with text in quotes") from None
    level: list[Any] = [document]
    for _ in range(limits.TOML_DEPTH):
        inner = (part.values() if isinstance(part, dict) else part for part in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
    if level:
        raise PipelineError(
            f"{path}: nested over the limit of {limits.TOML_DEPTH} deep; flatten it"
        )
    keys = {re.sub("[ -]", "_", spelling_key(key)): value for key, value in document.items()}
    if len(keys) < len(document):
        raise PipelineError(f"{path}: a key stands twice in different spellings; keep one")
    return keys
