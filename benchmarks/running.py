"""What a run of the workflow costs, for the other benchmarks."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import yaml

ROOT = Path(__file__).resolve().parents[1]
SNAKEMAKE = (sys.executable, "-m", "snakemake")


class Cost(NamedTuple):
    seconds: float  # of CPU, over all jobs and Snakemake itself
    megabytes: float  # of the largest process

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s, {self.megabytes:.0f} MB"


def run_workflow(
    target: str, config: dict, folder: Path, cores: int = 1, launcher: tuple[str, ...] = SNAKEMAKE
) -> Cost:
    """Make the target in the folder, with this config over the defaults."""
    (mine := folder / "mine.yaml").write_text(yaml.safe_dump(config))
    command = [*launcher, target, "--cores", str(cores), "--directory", folder, "--configfile", mine]
    with (folder / "run.log").open("w") as log:
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=ROOT, stdout=log, stderr=log).pid, 0)
    if status:
        sys.exit((folder / "run.log").read_text()[-3000:])
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
