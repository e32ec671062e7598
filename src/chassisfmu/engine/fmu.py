"""An FMU that is ready to run: its variables, and its binary loaded through FMPy."""

import copy
import io
import os
import shutil
import threading
import weakref
import zipfile
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import fmpy
from fmpy.fmi2 import FMU2Model, FMU2Slave
from fmpy.model_description import ModelVariable

from chassisfmu import scratch
from chassisfmu.cache import remembered
from chassisfmu.errors import InputError, suggestion
from chassisfmu.files.limits import check_file, parsing
from chassisfmu.fmi.native.variants import Variant
from chassisfmu.fmi.stored_meanings import Meanings, read_meanings
from chassisfmu.fmi.stored_roles import StoredRoles, read_roles
from chassisfmu.fmi.variables import Variable
from chassisfmu.storage import digest, naming_in_errors

if TYPE_CHECKING:
    from chassisfmu.modelling.configuration import Configuration

_LOADING = threading.RLock()  # FMPy changes the working folder while it loads a binary.

Recipe = Callable[[], "Configuration"]


class Fmu:
    """It holds the file's bytes, so a rebuild does not disturb it, and it can be sent to another machine."""

    variant: Variant | None = None  # the values and tables that each instance gets in place of the binary's own

    def __init__(self, content: bytes, recipe: Recipe | None = None) -> None:
        """`recipe` gives the configuration that it was built from, so that a road and a driver can be built in."""
        self.content, self.recipe = content, recipe
        self.description = fmpy.read_model_description(io.BytesIO(content), validate=False)
        self.name: str = self.description.modelName
        if (version := self.description.fmiVersion) != "2.0":
            raise InputError(f"{self.name} is an FMI {version} FMU, and only FMI 2.0 is supported; export it as that")
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.namelist()
        self.is_python = "resources/slavemodule.txt" in members
        self.is_ours = (self.description.generationTool or "").startswith("chassisfmu")
        self.is_native = self.is_ours and not self.is_python
        self._bindings: dict[bool, Any] = {}
        self._folder: Path | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return from_bytes, (self.content, self.recipe)

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __repr__(self) -> str:
        return f"<Fmu {self.name}>"

    @cached_property
    def roles(self) -> StoredRoles:
        return read_roles(self.content, self.name, self.is_ours)

    @cached_property
    def meanings(self) -> Meanings:
        return read_meanings(self.content) if self.code is self else self.code.meanings

    @property
    def code(self) -> "Fmu":
        """The FMU whose binary runs. Two with the same `code` differ only in their `variant`."""
        return self

    @cached_property
    def digest(self) -> str:
        return digest(self.content)

    @cached_property
    def variables(self) -> dict[str, Variable]:
        return {found.name: _variable(found) for found in self.description.modelVariables}

    @cached_property
    def _by_name(self) -> dict[str, list[Variable]]:
        by_name = {name: [variable] for name, variable in self.variables.items()}
        for name, variable in self.variables.items():
            if name.endswith("]"):
                by_name.setdefault(name.rpartition("[")[0], []).append(variable)
        return by_name

    def showing(self, names: Iterable[str]) -> "Fmu":
        """Return an FMU of the same model and values from which these variables can be read."""
        return self

    def names(self, causality: str) -> list[str]:
        return [name for name, variable in self.variables.items() if variable.causality == causality]

    def find(self, name: str, causality: str = "") -> list[Variable]:
        """Return the variable of this name, or every element of the array: "TireFz" gives four."""
        found = self._by_name.get(name) or self._by_name.get(name.replace(" ", ""))
        if found is None:
            known = [key for key, (first, *_) in self._by_name.items() if causality in ("", first.causality)]
            hint = f"; {suggestion(name, known)}" if known else ""
            raise InputError(f"{self.name} has no {causality or 'variable'} {name!r}{hint}")
        if found[0].type == "String":
            raise InputError(f"{self.name}: {name} is a String, and only numbers are simulated")
        return found

    def binding(self, model_exchange: bool = False) -> Any:
        """Return FMPy's wrapper around the binary, without an instance. The binary is loaded once."""
        if model_exchange not in self._bindings:
            with _LOADING:
                if model_exchange not in self._bindings:
                    self._bindings[model_exchange] = self._load(model_exchange)
        return copy.copy(self._bindings[model_exchange])

    def resource_uri(self) -> bytes:
        resources = self._unpacked() / "resources"
        if self.is_python:  # Others' pythonfmu FMUs have no shim, and their loader crashes on percent-escapes.
            return b"file:///" + resources.as_posix().lstrip("/").encode()
        return resources.as_uri().encode()

    def _load(self, model_exchange: bool) -> Any:
        interface = self.description.modelExchange if model_exchange else self.description.coSimulation
        if interface is None:
            wanted = "Model Exchange" if model_exchange else "Co-Simulation"
            raise InputError(f"{self.name} is no FMI 2.0 {wanted} FMU")
        folder = self._unpacked()
        # FMPy looks only in linux64, whatever the processor.
        file = interface.modelIdentifier + fmpy.sharedLibraryExtension
        libraries = [folder / "binaries" / platform / file for platform in (fmpy.platform_tuple, fmpy.platform)]
        library = next((path for path in libraries if path.is_file()), None)
        if library is None:
            raise InputError(f"{self.name} has no binary for this machine ({fmpy.platform_tuple}); build it here")
        working_folder = Path.cwd()
        try:
            binding = (FMU2Model if model_exchange else FMU2Slave)(
                guid=self.description.guid,
                modelIdentifier=interface.modelIdentifier,
                unzipDirectory=str(folder),
                libraryPath=str(library),
            )
        except Exception as error:  # FMPy raises nothing narrower.
            os.chdir(working_folder)
            raise InputError(f"{self.name} cannot be loaded on {fmpy.platform_tuple}: {error}") from None
        if self.is_native:  # Other binaries may have left threads or exit handlers behind.
            # Windows removes no library that is loaded. Finalizers run last first, so this precedes the folder's.
            weakref.finalize(self, binding.freeLibrary).atexit = os.name == "nt"
            if os.name != "nt":  # Nothing more is read from it, and a killed process then leaves nothing behind.
                shutil.rmtree(folder)
                self._folder = None
        return binding

    def _unpacked(self) -> Path:
        with _LOADING:
            if self._folder is None:
                folder = scratch.new_folder()
                weakref.finalize(self, _remove, folder, os.getpid())
                with (
                    naming_in_errors(folder.parent),
                    parsing(Path(f"{self.name}.fmu"), "an FMU"),
                    zipfile.ZipFile(io.BytesIO(self.content)) as archive,
                ):
                    archive.extractall(folder, [name for name in archive.namelist() if not name.startswith("sources/")])
                self._folder = folder
            return self._folder


