"""The agent in a user's own loop."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from efeflow import HybridAgent, InputError

ROOT = Path(__file__).parents[2]
LIKES = {"cook": {"pan": 0.9, "tent": 0.2, "007": 0.3}, "hiker": {"pan": 0.2, "tent": 0.9, "007": 0.3}}
TASK = {"items": ["pan", "tent", "007"], "questions": {"outdoors?": ["yes", "no"]}, "features": ["age"]}
CAUTIOUS = f"{ROOT}/resources/hybrid/cautious.py:Cautious"


def respond(rng, kind, action):
    if action == "outdoors?":
        return "yes" if (kind == "hiker") == (rng.random() < 0.95) else "no"
    return bool(rng.random() < LIKES[kind][action])


@pytest.fixture(scope="module")
def log():
    rng, rows = np.random.default_rng(0), []
    for user in range(60):
        kind = list(LIKES)[user % 2]
        for action in rng.choice([*TASK["items"], "outdoors?"], rng.integers(6, 12)):
            outcome = None if rng.random() < 0.1 else respond(rng, kind, action)
            rows.append((user, kind, action, outcome, rng.normal(1e6, 10)))
    return pd.DataFrame(rows, columns=["user", "class", "action", "outcome", "age"])


def serve(agent, rng, kind, steps=8, behaves_like=None):
    actions = []
    for _ in range(steps):
        choice = agent.act({"age": rng.normal(1e6, 10)})
        agent.learn(
            choice.ticket,
            respond(rng, kind if choice.action == "outdoors?" else behaves_like or kind, choice.action),
        )
        actions.append(choice.action)
    return actions


def test_it_finds_each_users_item_and_follows_a_change_of_taste(log):
    agent, rng = HybridAgent(log, **TASK), np.random.default_rng(1)
    for tastes, favourites in ((("cook", "hiker"), ("pan", "tent")), (("hiker", "cook"), ("tent", "pan"))):
        hits = []
        for user in range(40):
            actions = serve(agent, rng, list(LIKES)[user % 2], behaves_like=tastes[user % 2])
            hits.append(actions[3:].count(favourites[user % 2]) / 5)
            agent.next_user()
        assert np.mean(hits[20:]) > 0.85


def test_tickets(log):
    agent = HybridAgent(log, **TASK)
    first, second = (agent.act([1e6], among=["tent"]) for _ in range(2))
    assert (first.action, first.explanation.runner_up) == ("tent", None)
    assert agent.learn(first.ticket, "like")
    assert agent.act([1e6]).classes["hiker"] > first.classes["hiker"] + 0.15
    for ticket, outcome, cause in (
        (0, 1, "already"),
        (99, 1, "ticket"),
        (second.ticket, "maybe", "like or dislike"),
    ):
        with pytest.raises(InputError, match=cause):
            agent.learn(ticket, outcome)
    agent.next_user()
    assert not agent.learn(second.ticket, True)


@pytest.mark.parametrize("strategy", [{}, {"encoder": "static", "gamma": 3}])
@pytest.mark.parametrize("steps", [0, 3, 30])
def test_a_loaded_agent_goes_on_exactly(log, tmp_path, strategy, steps):
    agent = HybridAgent(log, **TASK, strategy=strategy)
    serve(agent, np.random.default_rng(2), "cook")
    agent.next_user()
    serve(agent, np.random.default_rng(2), "hiker", steps)
    pending = [agent.act([1e6], among=["pan"]).ticket] if steps else []
    agent.save(tmp_path / "agent.npz")
    futures = []
    for twin in (agent, HybridAgent.load(tmp_path / "agent.npz")):
        rng = np.random.default_rng(3)
        assert all(twin.learn(ticket, False) for ticket in pending)
        actions = serve(twin, rng, "hiker")
        twin.next_user()
        futures.append((actions + serve(twin, rng, "cook"), twin.act([1e6]).explanation.score))
    assert futures[0] == futures[1]


def test_bad_files_are_refused(log, tmp_path):
    path = tmp_path / "agent.npz"
    HybridAgent(log, **TASK).save(path)
    whole, arrays = path.read_bytes(), dict(np.load(path))
    header = json.loads(arrays["header"].tobytes()) | {"format_version": 99}
    for changes, cause in (
        ({"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}, "format version 99"),
        ({"arr_0": np.array([{}], object)}, "cannot be read"),
    ):
        np.savez(path, **arrays | changes)
        with pytest.raises(InputError, match=cause):
            HybridAgent.load(path)
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match="cannot be read"):
        HybridAgent.load(path)


def test_a_file_runs_no_code_unasked(log, tmp_path):
    strategy = {
        "agents": {"custom": {"mine": {"code": CAUTIOUS, "options": {"sure_at": 0.99}, "share": 100}}}
    }
    HybridAgent(log, **TASK, strategy=strategy).save(tmp_path / "a.npz")
    with pytest.raises(InputError, match="trusted_code"):
        HybridAgent.load(tmp_path / "a.npz")
    assert HybridAgent.load(tmp_path / "a.npz", trusted_code=[CAUTIOUS]).act([1e6]).action == "outdoors?"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda log: log.drop(columns="age"), "no column 'age'"),
        (lambda log: log.assign(action=log["action"].replace("pan", "wok")), r"row \d+ of the log: 'wok'"),
        (lambda log: log.assign(age=log["age"].where(log.index != 4)), "row 5 of the log: expected a finite"),
        (lambda log: log.assign(**{"class": "cook"}), "classes"),
        (lambda log: log[:0], "not empty"),
    ],
)
def test_a_bad_log_is_refused_with_its_cause(log, change, cause):
    with pytest.raises(InputError, match=cause):
        HybridAgent(change(log), **TASK)


def test_a_wild_feature_does_no_lasting_harm(log):
    agent, rng = HybridAgent(log, **TASK), np.random.default_rng(4)
    agent.act([1e30])
    agent.next_user()
    hits = []
    for user in range(10):
        hits.append(serve(agent, rng, list(LIKES)[user % 2])[3:].count(["pan", "tent"][user % 2]) / 5)
        agent.next_user()
    assert np.mean(hits) > 0.8


def test_the_manuals_loop_runs(tmp_path, monkeypatch, capsys):
    manual = (ROOT / "docs/hybrid.md").read_text(encoding="utf-8")
    loop, agent = re.findall(r"```python\n(.*?)```", manual, re.S)
    assert agent in (ROOT / "resources/hybrid/cautious.py").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(loop, {})
    assert "Chose" in capsys.readouterr().out
