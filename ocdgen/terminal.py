"""What both commands share: one-line errors and progress display."""

import errno
import io
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from ocdgen.errors import OcdError, unknown_name
from ocdgen.startup import STOPPED, STOPPED_STATUS

LOG_INTERVAL_S = 10.0
_LOSSLESS = ("surrogateescape", "utf-8")


class Group(click.Group):
    """A command group that answers a misspelt subcommand with the nearest one."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and not args[0].startswith("-") and not self.get_command(ctx, args[0]):
            raise unknown_name("command", args[0], self.list_commands(ctx))
        return super().resolve_command(ctx, args)


class Program(Group):
    """A top-level command: bad input ends in one line and a non-zero exit."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        """A name that the terminal cannot show is escaped, and a warning is one plain line."""
        if isinstance(sys.stdout, io.TextIOWrapper) and (sys.stdout.errors, sys.stdout.encoding) != _LOSSLESS:
            sys.stdout.reconfigure(errors="backslashreplace")
        usual, warnings.formatwarning = warnings.formatwarning, _as_note
        try:
            return super().main(*arguments, **options)
        finally:
            warnings.formatwarning = usual

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            path = (error.ctx or ctx).command_path
            click.echo(f"Error: {' '.join(error.format_message().split())} See '{path} --help'.", err=True)
            raise click.exceptions.Exit(error.exit_code) from None
        except OcdError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(describe_os_error(error)) from None
        except KeyboardInterrupt:
            click.echo(STOPPED, err=True)
            raise click.exceptions.Exit(STOPPED_STATUS) from None


def _as_note(message: Warning | str, *where: Any, **more: Any) -> str:
    return f"Note: {' '.join(str(message).split())}\n"


def describe_os_error(error: OSError) -> str:
    """A file-system failure with its remedy."""
    where = f" ({error.filename})" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"The disk is full{where}. Finished work is kept; free some space and run the command again."
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return f"{error.strerror}{where}. Change its permissions or choose another path."
    return f"{error.strerror or error}{where}. Check the path and run the command again."


@contextmanager
def progress(label: str, total: int, *, done: int = 0, show: bool = True) -> Iterator[Callable[[int], None]]:
    """Yield `advance(steps)`. A terminal gets a bar; a log gets a line every few seconds."""
    if not show or done >= total:
        yield lambda steps: None
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True)) as bar:
            task = bar.add_task(escape(label), total=total, completed=done)
            yield lambda steps: bar.advance(task, steps)
    else:
        printed = time.monotonic()

        def advance(steps: int) -> None:
            nonlocal done, printed
            done += steps
            if done >= total or time.monotonic() - printed >= LOG_INTERVAL_S:
                printed = time.monotonic()
                click.echo(f"{label}: {done}/{total}", err=True)

        click.echo(f"{label}: {done}/{total}", err=True)
        yield advance
