"""The web application. It sends pictures and boxes by position, and never an id, a class or an answer."""

import logging
import re
import sqlite3
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from markdown_it import MarkdownIt
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event

from ocd_benchmarks.study import messages
from ocd_benchmarks.study.format import LIBRARY, PRACTICE_FOLDER, PracticeTrial, Study
from ocd_benchmarks.study.store import Conflict, Participant, Store
from ocdgen.errors import first_problem
from ocdgen.measures import NOMINAL_WIDTH_PX, PIXELS_PER_DEGREE
from ocdgen.records import Row

MAX_BODY_BYTES = 8192
PAGE = Path(__file__).with_name("page")
MTURK_SITES = ("https://www.mturk.com", "https://workersandbox.mturk.com")
_MTURK_FRAMES = "https://*.mturk.com"
_BEARER = re.compile(r"Bearer ([0-9a-f]{64})")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; font-src data:; img-src 'self' data:; "
        f"base-uri 'none'; form-action {_MTURK_FRAMES}; frame-ancestors {_MTURK_FRAMES}"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}

M = TypeVar("M", bound=messages.Message)


@dataclass(frozen=True)
class Site:
    """The routes of one study. A participant is known only by the secret token that their browser made."""

    study: Study
    store: Store
    texts: dict[str, str]
    """Markdown, by name."""
    completion_code: str
    abandon_minutes: float

    def app(self) -> ASGIApp:
        routes = [
            Route("/", lambda request: FileResponse(PAGE / "index.html")),
            Route("/api/study", self.describe),
            Route("/api/session", self.resume),
            Route("/api/session", self.join, methods=["POST"]),
            Route("/api/images/{position:int}", self.image),
            Route("/api/answers", self.answer, methods=["POST"]),
            Mount("/page", StaticFiles(directory=PAGE)),
            Mount("/jspsych", StaticFiles(directory=self.study.folder / LIBRARY)),
        ]
        if self.study.plan.practice:
            routes.append(Mount("/practice", StaticFiles(directory=self.study.folder / PRACTICE_FOLDER)))
        handlers: dict[Any, Callable[[Request, Any], Awaitable[Response]]]
        handlers = dict.fromkeys((HTTPException, Conflict, ClientDisconnect, sqlite3.Error), _refusal)
        return _with_headers(Starlette(routes=routes, exception_handlers=handlers))

    def describe(self, request: Request) -> Response:
        plan = self.study.plan
        markdown = MarkdownIt("commonmark", {"html": False})
        return JSONResponse(
            {
                "id": plan.id,
                "mode": plan.mode,
                "timing": plan.timing.model_dump(),
                "viewing_distance_cm": plan.viewing_distance_cm,
                "nominal_width_deg": NOMINAL_WIDTH_PX / PIXELS_PER_DEGREE,
                "texts": {name: markdown.render(text) for name, text in self.texts.items()},
                "practice": [{"word": trial.word, "box": _box(trial)} for trial in plan.practice],
                "participant_pattern": messages.PARTICIPANT_PATTERN,
                "max_answer_characters": messages.MAX_ANSWER_CHARACTERS,
                "mturk_sites": MTURK_SITES,
            }
        )

    async def join(self, request: Request) -> Response:
        token, body = _token(request), await _parse(request, messages.Join)
        consent = self.texts["consent"]
        participant = await run_in_threadpool(self.store.join, token, body, consent, self.abandon_minutes)
        return self._session(participant)

    def resume(self, request: Request) -> Response:
        return self._session(self._participant(request))

    def image(self, request: Request) -> Response:
        participant, position = self._participant(request), request.path_params["position"]
        if position >= len(participant.image_ids):
            raise HTTPException(404, "There is no such trial.")
        # A file response would add a date and a tag, which tell files apart.
        content = self.study.stimuli[participant.image_ids[position]].read_bytes()
        return Response(content, media_type="image/png")

    async def answer(self, request: Request) -> Response:
        participant = await run_in_threadpool(self._participant, request)
        body = await _parse(request, messages.Answer)
        answered = await run_in_threadpool(self.store.record, participant, body)
        return JSONResponse(self._progress(participant, answered))

    def _participant(self, request: Request) -> Participant:
        participant = self.store.find(_token(request))
        if participant is None:
            raise HTTPException(401, "This browser has no session. Please open your link again.")
        return participant

    def _session(self, participant: Participant) -> Response:
        boxes = [_box(self.study.rows[image_id]) for image_id in participant.image_ids]
        return JSONResponse({"boxes": boxes, **self._progress(participant, participant.answered)})

    def _progress(self, participant: Participant, answered: int) -> dict[str, object]:
        finished = answered == len(participant.image_ids)
        return {"answered": answered, "completion_code": self.completion_code if finished else None}


def _box(image: Row | PracticeTrial) -> list[float]:
    """Left, top, width and height, as shares of the image."""
    x, y, width, height = image.bbox
    return [x / image.width, y / image.height, width / image.width, height / image.height]


def _token(request: Request) -> str:
    found = _BEARER.fullmatch(request.headers.get("authorization", ""))
    if not found:
        raise HTTPException(401, "The request has no session token.")
    return found[1]


async def _parse(request: Request, message: type[M]) -> M:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413, f"The request is larger than {MAX_BODY_BYTES} bytes.")
    try:
        return message.model_validate_json(body)
    except ValidationError as error:
        raise HTTPException(400, f"The request is not valid ({first_problem(error)}).") from None


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    if isinstance(error, sqlite3.Error):
        logging.getLogger(__name__).error("The database failed (%s). Check the disk; browsers retry.", error)
        return JSONResponse({"error": "The server cannot store anything just now."}, 503)
    return JSONResponse({"error": str(error)}, 409 if isinstance(error, Conflict) else 400)


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(event: Event) -> None:
            if event["type"] == "http.response.start":
                MutableHeaders(scope=event).update(_HEADERS)
            await send(event)

        await app(scope, receive, send_with_headers)

    return guarded
