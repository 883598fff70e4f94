"""Passing on what the live modules log: the start, the end, alarms and warnings."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from orca_integrations import clock


@contextmanager
def on_message(take: Callable[[str, str], object]) -> Iterator[None]:
    """Calls `take` with the time and the text of each message."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            take(clock.iso(datetime.now(UTC)), record.getMessage())

    log = logging.getLogger(__package__)
    log.setLevel(logging.INFO)
    log.addHandler(handler := Handler())
    try:
        yield
    finally:
        log.removeHandler(handler)
