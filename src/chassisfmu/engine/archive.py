"""An .fmu file in memory, and its binary loaded through FMPy."""

import copy
import io
import os
import shutil
import threading
import weakref
import zipfile
from functools import cached_property
from pathlib import Path
from typing import Any

import fmpy
from fmpy.fmi2 import FMU2Model, FMU2Slave

from chassisfmu import scratch
from chassisfmu.cache import remembered
from chassisfmu.errors import InputError
from chassisfmu.files.limits import parsing
from chassisfmu.fmi.variables import ModelInterface, kind_of, read_interface
from chassisfmu.storage import naming_in_errors

_LOADING = threading.RLock()  # FMPy changes the working folder while it loads a binary.


class Archive:
    """It holds the file's bytes, so a rebuild does not disturb it, and it can be sent to another machine."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.description = fmpy.read_model_description(io.BytesIO(content), validate=False)
        self.name: str = self.description.modelName
        if (version := self.description.fmiVersion) != "2.0":
            raise InputError(f"{self.name} is an FMI {version} FMU, and only FMI 2.0 is supported; export it as that")
        self.is_ours, self.is_python = kind_of(content, self.description)
        self._bindings: dict[bool, Any] = {}
        self._folder: Path | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return _shared, (self.content,)

    @cached_property
    def interface(self) -> ModelInterface:
        return read_interface(self.content, self.description)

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
        if self.is_ours and not self.is_python:  # Other binaries may have left threads or exit handlers behind.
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


def _shared(content: bytes) -> Archive:
    """A worker gets the same bytes with each batch, and loads them once."""
    return remembered((Archive, content), lambda: Archive(content), len(content))


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child shares its parent's folder.
        shutil.rmtree(folder, ignore_errors=True)
