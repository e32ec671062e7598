"""Text files, and the layout of a table in one: CSV, TSV or columns between spaces."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from chassisfmu.errors import InputError
from chassisfmu.files.adams import with_adams_units
from chassisfmu.files.cells import Row, decimal_mark, looks_numeric
from chassisfmu.files.data_table import DataTable
from chassisfmu.files.delimited import SPACES, read_columns, split_line
from chassisfmu.files.layout import COMMENT, HEAD_ROWS, find_layout, is_comment
from chassisfmu.files.limits import MAX_LINE_LENGTH, check_count

_SEPARATORS = ("\t", ";", ",", "|", SPACES)
_END_CHARACTERS = 1 << 20  # The layout is read from this much of the start and of the end.
_WRAPPED_TITLE = re.compile(r'(?<![^\n,;\t])("[^"\n,;\t]{1,80})\n([^"\n,;\t]{1,80}")')
_OTHER_FORMATS = {"JSON": r'\s*(?:\{\s*"|\[\s*[\[{])', "XML or HTML": r"(?i)\s*<(?:\?xml|!doctype|html|table)"}


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return a file's text. Bytes that do not decode, in a title say, do no harm to its numbers."""
    import chardet

    data = path.read_bytes()
    encoding = encoding or chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]
    if encoding is None:
        raise InputError(f"{path}: is not a text file")
    try:
        text = data.decode(encoding, errors="replace").removeprefix("\ufeff")
    except (LookupError, ValueError):
        raise InputError(f'{path}: the encoding {encoding!r} is unknown; try "utf-8", "cp1252" or "gbk"') from None
    if "\0" in text:
        raise InputError(f"{path}: is not a text file in the encoding {encoding}")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text_table(path: Path, decimal: str | None, encoding: str | None) -> DataTable:
    source, text = str(path), read_text(path, encoding)
    for name, start in _OTHER_FORMATS.items():
        if re.match(start, text):
            raise InputError(f"{path}: is {name}, which is not read; save its numbers as CSV, a column for each")
    if '"' in text[:MAX_LINE_LENGTH]:
        text = _WRAPPED_TITLE.sub(r"\1 \2", text[:MAX_LINE_LENGTH]) + text[MAX_LINE_LENGTH:]

    lines = dict(islice(_filled_lines(source, text[:_END_CHARACTERS]), HEAD_ROWS))
    if len(text) > _END_CHARACTERS and 1 < len(lines) < HEAD_ROWS:
        lines.popitem()  # It may be cut short.
    separator = _separator(list(lines.values()))
    head = _rows(lines.items(), separator)
    regroup = (lambda row, width: _titles(lines[row[0]], width)) if separator == SPACES else None
    layout = find_layout(source, head, regroup)

    body = text.split("\n", layout.first_row - 1)[-1].rstrip("\n")
    _, *last_lines = f"\n{body[-_END_CHARACTERS:]}"[-_END_CHARACTERS:].rsplit("\n", HEAD_ROWS)
    check_count(source, max(map(len, last_lines), default=len(body)), MAX_LINE_LENGTH, "characters in one line")
    footer = layout.footer(_rows(enumerate(last_lines), separator))
    if footer is not None:
        body = body.rsplit("\n", len(last_lines) - footer)[0]

    # Where a semicolon separates, a point may well separate thousands.
    if decimal is None and any(mark in body for mark in {",": '"', ";": ",."}.get(separator, ",")):
        every_row = (
            (number, cells)
            for number, line in _filled_lines(source, body, layout.first_row)
            if not is_comment(cells := split_line(line, separator))
        )
        decimal = decimal_mark(source, every_row, point_is_safe=separator != ";")
    rows, columns = read_columns(source, body, layout, separator, decimal or ".")
    return with_adams_units(layout.table(source, rows, columns))


def _filled_lines(source: str, text: str, first_number: int = 1) -> Iterator[tuple[int, str]]:
    for number, found in enumerate(re.finditer(r"(?m)^.*$", text), first_number):
        check_count(source, len(found[0]), MAX_LINE_LENGTH, "characters in one line")
        if found[0].strip():
            yield number, found[0]


def _rows(lines: Iterable[tuple[int, str]], separator: str) -> list[Row]:
    return [(number, cells) for number, line in lines if any(cells := split_line(line, separator))]


def _separator(lines: list[str]) -> str:
    """Return the separator that suits the last lines. Those are data, while the first may be anything."""
    lines = [line[:2000] for line in lines if re.search(r"\d", line) and not COMMENT.match(line)]

    def fit(separator: str) -> int:
        """How much of a typical line it turns into numbers."""
        rows = [split_line(line, separator) for line in lines[-max(3, len(lines) // 20) :]]
        sizes = [sum(map(len, filter(looks_numeric, cells))) if len(cells) > 1 else 0 for cells in rows]
        return sorted(sizes)[len(sizes) // 2] if sizes else 0

    best = max(_SEPARATORS, key=fit)
    if best not in ("\t", SPACES) or not fit("\t"):
        return best
    # Tabs that line columns up by eye differ in number from row to row, and stand for no empty cell.
    numeric = [line for line in lines if all(map(looks_numeric, line.split()))]
    has_equal_widths = len({len(line.split()) for line in numeric}) == 1
    has_unequal_tabs = len({line.count("\t") for line in numeric}) > 1
    return SPACES if has_equal_widths and has_unequal_tabs else "\t"


def _titles(line: str, width: int) -> list[str]:
    """Split a header between spaces, where titles hold spaces too, or return nothing if it is no header."""
    line = line.strip()
    if comment := COMMENT.match(line):
        line = line[comment.end() :]
    if line.startswith("{") and line.count("{") == 1:  # as in Adams's files
        line = line.strip("{} \t")
    for gap in (r" *[,;\t]\s*", r"\s{2,}", r"\s+(?![\s\[(])", r"(?<=[\])])\s+"):
        titles = re.split(gap, line[: 200 * width])
        if len(titles) == width:
            return [title.strip('"') for title in titles]
    titles = split_line(line, SPACES)
    return titles if len(titles) == width else []
