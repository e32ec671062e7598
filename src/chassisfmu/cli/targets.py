"""Where a command writes, checked before the work is done."""

import os
from collections.abc import Iterator
from pathlib import Path

from chassisfmu.errors import InputError


def check(*inputs: str | Path | None, out: Path | None = None, plot: Path | None = None) -> None:
    """Refuse what cannot be written, and writing over what is read. An input is a model, a log or a road."""
    if plot:
        from chassisfmu.runs.plotting import picture_format

        picture_format(plot)
    if out and plot and out.resolve() == plot.resolve():
        raise InputError(f"{out}: is named by both --out and --plot")
    for target in filter(None, (out, plot)):
        check_folder(target.parent)
        if not target.exists():
            continue
        if not target.is_file():
            raise InputError(f"{target}: is a {'folder' if target.is_dir() else 'device'}; name a file")
        if any(file.is_file() and target.samefile(file) for given in inputs for file in _files(given)):
            raise InputError(f"{target}: is one of this command's inputs; choose another name")


def check_folder(folder: Path) -> None:
    """A folder that is missing will be made."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest}: is a file, where a folder is needed")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest}: this folder cannot be written to")


def _files(given: str | Path | None) -> Iterator[Path]:
    from chassisfmu.runs.excitations import profile_file
    from chassisfmu.runs.sources import is_vehicle_file, vehicle_files

    if profile := profile_file(str(given)):
        yield profile
    elif given:
        yield from vehicle_files(Path(given), {}) if is_vehicle_file(given) else [Path(given)]
