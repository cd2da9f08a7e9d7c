"""Kills, a full disk, damage and two runs at once, on real Snakemake runs in an awkward path."""

import contextlib
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import pandas as pd
import pytest

CONFIG = {"action": {"seeds": 4, "trials": 300}}
TARGET = "results/action/summary.parquet"


@pytest.fixture(scope="module")
def undisturbed(new_workflow):
    workflow = new_workflow("plain")
    workflow.run(TARGET, config=CONFIG)
    return workflow


@pytest.fixture
def workflow(new_workflow):
    return new_workflow("l'été d'un $run; à 100%")


def assert_same_tables(workflow, undisturbed):
    for name in ("trials", "replicates", "summary", "contrasts"):
        pd.testing.assert_frame_equal(
            *(w.table(f"action/{name}") for w in (workflow, undisturbed)), check_exact=True
        )


@contextlib.contextmanager
def running(workflow, until):
    """A run that has got as far as printing `until`. It is killed, with its jobs, on leaving."""
    command = workflow.command(TARGET, config=CONFIG)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            assert any(until in line for line in process.stderr)
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def test_after_kills_and_unlock_the_same_command_gives_the_same_tables(workflow, undisturbed):
    chance = random.Random(0)
    for _ in range(3):
        if (workflow.folder / TARGET).exists():
            break
        with running(workflow, until="rule action_"):
            time.sleep(chance.uniform(0, 1.2))
        for table in workflow.results.glob("action/*.parquet"):
            assert len(pd.read_parquet(table))  # whatever has its final name is whole
        workflow.run("--unlock")
    workflow.run(TARGET)
    assert_same_tables(workflow, undisturbed)
    assert not list(workflow.results.rglob("*.partial"))


def test_a_second_run_at_once_is_turned_away(workflow):
    with running(workflow, until="rule action_") as first:
        os.killpg(first.pid, signal.SIGSTOP)
        second = workflow.run(TARGET, check=False)
    assert second.returncode != 0
    assert "--unlock" in second.stdout


def test_running_out_of_space_says_so_and_leaves_no_half_file(workflow, undisturbed):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    large = {"action": {"seeds": 30, "trials": 20_000}}
    failed = subprocess.run(
        workflow.command(TARGET, config=large), preexec_fn=limit, capture_output=True, text=True
    )
    assert failed.returncode != 0
    assert "free some space" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert not (workflow.results / "action/trials.parquet").exists()
    workflow.run(TARGET, config=CONFIG)
    assert_same_tables(workflow, undisturbed)


def test_a_damaged_output_is_named_and_rebuilt_once_deleted(workflow, undisturbed):
    shutil.copytree(undisturbed.folder, workflow.folder, symlinks=True)
    replicates = workflow.results / "action/replicates.parquet"
    replicates.write_bytes(replicates.read_bytes()[:100])
    for target in (
        "action",
        TARGET,
    ):  # the first is caught before any job, the second by the job that reads it
        failed = workflow.run(target, check=False)
        assert failed.returncode != 0
        assert "Delete results/action/replicates.parquet" in failed.stdout
        assert "Traceback" not in failed.stdout
    replicates.unlink()
    workflow.run(TARGET)
    assert_same_tables(workflow, undisturbed)


def test_results_that_outlive_snakemakes_folder_still_follow_the_config(workflow, undisturbed):
    shutil.copytree(undisturbed.results, workflow.results)
    assert workflow.planned(TARGET, config=CONFIG) == {}
    assert workflow.planned(TARGET, config={**CONFIG, "statistics": {"confidence": 0.9}}) == {
        "action_summarise": 1
    }
