"""The manual's examples, run as a reader would type them."""

import re
import shlex
import shutil
import textwrap

import pytest

import efeflow
from efeflow.pipeline.cli import main
from efeflow.settings.base import WORKFLOW


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    shutil.copytree(WORKFLOW / "resources", tmp_path / "resources")
    monkeypatch.chdir(tmp_path)


def page(name):
    return (WORKFLOW / "docs" / f"{name}.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["library", "models", "criticism", "sources"])
def test_a_pages_python_runs_and_the_models_that_it_saves_can_be_read(name, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", page(name), re.S)
    assert blocks
    exec("\n".join(blocks), {})
    assert all(efeflow.read_model(path).n_states == 8 for path in tmp_path.glob("*.npz"))


def test_check_prints_what_the_manual_shows(capsys):
    command, shown = re.search(r"    \$ efeflow (check .*?)\n(.*?)\n## ", page("models"), re.S).groups()
    assert main(shlex.split(command)) == 0
    assert capsys.readouterr().out == textwrap.dedent(shown)
