"""Writing files so that nobody ever sees half of one, and the cache with its keys."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from chassisfmu.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` if the block ends without an error."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is a folder or a device; name a file")
    path = path.resolve()  # A link stays, and its target is replaced.
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def cache_folder() -> Path:
    """Return where compiled code is kept between builds. Deleting it loses only time."""
    return Path(os.environ.get("CHASSISFMU_CACHE") or platformdirs.user_cache_dir("chassisfmu")).absolute()


def digest(*parts: bytes | memoryview) -> str:
    """Return a name that follows from the content, for a cache entry or a GUID."""
    summed = hashlib.sha256()
    for part in parts:
        summed.update(hashlib.sha256(part).digest())
    return summed.hexdigest()[:32]
