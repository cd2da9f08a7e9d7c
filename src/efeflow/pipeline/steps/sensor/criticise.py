"""Test one world's models on its test trials, without labels, and try to revise them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from efeflow.model.categorical import Model
from efeflow.model.validation import Array
from efeflow.pipeline.model_store import load_digests, load_models
from efeflow.pipeline.revisions import Candidates
from efeflow.pipeline.seeds import read_seeds
from efeflow.pipeline.tables import write_table
from efeflow.settings.criticism import CriticismSettings
from efeflow.settings.sensor import SensorWorld
from efeflow.studies.detection import detection_table
from efeflow.studies.revision import decide, ledger_row
from efeflow.studies.sensor import criticism
from efeflow.studies.sensor.models import DECLARED, WORLD, learned_name, reliabilities_of, sensor_model
from efeflow.studies.sensor.revision import against, refit, report_scores
from efeflow.studies.sensor.strategies import read_each, seed_means
from efeflow.studies.sensor.world import Stream, Trials, draw_trials, scored_trials
from efeflow.studies.tidy import long_table, replicate_table


def run(
    models: Path,
    seeds: Path,
    alarms: Path,
    detection: Path,
    candidates: Path,
    ledger: Path,
    replicates: Path,
    length: int,
    settings: CriticismSettings,
    training_trials: int,
    learning_prior: float,
    world: SensorWorld,
    count_false_alarms: bool,
) -> None:
    """The test trials' states are used only to score the models after every decision has been made."""
    stored, numbers = load_models(models), read_seeds(seeds)
    test = scored_trials(stored[WORLD], numbers, length, world)

    times = {name: criticism.declared_alarms(stored[name], test.reports, settings.alpha) for name in DECLARED}
    estimates = np.array([reliabilities_of(stored[learned_name(seed)]) for seed in numbers])
    weight = training_trials + 2 * learning_prior
    times["learned"] = criticism.learned_alarms(
        estimates * weight,
        (1 - estimates) * weight,
        test.reports,
        settings.alpha,
        Stream.CRITICISM.of(numbers[0]),
    )
    table = _alarm_table("study", times, numbers)
    if count_false_alarms:
        shape, rng = (settings.matched_runs, length), Stream.MATCHED.of(numbers[0])
        times = criticism.matched_alarms(stored, *shape, training_trials, learning_prior, settings.alpha, rng)
        table = pd.concat([table, _alarm_table("matched", times, np.arange(settings.matched_runs))])
    write_table(table, alarms)
    write_table(detection_table(table), detection)

    decisions, adopted = _revise(
        stored, load_digests(models), Candidates(candidates), numbers, settings, world
    )
    write_table(decisions, ledger)
    write_table(_scores(adopted, numbers, test), replicates)


def _alarm_table(sample: str, times: Mapping[str, Array], runs: Array) -> pd.DataFrame:
    return long_table({"sample": [sample], "strategy": times, "run": runs}, alarm_at=list(times.values()))


def _revise(
    stored: Mapping[str, Model],
    digests: Mapping[str, str],
    candidates: Candidates,
    seeds: Array,
    settings: CriticismSettings,
    world: SensorWorld,
) -> tuple[pd.DataFrame, dict[str, list[Model]]]:
    """The ledger, and each strategy's model on each seed before and after the decision."""
    truth = reliabilities_of(stored[WORLD])
    rows = []
    adopted: dict[str, list[Model]] = {}
    for seed in tqdm(seeds, desc="revising", disable=None, delay=2):
        unlabelled = draw_trials([Stream.REFIT.of(seed)], settings.refit_trials, truth, world).reports[0]
        held_out = draw_trials([Stream.HELD_OUT.of(seed)], settings.held_out_trials, truth, world).reports[0]
        estimate = refit(unlabelled, settings.alpha)
        likelihoods = sensor_model(estimate.reliabilities).likelihoods
        for strategy, key in ({name: name for name in DECLARED} | {"learned": learned_name(seed)}).items():
            parent, fit = stored[key], against(stored[key], estimate)
            digest, child = candidates.propose(parent, likelihoods[: len(parent.likelihoods)])
            before, after = (report_scores(model, likelihoods, held_out) for model in (parent, child))
            decision = decide(before, after, settings.alpha, objection="" if fit.usable else fit.caveat)
            row = ledger_row(digests[key], digest, decision, strategy=strategy, seed=seed)
            rows.append(row | {"identified": fit.identified, "caveat": fit.caveat})
            adopted.setdefault(strategy, []).append(parent)
            adopted.setdefault(f"{strategy}_revised", []).append(child if decision.accepted else parent)
    return pd.DataFrame(rows), adopted


def _scores(adopted: Mapping[str, list[Model]], seeds: Array, test: Trials) -> pd.DataFrame:
    means = {name: seed_means(read_each(own, test.reports), test.states) for name, own in adopted.items()}
    return replicate_table(means, seeds)
