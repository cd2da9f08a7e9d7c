"""Write a Model as a GNN document that reads back to the same bits.

The literals keep to the forms that the notation's reference parser also reads: braces around parentheses,
at most three axes, a point in every number, and no comments.
"""

import re
from math import prod

from efeflow.model.categorical import Model
from efeflow.model.gnn.axes import NEXT_PREVIOUS_ACTION, TIME_OUTCOME
from efeflow.model.gnn.document import FORMAT_KEY, FORMAT_VERSION, MAX_CHARACTERS, SECTIONS
from efeflow.model.limits import check_size
from efeflow.model.validation import Array

_TERMS = {
    "A": "LikelihoodMatrix",
    "B": "TransitionMatrix",
    "C": "LogPreferenceVector",
    "D": "PriorOverHiddenStates",
    "E": "Habit",
    "s": "HiddenState",
    "o": "Observation",
    "u": "Action",
}
_TOO_LARGE = "characters of GNN", "split the model into factors, or (outside a study) save it as .npz"


def part_names(model: Model) -> tuple[list[str], list[str]]:
    """The names m0, m1, ... of the modalities and f0, f1, ... of the factors; blank for a plain model."""
    if model.A_dependencies == model.B_dependencies == ((0,),):
        return [""], [""]
    return [f"m{m}" for m in range(len(model.num_obs))], [f"f{f}" for f in range(len(model.num_states))]


def format_gnn(model: Model, name: str = "", annotation: str = "") -> str:
    """The GNN text of a model. Equal arguments give equal text; ``name`` defaults to the model's own."""
    modalities, factors = ([part and f"_{part}" for part in parts] for parts in part_names(model))
    controlled = [f for f, count in zip(factors, model.num_controls, strict=True) if count > 1]
    tensors = _tensors(model, modalities, factors)
    check_size(sum(len("0.0, ") * tensor.size for tensor in tensors.values()), MAX_CHARACTERS, *_TOO_LARGE)
    parents = dict(zip(tensors, (*model.A_dependencies, *model.B_dependencies), strict=False))
    variables = {
        **{label: f"{','.join(map(str, tensor.shape))},type=float" for label, tensor in tensors.items()},
        **{f"s{f}": f"{size},type=float" for f, size in zip(factors, model.num_states, strict=True)},
        **{f"o{m}": "1,type=int" for m in modalities},
        **{f"u{f}": "1,type=int" for f in controlled},
    }
    edges = [f"D{f}>s{f}" for f in factors]
    edges += [f"s{factors[f]}>{label}" for label, sources in parents.items() for f in sources]
    edges += [f"A{m}>o{m}" for m in modalities] + [f"C{m}-o{m}" for m in modalities]
    edges += [f"u{f}>B{f}" for f in controlled] + [f"B{f}>s{f}" for f in factors]
    parameters = {
        FORMAT_KEY: FORMAT_VERSION,
        "num_hidden_states": model.n_states,
        "num_obs": model.n_outcomes,
        "num_actions": model.n_actions,
        "b_tensor_order": NEXT_PREVIOUS_ACTION,
    }
    if model.preference_steps:
        parameters["c_tensor_order"] = TIME_OUTCOME
    if any(factors):
        for label, sources in parents.items():
            parameters[f"{label}_factors"] = ", ".join(f"f{f}" for f in sources) or "none"
    bodies = (
        "ActInfPOMDP" if controlled else "HiddenMarkovModel",
        "GNN v1",
        _prose(" ".join((name or model.name).split())) or "Model",
        _prose(annotation) or "A categorical generative model.",
        "\n".join(f"{label}[{declaration}]" for label, declaration in variables.items()),
        "\n".join(edges),
        "\n".join(f"{label}={_literal(tensor)}" for label, tensor in tensors.items()),
        "P(o | s) = A[o, s]; P(s' | s, u) = B[s', s, u]; preferred outcomes are softmax(C); P(s_0) = D.",
        "Dynamic\nDiscrete",
        "\n".join(f"{label}={_TERMS[label[0]]}" for label in variables),
        "\n".join(f"{key}: {value}" for key, value in parameters.items()),
        "Written by efeflow.",
        "Unsigned.",
    )
    text = "\n".join(f"## {section}\n{body}\n" for section, body in zip(SECTIONS, bodies, strict=True))
    check_size(len(text), MAX_CHARACTERS, *_TOO_LARGE)
    return text


def _tensors(model: Model, modalities: list[str], factors: list[str]) -> dict[str, Array]:
    """Each tensor as it is written: A first, then B, with the state axes joined where there are too many."""
    tensors = {}
    for m, a in zip(modalities, model.likelihoods, strict=True):
        tensors[f"A{m}"] = a if a.ndim <= 3 else a.reshape(len(a), -1)
    for f, b in zip(factors, model.transitions, strict=True):
        joined = b.reshape(len(b), prod(b.shape[1:-1]), -1)
        tensors[f"B{f}"] = joined if b.shape[-1] > 1 else joined[..., 0]
    tensors |= {f"C{m}": c for m, c in zip(modalities, model.preferences, strict=True)}
    tensors |= {f"D{f}": d for f, d in zip(factors, model.priors, strict=True)}
    return tensors if model.E is None else tensors | {"E": model.E}


def _literal(tensor: Array) -> str:
    rows = [tensor] if tensor.ndim == 1 else list(tensor)
    lines = [str(row.tolist()).replace("[", "(").replace("]", ")") for row in rows]
    text = f"{{{lines[0]}}}" if tensor.ndim == 1 else "{\n  " + ",\n  ".join(lines) + "\n}"
    return re.sub(r"e(?<=[ (-]\de)", ".0e", text)


def _prose(text: str) -> str:
    """Free text in which no line can open a section, end the model or start a code fence."""
    return "\n".join(re.sub(r"^\s*(?=#|---|```)", r"\\", line) for line in text.strip().splitlines())
