"""Finds killer whale calls in hydrophone recordings, and converts annotations.

Names are imported when first used, so that each command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from orca_integrations.annotations import Event as Event
    from orca_integrations.errors import InputError as InputError
    from orca_integrations.errors import UsageError as UsageError
    from orca_plugin.analysis import Analysis as Analysis
    from orca_plugin.api import Detector as Detector
    from orca_plugin.api import detect as detect
    from orca_plugin.exchange.clips import cut_clips as cut_clips
    from orca_plugin.exchange.conversion import convert as convert
    from orca_plugin.exchange.conversion import from_dataframe as from_dataframe
    from orca_plugin.exchange.conversion import read_annotations as read_annotations
    from orca_plugin.exchange.conversion import to_dataframe as to_dataframe
    from orca_plugin.exchange.sending import send_to_audacity as send_to_audacity
    from orca_plugin.exchange.sending import send_to_pamguard as send_to_pamguard
    from orca_plugin.live.listener import Listener as Listener
    from orca_plugin.repertoire.calls import Repertoire as Repertoire
    from orca_plugin.repertoire.drafting import catalogue as catalogue
    from orca_plugin.results.folder import read_results as read_results
    from orca_plugin.results.forgetting import forget as forget
    from orca_plugin.results.reviewing import add_decisions as add_decisions
    from orca_plugin.results.reviewing import decide as decide
    from orca_plugin.review.report import report as report
    from orca_plugin.runs.learning import learn as learn
    from orca_plugin.runs.learning import unlearn as unlearn
    from orca_plugin.survey.presence_tables import Presence as Presence

_MODULES = {
    "orca_integrations.annotations": ["Event"],
    "orca_integrations.errors": ["InputError", "UsageError"],
    "orca_plugin.analysis": ["Analysis"],
    "orca_plugin.api": ["Detector", "detect"],
    "orca_plugin.exchange.conversion": [
        "convert",
        "from_dataframe",
        "read_annotations",
        "to_dataframe",
    ],
    "orca_plugin.live.listener": ["Listener"],
    "orca_plugin.exchange.clips": ["cut_clips"],
    "orca_plugin.exchange.sending": ["send_to_audacity", "send_to_pamguard"],
    "orca_plugin.repertoire.calls": ["Repertoire"],
    "orca_plugin.repertoire.drafting": ["catalogue"],
    "orca_plugin.results.folder": ["read_results"],
    "orca_plugin.results.forgetting": ["forget"],
    "orca_plugin.results.reviewing": ["add_decisions", "decide"],
    "orca_plugin.review.report": ["report"],
    "orca_plugin.runs.learning": ["learn", "unlearn"],
    "orca_plugin.survey.presence_tables": ["Presence"],
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
