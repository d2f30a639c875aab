"""What every command shares: its help, its errors and its exit codes."""

import argparse
import atexit
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import NoReturn

from pipeline.errors import PipelineError, as_path
from pipeline.version import __version__

BAD_INPUT, INTERRUPTED = 2, 130


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise PipelineError(f"{message}; see `{self.prog} --help`")


def make_parser(name: str, description: str | None, example: str) -> Parser:
    parser = Parser(
        prog=f"python -m pipeline.{name}",
        description=description,
        epilog=f"example:\n  python -m pipeline.{name} {example}".rstrip(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"tuna-rsa {__version__}")
    return parser


def whole_number(least: int, most: int = 2**32) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not (text.isascii() and text.isdigit() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"give a whole number from {least} to {most:,}")
        return int(text)

    return convert


def path(text: str) -> Path:
    return as_path(text, "the option")


def comma_separated(text: str) -> list[str]:
    if not (names := [name.strip() for name in text.split(",") if name.strip()]):
        raise argparse.ArgumentTypeError("give one name or more, with commas between")
    return names


def run(main: Callable[[Sequence[str]], int | None], arguments: Sequence[str] | None = None) -> int:
    """Run a command, and turn what its user can mend into one message and an exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if arguments is None:
        _sweep_less()
    earlier_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print(f"note: {message}", file=sys.stderr)
            return main(sys.argv[1:] if arguments is None else arguments) or 0
    except PipelineError as error:
        message = str(error)
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + 13
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        message = f"{place}{error.strerror or error}"
    except MemoryError, BrokenExecutor:
        message = "out of memory, or a worker was killed; try fewer trials or fewer --jobs"
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return INTERRUPTED
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)
    print(f"error: {message}", file=sys.stderr)
    return BAD_INPUT


def _sweep_less() -> None:
    """In a process of its own, a short command spends a tenth of its time looking for garbage."""
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
