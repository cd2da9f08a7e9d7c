"""Time the sensor, action and mismatch studies, and check their criticism on seeds other than the paper's.

Usage: python benchmarks/meta_pragmatic.py [DESIGN ...]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import yaml

ROOT = Path(__file__).resolve().parents[1]
STUDIES = ("sensor", "action", "mismatch")
DESIGNS = {
    "default": {"statistics": {}},
    "seeds_x10": {study: {"seeds": 300, "first_seed": 1000} for study in STUDIES},
    "trials_x10": {"sensor": {"trials": 4000}, "action": {"trials": 2000}, "mismatch": {"trials": 2000}},
    "nine_sensors": {"sensor": {"reliabilities": [0.55, 0.65, 0.85, 0.8, 0.8, 0.7, 0.6, 0.9, 0.75]}},
    "three_sensors": {"sensor": {"reliabilities": [0.55, 0.65, 0.85]}},
}


def measure(config: dict, folder: Path) -> dict[str, float]:
    """The cost of one run from nothing, and what became of the misleading metadata."""
    (folder / "mine.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", *STUDIES, "--cores", "2", "--directory", str(folder)]
    started = time.perf_counter()
    with (folder / "run.log").open("w") as log:
        run = subprocess.Popen([*command, "--configfile", folder / "mine.yaml"], cwd=ROOT, stderr=log)
        _, status, usage = os.wait4(run.pid, 0)
    if status:
        sys.exit((folder / "run.log").read_text()[-3000:])
    wall = time.perf_counter() - started
    results = folder / "results" / "sensor"
    alarms = pd.read_parquet(results / "criticism/detection.parquet").set_index(["sample", "strategy"])
    revised = pd.read_parquet(results / "revision/summary.parquet").set_index(["strategy", "metric"])["mean"]
    return {
        "wall s": wall,
        "CPU s": usage.ru_utime + usage.ru_stime,
        "largest job MB": usage.ru_maxrss / 1024,
        "false alarms": alarms["alarm_rate"]["matched"].max(),
        "caught": alarms["alarm_rate"]["study", "misleading"],
        **{name: revised[name, "accuracy"] for name in ("misleading", "misleading_revised", "metadata")},
    }


if __name__ == "__main__":
    for name in sys.argv[1:] or DESIGNS:
        with tempfile.TemporaryDirectory() as folder:
            measured = measure(DESIGNS[name], Path(folder))
        print(name, *(f"{key}: {value:.4g}" for key, value in measured.items()), sep=" | ", flush=True)
