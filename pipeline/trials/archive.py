"""Zip files, opened only once they are known to be of a sane size and to stay in their folder."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from pipeline import limits
from pipeline.errors import PipelineError

# RuntimeError is zipfile's word for encryption and for unsupported compression.
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeError)


@contextmanager
def open_archive(path: Path, unpacked_limit: int) -> Iterator[zipfile.ZipFile]:
    limits.check(path.stat().st_size, limits.ARCHIVE_BYTES, f"{path}: bytes", "unpack it first")
    try:
        archive = zipfile.ZipFile(path)
    except DAMAGE as error:
        raise damaged(path, error) from None
    with archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check(unpacked, unpacked_limit, f"{path}: unpacked bytes", "use plain files instead")
        for name in archive.namelist():
            if ".." in name or ":" in name or name.startswith(("/", "\\")):
                place = PureWindowsPath(name)  # reads both kinds of separator
                if place.anchor or ".." in place.parts:
                    raise PipelineError(f"{path}: {name!r} climbs out of it; use another archive")
        yield archive


def damaged(path: Path, error: Exception) -> PipelineError:
    return PipelineError(f"{path}: not a whole, readable archive ({error}); save or fetch it again")
