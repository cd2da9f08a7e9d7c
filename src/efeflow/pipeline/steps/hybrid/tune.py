"""Tune one strategy on the tuning seeds, and gather the results as a config file."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from efeflow.hybrid.scoring import score_runs
from efeflow.hybrid.tuning import coordinate_search, nested, with_values
from efeflow.pipeline.tables import write_table
from efeflow.settings.hybrid import Scenario, Strategy, World

log = logging.getLogger(__name__)


def search(
    history: Path,
    best: Path,
    strategy: Strategy,
    world: World,
    scenarios: dict[str, Scenario],
    seeds: list[int],
    grids: dict[str, list[float | str]],
    budget: int,
    members: tuple[Path, ...] = (),
) -> None:
    """A mixture takes its agents' settings from its tuned `members`, and its encoder's from the first."""
    inherited: dict[str, Any] = {}
    for member in reversed(members):
        values = json.loads(member.read_text())
        inherited |= {p: v for p, v in values.items() if p.startswith(("agents.", "static.", "adaptive."))}

    def utilities(values: dict[str, Any]) -> np.ndarray:
        by_seed = dict.fromkeys(seeds, 0.0)
        for scores in score_runs(with_values(strategy, inherited | values), world, scenarios, seeds):
            by_seed[scores.seed] += scores.visits["utility"].mean() / len(scenarios)
        log.info("%s: %.4f at %s", best.stem, np.mean(list(by_seed.values())), list(values.values()))
        return np.array(list(by_seed.values()))

    tried = coordinate_search(utilities, grids, budget)
    write_table(
        pd.DataFrame([{**t.values, "utility": t.utility, "accepted": t.accepted} for t in tried]), history
    )
    best.write_text(json.dumps(inherited | [t for t in tried if t.accepted][-1].values, indent=2))


def gather(results: list[Path], config: Path) -> None:
    """A file for --configfile that applies every tuned setting."""
    strategies = {result.stem: nested(json.loads(result.read_text())) for result in results}
    config.write_text(json.dumps({"hybrid": {"strategies": strategies}}, indent=2))
