"""The files of an SSP: the members of its archive, or the folder around a bare .ssd. Nothing outside is read."""

import io
import posixpath
import zipfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lxml import etree

from chassisfmu.engine.fmu import Fmu, from_bytes
from chassisfmu.errors import InputError
from chassisfmu.files.limits import check_count, check_file, parsing

MAX_UNPACKED_BYTES = 1_000_000_000  # all that is read from one SSP, and all that its FMUs unpack to
MAX_XML_BYTES = 10_000_000
MAX_MODEL_DESCRIPTION_BYTES = 50_000_000
MAX_FILES = 20_000  # in the SSP, and in each FMU


class SspPackage:
    def __init__(self, path: Path) -> None:
        check_file(path)
        self._path = path
        self._room = MAX_UNPACKED_BYTES
        self._fmus: dict[str, Fmu] = {}
        self._documents: dict[str, etree._Element] = {}
        self._archive = None if path.suffix.lower() == ".ssd" else _archive(path.read_bytes(), path, "an SSP")

    def description(self) -> etree._Element:
        return self._document("SystemStructure.ssd" if self._archive else self._path.name)

    def xml(self, uri: str) -> etree._Element:
        return self._document(_member(uri))

    def fmu(self, uri: str) -> Fmu:
        member = _member(uri)
        if member not in self._fmus:
            content = self._read(member, self._room)
            for file in _archive(content, Path(member), "an FMU").infolist():
                self._spend(member, file.file_size)
                if file.filename == "modelDescription.xml":
                    check_count(member, file.file_size, MAX_MODEL_DESCRIPTION_BYTES, "bytes of description")
            with parsing(Path(member), "an FMU"):
                self._fmus[member] = fmu = from_bytes(content)
                _ = fmu.variables
        return self._fmus[member]

    def _document(self, member: str) -> etree._Element:
        if member not in self._documents:
            content = self._read(member, MAX_XML_BYTES)
            parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
            with parsing(Path(member), "XML"):
                root = etree.fromstring(content, parser)
            if root.getroottree().docinfo.doctype:
                raise InputError(f"{member}: has a DOCTYPE, which is no part of SSP")
            self._documents[member] = root
        return self._documents[member]

    def _read(self, member: str, limit: int) -> bytes:
        if self._archive is None:
            path = self._path.parent / member
            check_file(path, limit)
            self._spend(member, path.stat().st_size)
            return path.read_bytes()
        try:
            file = self._archive.getinfo(member)
        except KeyError:
            raise InputError(f"{member:.200}: is not in the SSP") from None
        check_count(member, file.file_size, limit, "bytes")
        self._spend(member, file.file_size)
        with parsing(Path(member), "a part of a zip"), self._archive.open(file) as stream:
            return stream.read(file.file_size)  # The count keeps a size that lies from unpacking more.

    def _spend(self, member: str, size: int) -> None:
        self._room -= size
        check_count(member, MAX_UNPACKED_BYTES - self._room, MAX_UNPACKED_BYTES, "unpacked bytes")


def _archive(content: bytes, place: Path, kind: str) -> zipfile.ZipFile:
    # Counted before the directory is parsed, which takes memory for each. Stored archives inside count too.
    check_count(str(place), content.count(b"PK\x01\x02"), MAX_FILES, "files")
    with parsing(place, kind):
        archive = zipfile.ZipFile(io.BytesIO(content))
    for file in archive.infolist():
        # FMI and SSP allow only these two, and Python would unpack the others in one piece, whatever size they state.
        if file.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{place}: {file.filename:.200} is packed by another method than deflate")
    return archive


def _member(uri: str) -> str:
    parts = urlsplit(uri.replace("[", "%5B").replace("]", "%5D"))
    path = posixpath.normpath(unquote(parts.path).replace("\\", "/"))
    leaves = parts.scheme or parts.netloc or path.startswith("/") or path.split("/")[0] == ".." or ":" in path
    if leaves or "\0" in path:
        raise InputError(f"source {uri!r:.200} leads out of the SSP; use a path inside it, like resources/car.fmu")
    if parts.fragment or path == ".":
        raise InputError(f"source {uri!r:.200} names no file; references to other systems are not supported")
    return path
