import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

ROOT = Path(__file__).parents[1]


class Workflow:
    """Real Snakemake runs in a folder of their own."""

    def __init__(self, folder, root=ROOT):
        self.folder = Path(folder)
        self.root = Path(root)
        self.results = self.folder / "results"

    def command(self, *arguments, config=None, cores=2):
        self.folder.mkdir(parents=True, exist_ok=True)
        mine = self.folder / "mine.yaml"
        if config is not None:
            mine.write_text(yaml.safe_dump(config or {"statistics": {}}, sort_keys=False))
        return [
            *(sys.executable, "-m", "snakemake", *map(str, arguments)),
            *("--snakefile", str(self.root / "Snakefile"), "--directory", str(self.folder)),
            *("--cores", str(cores), *(("--configfile", str(mine)) if mine.exists() else ())),
        ]

    def run(self, *arguments, config=None, cores=2, check=True):
        """Run the targets; a config stays in force for later calls. `.stdout` holds all output."""
        command = self.command(*arguments, config=config, cores=cores)
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, cwd=self.root
        )
        assert done.returncode == 0 or not check, done.stdout[-6000:]
        return done

    def planned(self, *targets, config=None):
        """{rule: number of jobs} that a run would execute, less the targets and the manifest."""
        output = self.run(*targets, "--dry-run", "--quiet", "rules", config=config).stdout
        counts = {rule: int(n) for rule, n in re.findall(r"^(\w+) +(\d+)$", output, re.M)}
        return {r: n for r, n in counts.items() if r not in {"total", "default", "all", "manifest", *targets}}

    def table(self, name):
        return pd.read_parquet(self.results / f"{name}.parquet")


@pytest.fixture
def workflow(tmp_path):
    return Workflow(tmp_path / "work")


@pytest.fixture(scope="session")
def new_workflow(tmp_path_factory):
    """Makes a Workflow, for fixtures that share one run between tests."""
    return lambda name="work", root=ROOT: Workflow(tmp_path_factory.mktemp("run") / name, root)


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("EFEFLOW_REFERENCE_DATA")
    if not folder:
        pytest.skip("EFEFLOW_REFERENCE_DATA is not set")
    return Path(folder).resolve()
