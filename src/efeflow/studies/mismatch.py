"""Testing and refitting an agent whose assumed reliability is not its world's."""

from collections.abc import Mapping

from efeflow.inference.maths import log
from efeflow.model.categorical import Model
from efeflow.model.validation import Array
from efeflow.stats.scores import probability_of
from efeflow.stats.sequential import alarm_times, log_evidence
from efeflow.studies.action import CONTEXT, INSPECT, Trials, context_forecasts, joint

AGENT = "agent"
# Arguments for `draw_uniforms(pair=...)`, so that no trial serves two purposes.
WATCHED, REFIT, HELD_OUT, MATCHED = range(4)
WITHOUT_LABELS = "not identifiable without labels: one sensor's outcomes are alike at every reliability"


def reliability_of(model: Model) -> float:
    """The probability that an inspection shows the true context."""
    return float(model.A[1, 2])


def worlds_of(models: Mapping[str, Model]) -> dict[float, Model]:
    """The stored models other than the agent's, by their reliability."""
    return {reliability_of(model): model for name, model in models.items() if name != AGENT}


def context_alarms(agent: Model, trials: Trials, alpha: float) -> Array:
    """For each run, when the contexts revealed after each forecast refute the agent; NaN if never."""
    forecasts = context_forecasts(agent)[trials.action, trials.outcome]
    return alarm_times(log_evidence(forecasts, CONTEXT[trials.state], trials.action), alpha)


def outcome_alarms(agent: Model, trials: Trials, alpha: float) -> Array:
    """The same from the outcomes alone, which is all that the agent sees by itself."""
    predicted = joint(agent).sum(axis=1)[trials.action]
    return alarm_times(log_evidence(predicted, trials.outcome, trials.action), alpha)


TESTS = {"contexts": context_alarms, "outcomes": outcome_alarms}


def refit_reliability(trials: Trials) -> Array:
    """Each seed's posterior mean, from Beta(1, 1), given its inspections and their revealed contexts.

    It is kept to three decimals, well inside its standard error, so that seeds and worlds share model files.
    """
    inspected = trials.action == INSPECT
    hits = inspected & (trials.outcome - 1 == CONTEXT[trials.state])
    return ((hits.sum(axis=1) + 1) / (inspected.sum(axis=1) + 2)).round(3).clip(0.001, 0.999)


def context_scores(agent: Model, trials: Trials) -> Array:
    """ln of the probability that the agent gave to each revealed context."""
    forecasts = context_forecasts(agent)[trials.action, trials.outcome]
    return log(probability_of(forecasts, CONTEXT[trials.state]))
