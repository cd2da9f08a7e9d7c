import json
import random

import numpy as np
import pytest

import efeflow
from efeflow.errors import InputError
from efeflow.model.gnn import document
from efeflow.model.gnn.literals import parse_literal
from efeflow.model.gnn.reader import interpret_gnn, parse_gnn

A = [[0.9, 0.25], [0.1, 0.75]]
B = np.stack([[[0.8, 0.3], [0.2, 0.7]], [[0.4, 1.0], [0.6, 0.0]], [[1.0, 0.5], [0.0, 0.5]]], axis=-1)
CYCLE = np.roll(np.eye(3), 1, axis=0)


def gnn(values, declare="", parameters="", edges="", time="Dynamic"):
    lines = [
        f"{name}={v if isinstance(v, str) else np.asarray(v).tolist()}"
        for name, v in values.items()
        if v is not None
    ]
    return (
        f"## StateSpaceBlock\n{declare}\n## InitialParameterization\n" + "\n".join(lines) + "\n"
        f"## Connections\n{edges}\n## Time\n{time}\n## ModelParameters\n{parameters}\n"
    )


def simple(declare="", parameters="", time="Dynamic", **changes):
    """A is on line 4, B on line 5, C on line 6 and D on line 7."""
    return gnn({"A": A, "B": B, "C": [0, 1], "D": [0.5, 0.5]} | changes, declare, parameters, time=time)


def two_factors(declare="", parameters="", edges="", **changes):
    values = {"A_m0": A, "B_f0": B, "B_f1": np.eye(2), "D_f0": [1, 0], "D_f1": [0.4, 0.6]}
    return gnn(values | changes, declare, parameters, edges)


@pytest.mark.parametrize(
    "text",
    [
        "{(0.9, 0.25), (0.1, 0.75)}",
        "[[0.9,0.25],[0.1,0.75]]",
        "{ # note (\n ((.9, 1/4,)), ### more\n## a heading inside\n ((1e-1, +0.75)),\n} # done",
        "(((0.9,), (0.25,)), ((0.1,), (0.75,)))",
    ],
)
def test_every_spelling_of_a_literal(text):
    np.testing.assert_array_equal(parse_gnn(simple(A=text)).A, A)


def test_a_scalar_needs_no_brackets():
    assert parse_literal(" 4.0\n").values == 4


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \n\n").replace("=", " = "),
        lambda text: text.replace(" ", "\xa0").replace("-1", "−1"),
        lambda text: f"A page.\n```gnn\n{text}```\n",
        lambda text: text.replace("## StateSpaceBlock", "## state space block"),
        lambda text: text.replace("C=", "## Preferences\nC="),
        lambda text: text.replace("C=", "- a bullet\nC=").replace("## Connections", "---\n## Connections"),
        lambda text: text.replace("Block\n", "Block\nA[o,s]\no[1,type=int]\ns[2]\n"),
    ],
)
def test_a_file_as_people_save_it(change, tmp_path):
    (tmp_path / "m.md").write_bytes(change(simple(C=[-1, 2])).encode())
    model = efeflow.read_model(tmp_path / "m.md")
    np.testing.assert_array_equal(model.B, B)
    np.testing.assert_array_equal(model.C, [-1, 2])


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1), (2, 1, 0)])
def test_the_only_order_of_b_that_fits_is_taken(axes):
    np.testing.assert_array_equal(parse_gnn(simple("B[2,2,3]", B=B.transpose(axes))).B, B)


def test_an_ambiguous_order_is_refused_and_each_suggested_line_settles_it():
    values = {"A": np.eye(3), "B": [CYCLE, np.eye(3)], "D": [1, 0, 0]}
    with pytest.raises(InputError, match="line 5: the axis order of B is ambiguous") as refusal:
        parse_gnn(gnn(values))
    next_first, previous_first = str(refusal.value).splitlines()[1:]
    np.testing.assert_array_equal(parse_gnn(gnn(values, parameters=next_first)).B[..., 0], CYCLE)
    np.testing.assert_array_equal(parse_gnn(gnn(values, parameters=previous_first)).B[..., 0], CYCLE.T)
    short = gnn(values, parameters="B_tensor_order=action_prev_next # short")
    np.testing.assert_array_equal(parse_gnn(short).B[..., 0], CYCLE.T)


def test_rounding_is_normalised_away():
    model = parse_gnn(gnn({"A": np.eye(3), "B": CYCLE, "D": [0.333] * 3}))
    np.testing.assert_allclose(model.D, 1 / 3, rtol=1e-15)
    np.testing.assert_array_equal(model.B[..., 0], CYCLE)
    np.testing.assert_array_equal(model.C, 0)


