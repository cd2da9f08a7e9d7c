"""CPU time and memory of each study from nothing, figures included, at one and ten times a size.

    python benchmarks/scaling.py [--cli] [--keep FOLDER] [CASE ...]

A case's name may be cut short: `hybrid` runs all that start so. `--cli` goes through `efeflow run`.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from running import SNAKEMAKE, run_workflow

from efeflow.pipeline.config import load_config
from efeflow.studies.sources.synthetic import generate_crowd

SHIPPED = load_config({}).hybrid
CLI = (str(Path(sys.executable).with_name("efeflow")), "run")


def hybrid(scenarios: tuple[str, ...] = ("low", "ext", "taste"), **settings: object) -> dict:
    """Three strategies in three scenarios."""
    return {
        "scenarios": dict.fromkeys(SHIPPED.scenarios.keys() - scenarios),
        "strategies": dict.fromkeys(SHIPPED.strategies.keys() - {"aif", "mix", "oracle"}),
        "worlds": None,
        "ratings": None,
        **settings,
    }


def ratings(users: int, folder: Path) -> dict:
    """Each user has rated about 40 of 200 items, by five dimensions of taste."""
    rng = np.random.default_rng(0)
    liking = rng.normal(size=(users, 5)) @ rng.normal(size=(5, 200)) / 3 + rng.normal(size=(users, 200)) / 2
    user, item = np.nonzero(rng.random(liking.shape) < 0.2)
    table = pd.DataFrame({"user": user, "item": item, "rating": (3 + liking[user, item]).round().clip(1, 5)})
    table.to_csv(folder / "ratings.csv", index=False)
    return hybrid(scenarios=(), ratings={"example": {"file": "ratings.csv", "splits": 3}})


def crowd(items: int, folder: Path) -> dict:
    """Five reports on each item, and a gold label for a tenth."""
    reports, truth, _ = generate_crowd(items, items // 20, 4, 5, misleading=0.1)
    reports.to_csv(folder / "reports.csv", index=False)
    truth.sample(frac=0.1, random_state=0).to_csv(folder / "truth.csv", index=False)
    return {"example": {"reports": "reports.csv", "truth": "truth.csv"}}


# Each gives the study's section of the config, for a factor and a folder.
CASES: dict[str, Callable[[int, Path], dict]] = {
    "sensor_seeds": lambda factor, _: {"seeds": 30 * factor},
    "sensor_trials": lambda factor, _: {"trials": 400 * factor},
    "action_seeds": lambda factor, _: {"seeds": 30 * factor},
    "action_trials": lambda factor, _: {"trials": 200 * factor},
    "mismatch_seeds": lambda factor, _: {"seeds": 30 * factor},
    "mismatch_trials": lambda factor, _: {"trials": 200 * factor},
    "hybrid_seeds": lambda factor, _: hybrid(seeds=30 * factor),
    "hybrid_users": lambda factor, _: hybrid(world={"users": 60 * factor}),
    "hybrid_ratings": lambda factor, folder: ratings(900 * factor, folder),
    # Last, because a child process inherits the peak memory that generating a large table leaves.
    "sources_small": lambda factor, folder: crowd(560 * factor, folder),
    "sources_large": lambda factor, folder: crowd(20_000 * factor, folder),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", default=[""])
    parser.add_argument("--cli", action="store_true")
    parser.add_argument("--keep", type=Path, help="leave the results and each job's log in this new folder")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in (name for name in CASES if name.startswith(tuple(args.cases))):
            study, costs = name.partition("_")[0], []
            for factor in (1, 10):
                (folder := Path(args.keep or scratch, f"{name}_x{factor}").absolute()).mkdir(parents=True)
                config = {study: CASES[name](factor, folder)}
                costs.append(run_workflow(study, config, folder, launcher=CLI if args.cli else SNAKEMAKE))
            print(name, *costs, sep=" | ", flush=True)
