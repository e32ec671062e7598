"""One number of a vehicle file by its dotted path: its value, its unit and its limits."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, get_args, get_origin

from pydantic.fields import FieldInfo

from chassisfmu.errors import InputError, suggestion
from chassisfmu.files import factor
from chassisfmu.vehicle.derive.tires import tire_value
from chassisfmu.vehicle.description import Description, MissingError
from chassisfmu.vehicle.file.document import inner_section
from chassisfmu.vehicle.file.overrides import Steps, coordinate_at, steps_of
from chassisfmu.vehicle.loading import Vehicle
from chassisfmu.vehicle.schema import TIRE_KEYS, InRange, Section, TireKey, VehicleFile
from chassisfmu.vehicle.schema.hardpoints import MAX_COORDINATE

_USUAL_MOVE = 0.025  # m, of a hardpoint


class StatedNumber(NamedTuple):
    value: float
    unit: str
    low: float
    high: float
    usual: tuple[float, float] | None = None  # a range to search, where the value's size says nothing of that


def number_at(vehicle: Vehicle, dotted: str) -> StatedNumber:
    """Return the number that holds at this path, whether the file states it there or it follows from a default."""
    place, steps = f"{vehicle.path}: {dotted}", steps_of(dotted)
    if steps[0] in vehicle.configurations or steps[0] in vehicle.left_out:
        raise InputError(f"{place}: name a model's own parameter without the model, like {dotted.partition('.')[2]}")
    if coordinate := coordinate_at(steps):
        return _coordinate(place, vehicle.description, *coordinate)
    try:
        section, _ = _declaration(steps)
    except LookupError as error:
        raise InputError(f"{place}: {error.args[0]}") from None
    declared = declared_at(dotted)
    if declared is None:
        inside = [key for key in section.model_fields if declared_at(f"{dotted}.{key}")] if section else []
        raise InputError(f"{place}: is no number" + (f"; name one inside it: {', '.join(inside)}" if inside else ""))
    try:
        value = _value(vehicle.description, steps)
    except (LookupError, AttributeError, TypeError, MissingError):
        value = None
    if not isinstance(value, int | float):
        raise InputError(f"{place}: has no value to start from; give it one in the file, or among the parameters")
    return StatedNumber(float(value), declared.unit or "1", declared.low, declared.high)


def _coordinate(place: str, vehicle: Description, axle: int, point: str, axis: int) -> StatedNumber:
    """It is in the unit and the axes of its own file."""
    entry = vehicle.axles[axle].given.hardpoints if 0 <= axle < len(vehicle.axles) else None
    if entry is None or point not in entry.points:
        raise InputError(f"{place}: there is no such point" + (f"; {suggestion(point, entry.points)}" if entry else ""))
    value, unit = float(entry.points[point][axis] or 0), entry.unit or "m"
    most, move = (length / factor(unit, "m") for length in (MAX_COORDINATE, _USUAL_MOVE))
    return StatedNumber(value, unit, -most, most, (value - move, value + move))


def declared_at(dotted: str) -> InRange | None:
    try:
        section, field = _declaration(steps_of(dotted))
    except LookupError:
        return None
    return next(_ranges([field.annotation, *field.metadata]), None) if field and not section else None


def _declaration(steps: Steps) -> tuple[type[Section] | None, FieldInfo | None]:
    """Return the section at the end of a path, if it is one, and the field that declares it."""
    section: type[Section] | None = VehicleFile
    field, takes_any_name = None, False
    for step in steps:
        if isinstance(step, int) or takes_any_name:
            takes_any_name = False
            continue
        known = section.model_fields if section else {}
        if step not in known:
            raise LookupError(f"{step} is unknown" + (f"; {suggestion(step, known)}" if known else ""))
        field, section = known[step], inner_section(section, step)
        takes_any_name = get_origin(field.annotation) in (Mapping, dict)
    return section, field


def _ranges(annotations: Iterable[object]) -> Iterator[InRange]:
    for annotation in annotations:
        if isinstance(annotation, TireKey):
            yield annotation.in_range
        elif isinstance(check := getattr(annotation, "func", None), InRange):
            yield check
        yield from _ranges(get_args(annotation))


def _value(vehicle: Description, steps: Steps) -> object:
    match steps:
        case ["trailer", *inside] if vehicle.trailer:
            return _value(vehicle.trailer, inside)
        case ["axle", int(index), "tire", str(key)] if key in TIRE_KEYS and index >= 0:
            return tire_value(vehicle, vehicle.axles[index], key)
        case ["tire", str(key)] if key in TIRE_KEYS:
            sharing = [axle for axle in vehicle.axles if key not in axle.given.tire.model_fields_set]
            return tire_value(vehicle, sharing[0], key)
    node: object = {
        "gravity": vehicle.gravity,
        "body": vehicle.body,
        "tire": vehicle.axles[0].tire if vehicle.axles else None,
        "axle": [axle.given.model_copy(update={"tire": axle.tire}) for axle in vehicle.axles],
        "steering": vehicle.steering,
        "hitch": vehicle.hitch,
        "load": vehicle.loads,
        "sensor": vehicle.sensors,
    }
    for step in steps:
        node = node[step] if isinstance(node, dict | list) else getattr(node, str(step))  # type: ignore[index]
    return node
