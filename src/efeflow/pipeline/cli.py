"""The ``efeflow`` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from efeflow import __version__
from efeflow.pipeline.failure import plain_cause

# Each name is a module of efeflow.pipeline.commands, imported only when it is the one asked for.
COMMANDS = {
    "init": "write a commented config and example inputs into a folder",
    "run": "run the workflow; further options go to Snakemake",
    "check": "print what a model file holds and what planning with it needs, or what is wrong",
    "assess": "write reports and outlooks for new entities with a trained AIDE model",
    "verify": "check the results against their manifest",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand. A user's mistake gives a message and exit status 1."""
    parser = argparse.ArgumentParser(
        prog="efeflow",
        description="Active-inference studies, from a model file or a data table to a report.",
        epilog="commands:\n" + "\n".join(f"  {name:8}{text}" for name, text in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"efeflow {__version__}")
    parser.add_argument("command", choices=COMMANDS)
    arguments = list(sys.argv[1:] if argv is None else argv)
    name = parser.parse_args(arguments[:1]).command
    try:
        command = import_module(f"efeflow.pipeline.commands.{name}")
        subparser = argparse.ArgumentParser(
            prog=f"efeflow {name}", description=COMMANDS[name], allow_abbrev=False
        )
        command.configure(subparser)
        # A command that sets the default `passed_on` takes the arguments that it does not know.
        args, unknown = subparser.parse_known_args(arguments[1:])
        if unknown and "passed_on" not in args:
            subparser.error(f"unrecognized arguments: {' '.join(unknown)}")
        args.passed_on = unknown
        return int(command.run(args))
    except Exception as error:
        cause = plain_cause(error)
        if cause is None:
            raise
        print(f"Error: {cause}", file=sys.stderr)
        return 1
