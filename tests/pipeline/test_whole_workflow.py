"""One small run of every study, from a copy of the checkout; then what each kind of change re-runs."""

import contextlib
import hashlib
import json
import os
import shutil
import subprocess
import sys
import zipfile
from html.parser import HTMLParser

import pytest
import yaml

from efeflow.pipeline.jobs import seed_blocks
from efeflow.settings.base import WORKFLOW
from efeflow.settings.merging import merged

PARTS = ("Snakefile", "config", "envs", "profiles", "resources", "rules", "src", "workflow")
STUDIES = ("sensor", "action", "mismatch", "sources", "experiments", "hybrid", "aide")
SMOKE = yaml.safe_load((WORKFLOW / "config/smoke.yaml").read_bytes())
CONFIG = merged(SMOKE, {"sources": {"example": {"truth": "my truth.csv"}}})


def copy_checkout(source, target):
    target.mkdir(exist_ok=True)
    for part in PARTS:
        (shutil.copytree if (source / part).is_dir() else shutil.copy)(source / part, target / part)


@pytest.fixture(scope="module")
def run(new_workflow, tmp_path_factory):
    copy_checkout(WORKFLOW, checkout := tmp_path_factory.mktemp("checkout"))
    workflow = new_workflow("études à 2", checkout)
    workflow.folder.mkdir()
    shutil.copy(WORKFLOW / "resources/sources/truth.csv", workflow.folder / "my truth.csv")
    workflow.run(config=CONFIG)
    return workflow


@contextlib.contextmanager
def edited(path, addition):
    """The file with more bytes at its end, but with its old modification time."""
    content, times = path.read_bytes(), (path.stat().st_atime_ns, path.stat().st_mtime_ns)
    try:
        path.write_bytes(content + addition)
        os.utime(path, ns=times)
        yield
    finally:
        path.write_bytes(content)
        os.utime(path, ns=times)


def efeflow(run, *arguments):
    code = "import sys; from efeflow.pipeline.cli import main; sys.exit(main())"
    environment = {**os.environ, "PYTHONPATH": str(run.root / "src")}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, cwd=run.folder, env=environment, capture_output=True, text=True)


def verdicts(run, config=CONFIG):
    """{file: kind of problem} from `efeflow verify`."""
    run.command(config=config)
    done = efeflow(run, "verify")
    problems = [line.split(":")[0].split(maxsplit=1) for line in done.stdout.splitlines()[:-1]]
    assert done.returncode == bool(problems), done.stderr
    return {file: kind for kind, file in problems}


def test_a_second_run_does_nothing_whichever_target_it_names(run):
    for targets in ([], ["sensor", "aide"]):
        assert "Nothing to be done" in run.run(*targets, config=CONFIG).stdout


# A change to each section, and the jobs besides the report that it must re-run; *N means N jobs.
RERUNS = [
    (
        {"statistics": {"bootstrap_resamples": 99}},
        """sensor_summarise*2 sensor_summarise_analysis*2 sensor_summarise_sweep sensor_figures
        action_summarise action_figures mismatch_summarise sources_summarise sources_figures
        experiments_summarise experiments_figures experiments_sweep_figure hybrid_summarise*2
        hybrid_replay_summarise hybrid_scenario_figure hybrid_sweep_figures aide_statistics aide_figures""",
    ),
    ({"sensor": {"calibration_bins": [4]}}, "sensor_calibrate sensor_figures"),
    ({"action": {"surface_preferences": [0.0, 0.2]}}, "action_surface action_figures"),
    ({"mismatch": {"trials": 61}}, "mismatch_criticise mismatch_figures"),
    (
        {"sources": {"example": {"labelled_fraction": 0.4}}},
        "sources_compare sources_summarise sources_figures",
    ),
    (
        {"experiments": {"tmaze": {"steps": 4}}},
        """experiments_simulate experiments_collect experiments_summarise experiments_figures
        experiments_sweep_figure""",
    ),
    (
        {"hybrid": {"scenarios": {"calm": {"noise": 0.1}}}},
        "hybrid_simulate*5 hybrid_measure hybrid_summarise*2 hybrid_scenario_figure",
    ),
    (
        {"aide": {"diffusion": {"epochs": 4}}},
        "aide_diffusion*3 aide_model aide_reports aide_scores aide_sheets aide_statistics aide_figures",
    ),
    ({"aide": {"compute": {"gpu": True}}}, ""),
    ({"hybrid": None}, ""),
]


@pytest.mark.parametrize(("change", "rules"), RERUNS, ids=[json.dumps(change) for change, _ in RERUNS])
def test_a_config_change_reruns_exactly_the_jobs_that_depend_on_it(run, change, rules):
    expected = {rule: int(jobs or 1) for rule, _, jobs in (word.partition("*") for word in rules.split())}
    assert run.planned(config=merged(CONFIG, change)) == {**expected, "html_report": 1}


