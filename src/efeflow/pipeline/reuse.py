"""Offer a job what it wrote last time, so that it can compute only the part whose settings have changed.

Snakemake deletes a job's outputs before running it, so copies are kept with the provenance records.
"""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from efeflow.pipeline import provenance
from efeflow.pipeline.fingerprint import sha256

_SAME = ("step", "targets", "inputs", "upstream", "sources")


class Earlier(NamedTuple):
    """The same job's last run: its outputs by name, and the former value of each param that differs now."""

    outputs: dict[str, Path]
    changed: dict[str, Any]


def keep_copies(results: Path, files: Mapping[Path, Path]) -> None:
    """Keep the content `files[target]` of each output for the job's next run."""
    for target, content in files.items():
        _copy(results, target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(content, _copy(results, target))


def earlier_run(
    results: Path, now: provenance.Record, outputs: Mapping[str, str], records: Iterable[provenance.Record]
) -> Earlier | None:
    """The last run, if only params differ: code, inputs and libraries are the same and its copies intact."""
    for then in records:
        if (
            all(then[key] == now[key] for key in _SAME)
            and provenance.library_versions().items() <= then["versions"].items()
        ):
            copies = {name: _copy(results, Path(target)) for name, target in outputs.items()}
            if all(f.is_file() and sha256(f) == then["outputs"][outputs[n]] for n, f in copies.items()):
                return Earlier(copies, {k: v for k, v in then["params"].items() if v != now["params"].get(k)})
    return None


def _copy(results: Path, target: Path) -> Path:
    return results / provenance.RECORDS / "earlier" / target.relative_to(results)
