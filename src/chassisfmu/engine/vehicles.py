"""From a vehicle file, with any values in it changed, to a program and its values."""

import itertools
import pickle
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from chassisfmu import cache
from chassisfmu.engine.fmu import Fmu, from_configuration
from chassisfmu.engine.guards import Guards
from chassisfmu.engine.program import ModelProgram, cache_key, program_of
from chassisfmu.engine.values import Values
from chassisfmu.errors import InputError
from chassisfmu.fmi.model_choice import ModelChoice, is_host
from chassisfmu.storage import note_read

if TYPE_CHECKING:
    from chassisfmu.modelling import Model
    from chassisfmu.modelling.configuration import Configuration
    from chassisfmu.vehicle import Vehicle

# The folder `vehicle` is slow to import, and a run from the cache does not need it.

Overrides = Mapping[str, object]  # values as if the file held them, by dotted path

# A command comes back with the same few values. A script's loop over thousands would push compiled code off the disk.
_MOST_STORED_WITH_OVERRIDES = 8
_overridden_loads = itertools.count()


@dataclass
class OpenedVehicle:
    """One model of a vehicle file, and all that it was made from. It can be pickled."""

    fmu: Fmu
    warnings: list[str]
    guards: Guards
    path: Path
    overrides: Overrides
    versions: dict[Path, str]  # of each file that was read
    car: str  # the name of the shipped model
    host: "type[Model] | None"  # a model of the user's that holds that car
    _loaded: "Vehicle | None" = field(default=None, repr=False)
    _other_layouts: list[ModelProgram] = field(default_factory=list, repr=False)  # that `varied` has met

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_loaded": None}

    @property
    def loaded(self) -> "Vehicle":
        """The file's contents, which are read when they are first needed, and once in each process."""

        def load_again() -> "Vehicle":
            from chassisfmu.vehicle import load

            return load(self.path, self.overrides, self.car)

        if self._loaded is None:
            self.check_current()
            key = cache.key_of(self.path, self.overrides, self.car, *self.versions.values())
            self._loaded = cache.remembered(key, load_again)
        return self._loaded

    def varied(self, overrides: Overrides) -> tuple[Fmu, list[str]]:
        """Return the model with more values changed, and the warnings that those add. It fills no cache."""
        vehicle = self.loaded.varied(overrides, self.car)
        configuration = _configuration(vehicle, self.host or self.car)
        programs = [cast(ModelProgram, self.fmu.program), *self._other_layouts]
        program = next((known for known in programs if known.layout.fits(configuration.values)), None)
        if program is None:
            self._other_layouts.append(program := program_of(configuration, is_shipped=self.host is None))
        fmu = Fmu(program, Values(configuration.values))
        known = {warning.partition(": ")[2] for warning in self.warnings}  # without the path, which may be relative
        return fmu, [warning for warning in vehicle.warnings if warning.partition(": ")[2] not in known]

    def check_settable(self, paths: Iterable[str]) -> None:
        """Refuse each dotted path that the file lacks or overrules, so that changing it would change nothing."""
        self.loaded.check_settable(paths, self.car)

    def is_current(self) -> bool:
        with suppress(OSError):  # A file that is gone has changed too.
            return all(cache.file_version(file) == version for file, version in self.versions.items())
        return False

    def check_current(self) -> None:
        if not self.is_current():
            raise InputError(f"{self.path}: it, or a file that it names, was changed while it was in use")


def open_vehicle(path: Path, model: ModelChoice | None, overrides: Overrides) -> OpenedVehicle:
    """Return it from the cache, unless one of its files has changed.

    model: by default the file's only one, or its main one. A host is traced each time, as any model of the user's.
    """
    if model is not None and is_host(model):
        from chassisfmu.vehicle.hosts import car_of, load_host

        host = load_host(model)
        return _opened(path, overrides, car_of(host)[0], host)
    name = None if model is None else str(model)
    key = cache_key("vehicle", str(path), str(path.absolute()), name, overrides)

    def fetch_or_open() -> OpenedVehicle:
        found = pickle.loads(entry) if (entry := cache.fetch(key)) else None
        if found is None or not found.is_current():
            found = _opened(path, overrides, name, None)
            is_worth_storing = not overrides or next(_overridden_loads) < _MOST_STORED_WITH_OVERRIDES
            if is_worth_storing and found.is_current():  # Otherwise it may hold some of each version.
                cache.store(key, pickle.dumps(found))
        return found

    found = cache.remembered(key, fetch_or_open, lambda one: 2 * one.fmu.values.table_bytes, OpenedVehicle.is_current)
    for file in found.versions:
        note_read(file)
    return found


def _opened(path: Path, overrides: Overrides, car: str | None, host: "type[Model] | None") -> OpenedVehicle:
    from chassisfmu.vehicle import load

    vehicle = load(path, overrides, car)
    configuration = _configuration(vehicle, host or car)
    return OpenedVehicle(
        from_configuration(configuration, is_shipped=host is None),
        list(vehicle.warnings),
        _guards(vehicle, configuration, host),
        path.absolute(),
        deepcopy(overrides),  # The caller may go on to change its lists and tables.
        {file.absolute(): version for file, version in vehicle.versions.items()},
        car or configuration.name,
        host,
    )


def _configuration(vehicle: "Vehicle", model: "str | type[Model] | None") -> "Configuration":
    if isinstance(model, type):
        from chassisfmu.vehicle.hosts import hosted

        return hosted(vehicle, model)
    found = vehicle.configurations
    name = model or (next(iter(found)) if len(found) == 1 else vehicle.main_model)
    if name not in found:
        others = f"; it does give {', '.join(found)}, which model= or --model picks" if found else ""
        raise InputError(f"{vehicle.path} gives no {name}: {vehicle.left_out[name]}{others}")
    return found[name]


def _guards(vehicle: "Vehicle", configuration: "Configuration", host: "type[Model] | None") -> Guards:
    from chassisfmu.vehicle.derive.parameter_limits import limits_of, switches_of
    from chassisfmu.vehicle.hosts import car_of

    prefix = car_of(host)[1] if host else ""
    values = {
        name.removeprefix(prefix): value for name, value in configuration.values.items() if name.startswith(prefix)
    }
    return Guards(limits_of(vehicle.description, values, prefix), switches_of(vehicle.description, values, prefix))
