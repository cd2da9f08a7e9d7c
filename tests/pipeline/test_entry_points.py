import subprocess
import sys
from pathlib import Path

import pandas as pd

from efeflow.pipeline.cli import main
from efeflow.settings.base import WORKFLOW

EFEFLOW = Path(sys.executable).with_name("efeflow")
SUMMARY = "results/action/summary.parquet"


def test_init_then_run_uses_the_folders_config_and_passes_options_on(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    config = tmp_path / "config.yaml"
    assert "bundled:" not in config.read_text()
    assert (tmp_path / "inputs/models/tmaze.md").exists()
    config.write_text(config.read_text().replace("seeds: 30", "seeds: 3"))
    subprocess.run([EFEFLOW, "run", SUMMARY, "--dry-run"], cwd=tmp_path, check=True, capture_output=True)
    assert not (tmp_path / "results").exists()
    subprocess.run([EFEFLOW, "run", SUMMARY], cwd=tmp_path, check=True, capture_output=True)
    assert set(pd.read_parquet(tmp_path / SUMMARY)["n"]) == {3}


def test_init_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "config.yaml").write_text("mine")
    assert main(["init", str(tmp_path)]) == 1
    assert "config.yaml exists already" in capsys.readouterr().err
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("config.yaml", "mine")]


def test_the_workflow_works_as_a_module_under_a_prefix(tmp_path, capsys):
    (tmp_path / "Snakefile").write_text(
        "module efeflow:\n"
        f"    snakefile: {str(WORKFLOW / 'workflow/Snakefile')!r}\n"
        "    config: {'action': {'seeds': 3}}\n"
        "    prefix: 'study'\n"
        "use rule * from efeflow as efe_*\n"
    )
    command = [sys.executable, "-m", "snakemake", "efe_action", "--cores", "2"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    assert set(pd.read_parquet(tmp_path / "study" / SUMMARY)["n"]) == {3}
    assert f"study/{SUMMARY}" in (tmp_path / "study/results/manifest.json").read_text()
    assert main(["verify", str(tmp_path / "study")]) == 0
    (tmp_path / "study" / SUMMARY).write_text("edited")
    assert main(["verify", str(tmp_path / "study/results")]) == 1
    assert f"changed  study/{SUMMARY}" in capsys.readouterr().out
    assert main(["verify", str((tmp_path / "study").rename(tmp_path / "other"))]) == 1
    assert "only under that name" in capsys.readouterr().err


def test_a_failed_job_ends_the_terminal_output_with_its_cause(workflow):
    workflow.folder.mkdir()
    (workflow.folder / "r.csv").write_text("item,source\n1,a\n")
    failed = workflow.run(
        "sources", config={"sources": {"example": None, "mine": {"reports": "r.csv"}}}, check=False
    )
    assert failed.returncode != 0
    assert "Traceback" not in failed.stdout
    assert any(
        line.startswith("Error: r.csv") and "report" in line for line in failed.stdout.splitlines()[-8:]
    )
