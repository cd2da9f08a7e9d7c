"""``efeflow run``: the workflow that ships with the package, in the current folder."""

import argparse
from pathlib import Path

from snakemake import cli

from efeflow.pipeline.config import check_yaml
from efeflow.settings.base import WORKFLOW

USER_CONFIG = "config.yaml"


def configure(parser: argparse.ArgumentParser) -> None:
    """Everything but --help is Snakemake's to parse."""
    parser.usage = "efeflow run [TARGET ...] [SNAKEMAKE OPTIONS]"
    parser.epilog = (
        "Targets: sensor, action, mismatch, sources, experiments, hybrid, aide, all (the default), or any "
        f"output file. Unless told otherwise it reads ./{USER_CONFIG}, if there is one, and uses every core. "
        "`snakemake --help` lists the options."
    )
    parser.set_defaults(passed_on=[])


def run(args: argparse.Namespace) -> int:
    """Run Snakemake with the user's options, adding only what they left out."""
    given = cli.get_argument_parser().parse_args(args.passed_on)
    config = Path(given.directory or ".", USER_CONFIG)
    added = ["--configfile", str(config)] if config.exists() and not given.configfile else []
    for file in given.configfile or added[1:]:
        check_yaml(Path(file))  # Snakemake would not say where a syntax error is
    if not (given.cores or given.jobs or given.profile or given.executor):
        added += ["--cores", "all"]
    cli.main([*added, "--snakefile", str(WORKFLOW / "Snakefile"), *args.passed_on])
    return 0
