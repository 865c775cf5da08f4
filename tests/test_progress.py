"""The status line."""

import os
import time

from saddlebench._base.progress import activity
from saddlebench._cli import status


def test_a_long_activity_is_redrawn_in_a_terminal_and_erased(monkeypatch, capfd):
    monkeypatch.setattr(os, "isatty", lambda descriptor: True)
    monkeypatch.setattr(status, "TICK_SECONDS", 0.01)
    monkeypatch.setattr(status, "TERMINAL_AFTER", 0.0)
    with status.ticking(), activity("Reading \x1b[2Ja") as reading:
        reading.share = 0.5
        time.sleep(0.1)
    shown = capfd.readouterr().err
    assert "\rReading ?[2Ja ━━━━━━━━━━·········· 50% (0:0" in shown and shown.endswith("\r\x1b[K")


def test_a_log_gets_a_line_only_now_and_then(capfd):
    line = status.Status()
    with activity("Solving") as solving:
        line.show()
        solving.started -= 75
        line.show()
        line.show()
    assert capfd.readouterr().err == "Solving (1:15)\n"