def from_bytes(content: bytes, recipe: Recipe | None = None) -> Fmu:
    return remembered((Fmu, content, recipe is None), lambda: Fmu(content, recipe), len(content))


def from_file(path: Path) -> Fmu:
    check_file(path)
    content = path.read_bytes()
    if path.suffix.lower() != ".fmu" and not zipfile.is_zipfile(io.BytesIO(content)):
        raise InputError(f"{path}: is no model; give a model's name, or an .fmu, .toml or .py file")
    with parsing(path, "an FMU"):
        try:
            return from_bytes(content)
        except KeyError:
            members = zipfile.ZipFile(io.BytesIO(content)).namelist()
            if "SystemStructure.ssd" in members:
                raise InputError(f"{path}: is a system of FMUs (SSP), not one FMU; `cosimulate` runs it") from None
            raise


def _variable(found: ModelVariable) -> Variable:
    unit = found.unit or getattr(found.declaredType, "unit", None) or ""
    return Variable(
        name=found.name,
        reference=found.valueReference,
        type="Integer" if found.type == "Enumeration" else found.type,
        causality=found.causality,
        unit=unit or ("" if found.type == "Real" else "1"),
        description=found.description or "",
        is_continuous=found.type == "Real" and found.variability != "discrete",
        is_settable=found.variability != "constant" and found.start is not None,
        start=float(found.start) if found.type == "Real" and found.start is not None else None,
        limits=(float(found.min or "-inf"), float(found.max or "inf")),
    )


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child shares its parent's folder.
        shutil.rmtree(folder, ignore_errors=True)
