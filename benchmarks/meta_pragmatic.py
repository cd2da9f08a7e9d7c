"""Check the sensor study's criticism on other seeds and sensors than the paper's.

Usage: python benchmarks/meta_pragmatic.py [DESIGN ...]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from running import run_workflow

DESIGNS = {
    "seeds_x10": {"seeds": 300, "first_seed": 1000},
    "nine_sensors": {"reliabilities": [0.55, 0.65, 0.85, 0.8, 0.8, 0.7, 0.6, 0.9, 0.75]},
    "three_sensors": {"reliabilities": [0.55, 0.65, 0.85]},
}


def measure(design: dict, folder: Path) -> dict[str, float]:
    """False alarms, and what became of the misleading metadata."""
    run_workflow("results/sensor/revision/summary.parquet", {"sensor": design}, folder)
    results = folder / "results" / "sensor"
    alarms = pd.read_parquet(results / "criticism/detection.parquet").set_index(["sample", "strategy"])
    revised = pd.read_parquet(results / "revision/summary.parquet").set_index(["strategy", "metric"])["mean"]
    return {
        "false alarms": alarms["alarm_rate"]["matched"].max(),
        "caught": alarms["alarm_rate"]["study", "misleading"],
        **{name: revised[name, "accuracy"] for name in ("misleading", "misleading_revised", "metadata")},
    }


if __name__ == "__main__":
    for name in sys.argv[1:] or DESIGNS:
        with tempfile.TemporaryDirectory() as folder:
            measured = measure(DESIGNS[name], Path(folder))
        print(name, *(f"{key}: {value:.4g}" for key, value in measured.items()), sep=" | ", flush=True)
