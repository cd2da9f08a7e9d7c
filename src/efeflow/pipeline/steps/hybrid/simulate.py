"""Run one strategy on a block of seeds."""

import logging
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from efeflow.hybrid.scoring import Scores, score_runs
from efeflow.pipeline.reuse import Earlier
from efeflow.pipeline.tables import read_arrow, write_table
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
    earlier: Earlier | None = None,
) -> None:
    """Write each visit's metrics, and each run's reliability bins for the likeliest class.

    No run depends on its batch, so if only `scenarios` has changed, those that are as they were are kept.
    """
    first, last = map(int, block.split("-"))
    parts: dict[str, list[pa.Table]] = {"trials": [], "calibration": []}
    new = scenarios
    if earlier and earlier.changed.keys() == {"scenarios"}:
        before = {name: Scenario(**written) for name, written in earlier.changed["scenarios"].items()}
        new = {name: scenario for name, scenario in scenarios.items() if scenario != before.get(name)}
        for kind, tables in parts.items():
            table = read_arrow(earlier.outputs[kind])
            tables += [table.filter(pc.field("scenario") == name) for name in scenarios.keys() - new.keys()]
    log.info("%s, seeds %s: simulating %s", label, block, ", ".join(new) or "nothing")
    if new:
        runs = list(score_runs(strategy, world, new, range(first, last + 1)))
        visits = [{"user": np.arange(world.users), **scores.visits} for scores in runs]
        bins = [calibration_bins(scores.confidence, scores.correct)._asdict() for scores in runs]
        parts["trials"].append(_labelled(label, runs, visits))
        parts["calibration"].append(_labelled(label, runs, bins))
    for tables, path in zip(parts.values(), (trials, calibration), strict=True):
        table = pa.concat_tables(tables)
        write_table(table.take(pc.sort_indices(pc.index_in(table["scenario"], pa.array(scenarios)))), path)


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
