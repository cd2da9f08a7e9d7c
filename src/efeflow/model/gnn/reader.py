"""Read a GNN document as a Model, or say on which line and in which tensor it goes wrong."""

import re
from functools import reduce
from math import prod
from typing import NamedTuple

import numpy as np

from efeflow.errors import InputError
from efeflow.model.categorical import Model
from efeflow.model.gnn import axes
from efeflow.model.gnn.document import FORMAT_KEY, FORMAT_VERSION, Document, parse_document
from efeflow.model.gnn.factors import Factors
from efeflow.model.gnn.literals import describe_shape
from efeflow.model.gnn.tensors import MAX_DEFAULT_ENTRIES, Problems, Tensor, find_tensors
from efeflow.model.limits import MAX_STATES, check_size
from efeflow.model.validation import Array, as_distribution

MAX_FACTORS = 24
_ORDER_KEYS = ("b_tensor_order", "transition_tensor_order")
_ACTION = re.compile(r"(?:u|a|action)(?:_\w+|\d+)?")


class Reading(NamedTuple):
    """A model, the file's names for its parts, and remarks on how the file was understood."""

    model: Model
    modalities: list[str]
    factors: list[str]
    remarks: list[str]


def parse_gnn(text: str, source: str = "<text>") -> Model:
    """The model in a GNN document. ``source`` names the document in error messages."""
    return interpret_gnn(text, source).model


def interpret_gnn(text: str, source: str = "<text>") -> Reading:
    """The model in a GNN document, with an account of how it was read."""
    try:
        return _interpret(parse_document(text))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _interpret(document: Document) -> Reading:
    if (version := document.parameter(FORMAT_KEY)) and version.text != FORMAT_VERSION:
        raise InputError(f"line {version.line}: format {version.text[:20]} needs a newer efeflow")
    tensors = find_tensors(document)
    static = "static" in document.section("Time").lower().split()
    if missing := [letter for letter in ("AD" if static else "ABD") if not tensors[letter]]:
        raise InputError(
            f"line {document.sections['InitialParameterization'].line}: {' and '.join(missing)} missing. A "
            "categorical model needs a likelihood A, a prior D and, unless its Time is Static, transitions B"
        )
    priors = tensors["D"]
    factors = Factors(document, [d.suffix for d in priors], [d.literal.values.size for d in priors])
    check_size(len(priors), MAX_FACTORS, "state factors", "merge some of them")
    check_size(prod(factors.sizes), MAX_STATES, "joint states", "use fewer or smaller state factors")

    problems, remarks = Problems(), []
    A, A_dependencies, B, B_dependencies, C = [], [], [], [], []
    D = _distributions(priors, problems)
    for tensor, preference in zip(tensors["A"], _partners(tensors["A"], tensors["C"]), strict=True):
        with problems.at(tensor.line):
            parents = factors.of_likelihood(tensor)
            sizes = tuple(factors.sizes[f] for f in parents)
            A.append(axes.as_likelihood(tensor.literal.values, tensor.name, sizes))
            A_dependencies.append(parents)
            with problems.at(preference and preference.line):
                C.append(_preference(document, preference, len(A[-1])))
    for own, transition in enumerate(_partners(priors, tensors["B"]) if tensors["B"] else []):
        if transition is None:
            raise InputError(f"line {priors[own].line}: {priors[own].name} has no B with its suffix")
        with problems.at(transition.line):
            B_dependencies.append(factors.of_transition(transition, own))
            order, values = _transition(document, transition, factors, own, B_dependencies[-1])
            B.append(values)
            remarks.append(f"{transition.name} is written in the order {order}")
    habits = _distributions(tensors["E"], problems)
    problems.report()

    name = document.section("ModelName").partition("\n")[0].strip()
    model = Model(
        A, B or None, C, D, A_dependencies=A_dependencies, B_dependencies=B_dependencies or None, name=name
    )
    names = factors.names
    if _has_one_shared_action(document, model):
        model, names = _merge_factors(model), ["_".join(names)]
        remarks.append("one action moves several factors, so they are merged into one joint factor")
    if habits:
        with problems.at(tensors["E"][0].line):
            model = model.replace(E=_joint_habits(habits, model))
        problems.report()
    used = {tensor.name for group in tensors.values() for tensor in group}
    if unused := [name for name in document.assignments if name not in used]:
        remarks.append(f"not part of a categorical model, and so not used: {', '.join(unused[:20])}")
    return Reading(model, [tensor.suffix for tensor in tensors["A"]], names, remarks)


