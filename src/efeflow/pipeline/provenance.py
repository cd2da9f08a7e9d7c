"""Each job's record of what it read and wrote, and the manifest that gathers those records.

Checksums are taken when a file is written, so later damage never passes for a result.
"""

import fcntl
import hashlib
import json
import math
import platform
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from efeflow.errors import InputError
from efeflow.pipeline.fingerprint import sha256

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
CONFIG = "config.json"
RECORDS = ".provenance"
_LIBRARIES = "efeflow numpy scipy pandas pyarrow matplotlib sklearn torch transformers diffusers sacrebleu"

Record = dict[str, Any]


def results_folder(output: str | Path) -> Path:
    """The results folder above an output; a Snakemake module may put a prefix in front of it."""
    parts = Path(output).parts
    return Path(*parts[: parts.index("results") + 1])


def files_in(path: Path) -> list[Path]:
    """The path itself, or every file below it. Snakemake's own time stamp is left out."""
    if not path.is_dir():
        return [path]
    return sorted(f for f in path.rglob("*") if f.is_file() and f.name != ".snakemake_timestamp")


def library_versions() -> dict[str, str]:
    """Python's version, and those of the numerical libraries that this process has loaded."""
    loaded = {name: str(sys.modules[name].__version__) for name in _LIBRARIES.split() if name in sys.modules}
    return {"python": platform.python_version(), **loaded}


def write_json(content: Any, path: Path) -> None:
    """Replace a JSON file in one step, so that no reader sees half of it."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    partial.replace(path)


def save_record(results: Path, record: Record) -> None:
    """Store a job's record, in place of the last one for the same outputs."""
    key = hashlib.sha256(record["targets"][0].encode()).hexdigest()[:20]
    (results / RECORDS).mkdir(parents=True, exist_ok=True)
    write_json(record, results / RECORDS / f"{key}.json")


def read_records(results: Path) -> list[Record]:
    """Every job's record, oldest first."""
    records = []
    for path in (results / RECORDS).glob("*.json"):
        try:
            records.append(json.loads(path.read_bytes()))
        except ValueError:
            raise InputError(f"{path} is damaged: delete it and run again") from None
    return sorted(records, key=lambda record: record["finished"])


def recorded_digests(records: Iterable[Record]) -> dict[str, str]:
    """The checksum that each output had when it was last written."""
    return {name: digest for record in records for name, digest in record["outputs"].items()}


def intact_digests(paths: Iterable[Path], recorded: Mapping[str, str]) -> dict[str, str]:
    """Checksums of earlier jobs' outputs, which must still be what those jobs wrote."""
    digests = {}
    for path in paths:
        found = {file.as_posix(): sha256(file) for file in files_in(path)}
        below = [name for name in recorded if name.startswith(f"{path.as_posix()}/")] if path.is_dir() else []
        for name in [*found, *below]:
            if name in recorded and recorded[name] != found.get(name):
                raise InputError(
                    f"{name} has been changed or damaged since efeflow wrote it. "
                    f"Delete {path} (or move it away) and run again to rebuild it."
                )
        digests.update(found)
    return digests


def refuse_damaged(paths: Iterable[Path], results: Path) -> None:
    """Check those of the paths that were modified after their job ended; Snakemake would accept them."""
    records = read_records(results)
    finished = {target: record["finished"] for record in records for target in record["targets"]}
    modified = [
        path
        for path in paths
        if path.exists()
        and any(file.stat().st_mtime > finished.get(path.as_posix(), math.inf) for file in files_in(path))
    ]
    intact_digests(modified, recorded_digests(records))


def keep_snakemake_metadata(results: Path, create: bool) -> None:
    """Have Snakemake store what it knows of each output beside the results, by way of a link.

    Without that metadata it takes any existing file for current, so results that were copied, or that
    outlived their .snakemake folder, would go stale unnoticed.
    """
    link, store = Path(".snakemake", "metadata"), results / RECORDS / "snakemake"
    if not link.is_symlink() and link.is_dir() and any(link.iterdir()):
        return  # another workflow keeps its metadata there
    if create or store.is_dir() or link.is_symlink():
        store.mkdir(parents=True, exist_ok=True)
        if not link.is_symlink():
            link.mkdir(parents=True, exist_ok=True)
            link.with_name("incomplete").mkdir(exist_ok=True)  # or Snakemake sees an old layout to migrate
            link.rmdir()
            link.symlink_to(".." / store)


def current_records(results: Path) -> list[Record]:
    """The records, each cut down to the outputs that exist and that no later job has rewritten."""
    claimed: set[str] = set()
    jobs: list[Record] = []
    for record in reversed(read_records(results)):
        outputs = {n: d for n, d in record["outputs"].items() if n not in claimed and Path(n).exists()}
        claimed.update(outputs)
        if outputs:
            jobs.insert(0, {**record, "outputs": outputs})
    return jobs


def ancestry(jobs: list[Record], paths: Iterable[Path]) -> list[Record]:
    """The jobs that made these paths, directly or through other jobs."""
    maker = {name: index for index, job in enumerate(jobs) for name in (*job["targets"], *job["outputs"])}
    found: set[int] = set()
    names = [path.as_posix() for path in paths]
    for name in names:
        if name in maker and maker[name] not in found:
            found.add(maker[name])
            names += jobs[maker[name]]["upstream"]
    return [jobs[index] for index in sorted(found)]


def build_manifest(results: Path, behind: Iterable[Path] | None = None) -> dict[str, Any]:
    """The checksums of all outputs (or those `behind` some files), and of their inputs and sources."""
    jobs = current_records(results)
    if behind is not None:
        jobs = ancestry(jobs, behind)

    def gathered(key: str) -> dict[str, str]:
        return dict(sorted({name: value for job in jobs for name, value in job[key].items()}.items()))

    config = results / CONFIG
    return {
        "format_version": FORMAT_VERSION,
        **{key: gathered(key) for key in ("outputs", "inputs", "sources", "versions")},
        **(json.loads(config.read_bytes()) if config.exists() else {}),
    }


def refresh_manifest(results: Path) -> None:
    """Rewrite the manifest. Jobs finish side by side, hence the lock."""
    with (results / RECORDS / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        write_json(build_manifest(results), results / MANIFEST)
