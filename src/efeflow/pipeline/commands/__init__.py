"""The subcommands of ``efeflow``."""
