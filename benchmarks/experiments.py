"""Alarms and running times of the experiments study: `python benchmarks/experiments.py`."""

import tempfile
from pathlib import Path

import pandas as pd
from running import ROOT, run_workflow

from efeflow.model.files import read_model
from efeflow.settings.agent import AgentSettings
from efeflow.studies.detection import detection_table
from efeflow.studies.experiments.runs import Protocol, run_cell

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
        entries = {"tmaze": None, "gridworld": None, "mine": {"model": str(GRID), **size}}
        with tempfile.TemporaryDirectory() as folder:
            cost = run_workflow("experiments", {"experiments": entries}, Path(folder), cores=2)
        print(f"{name}: {cost}", flush=True)


if __name__ == "__main__":
    timings()
    alarms()
