"""From a vehicle file to a checked configuration of each model that it says enough about."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from chassisfmu.errors import InputError, suggestion
from chassisfmu.modelling.configuration import Configuration
from chassisfmu.models import MODELS, MappedSuspension
from chassisfmu.storage import FilePath
from chassisfmu.vehicle.derive.configurations import Configurations, Sections
from chassisfmu.vehicle.derive.design_figures import DesignFigure, design_figures, implausible
from chassisfmu.vehicle.description import Description
from chassisfmu.vehicle.file.describing import describe
from chassisfmu.vehicle.file.document import read_document, validate
from chassisfmu.vehicle.file.idle_keys import idle_keys
from chassisfmu.vehicle.file.overrides import changed_conditions, is_within, with_overrides
from chassisfmu.vehicle.file.sections import read_section
from chassisfmu.vehicle.remarks import Remarks
from chassisfmu.vehicle.tires.ranges import check_standing


@dataclass(frozen=True)
class Vehicle:
    path: Path
    description: Description
    configurations: Configurations  # the models that the file yields, by name
    warnings: list[str]  # what looks wrong

    @property
    def left_out(self) -> dict[str, str]:
        """The other models, and why."""
        return self.configurations.left_out

    @property
    def assumptions(self) -> list[str]:
        """The neutral and generic values that stand in for what the file does not say."""
        return self.configurations.assumptions()

    @property
    def settings(self) -> list[str]:
        """What the models' own sections set over the description, and the FMU's names for loads."""
        found = []
        if self.description.is_given:
            for name, section in self.configurations.sections.items():
                found.append(f"[{name}] sets {', '.join(section) or 'nothing'}")
        for number, (name, point) in enumerate(self.description.loads.items(), 1):
            found.append(f"load.{name} is {'on' if point.on else 'off'}; the FMU's switch is LoadOn[{number}]")
        return found

    @cached_property
    def figures(self) -> list[DesignFigure]:
        """What an engineer checks first."""
        return design_figures(self.description, self.configurations)

    @property
    def name(self) -> str:
        return self.description.name

    @property
    def main_model(self) -> str:
        """The name of the model that stands for the whole car. The file may not give it."""
        return "FullVehicle"

    @property
    def suspension(self) -> Configuration | None:
        return self.configurations.get(MappedSuspension.__name__)

    def check_settable(self, paths: Iterable[str], model: str) -> None:
        """Refuse each dotted path whose value would not reach `model`, as the file sets another over it."""
        if causes := self.configurations.overruled(paths, model):
            raise InputError(*(f"{self.path}: {cause}" for cause in causes))


def load(path: FilePath, overrides: Mapping[str, object] | None = None, model: str | None = None) -> Vehicle:
    """Read a vehicle file, or raise InputError with every problem in it.

    `overrides` sets values by dotted path: "body.mass", "axle.1.damper.scale" (axles count from 1), "HalfCar.kf".
    Under another weight the springs and tyres stay as the file has them, so the car sags.
    Files are parsed once, so loading again with other overrides is quick.
    It is quicker still with `model`, which skips the other models that ride on the suspension.
    """
    if model is not None and model not in MODELS:
        raise InputError(f"{path} gives no {model}: there is no such model; {suggestion(model, MODELS)}")
    remarks, overrides = Remarks(Path(path)), overrides or {}
    description, sections = _read(overrides, remarks)
    models = Configurations(description, sections, remarks, model)
    remarks.stop_at_problems()
    check_standing(description, models, remarks)
    # A file that an earlier release took must still open, so only a key that is set from outside is refused.
    for key, cause in (*idle_keys(description), *remarks.idle_keys.items()):
        is_set = any(is_within(path, [key]) for path in overrides)
        (remarks.problem if is_set else remarks.warn)(key, f"has no effect, as {cause}")
    remarks.stop_at_problems()
    for place, text in implausible(description, models.shared.rates):
        remarks.warn(place, text)
    vehicle = Vehicle(remarks.path, description, models, list(dict.fromkeys(remarks.warnings)))
    vehicle.check_settable(overrides, model or vehicle.main_model)
    for name in list(models):
        if causes := models.overruled(overrides, name):
            models.leave_out(name, causes[0])
    return vehicle


def _read(overrides: Mapping[str, object], remarks: Remarks) -> tuple[Description, Sections]:
    written = read_document(remarks.path)
    document = with_overrides(remarks.path, written, overrides)
    file = designed = validate(document, remarks)
    if conditions := changed_conditions(written, overrides):
        others = {path: value for path, value in overrides.items() if path not in conditions}
        designed = validate(with_overrides(remarks.path, written, others), remarks)
    description = describe(file, designed, remarks)
    return description, {
        name: read_section(MODELS[name], document[name], remarks) for name in MODELS if name in document
    }
