# The validated config, and the helpers that all rules are written with.

import hashlib
import os
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import snakemake
from snakemake.settings.types import DeploymentMethod

# A checkout runs its own source, whatever else is installed.
_SOURCE = Path(str(workflow.current_basedir)).parent / "src"
if _SOURCE.is_dir():
    sys.path.insert(0, str(_SOURCE.resolve()))

from efeflow.errors import InputError
from efeflow.pipeline import jobs, provenance
from efeflow.pipeline.config import check_yaml, load_config, spelt_out
from efeflow.pipeline.failure import AIDE_MODULES, INSTALL_AIDE
from efeflow.pipeline.fingerprint import fingerprint, sha256
from efeflow.pipeline.jobs import seed_blocks
from efeflow.pipeline.report.captions import captions
from efeflow.settings.base import WORKFLOW

STARTED = time.time()
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
STUDIES = ("sensor", "action", "mismatch", "sources", "experiments", "hybrid", "aide")
STUDY_OUTPUTS = {}  # each study's rules file lists its final files here
DOWNLOADS = []  # and the outputs that need the network here


def stop(cause):
    """End the run with a message and no traceback."""
    sys.exit(f"Error: {cause}")


try:
    for _file in workflow.config_settings.configfiles:
        check_yaml(Path(_file))
    CONFIG = load_config(config)
except InputError as error:
    stop(error)


def resolved(value, wildcards):
    """Rules may give any value as a function of the wildcards."""
    return value(wildcards) if callable(value) else value


def step(name, untracked={}, **params):
    """The params that run the step `module:function` of efeflow.pipeline.steps.

    Snakemake tracks only `fingerprint`: it ignores a param that is derived from input and output.
    The step also gets the `untracked` values, which re-run nothing when they change.
    """

    def values(wildcards):
        return {key: resolved(value, wildcards) for key, value in params.items()}

    return {
        "fingerprint": lambda wildcards: fingerprint(name, values(wildcards)),
        "command": lambda wildcards, input, output, threads: jobs.command(
            name, {**values(wildcards), **untracked}, input, output, threads, USES_CONDA
        ),
    }


def conda_env(name):
    return str(WORKFLOW / "envs" / f"{name}.yaml")


def memory(amount):
    """A resource that doubles with each retry."""
    return lambda wildcards, attempt: int(-(-resolved(amount, wildcards) // 1)) * 2 ** (attempt - 1)


minutes = memory


def figure_files(folder, texts):
    """A PNG and a PDF for each named figure. The PNG goes into `snakemake --report` with its caption."""
    files = []
    for name, text in texts.items():
        caption = Path(".snakemake", "captions", hashlib.sha256(text.encode()).hexdigest()[:16] + ".rst")
        if not caption.exists():
            caption.parent.mkdir(parents=True, exist_ok=True)
            caption.write_text(text, encoding="utf-8")
        _, study, *entry = Path(folder).parts
        labels = {"figure": name, "folder": "/".join(entry)}
        png = report(f"{folder}/{name}.png", caption=str(caption.absolute()), category=study, labels=labels)
        files += [png, f"{folder}/{name}.pdf"]
    return files


def aide_is_installed():
    return USES_CONDA or all(find_spec(module) for module in AIDE_MODULES)


def runnable_studies():
    """The studies of the target `all`."""
    return [
        study for study in STUDIES if STUDY_OUTPUTS.get(study) and (study != "aide" or aide_is_installed())
    ]


def intact(files):
    """The files' names, provided that none was damaged after it was made."""
    try:
        provenance.refuse_damaged(map(Path, files), Path("results"))
    except InputError as error:
        stop(error)
    return files


def final_files(study):
    """Plain names: Snakemake puts a module's prefix in front of them, so any that is there must go."""
    files = map(Path, STUDY_OUTPUTS.get(study, []))
    return [str(file.relative_to(provenance.results_folder(file).parent)) for file in files]


def study_files(study):
    """A study's final files, as the input of its target."""

    def files(wildcards):
        if study == "aide" and not aide_is_installed():
            stop(INSTALL_AIDE)
        return [*intact(final_files(study)), "results/manifest.json"]

    return files


def failure_causes():
    """What stopped this run's failed jobs, wherever they ran."""
    files = [file for file in Path("logs").rglob("*.error") if file.stat().st_mtime >= STARTED - 1]
    return list(dict.fromkeys(file.read_text(encoding="utf-8") for file in sorted(files)))
