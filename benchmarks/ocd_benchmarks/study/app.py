"""The web application. It sends pictures, boxes and questions by position, and never an id or an answer."""

import hashlib
import logging
import re
import sqlite3
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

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

from ocd_benchmarks.questions.wordings import fill
from ocd_benchmarks.study import messages
from ocd_benchmarks.study.documents import RenderedText
from ocd_benchmarks.study.format import LIBRARY, NARROWEST_DEG, PRACTICE_FOLDER, PracticeTrial, Study
from ocd_benchmarks.study.marking import judge_finishers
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
    "X-Study": "1",  # By this the page tells our answers from a proxy's.
}
CLOSED = "This study is not open yet. Please tell the researcher."

M = TypeVar("M", bound=messages.Message)


@dataclass(frozen=True)
class Website:
    """The routes of one study. A participant is known only by the secret token that their browser made."""

    study: Study
    store: Store
    texts: dict[str, RenderedText]
    completion_code: str
    exit_codes: dict[str, str | None]
    """Prolific's codes for those who have `declined`, or are `turned_away`."""
    abandon_minutes: float

    def app(self) -> ASGIApp:
        routes = [
            Route("/", lambda request: FileResponse(PAGE / "index.html")),
            Route("/api/study", self.describe),
            Route("/api/session", self.resume),
            Route("/api/session", self.join, methods=["POST"]),
            Route("/api/images/{position:int}", self.image),
            Route("/api/showings", self.showing, methods=["POST"]),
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
        plan, consent = self.study.plan, self.texts["consent"]
        row = self.study.rows[plan.images[0]]
        texts = {name: text.html for name, text in self.texts.items()}
        return JSONResponse(
            {
                "id": plan.id,
                "mode": plan.mode,
                "task": plan.task,
                "marked": plan.views[0].kind == "marked",
                "closed": CLOSED if consent.is_template else None,
                "timing": plan.timing.model_dump(),
                "viewing_distance_cm": plan.viewing_distance_cm,
                "nominal_width_deg": NOMINAL_WIDTH_PX / PIXELS_PER_DEGREE,
                "narrowest_deg": NARROWEST_DEG,
                "aspect": row.width / row.height,
                "texts": texts,
                "texts_sha256": hashlib.sha256(repr(texts).encode()).hexdigest(),
                "consent_sha256": consent.sha256,
                "practice": [
                    {"word": trial.word, "question": trial.question, "box": self._box(trial, trial.bbox)}
                    for trial in plan.practice
                ],
                "exit_codes": self.exit_codes,
                "preview_prefix": messages.PREVIEW_PREFIX,
                "participant_pattern": messages.PARTICIPANT_PATTERN,
                "max_answer_characters": messages.MAX_ANSWER_CHARACTERS,
                "mturk_sites": MTURK_SITES,
            }
        )

    async def join(self, request: Request) -> Response:
        token, body = _token(request), await _parse(request, messages.Join)
        consent = self.texts["consent"]
        if consent.is_template and not body.dry_run:
            raise HTTPException(403, CLOSED)
        is_bare_script = body.dry_run and body.consent_sha256 is None
        if body.consent_sha256 != consent.sha256 and not is_bare_script:
            raise Conflict(
                "The consent form has changed since you opened it. Please reload this page and read it again."
            )
        await run_in_threadpool(judge_finishers, self.study, self.store)
        participant = await run_in_threadpool(self.store.join, token, body, consent, self.abandon_minutes)
        return self._session(participant)

    def resume(self, request: Request) -> Response:
        return self._session(self._participant(request))

    def image(self, request: Request) -> Response:
        participant, position = self._participant(request), request.path_params["position"]
        if position >= len(participant.image_ids):
            raise HTTPException(404, "There is no such trial.")
        image_id = participant.image_ids[position]
        path = self.study.stimulus(image_id, self.study.view_number(participant.list_number, image_id))
        # A file response would add a date and a tag, which tell files apart.
        return Response(path.read_bytes(), media_type="image/png")

    async def showing(self, request: Request) -> Response:
        participant = await run_in_threadpool(self._participant, request)
        await run_in_threadpool(self.store.count_showing, participant, await _parse(request, messages.Showing))
        return JSONResponse({})

    async def answer(self, request: Request) -> Response:
        participant = await run_in_threadpool(self._participant, request)
        body = await _parse(request, messages.TrialAnswer)
        task = self.study.plan.task
        if task != "name" and body.answer not in ("yes", "no"):
            raise HTTPException(400, "The answer must be yes or no.")
        if (body.point is not None) != (task == "out-of-place" and body.answer == "yes"):
            raise HTTPException(400, "A point belongs with a yes to what is out of place, and with nothing else.")
        answered = await run_in_threadpool(self.store.record, participant, body)
        return JSONResponse(self._progress(participant, answered))

    def _participant(self, request: Request) -> Participant:
        participant = self.store.find(_token(request))
        if participant is None:
            raise HTTPException(401, "This browser has no session. Please open your link again.")
        return participant

    def _session(self, participant: Participant) -> Response:
        plan, wordings = self.study.plan, self.study.wordings(participant.number)
        rows = [self.study.rows[image_id] for image_id in participant.image_ids]
        wording = wordings.get(plan.task)
        return JSONResponse(
            {
                "boxes": [self._box(row, plan.boxes.get(row.id, row.bbox)) for row in rows],
                "questions": wording and [fill(wording, plan.names[row.class_name][0]) for row in rows],
                "where": wordings.get("where"),
                **self._progress(participant, participant.answered),
            }
        )

    def _box(self, image: Row | PracticeTrial, box: Sequence[float]) -> list[float] | None:
        """Left, top, width and height, as shares of the image; None where it would give the answer away."""
        if self.study.plan.task != "name" and self.study.plan.views[0].kind != "marked":
            return None
        x, y, width, height = box
        return [x / image.width, y / image.height, width / image.width, height / image.height]

    def _progress(self, participant: Participant, answered: int) -> dict[str, object]:
        finished = answered == len(participant.image_ids)
        return {"answered": answered, "completion_code": self.completion_code if finished else None}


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
