"""The review server. It answers this computer alone, and only at an address with its secret."""

import logging
import secrets
import socket
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any

from flask import Blueprint, Flask, Response, abort, jsonify, request
from flask.typing import ResponseReturnValue
from waitress.server import create_server

from orca_integrations.annotations import WITHDRAWN
from orca_integrations.errors import InputError, UsageError
from orca_plugin.audio import previews
from orca_plugin.audio.reading import Audio
from orca_plugin.review import media, page, spans
from orca_plugin.review.chores import Chores
from orca_plugin.review.clocks import SiteClock
from orca_plugin.review.deciding import Decider, Saying
from orca_plugin.review.desk import Desk
from orca_plugin.review.listing import Listings

HOST = "127.0.0.1"
_USUAL_PORT = 8471  # a browser keeps the reviewer's name and place for each port
_MOST_BYTES = 5_000_000  # of a request
_MOST_CARDS = 100
_STRIP_COLUMNS = 1400
_MEDIA_AT_ONCE = 2  # minutes of sound take much memory
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Review:
    """What the page can ask for. One request at a time may use the desk."""

    def __init__(self, desk: Desk, chores: Chores) -> None:
        self.desk, self.chores, self.decider = desk, chores, Decider(desk)
        self.secret, self.lock = secrets.token_urlsafe(16), threading.Lock()
        self._listings, self._written = Listings(desk), 0
        self._drawing = threading.Semaphore(_MEDIA_AT_ONCE)

    @property
    def changes(self) -> int:
        """How many there have been since the tables were last written."""
        return self.decider.stored + self.chores.lessons_changed - self._written

    def index(self) -> ResponseReturnValue:
        folder = self.desk.folder.resolve()
        return page.html({"served": True, **page.constants(folder, str(folder))})

    def state(self) -> dict[str, Any]:
        return {"version": self.desk.version, "changes": self.changes}

    def overview(self) -> dict[str, Any]:
        return self.desk.overview.data() | {"notes": self.desk.notes}

    def encounters(self) -> dict[str, Any]:
        return {"encounters": self.desk.overview.encounters()}

    def calls(self) -> dict[str, Any]:
        if self._listings.edition != self.desk.edition:
            self._listings = Listings(self.desk)
        query, cards = request.args, self.desk.cards
        size = min(int(query["size"]), _MOST_CARDS)
        total, calls = self._listings.page(query["listing"], query, int(query["first"]), size)
        return {"total": total, "calls": [call and cards.card(call) for call in calls]}

    def span(self) -> dict[str, Any]:
        clock = self._clock(request.args["site"])
        facts = spans.facts(clock, float(request.args["from"]), float(request.args["to"]))
        return facts | {"name": clock.site.name}

    def strip(self) -> dict[str, Any]:
        strip = self._strip().moved(int(request.args["direction"]))
        return strip.data(self._clock(request.args["site"]), self.desk.cards.name)

    def decide(self) -> dict[str, Any]:
        asked = request.get_json()
        saying = Saying(
            *(" ".join(asked.get(name, "").split()) for name in ("reviewer", "decision", "species"))
        )
        if "undo" in asked:
            return {"times": self.decider.undo(saying.reviewer, asked["undo"])}
        if "calls" in asked:
            return {"times": self.decider.on_calls(saying, asked["calls"])}
        site, span = self._clock(asked["site"]).site, (float(asked["from"]), float(asked["to"]))
        if asked["seen"] != [site.name, len(site.rows[site.between(*span)])]:
            raise InputError("The calls in this time have just changed. Look at them again.")
        if saying.word == WITHDRAWN:
            return {"times": self.decider.clear_span(saying, site, *span)}
        return {"times": self.decider.on_span(saying, site, *span, bool(asked.get("settles")))}

    def chore(self, name: str) -> ResponseReturnValue:
        changes = self.changes
        tasks = {"learn": self.chores.learn, "unlearn": self.chores.unlearn}
        said = (tasks | {"tables": self.chores.write_tables})[name]()
        self._written += changes * (name == "tables")
        return {"said": said}

    def media(self, form: str) -> ResponseReturnValue:
        with self._drawing:
            answer = self._media(form)
        # A browser asks for ranges when it seeks.
        return answer.make_conditional(request, True, answer.content_length)

    def _media(self, form: str) -> Response:
        """A call's picture or sound, by its recording's key, or else those of a site's time."""
        query, find, channel = request.args, self.desk.finder.find, int(request.args["channel"])
        audio: Audio
        if "key" in query:
            results = self.desk.survey.results
            if not (path := find(results.records[results.places[query["key"]]])):
                abort(404)
            audio, columns = media.opened(path), previews.COLUMNS
            view = previews.View(*(float(query[name]) for name in ("from", "to", "top_hz")))
        else:
            strip, columns = self._strip(), _STRIP_COLUMNS
            audio, channel = strip.audio(find, max(channel, 1)), 1
            view = previews.View(0, strip.end - strip.start, strip.top_hz)
        if not (0 < view.end_s - view.start_s <= spans.LONGEST_STRIP_S + 1 and view.top_hz >= 100):
            abort(400)
        if not 0 < channel <= audio.channels:
            abort(404)
        if form == "jpg":
            return Response(previews.picture(audio, view, channel, columns), mimetype="image/jpeg")
        return Response(previews.sound(audio, view, channel, "WAV"), mimetype="audio/wav")

    def _strip(self) -> spans.Strip:
        site, query = self._clock(request.args["site"]).site, request.args
        return spans.Strip(site, float(query["from"]), float(query["to"])).checked()

    def _clock(self, number: str) -> SiteClock:
        return self.desk.overview.clocks[int(number)]


