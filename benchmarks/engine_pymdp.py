"""pymdp at its best, for engine.py: each way of doing a workload, jitted, with its inputs already in JAX."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from pymdp import control, inference, learning, maths
from pymdp.agent import Agent
from pymdp.envs import PymdpEnv, rollout
from pymdp.planning.si import si_policy_search
from scipy.special import logsumexp

from efeflow import AgentSettings, Model


def use(dtype: str) -> None:
    jax.config.update("jax_enable_x64", dtype == "float64")
    maths.MINVAL = jnp.finfo(float).eps  # pymdp fixes its clipping by the dtype in force when it is imported


def on_device(arrays: Any) -> list[jax.Array]:
    return jax.block_until_ready([jnp.asarray(array) for array in arrays])


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    jitted = jax.jit(function)
    return lambda *arguments: jax.block_until_ready(jitted(*arguments))


def as_efe(model: Model, horizon: int, negative: jax.Array) -> np.ndarray:
    """pymdp negates G and leaves C unnormalised."""
    return horizon * sum(map(logsumexp, model.preferences)) - np.asarray(negative)


def _tensors(model: Model) -> list[list[jax.Array]]:
    return [on_device(x) for x in (model.likelihoods, model.transitions, model.preferences, model.priors)]


def _dependencies(model: Model) -> dict[str, Any]:
    return {name: list(map(list, getattr(model, name))) for name in ("A_dependencies", "B_dependencies")}


def _policies(model: Model, horizon: int) -> jax.Array:
    return control.construct_policies(model.num_states, model.num_controls, horizon).astype(jnp.int32)


def functional_planner(model: Model, horizon: int, batch: int) -> Callable[..., Any]:
    A, B, C, _ = _tensors(model)
    policies = _policies(model, horizon)
    habits = jnp.ones(len(policies))

    def plan(beliefs: Any, A: Any, B: Any) -> Any:
        return control.update_posterior_policies(
            policies, beliefs, A, B, C, habits, None, None, **_dependencies(model)
        )[1]

    batched = compiled(jax.vmap(plan, in_axes=(0, None, None)))
    return lambda beliefs: batched(beliefs, A, B)


def agent_planner(model: Model, horizon: int, batch: int) -> Callable[..., Any]:
    agent = Agent(*_tensors(model), policy_len=horizon, batch_size=batch, **_dependencies(model))
    plan = compiled(lambda agent, beliefs: agent.infer_policies([q[:, None] for q in beliefs])[1])
    return lambda beliefs: plan(agent, beliefs)


def scanned_loop(model: Model, settings: AgentSettings, world: Model) -> Callable[..., Any]:
    """A scan over the functional API, on uniforms ``[runs, steps, (state, outcome, action)]``."""
    A, B, C, D = _tensors(model)
    (true_A,), (true_B,), _, (true_D,) = _tensors(world)
    policies = _policies(model, settings.horizon)
    habits = jnp.ones(len(policies))
    counts = {"A": None, "B": None} | {
        name: [settings.concentration * {"A": A, "B": B}[name][0]] for name in settings.learn
    }

    def draw(p: Any, uniform: Any) -> Any:
        return (jnp.cumsum(p)[:-1] <= uniform).sum()

    def step(carry: Any, uniforms: Any) -> Any:
        chances, prior, before, action, counts = carry
        state = draw(chances, uniforms[0])
        seen = draw(true_A[:, state], uniforms[1])
        pA, pB, own_A, own_B = counts["A"], counts["B"], A, B
        if pA:
            own_A = [pA[0] / pA[0].sum(axis=0)]
        outcome = [jax.nn.one_hot(seen, model.n_outcomes)[None]]
        history = inference.update_posterior_states(
            own_A, B, outcome, None, prior, A_dependencies=[[0]], method="exact"
        )
        if pA:
            pA, own_A = learning.update_obs_likelihood_dirichlet(
                pA,
                own_A,
                outcome,
                history,
                A_dependencies=[[0]],
                categorical_obs=True,
                num_obs=list(model.num_obs),
                lr=1.0,
            )
        if pB:
            pair = [history[0], before[None]]
            counted, mean = learning.update_state_transition_dirichlet_f(
                pB[0], jax.nn.one_hot(action, model.n_actions)[None], pair
            )
            pB, own_B = [counted], [mean]
        beliefs = [history[0][-1]]
        posterior, _ = control.update_posterior_policies(
            policies, beliefs, own_A, own_B, C, habits, pA, pB, [[0]], [[0]], settings.precision,
            use_param_info_gain=bool(settings.learn),
        )  # fmt: skip
        action = draw(posterior.reshape(model.n_actions, -1).sum(axis=1), uniforms[2])
        prior = control.compute_expected_state(beliefs, own_B, action[None])
        carry = true_B[:, state, action], prior, beliefs[0], action, {"A": pA, "B": pB}
        return carry, (action, seen, beliefs)

    start = true_D, D, jnp.zeros_like(D[0]), jnp.zeros((), int), counts
    return compiled(jax.vmap(lambda uniforms: jax.lax.scan(step, start, uniforms)[1]))


def rollout_loop(model: Model, settings: AgentSettings, runs: int, steps: int) -> Callable[..., Any]:
    A, B, C, D = _tensors(model)
    agent = Agent(
        A,
        B,
        C,
        D,
        policies=_policies(model, settings.horizon),
        policy_len=settings.horizon,
        batch_size=runs,
        gamma=settings.precision,
        action_selection="stochastic",
        inference_algo="exact",
    )
    world = PymdpEnv(A, B, D)
    run = compiled(lambda agent, key: rollout(agent, world, steps - 1, key)[1]["action"])
    return lambda seed: run(agent, jax.random.PRNGKey(seed))


def sophisticated_posterior(model: Model, settings: AgentSettings) -> np.ndarray:
    """The first action's distribution after pymdp's tree search from D, with nothing pruned."""
    search = si_policy_search(
        horizon=settings.horizon,
        max_nodes=1000,
        policy_prune_threshold=0,
        observation_prune_threshold=0,
        entropy_stop_threshold=-1,
        gamma=settings.precision,
    )
    agent = Agent(*_tensors(model))
    return np.asarray(search(agent, [d[:, None] for d in agent.D])[0][0])
