"""Run one job: ``python -m efeflow.pipeline.step LOG``, with the job as JSON on standard input.

The step writes to temporary paths that are renamed only on success, so a file under its final
name is always whole.
"""

import contextlib
import gc
import glob
import inspect
import json
import logging
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import validate_call

from efeflow.pipeline import provenance, reuse
from efeflow.pipeline.failure import plain_cause
from efeflow.pipeline.fingerprint import sha256, sources, step_module

Files = dict[str, str | list[str]]
log = logging.getLogger("efeflow")


def run_job(job: dict[str, Any]) -> None:
    """Call the step with its inputs, outputs and params as keywords, and record what it did.

    A step that has the keyword `threads` or `earlier` (see `reuse`) also gets that.
    """
    results = Path(job["results"])
    records, targets = provenance.read_records(results), _paths(job["output"])
    record = {
        **{key: job[key] for key in ("step", "params", "inputs")},
        "targets": [target.as_posix() for target in targets],
        "upstream": provenance.intact_digests(_paths(job["input"]), provenance.recorded_digests(records)),
        "sources": sources(job["step"]),
    }
    function = _load(job["step"])
    keywords = inspect.signature(function).parameters
    extras = {"threads": job["threads"]} if "threads" in keywords else {}
    if "earlier" in keywords:
        extras["earlier"] = reuse.earlier_run(results, record, job["output"], records)
    drafts = {
        name: [_draft(Path(p)) for p in paths] if isinstance(paths, list) else _draft(Path(paths))
        for name, paths in job["output"].items()
    }
    try:
        for target in targets:
            for leftover in target.parent.glob(f".{glob.escape(target.name)}.*.partial"):  # of a killed run
                shutil.rmtree(leftover, ignore_errors=True)
            _draft(target).parent.mkdir(parents=True)
        call = validate_call(function)
        call(**job["input"], **drafts, **job["params"], **extras)
        outputs = {
            (target / file.relative_to(_draft(target))).as_posix(): sha256(file)
            for target in targets
            if target != results / provenance.MANIFEST
            for file in provenance.files_in(_draft(target))
        }
        if "earlier" in keywords:
            reuse.keep_copies(results, {target: _draft(target) for target in targets})
        record |= {"outputs": outputs, "versions": provenance.library_versions(), "finished": time.time()}
        provenance.save_record(results, record)
        for target in targets:
            if target.is_dir():
                shutil.rmtree(target)
            _draft(target).replace(target)
    finally:
        for target in targets:
            shutil.rmtree(_draft(target).parent, ignore_errors=True)
    provenance.refresh_manifest(results)


def _load(step: str) -> Callable[..., None]:
    """Import a step. Imports leave no garbage, and looking for some takes a third of a short job."""
    gc.disable()
    module = import_module(step_module(step))
    gc.freeze()
    gc.enable()
    return getattr(module, step.partition(":")[2])


def _paths(files: Files) -> list[Path]:
    groups: Iterable[list[str]] = (paths if isinstance(paths, list) else [paths] for paths in files.values())
    return [Path(path) for group in groups for path in group]


def _draft(target: Path) -> Path:
    """A hidden place beside the target, under the same file name."""
    return target.parent / f".{target.name}.{os.getpid()}.partial" / target.name


def main() -> int:
    """Log to the terminal and to the job's log. The cause of a failure also goes beside the log."""
    job = json.load(sys.stdin)
    log_file = Path(sys.argv[1])
    cause_file = log_file.with_suffix(".error")
    cause_file.unlink(missing_ok=True)
    logging.raiseExceptions = False  # a full disk is reported once, below
    handlers = [logging.StreamHandler(), logging.FileHandler(log_file, "w", encoding="utf-8")]
    logging.basicConfig(format=f"[{job['step']}] %(message)s", handlers=handlers)  # type: ignore[arg-type]
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    started = time.perf_counter()
    try:
        run_job(job)
    except Exception as error:
        cause = plain_cause(error)
        log.error("Error: %s", cause or repr(error), exc_info=cause is None)
        with contextlib.suppress(OSError):
            cause_file.write_text(cause or f"{error!r} (details in {log_file})", encoding="utf-8")
        return 1
    log.info("done in %.1f s", time.perf_counter() - started)
    return 0


if __name__ == "__main__":
    sys.exit(main())
