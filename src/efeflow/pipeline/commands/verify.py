"""``efeflow verify``: name each result that is changed, missing or stale."""

import argparse
from pathlib import Path

from efeflow.pipeline.verification import verify


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the folder and config arguments."""
    parser.add_argument("folder", nargs="?", type=Path, help="the working directory, or its results folder")
    parser.add_argument(
        "-d", "--directory", type=Path, default=Path(), help="the same, as Snakemake spells it"
    )
    parser.add_argument("--configfile", nargs="+", type=Path, help="default: the files of the last run")


def run(args: argparse.Namespace) -> int:
    """Exit status 0 means that every file is as it was written, and current."""
    folder = (args.folder or args.directory).absolute()
    config_files = [file.absolute() for file in args.configfile] if args.configfile else None
    results = folder if (folder / "manifest.json").exists() else folder / "results"
    checked, problems = verify(results, config_files)
    for problem in problems:
        print(f"{problem.kind:8} {problem.file}" + (f": {problem.cause}" if problem.cause else ""))
    if problems:
        print(
            f"{len(problems)} problem(s) in {checked} files. Delete any result that is changed, or that the "
            "config no longer asks for, and run again."
        )
    else:
        print(f"All {checked} files match the manifest and are current.")
    return 1 if problems else 0
