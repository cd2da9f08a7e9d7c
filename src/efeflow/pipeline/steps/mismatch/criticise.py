"""Watch the agent's forecasts on sampled trials in each world, and try to revise its reliability."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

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

    matched = range(first_seed, first_seed + settings.matched_runs)
    samples = {
        "study": (worlds, numbers, mismatch.WATCHED),
        "matched": ({mismatch.reliability_of(agent): agent}, matched, mismatch.MATCHED),
    }
    parts, step = [], max(1, _BLOCK // length)
    for sample, (where, runs, pair) in samples.items():
        for start in range(0, len(runs), step):
            block = runs[start : start + step]
            times = _alarm_times(agent, where, policy, draw_uniforms(block, length, pair), settings.alpha)
            axes = {"sample": [sample], "reliability": where, "watching": mismatch.TESTS, "run": block}
            parts.append(long_table(axes, alarm_at=times))
    table = pd.concat(parts)
    write_table(table, alarms)
    summary = detection_table(table)
    blind = summary["watching"] == "outcomes"
    write_table(summary.assign(caveat=np.where(blind, mismatch.WITHOUT_LABELS, "")), detection)

    parent, folder = load_digests(models)[mismatch.AGENT], Candidates(candidates)
    fitting = draw_uniforms(numbers, settings.refit_trials, mismatch.REFIT)
    judging = draw_uniforms(numbers, settings.held_out_trials, mismatch.HELD_OUT)
    rows = []
    for reliability, world in worlds.items():
        estimates = mismatch.refit_reliability(play(world, policy, fitting))
        held_out = play(world, policy, judging)
        parent_scores, before = mismatch.context_scores(agent, held_out), _log_loss(world, agent, precision)
        for k, seed in enumerate(numbers):
            digest, child = folder.propose(agent, sensing_likelihood(estimates[k]))
            child_scores = mismatch.context_scores(child, Trials(*(x[k] for x in held_out)))
            decision = decide(parent_scores[k], child_scores, settings.alpha)
            after = _log_loss(world, child, precision) if decision.accepted else before
            row = ledger_row(parent, digest, decision, reliability=reliability, seed=seed)
            rows.append(row | {"estimate": estimates[k], "log_loss_before": before, "log_loss_after": after})
    write_table(pd.DataFrame(rows), ledger)


def _alarm_times(
    agent: Model, worlds: Mapping[float, Model], policy: Array, uniforms: Array, alpha: float
) -> list[list[Array]]:
    played = (play(world, policy, uniforms) for world in worlds.values())
    return [[test(agent, trials, alpha) for test in mismatch.TESTS.values()] for trials in played]


def _log_loss(world: Model, agent: Model, precision: float) -> float:
    return expected_scores(world, agent, precision)["sampled_efe"]["log_loss"]
