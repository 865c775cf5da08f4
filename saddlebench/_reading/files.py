"""Opening users' files, and the limits on their size."""

import bz2
import gzip
import io
import lzma
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from .._base.errors import InputError

MAX_BYTES = 1_000_000_000
MAX_CELLS = 100_000_000
# Of a table, whose columns are judged one by one.
MAX_FEATURES = 50_000
# Of LIBSVM files and matrices.
MAX_MATRIX_FEATURES = 5_000_000
MAX_NONZEROS = 120_000_000
# So many nonzeros take several times MAX_BYTES, as arrays and as text.
ROOM = {"NumPy": 2, "MATLAB": 2, "LIBSVM": 5}
MAX_STRATEGIES = 1_000
# The bytes that are read at a time.
PIECE = 4_000_000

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


@contextmanager
def opened(path: Path) -> Iterator[tuple[Any, Callable[[], float]]]:
    """The file's content as a stream, decompressed, and a function that tells the share that has been read."""
    with path.open("rb") as file:
        start, size = file.peek(8), path.stat().st_size
        opener = next((own for signature, own in _DECOMPRESSORS.items() if start.startswith(signature)), nullcontext)
        with opener(file) as stream:
            yield stream, lambda: file.tell() / size if size else 0.0


def read_bytes(path: Path) -> bytes:
    """The file's content, decompressed."""
    require_bytes(path.stat().st_size)
    with opened(path) as (stream, _):
        return read_rest(b"", stream, "")


def read_rest(start: bytes, stream: Any, kind: str) -> bytes:
    content = io.BytesIO()
    require_bytes(content.write(start), kind)
    while piece := stream.read(PIECE):
        require_bytes(content.tell() + len(piece), kind)
        content.write(piece)
    if not (whole := content.getvalue()) or whole.isspace():
        raise InputError("the file is empty.")
    return whole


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


def require_bytes(size: int, kind: str = "") -> None:
    if size > (limit := MAX_BYTES * ROOM.get(kind, 1)):
        raise InputError(f"the file is over the limit of {limit:,} bytes, unpacked. Use a subset.")


def require_nonzeros(count: int) -> None:
    if count > MAX_NONZEROS:
        raise InputError(f"the nonzeros are over the limit of {MAX_NONZEROS:,}. Use a subset.")


def require_cells(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(f"{rows:,} × {columns:,} cells are over the limit of {MAX_CELLS:,}. Use a subset.")


def require_features(count: int, *, matrix: bool = False) -> None:
    if count > (limit := MAX_MATRIX_FEATURES if matrix else MAX_FEATURES):
        raise InputError(f"{count:,} features are over the limit of {limit:,} features.")


def require_strategies(*counts: int) -> None:
    if max(counts) > MAX_STRATEGIES:
        raise InputError(f"{max(counts):,} strategies are over the limit of {MAX_STRATEGIES:,} a player.")
