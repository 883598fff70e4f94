"""The report's page, put together from the files beside this one."""

import hashlib
import json
from base64 import b64encode
from importlib.resources import files
from string import Template

_SCRIPTS = ("text", "overview", "csv", "decisions", "precision", "card", "review")


def html(data: object) -> str:
    """The page may run this script and no other, and can load nothing from a network."""
    script = "\n".join(['"use strict";', *(_read(f"{name}.js") for name in _SCRIPTS)])
    return Template(_read("page.html")).substitute(
        style=_read("page.css"),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
