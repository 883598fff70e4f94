"""Keeping numpy's matrix products to one thread each, while we run several at once."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
_lock, _limit = threading.Lock(), ExitStack()
_users: list[None] = []


@contextmanager
def single_threaded() -> Iterator[None]:
    """BLAS's own threads spin while they wait, and would take the cores from ours.

    The limit holds for the whole process, so the last to leave lifts it.
    """
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _limit.close()
