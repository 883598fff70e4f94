"""The `orca-plugin` command. Each subcommand is a function in a module, both of its name."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from orca_integrations.errors import InputError, UsageError

COMMANDS = (
    "demo",
    "detect",
    "forget",
    "review",
    "presence",
    "report",
    "learn",
    "catalogue",
    "convert",
    "send",
    "clips",
    "listen",
    "train",
    "evaluate",
    "explain",
    "export",
)


class Commands(click.Group):
    """Imports only the subcommand that runs, and turns the project's errors into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UsageError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="orca-plugin")
def main() -> None:
    """Find killer whale calls in recordings, for Raven Pro, PAMGuard and Audacity."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # For a file or a pipe Windows would choose a code page, which lacks most letters.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
