"""What a data file's titles and notes say about which way a column counts.

Only a direction that stands right beside a sign is obeyed, as in "rebound is positive" or "(+ = extension)".
Where a note has both but further apart, the user is asked.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

BUMP_WORDS = ("bump", "compression", "comp", "jounce")
REBOUND_WORDS = ("rebound", "reb", "extension", "ext", "droop", "tension")

_TOKEN = re.compile(r"[-+]ve\b|[<>] *0(?![.,]?\d)|[^\W\d_]+|\d+|[-+=()\[\]/,]")
_SIGN_WORDS = {"positive": 1, "+ve": 1, ">0": 1, "pos": 1, "negative": -1, "-ve": -1, "<0": -1, "neg": -1}
_SIGNS = _SIGN_WORDS | {"+": 1, "-": -1}
_FILLERS = {
    *("is", "are", "in", "for", "to", "the", "mean", "means", "indicate", "indicates", "count", "counts"),
    *("value", "values", "direction", "travel", "velocity", "speed", "steer", "steering", "toe", "top"),
    *"=()[]",
}
_UNCLEAR = frozenset((1, -1))
_MAX_TEXT = 500


@dataclass(frozen=True)
class Sense:
    """The two directions of a quantity, with the words for them in lower case."""

    positive_name: str
    negative_name: str
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    subjects: tuple[str, ...] = ()  # A note's clause must have a word that starts so, if there are any,
    other_subjects: tuple[str, ...] = ()  # and none that starts so.
    reversing: tuple[str, ...] = ()  # In a column's name, these say that it counts the other way,
    doubtful: tuple[str, ...] = ()  # and these leave it open,
    reassuring: tuple[str, ...] = ()  # unless one of these is there too.

    def stated(self, text: str) -> set[int]:
        """Return {-1} for a text such as "rebound positive", {1} for the opposite, and both if it is unclear."""
        directions = dict.fromkeys(self.positive, 1) | dict.fromkeys(self.negative, -1)
        rest = list(_meaningful_words(text))
        signs, unpaired = set(), set()
        while rest:
            first = rest.pop(0)
            second = rest[0] if rest else ""
            direction, sign = (first, second) if first in directions else (second, first)
            if direction in directions and sign in _SIGNS:
                signs.add(directions[direction] * _SIGNS[sign])
                rest.pop(0)
            else:
                unpaired.add(first)
        return set(_UNCLEAR) if unpaired & set(directions) and unpaired & set(_SIGN_WORDS) else signs

    def of_column(self, title: str, name: Sequence[str], notes: Sequence[str]) -> int | None:
        """Return the sign of a column with these words in its name: 1 where nothing is said, None if it is unclear."""
        said = self.stated(title)
        is_reversed = any(f" {phrase} " in f" {' '.join(name)} " for phrase in self.reversing)
        if not said and is_reversed and not ("in" in name and "out" in name):
            return -1
        said = said or self.in_notes(notes)
        if said:
            return None if said == _UNCLEAR else said.pop()
        return None if set(name) & set(self.doubtful) and not set(name) & set(self.reassuring) else 1

    def in_notes(self, notes: Sequence[str]) -> set[int]:
        """Like `stated`, for the clauses of a file's notes that speak of this quantity."""
        clauses = (clause for note in notes for clause in re.split(r"[,;]|\. ", note[:_MAX_TEXT]))
        return {sign for clause in clauses if self._is_subject_of(clause) for sign in self.stated(clause)}

    def _is_subject_of(self, clause: str) -> bool:
        words = _TOKEN.findall(clause.lower())
        if any(word.startswith(self.other_subjects) for word in words):
            return False
        return not self.subjects or any(word.startswith(self.subjects) for word in words)


def _meaningful_words(text: str) -> Iterator[str]:
    """Yield a text's words and signs without the fillers. The direction "in" comes as "inward"."""
    found = _TOKEN.findall(text[:_MAX_TEXT].lower().replace("−", "-"))
    tokens = ["", *(token.replace(" ", "") for token in found), ""]
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token in ("+", "-"):  # It may be a sum or a dash.
            if before in ("(", "[", "/") or after in ("", ")", "]", "/", "=", ",") or (token, before) == ("+", ""):
                yield token
        elif token in ("pos", "neg") and after.isdigit():  # an adjuster's position
            yield "position"
        elif token == "in" and (after in _SIGNS or not after.isalpha() or before in ("toe", "top", "-")):
            yield "inward"
        elif token not in _FILLERS:
            yield token


COMPRESSION = Sense(
    "compression",
    "rebound",
    BUMP_WORDS,
    REBOUND_WORDS,
    other_subjects=("camber", "caster", "castor", "toe", "steer"),  # "Camber is negative in bump"
    doubtful=(*REBOUND_WORDS, "length", "height"),
    reassuring=BUMP_WORDS,
)
_INWARDS, _OUTWARDS = ("inward", "inwards", "inboard"), ("out", "outward", "outwards", "outboard")
TOE_IN = Sense(
    "toe-in",
    "toe-out",
    (*_INWARDS, "toein"),
    (*_OUTWARDS, "toeout"),
    subjects=("toe",),
    reversing=("toe out", "toeout"),
    doubtful=("out",),
)
TOP_OUTBOARD = Sense(
    "the top outboard", "the top inboard", _OUTWARDS, _INWARDS, subjects=("camber",), doubtful=("neg", "negative")
)
TO_THE_RIGHT = Sense("steering to the right", "to the left", ("right",), ("left",), subjects=("steer", "rack"))
RIGHTWARDS = Sense("right", "left", ("right",), ("left",), subjects=("y",))
UPWARDS = Sense("up", "down", ("up", "upward", "upwards"), ("down", "downward", "downwards"), reversing=("depth",))
FORWARD = Sense("forward", "rearward", ("forward", "forwards"), ("rearward", "rearwards", "backward", "backwards"))
# For the displacement of a left wheel.
INBOARD = Sense("inboard", "outboard", ("inboard", "right"), ("outboard", "left"), subjects=("y", "dy", "lateral"))
