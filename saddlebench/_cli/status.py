"""One line on standard error that shows a long activity: redrawn in a terminal, and now and then in a log."""

import os
import shutil
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .._base.progress import activities

TICK_SECONDS, BAR = 0.25, 20
# What is over sooner is not shown.
TERMINAL_AFTER, LOG_AFTER, LOG_EVERY = 0.5, 20.0, 60.0


class Status:
    def __init__(self) -> None:
        self._drawn, self._logged = False, -LOG_EVERY

    def show(self, *_: object) -> None:
        if not activities:
            return
        now, current = time.monotonic(), activities[-1]
        seconds = now - activities[0].started
        text = "".join(each if each.isprintable() else "?" for each in current.text)
        tail = "" if current.share is None else f" {current.share:.0%}"
        tail += f" ({seconds // 60:.0f}:{seconds % 60 // 1:02.0f})"
        if not os.isatty(2):
            if seconds >= LOG_AFTER and now - self._logged >= LOG_EVERY:
                self._logged = now
                _write(f"{text}{tail}\n")
        elif seconds >= TERMINAL_AFTER:
            bar = "" if current.share is None else " " + ("━" * int(BAR * current.share)).ljust(BAR, "·")
            self._drawn, current.erase = True, self.erase
            _write(f"\r{(text + bar + tail)[: shutil.get_terminal_size().columns - 1]}\x1b[K\r")

    def erase(self) -> None:
        if self._drawn:
            self._drawn = False
            _write("\r\x1b[K")


def _write(text: str) -> None:
    """Not through sys.stderr, which a signal may find in the middle of a write."""
    with suppress(OSError):
        os.write(2, text.encode())


status = Status()


@contextmanager
def ticking() -> Iterator[None]:
    """By a timer's signal, not a thread: workers can only be forked from a process that has none."""
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGALRM, status.show)
    signal.siginterrupt(signal.SIGALRM, False)
    timer = signal.setitimer(signal.ITIMER_REAL, TICK_SECONDS, TICK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, before)
