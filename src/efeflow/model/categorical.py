"""The categorical generative model: validated once, then never changed."""

from collections.abc import Sequence
from functools import cached_property, reduce
from math import prod
from typing import Any

import numpy as np

from efeflow.errors import InputError
from efeflow.model.limits import MAX_ENTRIES, MAX_STATES, check_size
from efeflow.model.validation import Array, as_count, as_distribution, as_finite, as_numbers, is_list

Dependencies = tuple[tuple[int, ...], ...]


class Model:
    """A partially observed Markov decision process over categorical factors and modalities.

    Each of A, B, C and D is one array, or a list with an array per modality or factor, as in pymdp.

    Args:
        A: likelihoods ``A[m][o, *states in A_dependencies[m]]``.
        B: transitions ``B[f][next, *states in B_dependencies[f], control]``. Without the last axis the
            factor cannot be controlled. Default: states never change.
        C: finite log-preferences ``C[m][o]``, or ``C[m][t, o]`` for step ``t`` of a plan. Default: zeros.
        D: initial priors ``D[f][s]``. Default: uniform.
        E: habits, a distribution over joint actions or over the policies of one horizon.
        A_dependencies: the factors that each modality depends on. Default: all.
        B_dependencies: the factors that each factor's next state depends on. Default: itself.
        name: a label for files and figures.

    ``likelihoods``, ``transitions``, ``preferences`` and ``priors`` hold read-only float64 copies of the
    lists. ``A``, ``B``, ``C`` and ``D`` are the joint arrays, C-ordered over modalities, factors and
    controls, and built on first use.
    """

    def __init__(
        self,
        A: Any,
        B: Any = None,
        C: Any = None,
        D: Any = None,
        E: Any = None,
        *,
        A_dependencies: Sequence[Sequence[int]] | None = None,
        B_dependencies: Sequence[Sequence[int]] | None = None,
        name: str = "",
    ) -> None:
        self.name = name
        listed = is_list(A) and len(A) > 0
        listed = listed and (A_dependencies is not None or as_numbers(A[0], "A[0]").ndim >= 2)
        likelihoods = {n: as_distribution(a, n) for n, a in _named(A, "A", listed).items()}
        listed = listed or likelihoods["A"].ndim > 2
        self.likelihoods = _frozen(*likelihoods.values())
        self.num_obs = tuple(len(a) for a in self.likelihoods)

        transitions = (
            None if B is None else {n: as_distribution(b, n) for n, b in _named(B, "B", listed).items()}
        )
        priors = None if D is None else {n: as_distribution(d, n) for n, d in _named(D, "D", listed).items()}
        self.num_states = _factor_sizes(likelihoods, transitions or priors, A_dependencies)
        self.n_states = prod(self.num_states)
        check_size(self.n_states, MAX_STATES, "joint states", "use fewer or smaller state factors")

        factors = range(len(self.num_states))
        self.A_dependencies = _dependencies(
            A_dependencies, [tuple(factors)] * len(likelihoods), len(factors), "A_dependencies"
        )
        self.B_dependencies = _dependencies(
            B_dependencies, [(f,) for f in factors], len(factors), "B_dependencies"
        )
        for (label, a), parents in zip(likelihoods.items(), self.A_dependencies, strict=True):
            _check_shape(a, label, (len(a), *self._sizes(parents)), "outcomes, then the states it depends on")
        self.transitions = _frozen(*self._transitions(transitions))
        self.priors = _frozen(*self._priors(priors))
        self.preferences = _frozen(*self._preferences(None if C is None else _named(C, "C", listed)))
        self.num_controls = tuple(b.shape[-1] for b in self.transitions)
        self.n_outcomes = prod(self.num_obs)
        self.n_actions = prod(self.num_controls)
        self.E = None if E is None else _frozen(self._habits(E))[0]

    def _sizes(self, factors: Sequence[int]) -> tuple[int, ...]:
        return tuple(self.num_states[f] for f in factors)

    def _transitions(self, given: dict[str, Array] | None) -> list[Array]:
        if given is None:
            if any(parents != (f,) for f, parents in enumerate(self.B_dependencies)):
                raise InputError("B_dependencies is given, but B is not")
            check_size(max(self.num_states) ** 2, MAX_ENTRIES, "entries in B", "split the largest factor")
            return [np.eye(size)[..., None] for size in self.num_states]
        transitions = []
        for (label, b), parents in zip(given.items(), self.B_dependencies, strict=True):
            states = (len(b), *self._sizes(parents))
            if b.shape == states:
                b = b[..., None]
            _check_shape(b, label, (*states, b.shape[-1]), "next state, the states it depends on, control")
            transitions.append(b)
        return transitions

    def _priors(self, given: dict[str, Array] | None) -> list[Array]:
        if given is None:
            return [np.full(size, 1 / size) for size in self.num_states]
        if len(given) != len(self.num_states):
            raise InputError(f"D has {len(given)} factors, but B has {len(self.num_states)}")
        for (label, d), size in zip(given.items(), self.num_states, strict=True):
            _check_shape(d, label, (size,), "states")
        return list(given.values())

    def _preferences(self, given: dict[str, Any] | None) -> list[Array]:
        if given is None:
            return [np.zeros(size) for size in self.num_obs]
        if len(given) != len(self.num_obs):
            raise InputError(f"C has {len(given)} modalities, but A has {len(self.num_obs)}")
        preferences = []
        for (label, values), size in zip(given.items(), self.num_obs, strict=True):
            c = as_finite(values, label)
            _check_shape(
                c, label, (len(c), size) if c.ndim > 1 else (size,), "outcomes, or steps then outcomes"
            )
            preferences.append(c[0] if c.shape == (1, size) else c)
        if len(steps := {len(c) for c in preferences if c.ndim == 2}) > 1:
            raise InputError(f"the time-varying parts of C disagree on the number of steps: {sorted(steps)}")
        return preferences

    def _habits(self, values: Any) -> Array:
        habits = as_distribution(values, "E")
        if habits.shape not in [(self.n_actions**horizon,) for horizon in range(1, 32)]:
            raise InputError(
                f"E has shape {list(habits.shape)}, but needs an entry for each of the {self.n_actions} "
                f"actions, or for each of the {self.n_actions}^horizon policies"
            )
        return habits

    @cached_property
    def A(self) -> Array:
        """The joint likelihood ``[o, s]``."""
        self._check_joint("A", self.n_outcomes * self.n_states, "likelihoods")
        return _frozen(self.join(self.likelihoods, self.A_dependencies, 1))[0]

    @cached_property
    def B(self) -> Array:
        """The joint transition ``[s_next, s, a]``."""
        self._check_joint("B", self.n_states**2 * self.n_actions, "transitions")
        return _frozen(self.join(self.moves, self.B_dependencies, 2).transpose(0, 2, 1))[0]

    @cached_property
    def C(self) -> Array:
        """The joint log-preferences ``[o]``, or ``[t, o]`` if they vary: the sum over modalities."""
        self._check_joint("C", self.n_outcomes * (self.preference_steps or 1), "preferences")
        joint = self.preferences[0]
        for c in self.preferences[1:]:
            joint = joint[..., :, None] + c[..., None, :]
            joint = joint.reshape(*joint.shape[:-2], -1)
        return _frozen(joint)[0]

    @cached_property
    def D(self) -> Array:
        """The joint initial prior ``[s]``."""
        return _frozen(reduce(np.kron, self.priors))[0]

    @property
    def learnable(self) -> dict[str, tuple[Array, ...]]:
        """The tensors that are distributions, by name."""
        return {"A": self.likelihoods, "B": self.transitions, "D": self.priors}

    @property
    def moves(self) -> list[Array]:
        """The transitions with the parents last, as in a likelihood: ``[next, control, *states]``."""
        return [np.moveaxis(b, -1, 1) for b in self.transitions]

    @cached_property
    def preference_steps(self) -> int | None:
        """The number of steps that time-varying preferences cover; None if they are constant."""
        return next((len(c) for c in self.preferences if c.ndim == 2), None)

    @staticmethod
    def _check_joint(name: str, entries: int, parts: str) -> None:
        check_size(entries, MAX_ENTRIES, f"entries in the joint {name}", f"use model.{parts} instead")

    def over_states(self, table: Array, factors: Sequence[int]) -> Array:
        """Spread ``table[..., *states of factors]`` over the joint states: ``[..., s]``."""
        lead = table.shape[: table.ndim - len(factors)]
        ordered = table.transpose(*range(len(lead)), *(len(lead) + factors.index(f) for f in sorted(factors)))
        spread = ordered.reshape(*lead, *(n if f in factors else 1 for f, n in enumerate(self.num_states)))
        if len(factors) < len(self.num_states):
            spread = np.broadcast_to(spread, (*lead, *self.num_states))
        return spread.reshape(*lead, self.n_states)

    def join(self, tables: Sequence[Array], dependencies: Dependencies, axes: int) -> Array:
        """The product of ``tables[k][..., *own, *states]``, with ``axes`` own axes: ``[..., *joint, s]``."""

        def outer(x: Array, y: Array) -> Array:
            lead, own = x.shape[: -axes - 1], [(x.shape[k], y.shape[k]) for k in range(-axes - 1, -1)]
            x = x.reshape(*lead, *(n for i, _ in own for n in (i, 1)), -1)
            y = y.reshape(*lead, *(n for _, j in own for n in (1, j)), -1)
            return (x * y).reshape(*lead, *(i * j for i, j in own), -1)

        return reduce(outer, map(self.over_states, tables, dependencies))

    def marginal(self, beliefs: Array, *factors: int) -> Array:
        """Sum joint ``beliefs[..., s]`` over all other factors: ``[..., *states of factors]``."""
        lead = beliefs.ndim - 1
        others = tuple(lead + f for f in range(len(self.num_states)) if f not in factors)
        kept = beliefs.reshape(*beliefs.shape[:-1], *self.num_states)
        kept = kept.sum(axis=others) if others else kept
        return kept.transpose(*range(lead), *(lead + sorted(factors).index(f) for f in factors))

    def controls(self, action: Any) -> Array:
        """The control of each factor under a joint ``action[...]``: ``[..., factors]``."""
        return np.stack(np.unravel_index(action, self.num_controls), axis=-1)

    def replace(self, **changes: Any) -> "Model":
        """A new, validated model with some of the constructor's arguments changed."""
        arguments: dict[str, Any] = {
            "A": self.likelihoods,
            "B": self.transitions,
            "C": self.preferences,
            "D": self.priors,
            "E": self.E,
            "A_dependencies": self.A_dependencies,
            "B_dependencies": self.B_dependencies,
            "name": self.name,
        }
        return Model(**(arguments | changes))

    def with_noise(self, observation: float = 0.0, transition: float = 0.0) -> "Model":
        """The model in which, with these probabilities, an outcome or a next state is drawn uniformly."""
        if not (0 <= observation <= 1 and 0 <= transition <= 1):
            raise InputError(f"noise must lie between 0 and 1, not {observation} and {transition}")
        if observation == transition == 0:
            return self
        return self.replace(
            A=[(1 - observation) * a + observation / len(a) for a in self.likelihoods],
            B=[(1 - transition) * b + transition / len(b) for b in self.transitions],
        )

    def __repr__(self) -> str:
        name = f"{self.name!r}, " if self.name else ""
        return f"Model({name}states={self.num_states}, outcomes={self.num_obs}, controls={self.num_controls})"


