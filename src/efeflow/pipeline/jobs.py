"""Turn a rule into the shell command that runs its step. Used while Snakemake builds the DAG."""

import json
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from efeflow.pipeline.fingerprint import user_files
from efeflow.pipeline.provenance import results_folder
from efeflow.settings.base import PACKAGE, WORKFLOW


def seed_blocks(first: int, count: int, size: int) -> list[str]:
    """Names such as "0-14" that cover `count` seeds. Adding seeds leaves the full blocks as they are."""
    return [f"{start}-{min(start + size, first + count) - 1}" for start in range(first, first + count, size)]


def command(
    step: str, params: Mapping[str, Any], inputs: Any, outputs: Any, threads: int, conda: bool
) -> str:
    """The command, less its log file. The job goes through a pipe, which has no length limit."""
    job = {
        "step": step,
        "input": _named(inputs),
        "output": _named(outputs),
        "params": to_jsonable_python(params, by_alias=True),
        "threads": threads,
        "results": str(results_folder(outputs[0])),
        "inputs": user_files(params),
    }
    python = "python" if conda else shlex.quote(sys.executable)
    path = f"PYTHONPATH={shlex.quote(str(_import_root()))}${{PYTHONPATH:+:$PYTHONPATH}}"
    # bert-score batches texts in the order of a set, and that reaches the last digits of its scores.
    environment = f"PYTHONHASHSEED=0 {path}"
    # -P keeps a user's random.py or statistics.py from shadowing the standard library.
    return f"printf %s {shlex.quote(json.dumps(job))} | {environment} {python} -P -m efeflow.pipeline.step"


def _named(files: Any) -> dict[str, str | list[str]]:
    return {name: str(f) if isinstance(f, str) else [str(g) for g in f] for name, f in files.items()}


def _import_root() -> Path:
    """A folder from which only efeflow is imported: all of site-packages would leak into a conda env."""
    if WORKFLOW.parent != PACKAGE:
        return PACKAGE.parent
    link = Path(".snakemake", "efeflow-path", "efeflow").absolute()
    if link.resolve() != PACKAGE:
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(PACKAGE)
    return link.parent