def test_dimensions_by_name_defaults_and_static_models():
    declare = "A[num_obs,len(s),default=eye]\ns[2,1]\nD[2,1,type=float,default=uniform]\nE[64]"
    model = parse_gnn(simple(declare, "num_obs: 2", time="Static", A=None, B=None, D=None))
    assert (model.A.tolist(), model.D.tolist(), model.E) == ([[1, 0], [0, 1]], [0.5, 0.5], None)
    np.testing.assert_array_equal(model.B[..., 0], np.eye(2))


def test_time_varying_preferences_in_either_order():
    C = np.array([[0, 1], [2, 3], [4, 5]])
    np.testing.assert_array_equal(parse_gnn(simple(C=C)).C, C)
    np.testing.assert_array_equal(parse_gnn(simple(C=C.T)).C, C)
    np.testing.assert_array_equal(
        parse_gnn(simple(parameters="c_tensor_order: outcome_time", C=C[:2].T)).C, C[:2]
    )


@pytest.mark.parametrize(
    "hint", [{"parameters": "A_m0_factors: f1"}, {"edges": "s_f1>A_m0"}, {"edges": "(s_f1, x) -> o_m0:label"}]
)
def test_dependencies_come_from_a_parameter_or_an_edge(hint):
    assert parse_gnn(two_factors(**hint)).A_dependencies == ((1,),)


def test_dependencies_come_from_sizes_where_they_differ():
    likelihood = np.full((4, 3, 2), 0.25)
    model = parse_gnn(two_factors(A_m1=likelihood, B_f1=CYCLE, D_f1=[1, 0, 0]))
    assert model.A_dependencies == ((0,), (1, 0))


def test_numbered_agents_are_independent_parts_in_the_order_of_their_numbers():
    values = {"A10": np.eye(2), "A9": A, "B10": B, "B9": B, "D10": [1, 0], "D9": [0, 1]}
    model = parse_gnn(gnn(values, "u9[1]\nu10[1]"))
    assert (model.A_dependencies, model.n_actions, model.D.tolist()) == (((0,), (1,)), 9, [0, 0, 1, 0])
    np.testing.assert_array_equal(model.likelihoods[0], A)


def test_one_declared_action_moves_every_factor_together():
    shared = parse_gnn(two_factors("u[1]", "A_m0_factors: f0", B_f1=B[::-1]))
    assert shared.n_actions == 3
    np.testing.assert_allclose(shared.B[..., 1], np.kron(B[..., 1], B[::-1, :, 1]))
    np.testing.assert_allclose(shared.A, np.repeat(A, 2, axis=1))
    apart = two_factors("u_c0[1]\nu_c1[1]", "A_m0_factors: f0", B_f1=B, E_c0=[1, 0, 0], E_c1=[0, 0.5, 0.5])
    np.testing.assert_array_equal(parse_gnn(apart).E, [0, 0.5, 0.5, 0, 0, 0, 0, 0, 0])


def test_other_variables_are_reported_as_unused():
    reading = interpret_gnn(simple(A_prior="np.ones(3)", γ="{(2.0)}"))
    assert reading.model.num_obs == (2,)
    assert reading.remarks[-1].endswith("A_prior, γ")


REFUSED = {
    "line 5: A has rows of unequal size": simple(A="{(0.9, 0.25),\n(0.1, 0.7, 0.05)}"),
    "line 4: A lacks a comma": simple(A="{(0.9, 0.25) (0.1, 0.75)}"),
    "line 5: A has '0.1 0.75'": simple(A="{(0.9, 0.25),\n(0.1 0.75)}"),
    "line 4: A has a bracket that is never closed": simple(A="{(0.9, 0.25), (0.1, 0.75)"),
    "line 7: D goes on after": simple(D="(1, 1) / 2"),
    "D goes on after its brackets have closed: '. 2'": simple(D="(0.5, 0.5)\n* 2"),
    "line 7: D is written as code": simple(D="np.ones(2) / 2"),
    "line 6: C is written as code": simple(C="(0, -inf)"),
    "line 6: C holds a number that is too large": simple(C="(0, 1e999)"),
    "line 7: D has '1/0'": simple(D="(1/0, 0)"),
    "line 4: A is nested deeper": simple(A="(" * 100_000),
    "line 8: D is given again": simple(D="(1, 0)\nD=(0, 1)"),
    "line 8: A is given again": simple(D="(1, 0)\nA[0,0]=1"),
    "line 4: the columns of A.*0.9 to 1.1.*rows sum to 1": simple(A=[[0.9, 0.1], [0.2, 0.8]]),
    r"line 4: A\[1, 0\] is -0.1": simple(A=[[1.1, 0], [-0.1, 1]]),
    "line 7: D sums to 0.99": simple(D=[0.66, 0.33]),
    "line 5: B is not stochastic": simple(B=B * 0.9),
    "line 5: B is not stochastic.*rows sum to 1": simple(B=B[..., 0].T),
    "line 5: B has shape 2 x 2 x 3.*line 13": simple(parameters="b_tensor_order: action_next_previous"),
    "not an axis order of B": simple(parameters="b_tensor_order: sideways"),
    "line 4: A is written with shape 2 x 2.*3 x 2 on line 2": simple("A[n,2]", "n: 3"),
    "line 6: C is 3, but its modality has 2": simple(C=[0, 1, 2]),
    "line 6: the axis order of C is ambiguous": simple(C=[[0, 1], [2, 3]]),
    "line 8: E has shape": simple(E=[0.5, 0.5]),
    "line 2: C is declared, but its value is missing": simple("C[2]", C=None),
    "B missing": simple(B=None),
    "line 4: A_m0.*A_m0_factors": two_factors(),
    "C_m7 shares its suffix with none": two_factors(A_m1=A, C_m7=[0, 0]),
    "B_f1.*B_f1_factors": two_factors(edges="s_f0>A_m0\ns_f0>B_f1", B_f1=B[..., :2]),
    "hierarchical": two_factors(A_level1=A, A_level2=A),
    "default entries": simple("A[100000,100000,default=uniform]", A=None),
    "one model per file": simple() + "---\n" + simple(),
    "newer efeflow": simple(parameters="efeflow_format: 2"),
    "no '## StateSpaceBlock'": "",
}


