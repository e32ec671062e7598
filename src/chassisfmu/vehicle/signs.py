"""What a data file's titles and notes say about which way it counts."""

import re

BUMP_WORDS = ("bump", "compression", "comp", "jounce")
REBOUND_WORDS = ("rebound", "reb", "extension", "ext", "droop", "tension")

_LINK = r"[ :=(\[_]*(?:(?:is|in|for|means) +)?"
_DIRECTION = rf"(?<![a-z])({'|'.join(BUMP_WORDS + REBOUND_WORDS)})(?![a-z])"
_WORD = r"(?<![a-z])(?:positive|negative|(?:pos|neg)(?![ .:=]*\d))(?![a-z])"
# "Rebound pos. 5" is an adjuster's position, and "spring + rebound stop" a sum.
_STATEMENT = re.compile(
    rf"{_DIRECTION}{_LINK}({_WORD}|\+(?! *\w))|({_WORD}|(?<!\w)(?<!\w )\+){_LINK}{_DIRECTION}", re.IGNORECASE
)
_MAX_TEXT = 500


def stated_signs(text: str) -> set[int]:
    """Return {-1} for a text such as "rebound positive" or "+ = extension", and {1} for the opposite."""
    signs = set()
    for found in _STATEMENT.finditer(text[:_MAX_TEXT].lower()):
        is_bump, is_negative = (found[1] or found[4]) in BUMP_WORDS, (found[2] or found[3]).startswith("neg")
        signs.add(1 if is_bump != is_negative else -1)
    return signs
