import signal
import socket
import sqlite3
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from click.testing import CliRunner
from starlette.testclient import TestClient

from ocd_benchmarks.cli import main
from ocd_benchmarks.study.documents import read_document
from ocd_benchmarks.study.marking import stored_sessions
from ocd_benchmarks.study.messages import Join, TrialAnswer
from ocd_benchmarks.study.serve import open_site, serve_study
from ocd_benchmarks.study.store import Store
from ocdgen.errors import OcdError
from tests.study.participants import CONSENT, Server, answer_body, as_participant, take_part, token_of

PATIENCE_S = 180


@pytest.fixture
def study(new_study):
    return new_study()


@pytest.fixture
def client(study):
    site = open_site(study)
    with closing(site.store):
        yield TestClient(site.app())


def join(client, name, token_name=None):
    return client.post("/api/session", json={"participant": name}, headers=as_participant(token_name or name))


def send(client, name, position, text, **fields):
    return client.post("/api/answers", json=answer_body(position, text, **fields), headers=as_participant(name))


def stored_texts(study):
    return {person.external_id: [a.answer for a in answers] for person, answers in stored_sessions(study)}


def test_an_answer_is_stored_once_in_turn_and_the_code_comes_last(client, study):
    assert join(client, "ann").json() == join(client, "ann").json()
    assert send(client, "ann", 1, "early").status_code == 409
    for text in ("first", "first", "second thoughts"):
        assert send(client, "ann", 0, text).json() == {"answered": 1, "completion_code": None}
    assert client.get("/api/session", headers=as_participant("ann")).json()["answered"] == 1
    codes = [send(client, "ann", position, "next").json()["completion_code"] for position in range(1, 6)]
    assert codes == [None] * 4 + ["C0DE42"]
    assert send(client, "ann", 6, "extra").status_code == 409
    assert stored_texts(study) == {"ann": ["first"] + ["next"] * 5}


def test_knowing_an_id_does_not_let_anyone_write_as_that_participant(client, study):
    join(client, "ann")
    join(client, "bob")
    assert [join(client, "ann", "eve").status_code, join(client, "ANN", "eve").status_code] == [409, 409]
    assert join(client, "ann", "bob").status_code == 409
    assert send(client, "eve", 0, "forged").status_code == 401
    assert send(client, "bob", 0, "forged", participant="ann").status_code == 400
    assert client.post("/api/answers", json=answer_body(0, "forged")).status_code == 401
    assert client.get("/api/images/0").status_code == 401
    assert stored_texts(study) == {"ann": [], "bob": []}


def test_nothing_sent_names_a_class_a_condition_or_an_answer(client, study):
    replies = [
        client.get("/"),
        client.get("/api/study"),
        join(client, "ann"),
        send(client, "ann", 0, "zebra"),
    ]
    replies += [send(client, "ann", 0, "again"), client.get("/api/session", headers=as_participant("ann"))]
    pictures = [client.get(f"/api/images/{n}", headers=as_participant("ann")) for n in range(6)]
    secrets = [*study.plan.names, *study.plan.conditions[:-1], *study.plan.images, "zebra", "C0DE42"]
    for reply in replies + pictures:
        assert reply.status_code == 200
        assert not [s for s in secrets if s.encode() in reply.content + str(reply.headers).encode()]
    [(person, _)] = stored_sessions(study)
    assert [p.content for p in pictures] == [study.stimuli[image].read_bytes() for image in person.image_ids]
    assert not {"etag", "last-modified"} & set(pictures[0].headers)


def test_no_route_reaches_the_studys_own_files(client):
    join(client, "ann")
    for name in ("study.json", "responses.sqlite", "metadata/test/metadata.jsonl", "stimuli/000000.png"):
        for prefix in ("/", "/jspsych/%2e%2e/", "/jspsych/..%2f", "/page/", "/api/images/"):
            assert client.get(prefix + name, headers=as_participant("ann")).status_code == 404
    assert client.get("/api/images/6", headers=as_participant("ann")).status_code == 404
    assert client.get("/api/answers", headers=as_participant("ann")).status_code == 405


def test_oversized_and_malformed_bodies_are_refused(client, study):
    join(client, "ann")

    def status(content):
        return client.post("/api/answers", content=content, headers=as_participant("ann")).status_code

    assert [status(b" " * 9000), status(iter([b" " * 1000] * 9))] == [413, 413]
    assert [status(body) for body in (b"", b"[" * 8000, b"\xff", b'{"answer": "\\ud800"}')] == [400] * 4
    bad = [(0, ""), (0, "x" * 61), (0, "a\0b"), (-1, "mug")]
    assert [send(client, "ann", *fields).status_code for fields in bad] == [400] * 4
    assert send(client, "ann", 0, "mug", pixels_per_degree=0).status_code == 400
    assert [join(client, name).status_code for name in ("", "=1+1", "a b", "a" * 65)] == [400] * 4
    assert stored_texts(study) == {"ann": []}


def test_lists_stay_balanced_despite_drop_outs_and_previews(study):
    now = 0.0
    with closing(Store(study, clock=lambda: now)) as store:
        store._db.execute("PRAGMA synchronous = OFF")
        for number in range(40):
            now += 11 * 60
            name = f"preview{number}" if number % 5 == 0 else f"p{number}"
            person = store.join(token_of(name), Join(participant=name, scripted=False), CONSENT, abandon_minutes=30)
            for position in range(2 if number % 3 == 0 and number < 34 else 6):
                store.record(person, TrialAnswer(**answer_body(position, "mug")))
        people = [person for person, _ in store.sessions() if person.finished_at and not person.dry_run]
    assert sorted(Counter(person.list_number for person in people).values()) == [3, 4, 4, 4, 4, 4]
    assert all(sorted(p.image_ids) == sorted(study.plan.lists[p.list_number]) for p in people)
    assert len({tuple(person.image_ids) for person in people}) > 20


