"""``efeflow init``: start a project folder from the defaults and the examples."""

import argparse
from pathlib import Path

from efeflow.errors import InputError
from efeflow.pipeline.config import DEFAULTS
from efeflow.settings.base import BUNDLED, WORKFLOW


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the folder argument."""
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="default: the current folder")


def run(args: argparse.Namespace) -> int:
    """Write config.yaml, inputs/ and the Slurm profile. Nothing is written if any of them exists."""
    files = {Path("config.yaml"): DEFAULTS.read_bytes().replace(BUNDLED.encode(), b"inputs/")}
    for source, target in (("resources", "inputs"), ("profiles/slurm", "profiles/slurm")):
        for file in sorted((WORKFLOW / source).rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                files[target / file.relative_to(WORKFLOW / source)] = file.read_bytes()
    taken = [str(args.folder / name) for name in files if (args.folder / name).exists()]
    if taken:
        raise InputError(f"{taken[0]} exists already, so nothing was written; name an empty folder")
    for name, content in files.items():
        (args.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (args.folder / name).write_bytes(content)
    print(f"Wrote config.yaml, inputs/ and profiles/slurm/ in {args.folder.resolve()}.")
    print(
        "Next, in that folder: `efeflow run sensor` for one study, or `efeflow run` for all and the report."
    )
    return 0
