"""Watch the agent's forecasts on sampled trials in each world, and try to revise its reliability."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from efeflow.model.categorical import Model
from efeflow.model.validation import Array
from efeflow.pipeline.model_store import load_digests, load_models
from efeflow.pipeline.revisions import Candidates
from efeflow.pipeline.seeds import write_seeds
from efeflow.pipeline.tables import write_table
from efeflow.settings.criticism import CriticismSettings
from efeflow.studies import mismatch
from efeflow.studies.action import Trials, draw_uniforms, expected_scores, play, policies, sensing_likelihood
from efeflow.studies.detection import detection_table
from efeflow.studies.revision import decide, ledger_row
from efeflow.studies.tidy import long_table

_BLOCK = 500_000  # trials tested at a time


def run(
    models: Path,
    seeds: Path,
    alarms: Path,
    detection: Path,
    candidates: Path,
    ledger: Path,
    first_seed: int,
    count: int,
    length: int,
    precision: float,
    settings: CriticismSettings,
) -> None:
    """The agent acts by its own policy throughout; every world gets the same uniforms."""
    numbers, stored = write_seeds(first_seed, count, seeds), load_models(models)
    agent, worlds = stored[mismatch.AGENT], mismatch.worlds_of(stored)
    policy = policies(agent, precision)["sampled_efe"]

    def watch(sample: str, where: Mapping[float, Model], runs: range, pair: int) -> Iterator[pd.DataFrame]:
        step = max(1, _BLOCK // length)
        for block in (runs[start : start + step] for start in range(0, len(runs), step)):
            uniforms = draw_uniforms(block, length, pair)
            played = (play(world, policy, uniforms) for world in where.values())
            times = [[test(agent, x, settings.alpha) for test in mismatch.TESTS.values()] for x in played]
            axes = {"sample": [sample], "reliability": where, "watching": mismatch.TESTS, "run": block}
            yield long_table(axes, alarm_at=times)

    matched = {mismatch.reliability_of(agent): agent}, range(first_seed, first_seed + settings.matched_runs)
    table = pd.concat(
        [*watch("study", worlds, numbers, mismatch.WATCHED), *watch("matched", *matched, mismatch.MATCHED)]
    )
    write_table(table, alarms)
    summary = detection_table(table)
    blind = summary["watching"] == "outcomes"
    write_table(summary.assign(caveat=np.where(blind, mismatch.WITHOUT_LABELS, "")), detection)

    parent = load_digests(models)[mismatch.AGENT]
    rows = _revise(agent, parent, worlds, Candidates(candidates), numbers, policy, precision, settings)
    write_table(pd.DataFrame(rows), ledger)


def _revise(
    agent: Model,
    parent: str,
    worlds: Mapping[float, Model],
    candidates: Candidates,
    seeds: range,
    policy: Array,
    precision: float,
    settings: CriticismSettings,
) -> Iterator[dict[str, Any]]:
    """The ledger's rows, each with the exact log loss of the agent before and after the decision."""

    @cache
    def candidate(estimate: float) -> tuple[str, Model]:
        return candidates.propose(agent, sensing_likelihood(estimate))

    @cache
    def log_loss(world: Model, model: Model) -> float:
        return expected_scores(world, model, precision)["sampled_efe"]["log_loss"]

    fitting = draw_uniforms(seeds, settings.refit_trials, mismatch.REFIT)
    judging = draw_uniforms(seeds, settings.held_out_trials, mismatch.HELD_OUT)
    for reliability, world in tqdm(worlds.items(), desc="revising", disable=None, delay=2):
        estimates = mismatch.refit_reliability(play(world, policy, fitting))
        held_out = play(world, policy, judging)
        parent_scores = mismatch.context_scores(agent, held_out)
        for k, seed in enumerate(seeds):
            digest, child = candidate(estimates[k])
            child_scores = mismatch.context_scores(child, Trials(*(x[k] for x in held_out)))
            decision = decide(parent_scores[k], child_scores, settings.alpha)
            yield ledger_row(parent, digest, decision, reliability=reliability, seed=seed) | {
                "estimate": estimates[k],
                "log_loss_before": log_loss(world, agent),
                "log_loss_after": log_loss(world, child if decision.accepted else agent),
            }
