"""Working through many recordings at once, in a way that Ctrl-C can stop."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait


def in_threads[A, B](
    function: Callable[[A], B],
    items: Sequence[A],
    threads: int,
    cancel: Callable[[], object] = object,
) -> list[B]:
    """Each item's result. After an error, `cancel` is called until the work under way has ended."""
    left, results = list(enumerate(items))[::-1], {}

    def work() -> None:
        while True:
            try:
                index, item = left.pop()
            except IndexError:
                return
            results[index] = function(item)

    with ThreadPoolExecutor(threads) as pool:
        running = {pool.submit(work) for _ in range(threads)}
        try:
            while running:  # on Windows, Ctrl-C cannot interrupt a wait that has no time limit
                ended, running = wait(running, 0.2, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
        finally:
            left.clear()
            while running:
                cancel()
                running = wait(running, 0.2).not_done
    return [results[index] for index in range(len(items))]