def test_training_asks_for_a_gpu_only_when_the_config_says_so(run):
    for gpu in (False, True):
        config = merged(CONFIG, {"aide": {"compute": {"gpu": gpu}}})
        plan = run.run("aide", "--dry-run", "--forcerun", "aide_decoder", config=config).stdout
        assert ("gpu=1" in plan) == gpu


def test_more_seeds_leave_the_earlier_blocks_as_they_are():
    assert seed_blocks(5, 30, 15) == ["5-19", "20-34"]
    assert seed_blocks(5, 50, 15) == ["5-19", "20-34", "35-49", "50-54"]


def test_an_input_reruns_its_study_when_its_content_changes_and_only_then(run):
    truth = run.folder / "my truth.csv"
    truth.touch()
    assert run.planned(config=CONFIG) == {}
    with edited(truth, b"\n"):
        assert {rule.partition("_")[0] for rule in run.planned()} == {"sources", "html"}
        found = verdicts(run)
    assert (found["my truth.csv"], found["results/sources/example/summary.parquet"]) == ("changed", "stale")
    assert not any(file.startswith("results/sensor") for file in found)


def test_editing_the_figures_style_redraws_and_neither_simulates_nor_trains(run):
    with edited(run.root / "src/efeflow/figures/style.py", b"# edited\n"):
        planned = run.planned(config=CONFIG)
    assert all("figure" in rule or rule == "html_report" for rule in planned)
    assert {rule.partition("_")[0] for rule in planned} == {*STUDIES, "html"}


def test_editing_a_studys_module_reruns_that_study_alone(run):
    with edited(run.root / "src/efeflow/hybrid/mixer.py", b"# edited\n"):
        planned = run.planned(config=CONFIG)
        assert verdicts(run)["results/hybrid/summary.parquet"] == "stale"
    assert "hybrid_simulate" in planned
    assert {rule.partition("_")[0] for rule in planned} == {"hybrid", "html"}


def test_moving_the_checkout_and_the_results_reruns_nothing(run, tmp_path):
    run.command(config=CONFIG)
    moved = type(run)(run.folder.rename(tmp_path / "elsewhere"), run.root.rename(tmp_path / "checkout"))
    try:
        assert "Nothing to be done" in moved.run().stdout
    finally:
        moved.folder.rename(run.folder)
        moved.root.rename(run.root)


def test_the_manifest_has_the_checksum_of_every_output_input_and_source(run):
    def digest(path):
        return hashlib.sha256(path.read_bytes()).hexdigest()

    manifest = json.loads((run.results / "manifest.json").read_bytes())
    files = [file.relative_to(run.folder) for file in run.results.rglob("*") if file.is_file()]
    shown = [file for file in files if not any(part.startswith(".") for part in file.parts)]
    assert {f.as_posix(): digest(run.folder / f) for f in shown if f.name != "manifest.json"} == manifest[
        "outputs"
    ]
    assert manifest["inputs"]["my truth.csv"] == digest(run.folder / "my truth.csv")
    source = "efeflow/stats/paired.py"
    assert manifest["sources"][source] == digest(run.root / "src" / source)
    assert manifest["config"]["sensor"]["seeds"] == SMOKE["sensor"]["seeds"]
    assert {"python", "numpy", "torch"} <= set(manifest["versions"])


def test_verify_names_changed_missing_and_stale_files(run):
    assert verdicts(run) == {}
    figure = next(run.results.glob("action/figures/*.pdf"))
    hidden = figure.rename(run.folder / "hidden.pdf")
    try:
        with edited(run.results / "sensor/summary.parquet", b"x"):
            found = verdicts(run, merged(CONFIG, {"mismatch": {"trials": 61}}))
    finally:
        hidden.rename(figure)
    assert found.pop("results/sensor/summary.parquet") == "changed"
    assert found.pop(figure.relative_to(run.folder).as_posix()) == "missing"
    assert set(found.values()) == {"stale"}
    assert {file.split("/")[1] for file in found} == {"mismatch", "report.html", "tables"}


def test_the_report_is_one_file_with_every_study_and_its_tables_are_exported(run):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed((run.results / "report.html").read_text(encoding="utf-8"))
    links = [a[key] for _, a in tags for key in ("src", "href") if key in a]
    assert all(link.startswith(("data:image/", "#")) for link in links)
    assert sum(a.get("class") == "finding" for _, a in tags) >= len(STUDIES)
    assert sum(tag == "img" for tag, _ in tags) >= 2 * len(STUDIES)
    shown = sum(tag == "table" for tag, _ in tags)
    assert shown == len(list(run.results.glob("tables/*.csv"))) == len(list(run.results.glob("tables/*.tex")))


def test_snakemakes_own_report_works(run):
    run.run("--report", "own.zip", config=CONFIG)
    names = zipfile.ZipFile(run.folder / "own.zip").namelist()
    assert (
        sum(name.endswith(".png") for name in names)
        >= len(list(run.results.glob("sensor/figures/*.png")))
        > 0
    )
