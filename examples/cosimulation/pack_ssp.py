"""Pack a system description and its FMUs: python pack_ssp.py SYSTEM.ssd FOLDER_OF_FMUS SYSTEM.ssp"""

import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree


def pack_ssp(description: Path, fmus: Path, package: Path) -> None:
    sources = {part.get("source") for part in ElementTree.parse(description).iterfind(".//{*}Component")}
    with zipfile.ZipFile(package, "w") as archive:
        archive.write(description, "SystemStructure.ssd")
        for source in sorted(sources):
            archive.write(fmus / Path(source).name, source)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    pack_ssp(*map(Path, sys.argv[1:]))
