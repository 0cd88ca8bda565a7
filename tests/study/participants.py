"""A study's real server, and scripted participants. Nothing here is human data."""

import hashlib
import re
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from threading import Thread

import uvicorn

from ocd_benchmarks.study.documents import RenderedText
from ocd_benchmarks.study.messages import Join, TrialAnswer
from ocd_benchmarks.study.serve import open_site
from ocd_benchmarks.study.store import Store

CONSENT = RenderedText("consent", "<p>consent</p>")
MEASURES = {
    "response_ms": 900,
    "exposure_ms": 200,
    "pixels_per_degree": 40,
    "viewing_distance_cm": 60,
    "image_width_px": 1000,
}


def token_of(name):
    return hashlib.sha256(name.encode()).hexdigest()


def as_participant(name):
    return {"Authorization": f"Bearer {token_of(name)}"}


def answer_body(position, text, **measures):
    return {"position": position, "answer": text, **MEASURES, **measures}


def right_word(study, row):
    return study.plan.names[row.class_name][0]


def take_part(study, name, say=None, *, trials=None, scripted=False, link=None, measures=lambda position: {}):
    """Answer through the store. `say(position, row)` gives the text; None stands for the right word."""
    with closing(Store(study)) as store:
        request = Join(participant=name, scripted=scripted, link=link or {})
        person = store.join(token_of(name), request, CONSENT, abandon_minutes=30)
        store._db.execute("PRAGMA synchronous = OFF")
        for position, image in enumerate(person.image_ids[:trials]):
            row = study.rows[image]
            text = (say and say(position, row)) or right_word(study, row)
            store.record(person, TrialAnswer(**answer_body(position, text, **measures(position))))
    return person


@contextmanager
def served(study, port=0):
    """The study's server in a thread, which starts far sooner than a process. Yields its address."""
    site = open_site(study)
    with closing(site.store), socket.create_server(("127.0.0.1", port)) as listener:
        config = uvicorn.Config(site.app(), log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


class Server:
    """`benchmarks study serve` on a free loopback port, which it keeps across restarts."""

    def __init__(self, folder):
        self.folder, self.port = folder, 0

    def start(self):
        program = "from ocd_benchmarks.cli import main; main()"
        command = [sys.executable, "-c", program, "study", "serve", self.folder, "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url, port = re.search(r"(http://127\.0\.0\.1:(\d+)/)", self.process.stdout.readline()).groups()
        self.port = int(port)
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()

    __enter__ = start

    def __exit__(self, *error):
        self.kill()
