"""All that the engine makes of one event."""

from typing import NamedTuple

from orca_integrations.annotations import Event
from orca_plugin.audio.reading import Floats
from orca_plugin.inference.doubt import Evidence
from orca_plugin.naming.name import Trace


class Finding(NamedTuple):
    """An event with its call type and doubt, and what the models made of it.

    `features` are the second opinion's highest over the event. Both they and the `evidence` are
    None if no second opinion heard it. There is no `evidence` either unless its label is a killer
    whale's, and no `trace` without a contour model.
    """

    event: Event
    evidence: Evidence | None = None
    features: Floats | None = None
    trace: Trace | None = None
