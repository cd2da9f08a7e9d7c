"""Run one strategy on a block of seeds. pandas is never imported: it would cost more than a short job."""

import logging
from pathlib import Path

import numpy as np
import pyarrow as pa

from efeflow.hybrid.scoring import Scores, score_runs
from efeflow.pipeline.tables import write_table
from efeflow.settings.hybrid import Scenario, Strategy, World
from efeflow.stats.calibration import calibration_bins

log = logging.getLogger(__name__)


def run(
    trials: Path,
    calibration: Path,
    label: str,
    strategy: Strategy,
    world: World,
    scenarios: dict[str, Scenario],
    block: str,
) -> None:
    """Write each visit's metrics, and each run's reliability bins for the likeliest class."""
    first, last = map(int, block.split("-"))
    log.info("%s: %d scenarios, seeds %s", label, len(scenarios), block)
    runs = list(score_runs(strategy, world, scenarios, range(first, last + 1)))
    visits = [{"user": np.arange(world.users), **scores.visits} for scores in runs]
    bins = [calibration_bins(scores.confidence, scores.correct)._asdict() for scores in runs]
    write_table(_labelled(label, runs, visits), trials)
    write_table(_labelled(label, runs, bins), calibration)


def _labelled(label: str, runs: list[Scores], parts: list[dict[str, np.ndarray]]) -> pa.Table:
    """The runs' rows in one table, with the strategy, scenario and seed in front."""
    lengths = [len(next(iter(part.values()))) for part in parts]
    return pa.table(
        {
            "strategy": [label] * sum(lengths),
            "scenario": np.repeat([scores.scenario for scores in runs], lengths),
            "seed": np.repeat([scores.seed for scores in runs], lengths),
            **{column: np.concatenate([part[column] for part in parts]) for column in parts[0]},
        }
    )
