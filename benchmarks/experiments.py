"""Alarms and running times of the experiments study: `python benchmarks/experiments.py`."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import yaml

from efeflow.model.files import read_model
from efeflow.settings.agent import AgentSettings
from efeflow.studies.detection import detection_table
from efeflow.studies.experiments.runs import Protocol, run_cell

ROOT = Path(__file__).resolve().parents[1]
GRID = ROOT / "resources/models/gridworld.md"
SIZES = {
    "30 seeds, 50 steps": {},
    "300 seeds, 50 steps": {"seeds": 300},
    "30 seeds, 500 steps": {"steps": 500},
    "3000 seeds, 50 steps": {"seeds": 3000},
}


def alarms() -> None:
    """1,000 runs of ten episodes of 16 steps on the grid world. The agent allows for 1% of noise."""
    grid = read_model(GRID)
    agent = grid.with_noise(observation=0.01)
    cases = {
        "10% of outcomes at random": (agent, AgentSettings(), grid.with_noise(observation=0.1)),
        "20% of outcomes at random": (agent, AgentSettings(), grid.with_noise(observation=0.2)),
        "10% of moves at random": (agent, AgentSettings(), grid.with_noise(transition=0.1)),
        "learner with a vague A": (grid.with_noise(observation=0.9), AgentSettings(learn=("A",)), grid),
    }
    for name, (model, settings, world) in cases.items():
        chunks = run_cell(model, settings, world, range(1000), Protocol(grid, 16, 10, 0.05))
        times = pd.concat(tables.alarms for tables in chunks).rename(columns={"seed": "run"})
        print(name, detection_table(times).to_string(index=False), sep="\n", flush=True)


def timings() -> None:
    """The four default agents on the grid world, through Snakemake, figures included."""
    for name, size in SIZES.items():
        with tempfile.TemporaryDirectory() as folder:
            config = Path(folder, "mine.yaml")
            entries = {"tmaze": None, "gridworld": None, "mine": {"model": str(GRID), **size}}
            config.write_text(yaml.safe_dump({"experiments": entries}))
            command = [
                sys.executable,
                "-m",
                "snakemake",
                "experiments",
                "--cores",
                "2",
                "--directory",
                folder,
            ]
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            subprocess.run([*command, "--configfile", config], cwd=ROOT, check=True, capture_output=True)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        print(
            f"{name}: {seconds:.0f} s of CPU, largest process so far {after.ru_maxrss / 1024:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    timings()
    alarms()
