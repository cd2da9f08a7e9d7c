"""Compare the results with their manifest, and with today's inputs, source code and config."""

import contextlib
import csv
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from efeflow.errors import InputError
from efeflow.pipeline import provenance
from efeflow.pipeline.fingerprint import sha256
from efeflow.settings.base import PACKAGE, WORKFLOW, InputFile


class Problem(NamedTuple):
    """One file that cannot be trusted, and why."""

    kind: Literal["changed", "missing", "stale"]
    file: str
    cause: str = ""


def verify(results: Path, config_files: list[Path] | None = None) -> tuple[int, list[Problem]]:
    """How many outputs the manifest in `results` lists, and the problems among them and their inputs."""
    try:
        manifest = json.loads((results / provenance.MANIFEST).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot read {results.absolute() / provenance.MANIFEST} ({error}): run a study first"
        ) from None
    # Paths are relative to where Snakemake ran, which is further up if a module gave them a prefix.
    recorded = provenance.results_folder(next(iter(manifest["outputs"]), "results"))
    found = Path(os.path.abspath(results))  # noqa: PTH100 (results may be a link to a folder of any name)
    depth = len(recorded.parts)
    if found.parts[-depth:] != recorded.parts:
        raise InputError(f"{found} was written as {recorded}, and can be checked only under that name")
    with contextlib.chdir(found.parents[depth - 1]):
        return len(manifest["outputs"]), _problems(recorded, manifest, config_files)


def _problems(results: Path, manifest: dict[str, Any], config_files: list[Path] | None) -> list[Problem]:
    @cache
    def digest(path: Path) -> str | None:
        return sha256(path) if path.is_file() else None

    problems = [
        Problem("changed" if digest(path) else "missing", name)
        for kind in ("outputs", "inputs")
        for name, recorded in manifest[kind].items()
        if digest(path := InputFile(path=name).path) != recorded
    ]
    # Snakemake cannot load a config whose inputs are gone, or differ from their pins.
    inputs_intact = not any(problem.file in manifest["inputs"] for problem in problems)
    # A module's settings are in a Snakefile that only its owner knows.
    can_load = inputs_intact and results == Path("results")
    reconfigured = _reconfigured(manifest, config_files) if can_load else set()
    stale: dict[str, str] = {}
    for job in provenance.current_records(results):  # oldest first, so staleness flows downstream

        def causes(job: provenance.Record = job) -> Iterator[str]:
            yield from (
                f"{n} has changed" for n, d in job["inputs"].items() if digest(InputFile(path=n).path) != d
            )
            yield from (
                f"{n} has changed" for n, d in job["sources"].items() if digest(PACKAGE.parent / n) != d
            )
            yield from (
                f"{n} was made again"
                for n, d in job["upstream"].items()
                if manifest["outputs"].get(n, d) != d
            )
            if reconfigured.intersection(job["targets"]):
                yield "its settings have changed"
            yield from (f"{n} is stale" for n in job["upstream"] if n in stale)

        if cause := next(causes(), None):
            stale.update(dict.fromkeys(job["outputs"], cause))
    return problems + [Problem("stale", *item) for item in sorted(stale.items())]


def _edited_config(recorded: dict[str, str]) -> list[Path]:
    """The last run's config files, if they are still there and one of them has been edited since."""
    files = [Path(name) for name in recorded]
    edited = all(map(Path.is_file, files)) and list(map(sha256, files)) != list(recorded.values())
    return files if edited else []


def _reconfigured(manifest: dict[str, Any], config_files: list[Path] | None) -> set[str]:
    """The outputs whose fingerprint differs now. Only the rules know which settings each one uses."""
    if "config" not in manifest:
        return set()
    with tempfile.NamedTemporaryFile("w", suffix=".json") as recorded:
        json.dump(manifest["config"], recorded)
        recorded.flush()
        files = config_files or _edited_config(manifest["config_files"]) or [Path(recorded.name)]
        command = [sys.executable, "-P", "-m", "snakemake", "--summary", "--rerun-triggers", "params"]
        command += ["--snakefile", str(WORKFLOW / "Snakefile"), "--configfile", *map(str, files)]
        command += ["--", "results/report.html"]  # everything leads to it
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"the workflow does not load: {done.stderr.rpartition('Error: ')[2].strip()}")
    rows = csv.DictReader(done.stdout.splitlines(), delimiter="\t")
    return {row["output_file"] for row in rows if row["status"].endswith("changed")}
