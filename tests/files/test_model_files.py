import hashlib
import re

import numpy as np
import pytest

import efeflow
from efeflow.errors import InputError
from efeflow.model.categorical import Model
from efeflow.model.gnn.reader import parse_gnn
from efeflow.model.gnn.writer import format_gnn
from efeflow.pipeline.model_store import load_model, load_models, store_model, store_models


def random_model(seed):
    """Sizes are small and often equal or 1, which is where axes get confused."""
    rng = np.random.default_rng(seed)
    states = rng.integers(1, 4, rng.integers(1, 4))
    outcomes, controls = rng.integers(1, 4, rng.integers(1, 3)), rng.integers(1, 4, len(states))

    def parents():
        return rng.permutation(len(states))[: rng.integers(0, len(states) + 1)].tolist()

    def distribution(size, *shape):
        return np.moveaxis(rng.dirichlet(np.full(size, 0.2), shape), -1, 0)

    A_dependencies, B_dependencies = [parents() for _ in outcomes], [parents() for _ in states]
    steps = rng.integers(1, 4)
    return Model(
        [distribution(o, *states[d]) for o, d in zip(outcomes, A_dependencies, strict=True)],
        [distribution(s, *states[d], u) for s, d, u in zip(states, B_dependencies, controls, strict=True)],
        [
            rng.normal(size=(steps, o) if rng.random() < 0.5 else o) * 10.0 ** rng.integers(-20, 20)
            for o in outcomes
        ],
        [distribution(s) for s in states],
        distribution(controls.prod() ** rng.integers(1, 3)) if rng.random() < 0.5 else None,
        A_dependencies=A_dependencies,
        B_dependencies=B_dependencies,
        name=f"modèle {seed}",
    )


def contents(model):
    arrays = (*model.likelihoods, *model.transitions, *model.preferences, *model.priors, model.E)
    return [np.asarray(a).tolist() for a in arrays], model.A_dependencies, model.B_dependencies, model.name


@pytest.mark.parametrize("name", ["model.md", "model.npz"])
def test_a_model_reads_back_bit_for_bit(tmp_path, name):
    for seed in range(150):
        model = random_model(seed)
        efeflow.write_model(model, tmp_path / name)
        assert contents(efeflow.read_model(tmp_path / name)) == contents(model), seed
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_written_literals_avoid_what_the_reference_parser_misreads():
    for seed in range(40):
        model = random_model(seed)
        text = format_gnn(model.replace(C=[np.full(size, -1e-7) for size in model.num_obs]))
        values = text.split("## InitialParameterization")[1].split("## Equations")[0]
        assert "-1.0e-07" in values
        assert not re.search(r"[#\[]|\(\(\(|\{\s*[-\d]|[ (-]\de", values)


def test_free_text_cannot_add_sections():
    hostile = "x\n## InitialParameterization\r## ModelParameters\nb_tensor_order: action_previous_next"
    model = random_model(3)
    assert contents(parse_gnn(format_gnn(model, hostile, hostile)))[:3] == contents(model)[:3]


def test_archives_saved_with_numpy(tmp_path):
    model = Model([np.eye(2), np.eye(3)], [np.eye(2), np.eye(3)], A_dependencies=[[0], [1]], name="m")
    np.savez(
        tmp_path / "m.npz",
        A0=np.eye(2),
        A_1=np.eye(3),
        B_f0=np.eye(2),
        B_f1=np.eye(3),
        A_dependencies=[[0], [1]],
    )
    assert contents(efeflow.read_model(tmp_path / "m.npz")) == contents(model)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"A": np.array([np.eye(2), np.eye(3)], dtype=object)}, "not an archive of plain arrays"),
        ({"A_1": np.eye(2)}, "A_0 is missing"),
        ({"A": np.eye(2), "A_0": np.eye(2)}, "second time"),
        ({"A": np.eye(2), "b": np.eye(2)}, "'b' is not one of"),
        ({"B": np.eye(2)}, "no array called A"),
        ({"A": np.ones((2, 2))}, "sums to 2"),
        ({"A": np.eye(2), "format_version": 2}, "newer efeflow"),
    ],
)
def test_a_wrong_archive_is_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "m.npz", **arrays)
    with pytest.raises(InputError, match=rf"m\.npz: .*{message}"):
        efeflow.read_model(tmp_path / "m.npz")


@pytest.mark.parametrize(
    ("name", "message"), [("m.md", "not UTF-8"), ("m.npz", "not an archive"), ("x", "no such file")]
)
def test_other_files_are_refused(tmp_path, name, message):
    for present in ("m.md", "m.npz"):
        (tmp_path / present).write_bytes(b"\xff\xfe#\0")
    with pytest.raises(InputError, match=message):
        efeflow.read_model(tmp_path / name)


def test_the_store_names_files_by_content_and_refuses_a_changed_one(tmp_path):
    model = random_model(5)
    digest = store_model(model, tmp_path)
    path = tmp_path / f"{digest}.md"
    assert hashlib.sha256(path.read_bytes()).hexdigest() == digest == store_model(random_model(5), tmp_path)
    assert contents(load_model(tmp_path, digest)) == contents(model)
    path.write_bytes(path.read_bytes() + b"\n")
    with pytest.raises(InputError, match="does not match its checksum"):
        load_model(tmp_path, digest)


def test_the_store_keeps_keys_and_order(tmp_path):
    models = {model.name: model for model in map(random_model, (2, 1))}
    store_models(models, tmp_path / "models")
    assert [(k, contents(m)) for k, m in load_models(tmp_path / "models").items()] == [
        (k, contents(m)) for k, m in models.items()
    ]
    with pytest.raises(InputError, match=r"index\.json is missing"):
        load_models(tmp_path)
