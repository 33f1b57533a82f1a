"""The `studio` command, and the Python functions that do what some of its subcommands do."""

from studio.cli.commands import main as main
