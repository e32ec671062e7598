"""The folder DIR/modelica/ChassisFmu. A build adds its own classes to it, and leaves the others."""

import inspect
import re
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from xml.etree import ElementTree

from chassisfmu.errors import InputError
from chassisfmu.fmi.modelica import syntax
from chassisfmu.fmi.modelica.model_class import ModelClass
from chassisfmu.storage import digest
from chassisfmu.tracing.kernels import Trace

FOLDER = Path("modelica", "ChassisFmu")

# There is no package.order, which every build would have to merge. Tools then sort by name.
_COMMON = {
    "package.mo": "package.mo",
    "Internal/package.mo": "Internal.mo",
    "Examples/package.mo": "Examples.mo",
    "Resources/Include/ChassisFmu.h": "ChassisFmu.h",
}
_SEALED = re.compile(rb"/\* Written by chassisfmu, which replaces it unless it was edited\. (\w+) \*/\n(.*)", re.DOTALL)


def class_files(trace: Trace, fmu: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return what the package needs for one model, by path in it. `fmu` has the files of its native FMU."""
    model = trace.configuration.model
    name = syntax.Namespace(["Examples", "Internal", "Resources"]).claim(model.__name__)
    binaries = f"Resources/Binaries/{model.__name__}"
    guid = ElementTree.fromstring(fmu["modelDescription.xml"]).attrib["guid"]
    common = resources.files(__package__) / "common"
    generated = ModelClass(trace, name, guid, f"modelica://ChassisFmu/{binaries}").files()
    texts = {
        **{path: (common / file).read_bytes() for path, file in _COMMON.items()},
        **{f"Examples/{example.name}": example.read_bytes() for example in _examples(model)},
        **{path: text.encode() for path, text in generated.items()},
    }
    return {
        **{binaries + path.removeprefix("binaries"): fmu[path] for path in fmu if path.startswith("binaries/")},
        **{path: _sealed(text) for path, text in texts.items()},
    }


def files_to_write(folder: Path, files: Mapping[str, bytes]) -> dict[Path, bytes]:
    """Leave out what is there already, and the examples and pages that the user has edited. Refuse other edits."""
    changes = {}
    for name, content in files.items():
        path = folder / name
        earlier = path.read_bytes() if path.is_file() else None
        if earlier == content:
            continue
        if earlier is None or name.startswith("Resources/Binaries/") or _is_unedited(earlier):
            changes[path] = content
        elif not name.startswith(("package.mo", "Examples/")):
            raise InputError(f"{path}: was edited, or is not from a build; move it away, or choose another folder")
    return changes


def _examples(model: type) -> list[Path]:
    """A shipped model's are in modelica_examples/MODEL, beside its file."""
    if not model.__module__.startswith("chassisfmu."):
        return []
    return sorted(Path(inspect.getfile(model)).with_name("modelica_examples").glob(f"{model.__name__}/*.mo"))


def _sealed(text: bytes) -> bytes:
    text = text.replace(b"\r\n", b"\n")
    return f"/* Written by chassisfmu, which replaces it unless it was edited. {digest(text)} */\n".encode() + text


def _is_unedited(content: bytes) -> bool:
    sealed = _SEALED.fullmatch(content.replace(b"\r\n", b"\n"))  # Git may have changed the line ends.
    return sealed is not None and sealed[1].decode() == digest(sealed[2])
