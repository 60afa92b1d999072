"""The `gazed` command."""

import io
import pkgutil
import sys
from importlib import import_module

import typer

from gazed.cli import commands
from gazed.errors import GazedError, print_warnings_plainly


def build_app(arguments: list[str]) -> typer.Typer:
    """Gather the commands. Each module in `commands` has a function named `command`, or a `group`.

    Args:
        arguments: The command line. If it names a command, only that one is imported, which starts sooner.
    """
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback(help="Gaze-contingent displays that know where the eye will land.")(lambda: None)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [name for name in names if name in arguments[:1]] or names:
        module = import_module(f"{commands.__name__}.{name}")
        if hasattr(module, "group"):
            app.add_typer(module.group, name=name)
        else:
            app.command(name)(module.command)
    return app


def main() -> None:
    """Run the command line, and turn errors that are meant for users into one line."""
    print_warnings_plainly()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows could not take every name otherwise
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    try:
        build_app(sys.argv[1:])(prog_name="gazed")
    except GazedError as error:
        sys.exit(f"gazed: {error}")
    except OSError as error:
        sys.exit(f"gazed: {error.filename}: {error.strerror}" if error.filename else f"gazed: {error}")
