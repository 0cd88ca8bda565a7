"""Run a study's web server."""

import ipaddress
import socket
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from ocd_benchmarks.study.app import Website
from ocd_benchmarks.study.documents import PLACEHOLDER, read_document
from ocd_benchmarks.study.format import LIBRARY, TEXTS, Study, check_codes, open_study
from ocd_benchmarks.study.jspsych import PACKAGES
from ocd_benchmarks.study.messages import PREVIEW_PREFIX
from ocd_benchmarks.study.store import ABANDON_MINUTES, Store
from ocdgen.errors import OcdError

MAX_CONNECTIONS = 1000
SHUTDOWN_S = 5


def serve_study(
    folder: str | Path,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    completion_code: str | None = None,
    declined_code: str | None = None,
    turned_away_code: str | None = None,
    abandon_minutes: float = ABANDON_MINUTES,
    say: Callable[[str], None] = print,
) -> None:
    """Serve the study in `folder` until Ctrl-C. Port 0 takes a free one; `say` gets the links.

    The list of someone who has been silent for `abandon_minutes` goes to the next participant.
    """
    site = open_site(open_study(folder), completion_code, abandon_minutes, declined_code, turned_away_code)
    with closing(site.store), _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        shown = f"[{host}]" if ":" in host else host
        say(f"Serving {folder} at http://{shown}:{port}/ until Ctrl-C.")
        say(f"Try it at http://{shown}:{port}/?participant={PREVIEW_PREFIX}-1")
        say(f"Completion code: {site.completion_code}")
        if not ipaddress.ip_address(address).is_loopback:
            say("Warning: other machines can reach this server, unencrypted. Put it behind HTTPS.")
        if site.texts["consent"].is_template:
            consent = site.study.text_path("consent")
            say(f"Only previews can take part while {consent} says {PLACEHOLDER}...]. Edit it, then restart.")
        config = uvicorn.Config(
            site.app(),
            log_level="warning",
            access_log=False,
            server_header=False,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=SHUTDOWN_S,
            lifespan="off",
            ws="none",
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run(sockets=[listener])


def open_site(
    study: Study,
    completion_code: str | None = None,
    abandon_minutes: float = ABANDON_MINUTES,
    declined_code: str | None = None,
    turned_away_code: str | None = None,
) -> Website:
    """Check that the folder is whole, read its texts and open its database."""
    plan = study.plan
    code = completion_code or plan.completion_code
    exits = {"declined": declined_code or plan.declined_code, "turned_away": turned_away_code or plan.turned_away_code}
    check_codes(code, *exits.values())
    needed = [
        *(study.stimulus(image, view) for image in plan.images for view in range(len(plan.views))),
        *(study.practice_picture(index) for index in range(len(study.plan.practice))),
        *(study.folder / LIBRARY / name for package in PACKAGES for name in package.files),
    ]
    if missing := next((path for path in needed if not path.is_file()), None):
        raise OcdError(f"{missing} is missing. Copy the whole study folder again.")
    texts = {name: read_document(study.text_path(name)) for name in TEXTS}
    if not texts["consent"].html.strip():
        raise OcdError(f"{study.text_path('consent')} is empty. Write your consent form there.")
    return Website(study, Store(study), texts, code, exits, abandon_minutes)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=MAX_CONNECTIONS)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise OcdError(f"Cannot listen on {host}:{port} ({reason}). Change --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
