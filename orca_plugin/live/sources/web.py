"""Fetching from a stream's web address, whose password and query are never shown."""

import string
import urllib.request
from email.utils import parsedate_to_datetime
from http.client import HTTPException, HTTPResponse, InvalidURL
from urllib.parse import quote, unquote, urlsplit

from orca_integrations.errors import InputError

TIMEOUT_S = 10
FAILURES = (OSError, HTTPException)
_MOST_BYTES = 100_000_000  # of a playlist or a segment


class Web:
    """A name and a password in the address are sent only to that server, and only if it asks."""

    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        host = parts.netloc.rpartition("@")[2]
        self.address = parts._replace(netloc=host).geturl()
        self.name = f"{parts.scheme}://{host}{parts.path}"
        passwords = urllib.request.HTTPPasswordMgrWithDefaultRealm()
        if parts.username:
            login = unquote(parts.username), unquote(parts.password or "")
            passwords.add_password(None, f"{parts.scheme}://{host}/", *login)
        self._opener = urllib.request.build_opener(urllib.request.HTTPBasicAuthHandler(passwords))

    def open(self, address: str, **headers: str) -> HTTPResponse:
        if not is_address(address):
            raise InputError(f"{self.name} leads to something other than an http or https address.")
        address = quote(address, string.punctuation)
        request = urllib.request.Request(address, headers={"User-Agent": "orca-plugin", **headers})
        answer: HTTPResponse = self._opener.open(request, timeout=TIMEOUT_S)
        return answer

    def content(self, address: str, **headers: str) -> bytes:
        with self.open(address, **headers) as answer:
            return self.rest(answer)

    def rest(self, answer: HTTPResponse) -> bytes:
        content = answer.read(_MOST_BYTES)
        if len(content) == _MOST_BYTES:
            raise InputError(f"{self.name} has a playlist or a segment of over 100 MB.")
        if answer.length:
            raise ConnectionError("the answer was cut short")
        return content


def is_address(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def age_of(answer: HTTPResponse) -> float:
    """How long ago its content changed, by the server's own clock. It is 0 if that is not said."""
    try:
        now, changed = (parsedate_to_datetime(answer.headers[n]) for n in ("Date", "Last-Modified"))
        return (now - changed).total_seconds()
    except TypeError, ValueError:
        return 0


def cause_of(error: Exception) -> str:
    if isinstance(error, InvalidURL):  # its message has the whole address
        return "the address is not valid"
    reason = error if hasattr(error, "status") else getattr(error, "reason", error)
    return str(getattr(reason, "strerror", None) or reason) or type(error).__name__
