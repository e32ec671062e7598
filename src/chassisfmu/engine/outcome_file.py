"""A saved result's outcome. It lies in a file beside the CSV, since any line more in that would trip its readers."""

import json
from pathlib import Path

import numpy as np

from chassisfmu.engine.outcome import Outcome, RangeLeft
from chassisfmu.files.limits import check_file, parsing
from chassisfmu.storage import replacing


def write(csv: Path, outcome: Outcome, times: np.ndarray) -> None:
    """A run that finished within all its ranges needs no file."""
    if outcome.finished and not outcome.ranges_left:
        _beside(csv).unlink(missing_ok=True)
        return
    ranges_left = [left._asdict() for left in outcome.ranges_left]
    stored = {**vars(outcome), "ranges_left": ranges_left, "samples": len(times)}
    with replacing(_beside(csv)) as partial:
        partial.write_text(json.dumps(stored, indent=2) + "\n", encoding="utf-8")


def read(csv: Path, times: np.ndarray) -> Outcome | None:
    path = _beside(csv)
    if not path.exists():
        return None
    check_file(path)
    with parsing(path, f"the outcome of {csv.name}"):
        stored = json.loads(path.read_bytes())
        if stored["samples"] != len(times):
            raise ValueError(f"it is of a run with {stored['samples']} samples, not {len(times)}; delete it")
        ranges_left = tuple(RangeLeft(**left) for left in stored["ranges_left"])
        return Outcome(stored["ending"], float(stored["time"]), stored["cause"], ranges_left)


def _beside(csv: Path) -> Path:
    return csv.with_name(f"{csv.name}.outcome.json")
