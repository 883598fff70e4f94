"""What every source of live audio gives."""

import threading
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from orca_plugin.audio.reading import Floats

BLOCK_S = 0.25
RETRY_S = 2.0
ENDED = "The stream has ended. Waiting for it to begin again."

Cause = Literal["stall", "silence", "end", "disk", "behind"]


class Block(NamedTuple):
    """Samples as [time, channel], whose end could first be had at `came`, in seconds since 1970.

    `skipped_s` of sound are missing before it. If it is `afresh`, nobody knows how much is, and it
    may repeat up to `repeats_s` of what came before. `utc` is its start by the source's own clock.
    The next block may take `due_s` to come.
    """

    samples: Floats
    sample_rate: int
    came: float
    skipped_s: float = 0.0
    afresh: bool = False
    repeats_s: float = 0.0
    utc: float | None = None
    due_s: float = 0.0

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.sample_rate


class Fault(NamedTuple):
    """Why no audio comes, or some was lost. The source goes on trying, even if it has `ended`."""

    text: str
    ended: bool = False


Blocks = Generator[Block | Fault]


@dataclass(frozen=True)
class Source:
    """`blocks` waits for each to arrive, until its argument is set. `site` is a name for it.

    A sound card `must_close` before the program ends. A pipe may never answer.
    """

    name: str
    site: str
    blocks: Callable[[threading.Event], Blocks]
    bits: Literal[16, 24] = 24
    must_close: bool = False
