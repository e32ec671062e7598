"""What an FMU's description says of its flags and of its states' limits."""

import io
import zipfile
from typing import NamedTuple
from xml.etree import ElementTree

# Our FMUs answer fmi2GetReal of this plus a flag's value reference with the time at which it was first raised, and
# of this plus a state's with the time at which it passed a limit. Infinity means never.
FIRST_TIME = 7 << 28


class Meaning(NamedTuple):
    name: str
    reference: int
    text: str
    is_summary: bool


class Meanings(NamedTuple):
    flags: list[Meaning]  # each text is a warning
    limits: list[Meaning]  # each text is an ending


def read_meanings(content: bytes) -> Meanings:
    """FMPy leaves annotations out."""
    found: dict[str, list[Meaning]] = {"Flag": [], "Limit": []}
    with zipfile.ZipFile(io.BytesIO(content)) as archive, archive.open("modelDescription.xml") as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag == "Meanings":
                for item in (child for child in element if child.tag in found):
                    name, reference, text = (item.attrib[key] for key in ("variable", "valueReference", "means"))
                    found[item.tag].append(Meaning(name, int(reference), text, item.get("summary") == "true"))
                break
    return Meanings(found["Flag"], found["Limit"])
