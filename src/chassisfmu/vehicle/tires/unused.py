"""What a tyre property file says that the tyre does not follow."""

import re
from collections.abc import Collection

from chassisfmu.files.tir import TirFile

# These describe the file, the tyre's make or a solver's settings, and no force.
_DESCRIPTIVE_SECTIONS = ("MDI_HEADER", "DIMENSION", "SHAPE")
_DESCRIPTIVE_KEYS = (
    *("FITTYP", "PROPERTY_FILE_FORMAT", "TYRESIDE", "USE_MODE", "VXLOW", "GRAVITY", "USER_SUB_ID", "N_TIRE_STATES"),
    *("HMAX_LOCAL", "TIME_SWITCH_INTEG", "ROAD_INCREMENT", "ROAD_DIRECTION", "MFSAFE1", "MFSAFE2", "MFSAFE3"),
)
_BY_USE_MODE = {0: "the load alone", 1: "Fx and My alone", 2: "Fy, Mx and Mz alone", 3: "uncombined slip"}
_MOST_NAMED = 80


def unused_entries(file: TirFile, used: Collection[str]) -> list[str]:
    """Return a remark on the keys and tables that would change something, and are not among `used`."""
    remarks = []
    names = [key for key in file.entries if key not in used and _would_act(file, key)]
    names += [f"[{table}]" for table in sorted(file.tables) if table.endswith("_CURVE")]
    if names:
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        remarks.append(f"these entries of {file.path.name} are not used: {', '.join(names[:_MOST_NAMED])}{more}")
    mode = file.number("USE_MODE")
    if mode is not None and (asked := _BY_USE_MODE.get(int(abs(mode)) % 10)):
        remarks.append(f"USE_MODE = {mode:g} asks for {asked}, but the car runs every force, in combined slip")
    return remarks


def _would_act(file: TirFile, key: str) -> bool:
    entry = file.entries[key][0]
    if key in _DESCRIPTIVE_KEYS or entry.section in _DESCRIPTIVE_SECTIONS or not entry.text:
        return False
    if entry.value is None:
        return entry.section.endswith("_COEFFICIENTS")
    is_scale_factor = re.fullmatch(r"L[A-Z]{2,4}", key) or entry.section == "SCALING_COEFFICIENTS"
    return entry.value != (1 if is_scale_factor else 0)
