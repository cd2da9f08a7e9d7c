"""Many runs of one agent, stepped together. Runs lie along the last axis of every array."""

from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from efeflow.inference.beliefs import ImpossibleEvidence
from efeflow.inference.counts import Counts, share, starting_point
from efeflow.inference.dynamics import OBJECTIVES, Dynamics
from efeflow.inference.learning import Learner
from efeflow.inference.maths import log, normalise
from efeflow.inference.operators import chosen
from efeflow.inference.planning import policy_costs, policy_order
from efeflow.inference.sizes import habit_steps, plan_size
from efeflow.inference.smoothing import smooth
from efeflow.inference.sophisticated import action_costs
from efeflow.model.categorical import Model
from efeflow.model.parts import Part, independent_parts
from efeflow.model.validation import Array
from efeflow.settings.agent import AgentSettings


class StepTerms(NamedTuple):
    """The expected free energy of one step: risk + ambiguity = -information_gain - utility, less novelty."""

    risk: Any
    ambiguity: Any
    information_gain: Any
    utility: Any
    novelty: Any


class Blueprint:
    """What all runs of an agent share: its model in independent parts, made ready for planning."""

    def __init__(
        self,
        model: Model,
        settings: AgentSettings,
        dtype: DTypeLike = np.float64,
        counts: Mapping[str, Any] | None = None,
    ) -> None:
        self.size = plan_size(model, settings)
        self.model, self.counts = starting_point(model, settings, counts)
        self.settings = settings
        self.dtype = np.dtype(dtype)
        self.parts = independent_parts(self.model)
        self.dynamics = [
            Dynamics.of(part.model, dtype, OBJECTIVES[settings.objective]) for part in self.parts
        ]
        steps = self.size.horizon if settings.planner == "open_loop" else 1
        self.orders = [policy_order(part, steps) for part in self.parts]
        self.log_habits = None
        if model.E is not None and settings.objective != "random":
            # A search has no fixed later actions, and actions past the habits' reach are equally likely.
            habits = model.E.reshape(model.n_actions ** min(steps, habit_steps(model)), -1).sum(axis=1)
            self.log_habits = log(habits).repeat(model.n_actions**steps // len(habits))[:, None].astype(dtype)

    def action_probabilities(self, G: Array) -> Array:
        """The first action's marginal ``[a, n]`` under q(policy) ∝ E exp(-γ G), or over the best policies."""
        habits = self.log_habits
        if self.settings.selection == "argmin":
            G = G if habits is None else np.where(np.isinf(habits), np.inf, G)
            best = G.min(axis=0)
            # Rounding must not decide between policies that are equally good.
            tied = best + 32 * np.finfo(G.dtype).eps * (self.size.horizon + np.abs(best)) >= G
            logits = np.where(tied, 0, -np.inf)
        else:
            logits = G.min(axis=0) - G
            logits *= self.settings.precision
        if habits is not None:
            logits += habits
            logits -= logits.max(axis=0)
        weights = np.exp(logits, out=logits).reshape(self.model.n_actions, -1, G.shape[1]).sum(axis=1)
        return normalise(weights, axis=0)


class _Filter:
    """Beliefs ``q[s, n]`` about one independent part, and what has been learned about it."""

    def __init__(self, part: Part, dynamics: Dynamics, blueprint: Blueprint, runs: int) -> None:
        self.part, self.model, self.runs, self.dtype = part, part.model, np.arange(runs), blueprint.dtype
        self.learner = Learner(
            part.model, share(blueprint.counts, part), blueprint.settings, runs, blueprint.dtype
        )
        self.dynamics = self.learner.revise(dynamics)
        self.tables = [table.astype(self.dtype) for table in self.model.likelihoods]
        self.filtered: list[Array] = []
        self.actions: list[Array] = []
        self.reset()

    def reset(self) -> None:
        if self.learner.D and self.filtered:
            self.learner.start(smooth(self.dynamics.transition, self.filtered, self.actions)[0].T)
        prior = self.learner.prior() if self.learner.D else np.tile(self.model.D, (len(self.runs), 1))
        self.q = np.ascontiguousarray(prior.T, dtype=self.dtype)
        self.filtered, self.actions = [], []

    @property
    def posterior(self) -> Array:
        return self.filtered[-1] if self.filtered else self.q

    def predictions(self) -> list[Array]:
        predicted = []
        for m, parents in enumerate(self.model.A_dependencies):
            q = self.model.marginal(self.q.T, *parents).reshape(len(self.runs), -1)
            if self.learner.A:
                table = self.learner.A[m].mean
                predicted.append((table.reshape(*table.shape[:2], -1) @ q[..., None])[..., 0].T)
            else:
                predicted.append(self.tables[m].reshape(len(self.tables[m]), -1) @ q.T)
        return predicted

    def condition(self, observations: Array) -> tuple[Array, list[Array]]:
        """The posterior, and each modality's evidence. An outcome without evidence is left unused."""
        q, evidences = self.q, []
        for m, (seen, parents) in enumerate(zip(observations, self.model.A_dependencies, strict=True)):
            rows = (
                self.learner.A[m].mean[self.runs, seen]
                if self.learner.A
                else self.tables[m].take(seen, axis=0)
            )
            joint = np.multiply(q, self.model.over_states(rows, parents).T, order="C")
            evidences.append(evidence := joint.sum(axis=0))
            q = (
                joint / evidence
                if evidence.all()
                else np.divide(joint, evidence, out=q.copy(), where=evidence > 0)
            )
        return q, evidences

    def accept(self, observations: Array, posterior: Array, evidences: list[Array]) -> None:
        learner = self.learner
        if learner.B and self.filtered:
            learner.move(self.dynamics, self.filtered[-1].T, self.actions[-1], self.q.T, posterior.T)
        if learner.A:
            learner.see(posterior.T, observations, [evidence > 0 for evidence in evidences])
        self.dynamics = learner.revise(self.dynamics)
        if not learner.D:
            self.filtered, self.actions = [], []
        self.filtered.append(posterior)
        self.q = posterior
        self.successors = self.dynamics.successors(posterior)

    def advance(self, actions: Array) -> Array:
        before, self.q = self.q, chosen(self.successors, actions)
        self.actions.append(actions)
        return np.array([*self.dynamics.terms(self.q), self.dynamics.novelty(before, actions, self.q)])


class Population:
    """``runs`` copies of an agent. A step is ``observe``, ``costs``, then ``advance``."""

    def __init__(self, blueprint: Blueprint, runs: int) -> None:
        self.blueprint, self.runs = blueprint, runs
        self.filters = [
            _Filter(part, dynamics, blueprint, runs)
            for part, dynamics in zip(blueprint.parts, blueprint.dynamics, strict=True)
        ]

    def _gather(self, kind: str, values: list[list[Array]]) -> list[Array]:
        """Put each part's values in the model's order of ``factors`` or ``modalities``."""
        places = [k for f in self.filters for k in getattr(f.part, kind)]
        found = dict(zip(places, (value for part in values for value in part), strict=False))
        return [found[k] for k in sorted(found)]

    def reset(self) -> None:
        """End the episode: learn D from it, and return to the prior. Counts are kept."""
        for f in self.filters:
            f.reset()

    def predictions(self) -> list[Array]:
        """The distribution ``[o, n]`` of each modality's next outcome."""
        return self._gather("modalities", [f.predictions() for f in self.filters])

    def marginals(self) -> list[Array]:
        """The beliefs ``[s, n]`` about each factor."""
        marginals = [[f.model.marginal(f.q.T, k).T for k in range(len(f.part.factors))] for f in self.filters]
        return self._gather("factors", marginals)

    def counts(self) -> Counts:
        """The Dirichlet counts ``[n, ...]`` of each learned tensor."""
        counts = [f.learner.counts() for f in self.filters]
        return {
            name: self._gather("modalities" if name == "A" else "factors", [part[name] for part in counts])
            for name in self.blueprint.settings.learn
        }

    def observe(self, observations: Array) -> Array:
        """Update beliefs and counts on ``observations[modalities, n]``, and return the surprise -ln p(o)."""
        seen = [observations[f.part.modalities] for f in self.filters]
        updates = [f.condition(own) for f, own in zip(self.filters, seen, strict=True)]
        surprise = -log(np.array([evidence for _, evidences in updates for evidence in evidences])).sum(
            axis=0
        )
        if self.blueprint.settings.impossible == "error" and surprise.max() == np.inf:
            raise ImpossibleEvidence(int(surprise.argmax()))
        for f, own, update in zip(self.filters, seen, updates, strict=True):
            f.accept(own, *update)
        return surprise

    def costs(self, threads: int = 1) -> Array:
        """G ``[policies, n]``; after a tree search, G of each first action."""
        settings, horizon = self.blueprint.settings, self.blueprint.size.horizon
        parts = []
        for f, order in zip(self.filters, self.blueprint.orders, strict=True):
            if settings.planner == "sophisticated":
                G = action_costs(f.dynamics, f.q, horizon, settings)
            else:
                G = policy_costs(f.dynamics, f.q, horizon, threads, f.successors)
            parts.append(G.take(order, axis=0))
        return reduce(np.add, parts)

    def advance(self, actions: Array) -> StepTerms:
        """Predict the states that follow ``actions[n]``, and return that step's terms."""
        return StepTerms(*reduce(np.add, (f.advance(f.part.actions[actions]) for f in self.filters)))
