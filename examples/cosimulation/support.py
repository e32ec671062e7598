"""What the three systems share: their output folder, running omc, and plotting."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent))

from plotting import plot  # noqa: E402

__all__ = ["HERE", "output_folder", "plot", "run_omc"]


def output_folder(description: str) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", nargs="?", type=Path, default=HERE / "output", help="where the results go")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def run_omc(script: str, model: str, folder: Path) -> None:
    """Run a script on a Modelica file, both copied into the folder, which omc fills with its own files."""
    if not shutil.which("omc"):
        sys.exit("This example needs OpenModelica's omc on the PATH; see docs/importing.md.")
    folder.mkdir(exist_ok=True)
    for name in (script, model):
        shutil.copy(HERE / name, folder)
    done = subprocess.run(["omc", script], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"omc failed on {script}:\n{done.stdout}{done.stderr}")
