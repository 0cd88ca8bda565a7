"""How to reach a backend's simulators. It decides nothing in a dataset, so it is not stored with one."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from ocdgen.errors import OcdError

DEFAULT_PORT = 8080

Urls = str | Sequence[str] | None


@dataclass(frozen=True)
class Connection:
    """Running simulators, or a program to launch once for each worker, or neither."""

    urls: tuple[str, ...] = ()
    executable: Path | None = None

    @classmethod
    def of(cls, simulator_url: Urls = None, simulator_exe: str | Path | None = None) -> "Connection":
        """From the arguments of the public functions."""
        urls = (simulator_url,) if isinstance(simulator_url, str) else tuple(simulator_url or ())
        if urls and simulator_exe:
            raise OcdError("Give --simulator-url or --simulator-exe, not both.")
        if len({parse_url(url.replace("localhost", "127.0.0.1")) for url in urls}) < len(urls):
            raise OcdError("A --simulator-url is given twice. A simulator can serve only one worker.")
        return cls(urls, Path(simulator_exe) if simulator_exe else None)

    def workers(self, asked: int | None) -> int | None:
        """As asked, within one for each address. A player takes much of a machine, so one is launched by default."""
        if self.urls and asked is not None and asked > len(self.urls):
            raise OcdError(f"{asked} workers need {asked} simulators. Give a --simulator-url for each.")
        if asked is None and (self.urls or self.executable):
            return len(self.urls) or 1
        return asked

    def for_worker(self, worker: int) -> "Connection":
        return replace(self, urls=self.urls[worker : worker + 1])


def parse_url(url: str) -> tuple[str, int]:
    """Host and port from `http://host:port`, `host:port`, `host` or a bare port."""
    text = url.strip()
    text = f"127.0.0.1:{text}" if text.isdecimal() else text
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        host, port = parts.hostname or "", parts.port
        plain = parts.path in ("", "/") and not (parts.query or parts.fragment or parts.username)
        if parts.scheme == "http" and plain and port != 0 and re.fullmatch(r"[\w.:-]+", host) and host.encode("idna"):
            return host, port or DEFAULT_PORT
    except ValueError:
        pass
    raise OcdError(f"{url!r} is not a simulator's address. Write it as http://127.0.0.1:8080.")


def timeout_setting(variable: str, default_s: float, limit_s: float) -> float:
    """How long to wait for another program, which an environment variable may say."""
    text = os.environ.get(variable) or str(default_s)
    with suppress(ValueError):
        if 0 < float(text) <= limit_s:
            return float(text)
    raise OcdError(f"{variable} is {text!r}. Set it to a number of seconds, up to {limit_s:g}.")
