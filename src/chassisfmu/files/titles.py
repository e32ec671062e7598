"""What a column's title says: its name, and its unit in brackets, in parentheses or as a suffix."""

import re
import unicodedata

from chassisfmu.files.units import is_usual_unit

_BRACKETED = re.compile(r"\[([^\[\]]*)\]|\(((?:[^()]|\([^()]*\))*)\)|\{([^{}]*)\}")
_INDEX = re.compile(r"[\d, ]+")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_MAX_TITLE = 200


def split_title(title: str) -> tuple[str, str | None]:
    """Return the name and the unit of "Force [kN]", "force_kN", "Speed (km/h)" or "Travel in mm"."""
    title = unicodedata.normalize("NFKC", title[:_MAX_TITLE].replace("º", "°")).strip()
    groups = [(found, found[found.lastindex or 0].strip()) for found in _BRACKETED.finditer(title)]
    for found, inside in reversed(groups):
        if is_usual_unit(inside):
            return (title[: found.start()] + title[found.end() :]).strip(), inside
    # "WhlPz[1]" holds an index, and "Force (front)" a remark.
    for found, inside in reversed(groups):
        if found[0][0] == "[" and not _INDEX.fullmatch(inside) and found.end() == len(title):
            return title[: found.start()].strip(), inside or None
    for gap in re.finditer(r"[ _,/]+", title):
        name, suffix = title[: gap.start()], title[gap.end() :]
        preposition = re.match(r"(?i)in[ _](?!(s|sec|per.*)$)|in (?=s)", suffix)
        if name and is_usual_unit(suffix) and not preposition:
            return re.sub(r"(?i)[ _]in$", "", name), suffix
    return title, None


def bare_unit(cell: str) -> str:
    """Return the unit in a cell of a row of units, without its brackets."""
    found = _BRACKETED.fullmatch(cell[:_MAX_TITLE])
    return found[found.lastindex or 0].strip() if found else cell


def is_unit_cell(cell: str) -> bool:
    return cell == "-" or bare_unit(cell) != cell or is_usual_unit(cell)


def words(name: str) -> list[str]:
    """Return the words of "WheelTravel" or "wheel_travel", in lower case."""
    return [word.casefold() for word in _WORD.findall(name)]


def folded(name: str) -> str:
    """Return a name as it is compared: without letter case, spaces and punctuation."""
    return re.sub(r"(?<=\d)\W+(?=\d)|([\W_])", lambda gap: "" if gap[1] else ",", name.casefold())
