"""The manual's Slurm and Caddy examples, kept to this machine."""

import os
import socket
import subprocess
import time
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

import httpx

from tests.programs import need
from tests.virtualhome.support import script

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None}
ON_ONE_LOCAL_WORKER = {
    "cores=16, processes=16": f"cores=1, processes=1, scheduler_options={LOOPBACK}",
    "jobs=4": "jobs=1",
    'preset="paper"': 'preset="paper", classes="mug", splits="test", resolution="128x96"',
}


def pretend_slurm(folder, monkeypatch):
    """An `sbatch` that runs the job's script here, and an `scancel` that ends it."""
    script(folder / "sbatch", f'setsid bash "$1" > "{folder}/job.log" 2>&1 &\nsleep 0.5\necho "Submitted batch job $!"')
    script(folder / "scancel", 'kill -TERM "-$1"')
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def run_caddy(line):
    """On a bare port: given any host, even an address, Caddy makes a certificate and tries to have it trusted."""
    need("caddy", "caddy")
    Path("page.txt").write_text("behind the proxy")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=Path.cwd())) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        words = line.replace("study.example.org", f"http://:{port}").replace(":8000", f":{server.server_port}").split()
        homes = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(Path.cwd()))
        with subprocess.Popen(words, env=os.environ | homes) as caddy:
            try:
                assert _first_answer(f"http://127.0.0.1:{port}/page.txt", caddy) == "behind the proxy"
            finally:
                caddy.kill()
                server.shutdown()


def _first_answer(url, process):
    while process.poll() is None:
        try:
            return httpx.get(url, trust_env=False).text
        except httpx.ConnectError:
            time.sleep(0.05)
    return None
