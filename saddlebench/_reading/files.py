"""Opening users' files, and the limits on their size."""

import bz2
import gzip
import io
import lzma
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._base.errors import InputError

MAX_BYTES = 1_000_000_000
MAX_CELLS = 100_000_000
MAX_FEATURES = 2_000
MAX_STRATEGIES = 1_000

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before whatever goes wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path}: cannot be read ({getattr(error, 'strerror', None) or error}).") from None


def read_bytes(path: Path) -> bytes:
    """The file's content, decompressed."""
    require_bytes(path.stat().st_size)
    content = path.read_bytes()
    for signature, opener in _DECOMPRESSORS.items():
        if content.startswith(signature):
            with opener(io.BytesIO(content)) as stream:
                content = stream.read(MAX_BYTES + 1)
            require_bytes(len(content))
            break
    if not content.strip():
        raise InputError("the file is empty.")
    return content


def decode(content: bytes) -> str:
    """The text of a format that prescribes UTF-8, with every kind of line break as a newline."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text. Save it as UTF-8.") from None


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Around a library's reader, which may raise anything at a damaged file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"this {kind} file cannot be read ({str(error)[:200]}).") from None


def require_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the file is over the limit of {MAX_BYTES:,} bytes, unpacked. Use a subset.")


def require_cells(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(f"{rows:,} × {columns:,} cells are over the limit of {MAX_CELLS:,}. Use a subset.")


def require_features(count: int) -> None:
    if count > MAX_FEATURES:
        raise InputError(f"{count:,} features are over the limit of {MAX_FEATURES:,} features.")


def require_strategies(*counts: int) -> None:
    if max(counts) > MAX_STRATEGIES:
        raise InputError(f"{max(counts):,} strategies are over the limit of {MAX_STRATEGIES:,} a player.")