def _named(value: Any, name: str, listed: bool) -> dict[str, Any]:
    """Split an argument into its parts, keyed by the name that messages use for each.

    Nested lists can spell one array or a list of arrays. The form of A, ``listed``, says which.
    """
    if not is_list(value) or len(value) == 0 or as_numbers(value[0], f"{name}[0]").ndim == 0:
        return {name: value}
    if listed or (name != "A" and len(value) == 1 and hasattr(value[0], "ndim")):
        return {f"{name}[{k}]": part for k, part in enumerate(value)}
    return {name: value}


def _factor_sizes(
    likelihoods: dict[str, Array], per_factor: dict[str, Array] | None, A_dependencies: Any
) -> tuple[int, ...]:
    if per_factor:
        return tuple(len(part) for part in per_factor.values())
    if A_dependencies is not None:
        raise InputError("A_dependencies needs B or D, to give the size of each factor")
    label, first = next(iter(likelihoods.items()))
    if first.ndim < 2:
        raise InputError(
            f"{label} has shape {list(first.shape)}, but needs an axis of outcomes and one of states"
        )
    return first.shape[1:]


def _dependencies(given: Any, default: Sequence[tuple[int, ...]], factors: int, name: str) -> Dependencies:
    if given is None:
        return tuple(default)
    try:
        lists = tuple(tuple(as_count(f, f"a factor in {name}", least=0) for f in row) for row in given)
    except TypeError as error:
        raise InputError(f"{name} must be a list of lists of factor numbers") from error
    if len(lists) != len(default):
        raise InputError(f"{name} has {len(lists)} entries, but {name[0]} has {len(default)}")
    for k, row in enumerate(lists):
        if len(set(row)) != len(row) or any(f >= factors for f in row):
            raise InputError(f"{name}[{k}] is {list(row)}; it needs distinct factors from 0 to {factors - 1}")
    return lists


def _check_shape(array: Array, name: str, shape: tuple[int, ...], axes: str) -> None:
    if array.shape != shape:
        raise InputError(f"{name} has shape {list(array.shape)}, but needs {list(shape)} ({axes})")


def _frozen(*arrays: Array) -> tuple[Array, ...]:
    for array in arrays:
        array.flags.writeable = False
    return arrays
