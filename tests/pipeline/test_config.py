import re
import tomllib

import jsonschema
import pytest
import yaml
from pydantic import BaseModel

from efeflow import InputError
from efeflow.pipeline.cli import main
from efeflow.pipeline.config import DEFAULTS, load_config, spelt_out
from efeflow.pipeline.fingerprint import fingerprint
from efeflow.pipeline.reference import generated_files, json_schema
from efeflow.settings.base import WORKFLOW
from efeflow.settings.config import Config

SHIPPED = sorted(DEFAULTS.parent.glob("*.yaml"))


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_shipped_configs_load_and_can_be_restated(path):
    config = load_config(yaml.safe_load(path.read_bytes()))
    restated = load_config(spelt_out(config))
    assert restated == config
    assert fingerprint("report:build", {"config": restated}) == fingerprint(
        "report:build", {"config": config}
    )
    jsonschema.validate(spelt_out(config), json_schema())


def test_the_json_schema_takes_the_defaults_and_refuses_a_misspelt_key():
    jsonschema.validate(yaml.safe_load(DEFAULTS.read_bytes()), json_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"sensor": {"seed": 3}}, json_schema())


def test_the_defaults_file_agrees_with_the_defaults_of_the_python_api():
    def differences(settings, place):
        for name in settings.model_fields_set:
            value, field = getattr(settings, name), type(settings).model_fields[name]
            if isinstance(value, BaseModel):
                yield from differences(value, f"{place}{name}.")
            elif not isinstance(value, dict) and not field.is_required():  # named entries are examples
                yield f"{place}{name}", value == field.get_default(call_default_factory=True)

    compared = dict(differences(load_config({}), ""))
    assert len(compared) > 50
    assert [key for key, equal in compared.items() if not equal] == []


@pytest.mark.parametrize(("place", "content"), generated_files().items(), ids=generated_files())
def test_generated_files_are_current(place, content):
    assert (WORKFLOW / place).read_text(encoding="utf-8") == content, "run `make docs`"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"sensor": {"trails": 10}}, r"sensor\.trails: unknown key \(did you mean 'trials'\?\)"),
        ({"Sensor": {}}, r"Sensor: unknown key \(did you mean 'sensor'\?\)"),
        ({"sources": {"mine": {"report": "r.csv"}}}, r"sources\.mine\.reports: this key is required"),
        ({"sources": {"../up": {"reports": "r.csv"}}}, "a name becomes a folder"),
        ({"sources": {"mine": {"reports": "absent.csv"}}}, "cannot read absent.csv"),
        ({"action": {"seeds": 0}}, r"action\.seeds: .*greater than or equal to 1 \(got 0\)"),
        ({"action": {"precision": float("nan")}}, r"action\.precision"),
        ({"action": 3}, r"action: this needs keys with values \(got 3\)"),
        ({"sources": {"mine": {"reports": None}}}, r"mine\.reports: this needs a path"),
        (yaml.safe_load("sources: {example: {classes: [yes, no]}}"), r"classes\.0: .*put it in quotes"),
        ({"hybrid": {"worlds": {"second": {"strategies": ["mixx"]}}}}, "no strategy called 'mixx'"),
        ({"hybrid": {"tuning": {"strategies": {"mixx": {"settings": ["beta"]}}}}}, "called 'mixx'"),
        ({"hybrid": {"tuning": {"strategies": {"mix": {"members": ["aiff"]}}}}}, "members: .*'aiff'"),
    ],
)
def test_a_mistake_is_named(config, message):
    with pytest.raises(InputError, match=message):
        load_config(config)


def test_null_switches_off_a_study_or_an_entry():
    config = load_config({"hybrid": None, "experiments": {"tmaze": None}})
    assert config.hybrid is None
    assert list(config.experiments) == ["gridworld"]
    assert config.sensor == load_config({}).sensor


def test_a_file_saved_on_windows_works_and_a_repeated_key_stops_the_run(workflow):
    workflow.folder.mkdir()
    (workflow.folder / "mine.yaml").write_bytes(b"\xef\xbb\xbf# r\xc3\xa9sum\xc3\xa9\r\naction: null\r\n")
    assert workflow.planned("action") == {}
    (workflow.folder / "mine.yaml").write_text("action: {seeds: 3}\n\naction: {trials: 5}\n")
    failed = workflow.run("action", check=False)
    assert failed.returncode != 0
    assert "mine.yaml, line 3: 'action' is already set on line 1" in failed.stdout
    assert "Traceback" not in failed.stdout
    assert not workflow.results.exists()


@pytest.mark.parametrize(
    ("content", "message"), [(b"action:\n\tseeds: 3\n", "line 2"), ("# é".encode("utf-16"), "UTF-8")]
)
def test_efeflow_run_says_why_a_file_is_not_yaml(tmp_path, capsys, content, message):
    (tmp_path / "config.yaml").write_bytes(content)
    assert main(["run", "--directory", str(tmp_path)]) == 1
    assert message in capsys.readouterr().err


def test_every_section_is_in_the_defaults_file():
    assert set(yaml.safe_load(DEFAULTS.read_bytes())) == set(Config.model_fields)


def test_conda_envs_and_pins_are_in_step_with_pyproject():
    project = tomllib.loads((WORKFLOW / "pyproject.toml").read_text())["project"]
    core, aide = set(project["dependencies"]), set(project["optional-dependencies"]["aide"])
    envs = {}
    for path in WORKFLOW.glob("envs/*.yaml"):
        env = yaml.safe_load(path.read_bytes())
        assert env["channels"] == ["conda-forge"]
        specs = [
            s for entry in env["dependencies"] for s in (entry["pip"] if isinstance(entry, dict) else [entry])
        ]
        specs = [s.replace("pytorch", "torch").replace("matplotlib-base", "matplotlib") for s in specs]
        envs[path.stem] = {s for s in specs if not re.match(r"python\W|pip$", s)}
    assert envs["figures"] == {spec for spec in core if not spec.startswith("snakemake")}
    assert envs["core"] <= envs["figures"]
    assert envs["core"] | aide <= envs["aide"] <= core | aide
    pins = (WORKFLOW / "constraints.txt").read_text().lower().replace("_", "-")
    assert all(f"\n{re.split('[<>=]', spec)[0]}==" in pins for spec in core | aide)
