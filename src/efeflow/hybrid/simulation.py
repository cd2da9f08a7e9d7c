"""The closed loop of a strategy and a batch of pre-drawn worlds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from efeflow.hybrid.adaptive import AdaptiveEncoder
from efeflow.hybrid.encoders import StaticEncoder
from efeflow.hybrid.mixer import Decision, Mixer
from efeflow.hybrid.oracle import OracleEncoder
from efeflow.hybrid.protocol import NOTHING, Encoder, Feedback, Floats, Integers, Log, Problem, of_action
from efeflow.hybrid.world import Batch, Observations
from efeflow.inference.maths import entropy
from efeflow.settings.hybrid import Strategy


class Record(NamedTuple):
    """What a strategy did, each [user, step, run]."""

    action: Integers
    best_item: Integers  # the item that it would recommend, also when it asks
    likeliest_class: Integers
    confidence: Floats
    efe: Floats
    policy_entropy: Floats


def learned_encoder(problem: Problem, log: Log, strategy: Strategy) -> Encoder:
    """The strategy's encoder, fitted to the log."""
    if strategy.encoder == "static":
        return StaticEncoder(problem, log, strategy.static)
    return AdaptiveEncoder(problem, log, strategy.adaptive)


def decisions(strategy: Strategy, batch: Batch) -> Iterator[Decision]:
    """Every decision of the batch, user by user and step by step."""
    problem, log = batch.problem, batch.observations.log
    encoder = (
        OracleEncoder(batch.truth)
        if strategy.encoder == "oracle"
        else learned_encoder(problem, log, strategy)
    )
    return _serve(Mixer(problem, log, strategy, encoder, log.classes.shape[-1]), batch.observations)


def _serve(mixer: Mixer, world: Observations) -> Iterator[Decision]:
    problem = mixer.problem
    for features, outcomes, uniforms in zip(world.features, world.outcomes, world.uniforms, strict=True):
        mixer.begin_visit()
        waiting = []
        for step in range(problem.steps):
            decision = mixer.act(features[step], uniforms[step])
            yield decision
            outcome, is_item = of_action(outcomes[step], decision.action), decision.action < problem.items
            waiting.append(Feedback(step, decision.action, np.where(is_item, outcome, NOTHING)))
            if step >= problem.delay:
                mixer.learn(waiting[step - problem.delay])
            mixer.learn(Feedback(step, decision.action, np.where(is_item, NOTHING, outcome)))
        mixer.end_visit()


def simulate(strategy: Strategy, batch: Batch) -> Record:
    """Run the strategy through the batch."""
    rows = (
        (
            decision.action.astype(np.int16),
            decision.score[: batch.problem.items].argmin(axis=0).astype(np.int16),
            decision.classes.argmax(axis=0).astype(np.int8),
            decision.classes.max(axis=0),
            of_action(decision.score, decision.action),
            entropy(decision.probabilities, axis=0),
        )
        for decision in decisions(strategy, batch)
    )
    return Record(
        *(np.reshape(column, batch.observations.uniforms.shape) for column in zip(*rows, strict=True))
    )
