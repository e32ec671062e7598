"""Tyre property files (.tir): sections of `KEY = value` lines, in the units that the file states."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from chassisfmu.errors import InputError
from chassisfmu.files.limits import check_file
from chassisfmu.files.text import read_text
from chassisfmu.files.units import UnitError, adams_spelling, factor

MAX_TIR_BYTES = 1_000_000  # real ones have under 50,000

_SECTION = re.compile(r"\[\s*(\w+)\s*\]")
_ENTRY = re.compile(r"(\w+)\s*=\s*(.*)")
_UP_TO_COMMENT = re.compile(r"""(?:[^$!'"]|'[^']*'|"[^"]*"|['"])*""")
_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[ed][-+]?\d+)?", re.IGNORECASE | re.ASCII)
# Other sections may hold tables, or whatever a maker puts there.
_KEYS_ONLY = re.compile(r"UNITS|MODEL|DIMENSION|VERTICAL|STRUCTURAL|\w+_(?:COEFFICIENTS|RANGE|CONDITIONS)")

_BASE_UNITS = {"LENGTH": "m", "FORCE": "N", "ANGLE": "rad", "MASS": "kg", "TIME": "s", "PRESSURE": "Pa"}
_POWERS = {
    "1": {},
    "m": {"LENGTH": 1},
    "N": {"FORCE": 1},
    "rad": {"ANGLE": 1},
    "Pa": {"PRESSURE": 1},
    "m/s": {"LENGTH": 1, "TIME": -1},
    "N/m": {"FORCE": 1, "LENGTH": -1},
    "N.s/m": {"FORCE": 1, "TIME": 1, "LENGTH": -1},
}


@dataclass(frozen=True)
class TirLine:
    section: str
    line: int
    text: str  # without quotes and comment

    @property
    def value(self) -> float | None:
        """The number as it is written, or None if the text is no finite number."""
        value = float(self.text.lower().replace("d", "e")) if _NUMBER.fullmatch(self.text) else math.nan
        return value if math.isfinite(value) else None


class TirFile:
    """The entries of a .tir file by their keys, in capitals. Writers differ on a key's section, so any will do."""

    def __init__(self, path: Path) -> None:
        check_file(path, MAX_TIR_BYTES)
        self.path = path
        self.entries: dict[str, list[TirLine]] = {}
        self.tables: set[str] = set()  # the sections that hold rows
        self._units: dict[str, list[TirLine]] = {}
        section = ""
        for number, whole_line in enumerate(read_text(path).split("\n"), 1):
            line = _without_comment(whole_line)
            if heading := _SECTION.fullmatch(line):
                section = heading[1].upper()
            elif entry := _ENTRY.fullmatch(line):
                found = self._units if section == "UNITS" else self.entries
                found.setdefault(entry[1].upper(), []).append(TirLine(section, number, _unquoted(entry[2])))
            elif line and (line.startswith("[") or _KEYS_ONLY.fullmatch(section)):
                raise InputError(f"{path}, line {number}: {line[:60]!r} is neither [SECTION] nor KEY = value")
            elif line:
                self.tables.add(section)
        if not self.entries:
            raise InputError(f"{path}: is not a tyre property file: it has no lines like FNOMIN = 4000")

    def place(self, key: str) -> str:
        return f"{self.path}, line {self.entries[key][0].line}" if key in self.entries else str(self.path)

    def word(self, key: str) -> str:
        """Return a key's text in capitals, or "" if the file has none."""
        return self._word(key, self.entries.get(key, []))

    def number(self, key: str, unit: str = "1") -> float | None:
        """Return a key's value in the SI unit `unit`, or None if the file has none."""
        # Writers leave a quantity blank that was not measured. A blank coefficient is damage.
        entries = [e for e in self.entries.get(key, []) if e.text or e.section.endswith("_COEFFICIENTS")]
        if not entries:
            return None
        values = [self._parse(key, entry) for entry in entries]
        self._check_alike(key, entries, values)
        return values[0] * math.prod(self._size(base) ** power for base, power in _POWERS[unit].items())

    def _parse(self, key: str, entry: TirLine) -> float:
        value = entry.value
        if value is None:
            hint = "; write a decimal point, and nothing between the thousands" if "," in entry.text else ""
            raise InputError(f"{self.path}, line {entry.line}: {key} = {entry.text[:40]!r} is not a number{hint}")
        return value

    def _word(self, key: str, entries: list[TirLine]) -> str:
        words = [entry.text.upper() for entry in entries]
        self._check_alike(key, entries, words)
        return words[0] if words else ""

    def _check_alike(self, key: str, entries: list[TirLine], values: list[float] | list[str]) -> None:
        for entry, value in zip(entries, values, strict=True):
            if value != values[0]:
                raise InputError(
                    f"{self.path}, line {entry.line}: {key} has another value in line {entries[0].line}; delete one"
                )

    def _size(self, base: str) -> float:
        """Return the size in SI of the file's unit of length, force and so on."""
        word = self._word(base, self._units.get(base, [])).lower()
        if not word and base == "PRESSURE":
            return self._size("FORCE") / self._size("LENGTH") ** 2
        if not word:
            raise InputError(
                f"{self.path}: states no unit of {base.lower()}; "
                f"under [UNITS], add a line like {base} = '{_BASE_UNITS[base]}'"
            )
        try:
            return factor(adams_spelling(word), _BASE_UNITS[base])
        except UnitError as error:
            raise InputError(f"{self.path}, line {self._units[base][0].line}: {base}: {error}") from None


def _without_comment(line: str) -> str:
    found = _UP_TO_COMMENT.match(line)
    return found[0].strip() if found else ""


def _unquoted(text: str) -> str:
    return text.strip("'\"").strip()