@pytest.mark.parametrize(("message", "text"), REFUSED.items(), ids=REFUSED)
def test_a_fault_is_named_with_its_line_and_tensor(message, text):
    with pytest.raises(InputError, match=f"^m.md: .*{message}"):
        parse_gnn(text, "m.md")


@pytest.mark.parametrize("limit", ["MAX_CHARACTERS", "MAX_SECTION_CHARACTERS", "MAX_ASSIGNMENTS"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(document, limit, 3)
    with pytest.raises(InputError, match="limit"):
        parse_gnn(simple())


def test_damaged_files_give_a_model_or_an_input_error():
    rng = random.Random(0)
    seeds = [
        simple("A[2,2]\nB[2,2,n]\nE[3,default=uniform]\nu[1]", "n: 3", C=[[0, 1]] * 3),
        two_factors(
            "u[1]", "B_f1_factors: f1, f0", "(s_f0,s_f1)>A_m1\ns_f0-o_m0", A_m1=B[..., :2], B_f1=B[..., :2]
        ),
    ]
    pieces = [
        *"[](){},=#\n-/.e0129 _",
        "",
        "A",
        "f0",
        "none",
        "1e308",
        "\n## Time\n",
        "\x00",
        "９",
        "default=eye",
    ]
    read = 0
    for _ in range(3000):
        text = rng.choice(seeds)
        for _ in range(rng.randint(1, 3)):
            at, source = rng.randrange(len(text)), rng.randrange(len(text))
            piece = rng.choice([rng.choice(pieces), text[source : source + rng.randrange(30)]])
            text = text[:at] + piece + text[at + rng.choice([0, 1, 1, 12]) :]
        try:
            model = parse_gnn(text)
        except InputError:
            continue
        np.testing.assert_allclose(model.B.sum(axis=0), 1)
        read += 1
    assert 100 < read < 2900


CAUSES = {
    "deep_planning_horizon": "axis order of B is ambiguous(?s:.*)b_tensor_order: ",
    "factorized_posterior": "axis order of B_f0 is ambiguous(?s:.*)b_tensor_order_f0: ",
    "static_perception": "columns of A.*0.9 to 1.1",
    "tmaze_epistemic": "B_loc is not stochastic in any axis order",
    "doc__gnn_airplane_trading_pomdp": "B_f0 is not stochastic in any axis order",
    "hierarchical_pomdp": "hierarchical(?s:.*)C_level2.*contradicts its declaration",
    "doc__gnn_POMDP_example": "A_m0 is written with shape(?s:.*)B_f0 has no numbers",
    "doc__gnn_example_jax_pymdp_learning_agent": "A_m0 is written as code",
    "doc__rxinfer_hidden_markov_model": "A is declared, but its value is missing",
}


def test_published_files_are_read_or_refused_with_their_cause(reference_data):
    paths = sorted(reference_data.glob("gnn/*/*.md"))
    assert len(paths) > len(CAUSES)
    for path in paths:
        if path.stem in CAUSES:
            with pytest.raises(InputError, match=CAUSES[path.stem]):
                efeflow.read_model(path)
            continue
        model = efeflow.read_model(path)
        for name, expected in json.loads(path.with_suffix(".expected.json").read_bytes())["tensors"].items():
            np.testing.assert_allclose(getattr(model, name), expected, atol=1.1e-3, err_msg=path.name)
