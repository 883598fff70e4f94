"""The progress bar of every command."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SHAPE = "{percentage:3.0f}% |{bar}| {elapsed} gone, {remaining} to go"


@contextmanager
def progress_bar() -> Iterator[Callable[[float], None]]:
    """Gives a function that takes each share of the work as it is done, from any thread."""
    from tqdm import tqdm

    tqdm.set_lock(lock := threading.RLock())  # its own would import multiprocessing
    # The total leaves room for rounding in the sum of the shares.
    with tqdm(total=1.001, bar_format=_SHAPE, leave=False, smoothing=0.05, disable=None) as bar:

        def advance(share: float) -> None:
            with lock:
                bar.update(share)

        yield advance
