"""``efeflow check MODEL``: print what was read from a model file, or what is wrong with it."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from efeflow.errors import InputError
from efeflow.inference.sizes import habit_steps, plan_size, planning_horizon
from efeflow.model.categorical import Model
from efeflow.model.files import inspect_model
from efeflow.model.gnn.literals import describe_shape
from efeflow.model.gnn.reader import Reading
from efeflow.model.limits import MAX_HORIZON
from efeflow.settings.agent import AgentSettings

_HORIZONS = range(1, 7)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a GNN (.md) or .npz file")
    parser.add_argument(
        "--horizon", type=int, help="size up this planning horizon only; fail if it is too long"
    )


def run(args: Namespace) -> int:
    reading = inspect_model(args.model)
    title = f"{args.model}: {reading.model.name or 'a valid model'}"
    sys.stdout.write("\n".join([title, *_describe(reading), *_plans(reading.model, args.horizon), ""]))
    return 0


def _describe(reading: Reading) -> Iterator[str]:
    model, modalities, factors, remarks = reading

    def states(parents: Sequence[int]) -> str:
        return "".join(f", {factors[f] if len(factors) > 1 else 'state'}" for f in parents)

    def line(letter: str, part: str, shape: tuple[int, ...], axes: str) -> str:
        return f"  {f'{letter} {part}':<12} {describe_shape(shape):<14} [{axes}]"

    sizes = {"states": model.num_states, "outcomes": model.num_obs, "actions": model.num_controls}
    totals = model.n_states, model.n_outcomes, model.n_actions
    for (label, parts), total in zip(sizes.items(), totals, strict=True):
        yield f"  {label:<12} {total:,}" + (f" = {describe_shape(parts)}" if len(parts) > 1 else "")
    yield "\nTensors, as read"
    for name, a, parents in zip(modalities, model.likelihoods, model.A_dependencies, strict=True):
        yield line("A", name, a.shape, f"outcome{states(parents)}")
    for name, b, parents in zip(factors, model.transitions, model.B_dependencies, strict=True):
        yield line("B", name, b.shape, f"next state{states(parents).replace(', ', ', previous ')}, action")
    for name, c in zip(modalities, model.preferences, strict=True):
        yield line("C", name, c.shape, "step, " * (c.ndim - 1) + "outcome") + (
            "" if c.any() else ", all zero"
        )
    for name, d in zip(factors, model.priors, strict=True):
        yield line("D", name, d.shape, "state")
    if model.E is not None:
        yield line("E", "", model.E.shape, "action" if habit_steps(model) == 1 else "policy")
    yield from (f"  Note: {remark}" for remark in remarks)


def _plans(model: Model, asked: int | None) -> Iterator[str]:
    if asked is not None and not 1 <= asked <= MAX_HORIZON:
        raise InputError(f"the horizon must be from 1 to {MAX_HORIZON}")
    if model.n_actions == 1:
        yield "\nThere is one action, and so one policy: an agent of this model only tracks the state."
    yield f"\nOne decision of one agent\n  {'horizon':<12} {'policies':<14} memory"
    default = planning_horizon(model, AgentSettings())
    usual = sorted({default, *_HORIZONS}) if model.n_actions > 1 else [default]
    for horizon in [asked] if asked else usual:
        label = f"{horizon}{' (default)' * (horizon == default)}"
        try:
            size = plan_size(model, AgentSettings(horizon=horizon))
        except InputError as error:
            if asked:
                raise
            yield f"  {label:<12} {error}"
        else:
            memory = f"{size.bytes / 1e6:,.1f} MB" if size.bytes >= 1e6 else f"{size.bytes / 1e3:.1f} kB"
            yield f"  {label:<12} {size.policies:<14,} {memory}"