def join_in_person(client, name, **fields):
    body = {"participant": name, "scripted": False, "consent_sha256": client.get("/api/study").json()["consent_sha256"]}
    return client.post("/api/session", json=body | fields, headers=as_participant(name))


def test_the_server_counts_showings_whatever_the_browser_reports(client, study):
    def show(position, key):
        body = {"position": position, "key": key * 16}
        return client.post("/api/showings", json=body, headers=as_participant("ann")).status_code

    join(client, "ann")
    assert [show(0, "a"), show(0, "a"), show(1, "b")] == [200, 200, 409]
    send(client, "ann", 0, "mug")
    assert [show(0, "c"), show(1, "d"), show(1, "e")] == [409, 200, 200]
    send(client, "ann", 1, "mug", showings=1)
    assert [answer.showings for answer in stored_sessions(study)[0][1]] == [1, 2]


def test_people_join_only_on_the_consent_form_that_they_saw(client, study):
    assert [join_in_person(client, name).status_code for name in ("ann", "preview-1")] == [403, 200]
    template = client.get("/api/study").json()["consent_sha256"]
    study.text_path("consent").write_text("# Ours\n<!-- [REPLACE was here] -->")
    site = open_site(study)
    with closing(site.store):
        edited = TestClient(site.app())
        assert [join_in_person(edited, "ann", consent_sha256=seen).status_code for seen in (template, None)] == [
            409
        ] * 2
        assert join_in_person(edited, "ann").status_code == 200
    with closing(sqlite3.connect(study.folder / "responses.sqlite")) as database:
        query = "SELECT html FROM participants JOIN consents ON sha256 = consent_sha256 WHERE external_id = 'ann'"
        assert database.execute(query).fetchall() == [("<h1>Ours</h1>\n",)]


@pytest.mark.parametrize("source", ["missing.png", "study.json", "../outside.png", "https://example.org/a.png"])
def test_a_text_shows_only_pictures_from_the_studys_folder(tmp_path, source):
    (tmp_path / "study").mkdir()
    for name in ("outside.png", "study/study.json"):
        (tmp_path / name).touch()
    (tmp_path / "study/consent.md").write_text(f"![logo]({source})")
    with pytest.raises(OcdError, match="no picture in the study's folder"):
        read_document(tmp_path / "study/consent.md")


def test_an_excluded_finishers_list_goes_to_the_next_person(study):
    study.text_path("consent").write_text("Ours")
    take_part(study, "careful")
    take_part(study, "parrot", lambda position, row: "lamp")
    take_part(study, "stalling", measures=lambda position: {"exposure_ms": 400})
    site = open_site(study)
    with closing(site.store):
        for name in ("ann", "bob", "cat"):
            join_in_person(TestClient(site.app()), name)
    assert [person.list_number for person, _ in stored_sessions(study)] == [0, 1, 2, 1, 2, 3]


def test_a_released_participant_goes_on_in_another_browser(client, study):
    join(client, "ann")
    send(client, "ann", 0, "first")
    release = ["study", "release", str(study.folder)]
    assert "Nobody has joined" in CliRunner().invoke(main, [*release, "anne"]).output
    assert CliRunner().invoke(main, [*release, "ANN"]).exit_code == 0
    assert join(client, "ann", "new browser").json()["answered"] == 1
    assert [send(client, "ann", 1, "old").status_code, join(client, "ann", "eve").status_code] == [401, 409]
    send(client, "new browser", 1, "second")
    assert stored_texts(study) == {"ann": ["first", "second"]}


def test_a_busy_port_gets_one_line(study):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(OcdError, match="Change --port"):
        serve_study(study.folder, port=taken.getsockname()[1])


def test_fifty_at_once_lose_and_duplicate_nothing_across_a_kill(study):
    acknowledged, failures, half_way = [], [], threading.Event()
    killed, deadline = threading.Event(), time.monotonic() + PATIENCE_S

    def post(web, path, name, body):
        while time.monotonic() < deadline:
            try:
                return web.post(path, json=body, headers=as_participant(name)).raise_for_status().json()
            except httpx.TransportError:
                failures.append(name)
                time.sleep(0.3)
        raise TimeoutError(name)

    def answer_all(name):
        with httpx.Client(base_url=server.url, timeout=PATIENCE_S, verify=False, trust_env=False) as web:
            post(web, "api/session", name, {"participant": name})
            for position in range(6):
                if position == 5:
                    killed.wait(PATIENCE_S)
                state = post(web, "api/answers", name, answer_body(position, f"{name} {position}"))
                assert state["answered"] == position + 1
                acknowledged.append(f"{name} {position}")
                if len(acknowledged) >= 120:
                    half_way.set()
            return state["completion_code"]

    names = [f"s{number}" for number in range(50)]
    with Server(study.folder) as server, ThreadPoolExecutor(len(names)) as threads:
        codes = threads.map(answer_all, names)
        assert half_way.wait(PATIENCE_S)
        server.kill()
        killed.set()
        promised = set(acknowledged)
        assert promised <= {text for texts in stored_texts(study).values() for text in texts}
        server.start()
        assert set(codes) == {"C0DE42"}
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(PATIENCE_S) == 0

    assert failures
    assert stored_texts(study) == {name: [f"{name} {position}" for position in range(6)] for name in names}
    assert set(Counter(person.list_number for person, _ in stored_sessions(study)).values()) == {8, 9}
    with closing(sqlite3.connect(study.folder / "responses.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
