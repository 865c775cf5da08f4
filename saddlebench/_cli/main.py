"""The process around a command: its streams, its errors and its exit status. It imports nothing heavy."""

import atexit
import errno
import gc
import io
import os
import sys

import click

from .._base.errors import InputError
from .._workers.threads import limit_threads
from .commands import ExitStatus, cli
from .status import ticking

# A full or failing disk, or a closed output. Any other OSError is a bug, and keeps its traceback.
_WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF)
# Importing and reporting make many objects and little garbage.
OBJECTS_BETWEEN_COLLECTIONS = 20_000


def main() -> None:
    limit_threads()
    # Python's last collection would walk every object of every imported library, for a third of a second.
    atexit.register(gc.freeze)
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    sys.exit(int(_run_command()))


def _run_command() -> int:
    """Gives the exit status."""
    try:
        with ticking():
            status: int | None = cli.main(prog_name="saddlebench", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except InputError as error:
        from .messages import say

        say(f"Error: {error}")
        return ExitStatus.BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        click.echo(
            "Stopped. What was finished is stored: repeat the same command, without --fresh, to go on.", err=True
        )
        return ExitStatus.INTERRUPTED
    except BrokenPipeError:
        # The reader has had enough, as `head` does.
        _discard_output()
        return ExitStatus.OK
    except OSError as error:
        if error.errno not in _WRITE_ERRORS:
            raise
        click.echo(f"Error: Cannot write {error.filename or 'the output'}: {error.strerror}.", err=True)
        _discard_output()
        return ExitStatus.BAD_INPUT
    return status or ExitStatus.OK


def _discard_output() -> None:
    """Or else Python would complain again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
