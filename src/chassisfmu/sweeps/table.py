"""A sweep's table: growing on disk a batch at a time, and read back."""

import codecs
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from chassisfmu.errors import InputError, suggestion
from chassisfmu.files.limits import check_file, parsing
from chassisfmu.runs import tabular
from chassisfmu.runs.result import UnknownSignalError

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

TEXT_COLUMNS = ("warning", "error")


class SweepTable(Mapping[str, np.ndarray]):
    """A column for `case`, each varied name, each measure, `warning` and `error`. A failed case's measures are NaN."""

    def __init__(self, lines: Iterable[str]) -> None:
        rows = (tabular.cells(line) for line in lines if line.endswith("\n"))
        self.units = dict(map(tabular.split_title, next(rows)))
        if list(self.units)[:1] + list(self.units)[-2:] != ["case", *TEXT_COLUMNS]:
            raise ValueError("its columns are not a sweep's")
        columns = list(zip(*rows, strict=True)) or [()] * len(self.units)
        self._columns = {name: _column(name, cells) for name, cells in zip(self.units, columns, strict=True)}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._columns:
            raise UnknownSignalError(f"the table has no column {name!r}; {suggestion(name, self)}")
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<SweepTable: {len(self.failed)} cases ({self.failed.sum()} failed) of {', '.join(self)}>"

    @cached_property
    def failed(self) -> np.ndarray:
        return self["error"] != ""

    def to_dataframe(self) -> "pandas.DataFrame":
        """Return a frame indexed by case, with the units in `attrs["units"]`."""
        import pandas

        frame = pandas.DataFrame(self._columns).set_index("case")
        frame.attrs["units"] = dict(self.units)
        return frame

    def pareto(self, x: str, y: str) -> np.ndarray:
        """Return the rows that no other beats in both columns, where less is better, by rising `x`."""
        first, second = self[x], self[y]
        if object in (first.dtype, second.dtype):
            raise InputError(f"a Pareto front needs two columns of numbers, which {x} and {y} are not")
        rows = np.flatnonzero(~self.failed & np.isfinite(first) & np.isfinite(second))
        rows = rows[np.lexsort((second[rows], first[rows]))]
        best_before = np.minimum.accumulate(np.append(np.inf, second[rows]))[:-1]
        return rows[second[rows] < best_before]

    def plot(self, x: str, y: str, colour: str | None = None, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw two measures against each other, with their Pareto front. With `path`, save the figure too."""
        from matplotlib.figure import Figure

        from chassisfmu.runs.plotting import MOST_POINTS, label, save

        figure = Figure(figsize=(7, 4.4), layout="constrained")
        axes, front = figure.add_subplot(), self.pareto(x, y)
        shades = self[colour] if colour and self[colour].dtype != object else None
        dots = axes.scatter(self[x], self[y], c=shades, s=16, rasterized=len(self[x]) > MOST_POINTS)
        if colour and shades is not None:
            figure.colorbar(dots, label=label(colour, self.units[colour]))
        axes.plot(self[x][front], self[y][front], "o-", color="C3", fillstyle="none", label="Pareto front")
        axes.set(xlabel=label(x, self.units[x]), ylabel=label(y, self.units[y]))
        axes.grid(alpha=0.3)
        axes.legend(frameon=False)
        if path is not None:
            save(figure, path)
        return figure


def read_sweep(path: str | os.PathLike[str]) -> SweepTable:
    """Read the table that a sweep wrote, finished or not."""
    path = Path(path)
    if not path.is_file():
        check_file(path)
    with parsing(path, "a sweep's table"), path.open(encoding="utf-8-sig", errors="replace") as file:
        return SweepTable(file)


def _column(name: str, cells: Sequence[str]) -> np.ndarray:
    if name not in TEXT_COLUMNS:
        try:
            return np.array([cell or "nan" for cell in cells], float).astype(int if name == "case" else float)
        except ValueError:
            pass
    return np.array(cells, object)


class TableFile:
    """The file of a running sweep. Until it is complete, a marker beside it says which sweep it belongs to."""

    def __init__(self, path: Path, header: str, identity: str) -> None:
        self.path, self._header, self._identity = path, header, identity
        self._marker = path.with_name(f"{path.name}.unfinished")
        self._file: Any = None
        self.rows = self.failures = self._bytes = 0
        self.last_good_row = ""
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: is a folder or a device; name a .csv file")
        tabular.check_name(path)
        if path.exists():
            with path.open("rb") as file:
                start = file.read(8).removeprefix(codecs.BOM_UTF8)[:5]
            if not b"case,".startswith(start):
                raise InputError(f"{path}: exists, and is no sweep's table; delete it, or choose another name")
            if self._marker.exists():
                self._take_over()

    def _take_over(self) -> None:
        with self.path.open("rb") as file:
            first = file.readline()
            if not first.endswith(b"\n"):
                return
            if first != self._header.encode() or self._marker.read_text() != self._identity:
                raise self.other_sweep()
            self._bytes = len(first)
            for row in file:
                if row.endswith(b"\n"):  # A killed sweep may have left half a row.
                    self._bytes += len(row)
                    self._count(row.decode())

    def other_sweep(self) -> InputError:
        return InputError(f"{self.path}: holds another, unfinished sweep; delete it, or choose another name")

    def append(self, rows: Sequence[str]) -> None:
        if self._file is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("ab")
            self._file.truncate(self._bytes)
            self._marker.write_text(self._identity)
        elif os.fstat(self._file.fileno()).st_size != self._bytes:
            raise InputError(f"{self.path}: something else writes to it too; give each sweep a file of its own")
        self._bytes += self._file.write((("" if self._bytes else self._header) + "".join(rows)).encode())
        self._file.flush()
        for row in rows:
            self._count(row)

    def _count(self, row: str) -> None:
        self.rows += 1
        if has_failed(row):
            self.failures += 1
        else:
            self.last_good_row = row

    def close(self, is_complete: bool) -> None:
        if self._file:
            self._file.close()
        if is_complete:
            self._marker.unlink(missing_ok=True)


def has_failed(row: str) -> bool:
    return not row.endswith(",\n")
