"""Parse a file once, for as long as it stays the same: a sweep loads a vehicle thousands of times."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from chassisfmu.files.limits import check_file

Parsed = TypeVar("Parsed")

# A small file can be rewritten within one tick of the file system's clock, so its content is the key.
_SMALL_FILE_BYTES = 1_000_000


def parsed(read: Callable[..., Parsed], path: Path, **options: Hashable) -> Parsed:
    """Return `read(path, **options)`. Callers must not change it."""
    check_file(path)
    status = path.stat()
    small = status.st_size <= _SMALL_FILE_BYTES
    version = path.read_bytes() if small else (status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns)
    return (_small_files if small else _large_files)(read, path, version, **options)


def _read(read: Callable[..., Any], path: Path, _version: Hashable, **options: Hashable) -> Any:
    return read(path, **options)


_small_files = lru_cache(maxsize=128)(_read)
_large_files = lru_cache(maxsize=4)(_read)
