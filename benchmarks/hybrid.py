"""CPU time per decision of the hybrid strategies: in a batch of 300 runs, one run at a time, and live.

The first two are the best of three tries.

OPENBLAS_NUM_THREADS=1 python benchmarks/hybrid.py
"""

import resource
import time

import numpy as np

from efeflow import HybridAgent
from efeflow.hybrid.simulation import simulate
from efeflow.hybrid.world import Batch, draw_batch
from efeflow.pipeline.config import load_config
from efeflow.settings.hybrid import Strategy


def microseconds(strategy: Strategy, batch: Batch) -> float:
    """Per decision, with the fit to the calibration log and without drawing the world."""
    started = time.process_time()
    decisions = simulate(strategy, batch).action.size
    return 1e6 * (time.process_time() - started) / decisions


def live_microseconds(batch: Batch) -> float:
    """Per act and learn of HybridAgent, explanation included."""
    log, features, outcomes, _ = batch.observations
    names = [f"x{d}" for d in range(features.shape[2])]
    table = {
        "user": np.indices(log.classes.shape)[0].ravel(),
        "class": log.classes.ravel(),
        "action": log.actions.ravel(),
        "outcome": np.where(log.outcomes < 0, np.nan, log.outcomes).ravel(),
        **{name: log.features[:, :, d].ravel() for d, name in enumerate(names)},
    }
    items, actions = batch.problem.items, batch.problem.actions
    agent = HybridAgent(
        table, range(items), dict.fromkeys(range(items, actions), range(batch.problem.answers)), names
    )
    started = time.process_time()
    for user, step in np.ndindex(features.shape[:2]):
        if step == 0:
            agent.next_user()
        choice = agent.act(features[user, step, :, 0])
        agent.learn(choice.ticket, outcomes[user, step, int(choice.action), 0])
    return 1e6 * (time.process_time() - started) / features[..., 0, 0].size


def main() -> None:
    settings = load_config({}).hybrid
    assert settings is not None
    runs = [(scenario, seed) for scenario in settings.scenarios.values() for seed in range(1000, 1030)]
    many, one = draw_batch(settings.world, runs), draw_batch(settings.world, runs[:1])
    print("strategy        batched (us)  alone (us)  ratio")
    for name in ("aif", "pomdp", "contrastive", "rl", "aif_learning", "paper_mix", "mix"):
        tries = [[microseconds(settings.strategies[name], batch) for batch in (many, one)] for _ in range(3)]
        batched, alone = np.min(tries, axis=0)
        print(f"{name:15} {batched:12.1f} {alone:11.0f} {alone / batched:6.0f}")
    print(f"HybridAgent: {live_microseconds(one):.0f} us a step")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