def start(review: Review, port: int | None) -> str:
    """Serves until the program ends. Returns the page's address."""
    try:
        listening = socket.create_server((HOST, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is not None:
            raise InputError(f"Port {port} cannot be used. Give another, or no --port.") from error
        listening = socket.create_server((HOST, 0))
    logging.getLogger("waitress.queue").disabled = True  # a page asks for many pictures at once
    running = create_server(application(review), sockets=[listening], threads=6)
    threading.Thread(target=running.run, daemon=True).start()
    return f"http://{HOST}:{listening.getsockname()[1]}/{review.secret}/"


def application(review: Review) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=_MOST_BYTES)
    routes = Blueprint("review", __name__, url_prefix="/<secret>")

    def at_the_desk(method: Callable[[], dict[str, Any]]) -> Callable[[], ResponseReturnValue]:
        @wraps(method)
        def answer() -> ResponseReturnValue:
            with review.lock:
                # A decision must not wait for a whole folder to be read again.
                review.desk.follow(records=request.method == "GET")
                return jsonify(method() | review.state())

        return answer

    for method in (
        review.state,
        review.overview,
        review.encounters,
        review.calls,
        review.span,
        review.strip,
    ):
        routes.get(f"/{method.__name__}")(at_the_desk(method))
    routes.post("/decide")(at_the_desk(review.decide))
    routes.get("/")(review.index)
    routes.post("/<any(learn, unlearn, tables):name>")(review.chore)
    routes.get("/media.<any(jpg, wav):form>")(review.media)
    app.register_blueprint(routes)

    @app.before_request
    def admit() -> None:
        if request.routing_exception:
            return
        given = (request.view_args or {}).pop("secret", "")
        if not secrets.compare_digest(given.encode(errors="replace"), review.secret.encode()):
            abort(403, "Open the address that orca-plugin review printed when it last started.")
        # A link on another page may open ours, but no other page may fetch anything from it.
        elsewhere = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        ours = request.origin in (None, f"http://{request.host}")
        if not ours or (elsewhere and request.endpoint != "review.index"):
            abort(403, "Only the review's own page may ask.")

    @app.after_request
    def protect(answer: Response) -> Response:
        answer.headers.update(_HEADERS)
        is_media = request.endpoint == "review.media" and answer.status_code < 300
        answer.headers["Cache-Control"] = "private, max-age=600" if is_media else "no-store"
        return answer

    def refuse(status: int, text: str = "") -> Callable[[Exception], ResponseReturnValue]:
        return lambda error: (jsonify(error=text or str(error)), status)

    app.register_error_handler(InputError, refuse(409))
    app.register_error_handler(OSError, refuse(409))
    app.register_error_handler(UsageError, refuse(400))
    for kind in (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        app.register_error_handler(kind, refuse(400, "The request has a wrong or missing value."))
    return app