def _partners(owners: list[Tensor], tensors: list[Tensor]) -> list[Tensor | None]:
    """For each of ``owners``, the tensor that has its suffix: C_m0 for A_m0, B_f1 for D_f1."""
    if len(owners) == len(tensors) == 1:
        return [tensors[0]]
    for group in (owners, tensors):
        seen: dict[str, Tensor] = {}
        for tensor in group:
            if (first := seen.setdefault(tensor.suffix, tensor)) is not tensor:
                raise InputError(f"line {tensor.line}: {tensor.name} has the same suffix as {first.name}")
    partners = [seen.pop(owner.suffix, None) for owner in owners]
    for stray in seen.values():
        names = ", ".join(owner.name for owner in owners)
        raise InputError(f"line {stray.line}: {stray.name} shares its suffix with none of {names}")
    return partners


def _distributions(tensors: list[Tensor], problems: Problems) -> list[Array]:
    vectors = []
    for name, line, (values, _) in tensors:
        with problems.at(line):
            if values.ndim > 1:
                raise InputError(f"{name} has shape {describe_shape(values.shape)}, but must be a vector")
            vectors.append(as_distribution(values.ravel(), name, tolerance=axes.ROUNDING))
    return vectors


def _preference(document: Document, tensor: Tensor | None, outcomes: int) -> Array:
    if tensor is None:
        return np.zeros(outcomes)
    order = document.parameter(f"c_tensor_order_{tensor.suffix}", "c_tensor_order")
    return axes.as_preference(tensor.literal.values, tensor.name, outcomes, order.text if order else None)


def _transition(
    document: Document, tensor: Tensor, factors: Factors, own: int, parents: tuple[int, ...]
) -> tuple[str, Array]:
    """The axis order in which B is written, and B as ``[next, *parents, action]``."""
    stated = document.parameter(*(f"{key}_{tensor.suffix}" for key in _ORDER_KEYS), *_ORDER_KEYS)
    order = axes.transition_order(stated.text) if stated else None
    sizes = tuple(factors.sizes[f] for f in parents)
    fits = axes.fitting_transitions(tensor.literal, factors.sizes[own], sizes, order)
    if not fits:
        raise InputError(
            f"{tensor.name} has shape {describe_shape(tensor.literal.values.shape)}, which does not fit "
            f"{factors.sizes[own]} next states, {describe_shape(sizes)} previous states and the actions"
            + (f" in the order stated on line {stated.line}" if stated else "")
        )
    key = _ORDER_KEYS[0] + (f"_{tensor.suffix}" if len(factors.sizes) > 1 else "")
    return axes.as_transition(fits, tensor.name, key)


def _has_one_shared_action(document: Document, model: Model) -> bool:
    """Whether several factors have an action axis, although the file declares a single action."""
    controls = [count for count in model.num_controls if count > 1]
    actions = [name for name in document.declarations if _ACTION.fullmatch(name)]
    return len(controls) > 1 and len(set(controls)) == 1 and len(actions) == 1


def _merge_factors(model: Model) -> Model:
    """The model on joint states in which every controllable factor takes the same control."""
    actions = max(model.num_controls)
    entries = model.n_states * (model.n_states * actions + sum(model.num_obs))
    check_size(entries, MAX_DEFAULT_ENTRIES, "entries after merging", "declare an action for each factor")
    slices = [
        model.replace(B=[b[..., [a % b.shape[-1]]] for b in model.transitions]).B for a in range(actions)
    ]
    likelihoods = [
        model.over_states(a, d) for a, d in zip(model.likelihoods, model.A_dependencies, strict=True)
    ]
    return Model(
        likelihoods, [np.concatenate(slices, axis=-1)], model.preferences, [model.D], name=model.name
    )


def _joint_habits(habits: list[Array], model: Model) -> Array:
    """One E as it is, or the product of one E for each controllable factor."""
    if len(habits) > 1:
        if [len(habit) for habit in habits] != [count for count in model.num_controls if count > 1]:
            raise InputError("give one E over the joint actions, or one for each controllable factor")
        check_size(model.n_actions, MAX_DEFAULT_ENTRIES, "joint actions in E", "use fewer controls")
    return reduce(np.kron, habits)
