"""Fetch the TUNA archive, and move it into place only once it has parsed."""

import os
import shutil
import urllib.request
from collections.abc import Callable, Sequence
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from pipeline import limits
from pipeline.errors import PipelineError
from pipeline.trials.corpus import Corpus
from pipeline.trials.reading import read_corpus
from pipeline.trials.xml_files import ARCHIVE_NAME

SOURCES = (
    "https://www.abdn.ac.uk/ncs/documents/corpus.zip",
    "http://www.abdn.ac.uk/ncs/documents/corpus.zip",
    "https://github.com/ThiagoCF05/EACH-GRE/archive/c1dbe1863db8f4a0a668a72532e3328e92ae1307.zip",
)
TIMEOUT_SECONDS = 30.0


def download_corpus(
    folder: Path,
    sources: Sequence[str] = SOURCES,
    timeout: float = TIMEOUT_SECONDS,
    say: Callable[[str], None] = lambda message: None,
) -> Corpus:
    """Keep the first source that holds TUNA trials as `folder`/tuna.zip, and return its trials.

    The archive is never unpacked: it reads as fast as a folder, and one rename installs it.
    """
    failures = []
    for source in sources:
        say(f"Fetching {source}")
        with TemporaryDirectory(prefix="tuna-rsa-") as scratch:
            archive = Path(scratch, ARCHIVE_NAME)
            try:
                _fetch(source, archive, timeout)
                corpus = read_corpus(archive)
            except (OSError, HTTPException, ValueError) as error:
                failures.append(f"{source}: {str(error).replace(str(archive), 'what came')}")
                continue
            _install(archive, folder)
            return corpus
    mend = "Fetch the archive some other way, and give its path to `download --from`."
    raise PipelineError("\n  ".join(["could not get the corpus:", *failures, mend]))


def _fetch(source: str, archive: Path, timeout: float) -> None:
    if not source.lower().startswith(("http://", "https://")):
        local = Path(source).expanduser()
        limits.check(local.stat().st_size, limits.ARCHIVE_BYTES, "bytes", "use another source")
        shutil.copyfile(local, archive)
        return
    with urllib.request.urlopen(source, timeout=timeout) as response, archive.open("wb") as file:
        promised = response.length or 0
        with tqdm(total=promised, unit="B", unit_scale=True, leave=False, disable=None) as bar:
            while block := response.read(2**16):
                bar.update(file.write(block))
                size = max(file.tell(), promised)
                limits.check(size, limits.ARCHIVE_BYTES, "bytes", "use another source")
        if file.tell() < promised:
            raise PipelineError(f"the transfer was cut at {file.tell():,} of {promised:,} bytes")


def _install(archive: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f".{ARCHIVE_NAME}.partial"  # on the same disk, so the rename is atomic
    try:
        shutil.copyfile(archive, partial)
        os.replace(partial, folder / ARCHIVE_NAME)
    finally:
        partial.unlink(missing_ok=True)
