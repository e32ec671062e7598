"""Which Magic Formula a tyre property file is a fit of."""

import re

from chassisfmu.errors import InputError
from chassisfmu.files.tir import TirFile

_BY_FITTYP = {5: "PAC2002", 6: "MF 5.2", 21: "MF 5.2", 52: "MF 5.2", 61: "MF 6.1", 62: "MF 6.2"}
# By the format's letters and digits alone. A word that names only the solver leaves the version to FITTYP.
_BY_FORMAT = {
    **dict.fromkeys(("", "USER", "MF", "MFTYRE", "MFTIRE", "MFSWIFT", "SWIFTTYRE"), ""),
    **dict.fromkeys(("PAC2002", "PAC02", "MF05"), "PAC2002"),
    **{f"{name}{number}": _BY_FITTYP[number] for name in ("MF", "MFTYRE", "MFSWIFT") for number in (52, 61, 62)},
}
_SUPPORTED = "PAC2002 and MF 5.2, 6.1 and 6.2 are read (FITTYP 5, 6, 21, 52, 61 or 62)"


def version_of(file: TirFile) -> str:
    """Return the version by FITTYP, or else by PROPERTY_FILE_FORMAT."""
    fit_type, form = file.number("FITTYP"), file.word("PROPERTY_FILE_FORMAT")
    named = _BY_FORMAT.get(re.sub(r"[-_. ]", "", form))
    if named is None:
        raise InputError(f"{file.place('PROPERTY_FILE_FORMAT')}: the format is {form[:40]}; only {_SUPPORTED}")
    if fit_type is None and not named:
        raise InputError(
            f"{file.path}: has no FITTYP under [MODEL], which says what its coefficients mean; {_SUPPORTED}"
        )
    if fit_type is None:
        return named
    if fit_type not in _BY_FITTYP:
        raise InputError(f"{file.place('FITTYP')}: FITTYP is {fit_type:g}; only {_SUPPORTED}")
    version = _BY_FITTYP[int(fit_type)]
    if named.startswith("MF") and is_version_6(named) != is_version_6(version):
        raise InputError(f"{file.place('FITTYP')}: FITTYP says {version}, and PROPERTY_FILE_FORMAT {named}; delete one")
    return version


def is_version_6(version: str) -> bool:
    return version.startswith("MF 6")
