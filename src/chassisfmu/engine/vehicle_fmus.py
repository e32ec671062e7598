"""From a vehicle file, with any values in it changed, to an FMU. A new value traces and compiles nothing."""

import itertools
import pickle
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from chassisfmu import cache
from chassisfmu.engine import builds
from chassisfmu.engine.guards import Guards
from chassisfmu.engine.variant_fmu import VariantFmu
from chassisfmu.errors import InputError
from chassisfmu.fmi.model_choice import ModelChoice, is_host
from chassisfmu.storage import digest, note_read, reporting_reads

if TYPE_CHECKING:
    from chassisfmu.modelling import Model
    from chassisfmu.modelling.configuration import Configuration
    from chassisfmu.vehicle import Vehicle

Overrides = Mapping[str, object]  # values as if the file held them, by dotted path
Versions = dict[str, str]  # of files, by their absolute paths

# A command comes back with the same few values. A script's loop over thousands would push compiled code off the disk.
_MOST_STORED_WITH_OVERRIDES = 8
_overridden_loads = itertools.count()


@dataclass(frozen=True)
class Host:
    """A model of the user's that holds the file's car."""

    model: "type[Model]"
    car: str  # the shipped model's name
    code_name: str = ""  # stands for its code in the cache, once it has been built


@dataclass(frozen=True)
class VehicleFmu:
    """One model of a vehicle file, and all that it was made from. It can be pickled."""

    fmu: VariantFmu
    warnings: list[str]
    path: Path
    overrides: Overrides
    versions: Versions  # of each file that was read
    guards: Guards
    host: Host | None = None

    def varied(self, overrides: Overrides) -> "VehicleFmu":
        """Return the same model with more values changed. For sweeps and fits: it fills no cache."""
        return _made(self.path, self.host or self.fmu.name, {**self.overrides, **overrides})

    def check_settable(self, paths: Iterable[str]) -> None:
        """Refuse each dotted path that the file overrules, so that changing it would change nothing."""
        from chassisfmu.vehicle import load

        model = self.host.car if self.host else self.fmu.name
        load(self.path, self.overrides, model).check_settable(paths, model)

    def is_current(self) -> bool:
        return _versions_now(self.versions) == self.versions

    def check_current(self) -> None:
        if not self.is_current():
            raise InputError(f"{self.path}: it, or a file that it names, was changed while it was in use")


def open_vehicle(path: Path, model: ModelChoice | None, overrides: Overrides) -> VehicleFmu:
    """Return it from the cache, unless one of its files has changed.

    model: by default the file's only one, or its main one. A host is traced each time, as any model of the user's.
    """
    if model is not None and is_host(model):
        from chassisfmu.vehicle.hosts import car_of, load_host

        host = load_host(model)
        return _made(path, Host(host, car_of(host)[0]), overrides)
    name = None if model is None else str(model)
    key = builds.build_key("vehicle", str(path), str(path.absolute()), name, overrides)

    def fetch_or_make() -> VehicleFmu:
        found = _fetched(key, path, overrides)
        if found is None or not found.is_current():
            found = _made(path, name, overrides)
            is_worth_storing = not overrides or next(_overridden_loads) < _MOST_STORED_WITH_OVERRIDES
            if is_worth_storing and found.is_current():  # Otherwise it may hold some of each version.
                fmu = found.fmu
                cache.store(
                    key, pickle.dumps((fmu.code_key, fmu.variant, found.warnings, found.versions, found.guards))
                )
        return found

    found = cache.remembered(key, fetch_or_make, lambda made: made.fmu.variant.tables.nbytes, VehicleFmu.is_current)
    for file in found.versions:
        note_read(Path(file))
    return found


def configuration_of(vehicle: "Vehicle", model: str | Host | None) -> "Configuration":
    if isinstance(model, Host):
        from chassisfmu.vehicle.hosts import hosted

        return hosted(vehicle, model.model)
    found = vehicle.configurations
    name = model or (next(iter(found)) if len(found) == 1 else vehicle.main_model)
    if name not in found:
        others = f"; it does give {', '.join(found)}, which model= or --model picks" if found else ""
        raise InputError(f"{vehicle.path} gives no {name}: {vehicle.left_out[name]}{others}")
    return found[name]


def _made(path: Path, model: str | Host | None, overrides: Overrides) -> VehicleFmu:
    from chassisfmu.vehicle import load  # slow to import, and a run from the cache does not need it

    versions: Versions = {}

    def note_version(file: Path) -> None:
        name = str(file.absolute())
        if name not in versions:
            versions[name] = cache.file_version(file)

    with reporting_reads(note_version):
        vehicle = load(path, overrides, _car(model))
    configuration = configuration_of(vehicle, model)
    host = model if isinstance(model, Host) else None
    if host and not host.code_name:  # What the user's code depends on cannot be known, but its build shows it.
        host = replace(host, code_name=digest(builds.built(configuration)))
    recipe = partial(_configuration, path.absolute(), host or configuration.name, overrides, versions)
    fmu = builds.shared_build(configuration, host.code_name if host else configuration.name, recipe)
    return VehicleFmu(
        fmu, list(vehicle.warnings), path.absolute(), overrides, versions, _guards(vehicle, configuration, host), host
    )


def _guards(vehicle: "Vehicle", configuration: "Configuration", host: Host | None) -> Guards:
    from chassisfmu.vehicle.derive.parameter_limits import limits_of, switches_of
    from chassisfmu.vehicle.hosts import car_of

    prefix = car_of(host.model)[1] if host else ""
    values = {
        name.removeprefix(prefix): value for name, value in configuration.values.items() if name.startswith(prefix)
    }
    return Guards(limits_of(vehicle.description, values, prefix), switches_of(vehicle.description, values, prefix))


def _car(model: str | Host | None) -> str | None:
    return model.car if isinstance(model, Host) else model


def _fetched(key: str, path: Path, overrides: Overrides) -> VehicleFmu | None:
    entry = cache.fetch(key)
    if entry is None:
        return None
    code_key, variant, warnings, versions, guards = pickle.loads(entry)
    code = builds.cached_code(code_key)
    if code is None:
        return None
    recipe = partial(_configuration, path.absolute(), code.name, overrides, versions)
    return VehicleFmu(
        builds.variant_fmu(code, code_key, variant, recipe), warnings, path.absolute(), overrides, versions, guards
    )


def _configuration(path: Path, model: str | Host, overrides: Overrides, versions: Versions) -> "Configuration":
    from chassisfmu.vehicle import load

    configuration = configuration_of(load(path, overrides, _car(model)), model)
    if _versions_now(versions) != versions:
        raise InputError(f"{path}: it, or a file that it names, was changed after it was opened; open it again")
    return configuration


def _versions_now(files: Iterable[str]) -> Versions:
    versions = {}
    for file in files:
        with suppress(OSError):  # A file that is gone has changed too.
            versions[file] = cache.file_version(Path(file))
    return versions
