import hashlib
import os
import subprocess
import sys

import grimp
import pytest

from efeflow import InputError
from efeflow.pipeline import fingerprint as module
from efeflow.pipeline.fingerprint import fingerprint, sources, user_files
from efeflow.settings.base import InputFile, UserCode

STEP = "statistics:summarise"


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """A fingerprint as a new run would compute it."""
    monkeypatch.chdir(tmp_path)

    def compute(**params):
        module._digest.cache_clear()
        return fingerprint(STEP, params)

    return compute


def test_every_steps_sources_are_what_an_import_graph_library_finds():
    graph = grimp.build_graph("efeflow", cache_dir=None)
    steps = [m for m in graph.find_descendants("efeflow.pipeline.steps") if graph.find_upstream_modules(m)]
    assert len(steps) > 10
    for step in steps:
        files = sources(step.removeprefix("efeflow.pipeline.steps.") + ":any")
        ours = {name.removesuffix(".py").replace("/", ".") for name in files if name.endswith(".py")}
        assert {name for name in ours if not name.endswith("__init__")} == {
            name for name in {step, *graph.find_upstream_modules(step)} if not graph.find_children(name)
        }, step


def test_only_figure_and_report_steps_depend_on_figure_code():
    graph = grimp.build_graph("efeflow", cache_dir=None)
    steps = graph.find_downstream_modules("efeflow.figures", as_package=True)
    assert [s for s in steps if ".steps." in s and "figure" not in s and not s.endswith("report")] == []


def test_a_file_counts_by_content_not_by_place_or_time(fresh, tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("item\n1\n")
    before = fresh(file=InputFile(path="a.csv"))
    assert fresh(file=InputFile(path=str(tmp_path / "b.csv"))) == before
    (tmp_path / "a.csv").write_text("item\n2\n")
    os.utime(tmp_path / "a.csv", (0, 0))
    assert fresh(file=InputFile(path="a.csv")) != before


@pytest.mark.parametrize("name", ["worlds/maze.py:Maze", "worlds.maze:Maze", "worlds.maze.Maze"])
def test_a_users_class_counts_with_the_modules_it_imports(fresh, tmp_path, name):
    (tmp_path / "worlds").mkdir()
    (tmp_path / "worlds/maze.py").write_text("import json\nfrom walls import HEIGHT\nclass Maze: ...\n")
    (tmp_path / "walls.py").write_text("HEIGHT = 1\n")
    before = fresh(world=UserCode(name))
    (tmp_path / "unused.py").write_text("")
    assert fresh(world=UserCode(name)) == before
    (tmp_path / "walls.py").write_text("HEIGHT = 2\n")
    assert fresh(world=UserCode(name)) != before


def test_a_pinned_checksum_is_enforced(tmp_path):
    (file := tmp_path / "a.csv").write_bytes(b"x")
    digest = hashlib.sha256(b"x").hexdigest()
    assert user_files(InputFile(path=str(file), sha256=digest.upper())) == {str(file): digest}
    with pytest.raises(InputError, match=f"a.csv has SHA-256 {digest}"):
        user_files(InputFile(path=str(file), sha256="0" * 64))


def test_import_and_the_workflows_own_modules_load_no_numerical_library():
    code = "import sys, efeflow, efeflow.pipeline.config, efeflow.pipeline.jobs; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "pyarrow", "torch", "matplotlib"} & set(loaded.split())
