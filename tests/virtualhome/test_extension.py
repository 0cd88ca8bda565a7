"""The C# extension and the Python client, each against the same exchanges."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from ocdgen.backends.virtualhome.client import Client
from ocdgen.backends.virtualhome.extension import Extension
from ocdgen.errors import OcdError
from tests.programs import missing, need
from tests.virtualhome.support import ROOT, standin

FOLDER = ROOT / "unity_ext"
FIXTURES = FOLDER / "tests" / "fixtures.json"
EXCHANGES = {exchange["name"]: exchange for exchange in json.loads(FIXTURES.read_text())["exchanges"]}


@pytest.fixture(scope="module")
def replies(tmp_path_factory):
    """What the compiled extension answers, by the exchange's name."""
    newtonsoft = next(Path("/usr/lib/cli").glob("Newtonsoft.Json*/Newtonsoft.Json.dll"), None)
    need("mcs", "mono-mcs")
    if not newtonsoft:
        missing("Newtonsoft.Json", "apt-get install libnewtonsoft-json5.0-cil")
    program = tmp_path_factory.mktemp("mono") / "harness.exe"
    options = ["-langversion:7", "-warnaserror", f"-r:{newtonsoft}", f"-out:{program}"]
    subprocess.run(["mcs", *options, *FOLDER.glob("*/*.cs")], check=True)
    lines = subprocess.run(["mono", program, FIXTURES], check=True, capture_output=True, text=True).stdout.splitlines()
    return dict(zip(EXCHANGES, map(json.loads, lines), strict=True))


@pytest.mark.parametrize("name", EXCHANGES)
def test_the_extension_answers(replies, name):
    exchange, reply = EXCHANGES[name], replies[name]
    assert reply["success"] == ("reply" in exchange)
    if reply["success"]:
        assert json.loads(reply["message"]) == exchange["reply"]
    else:
        assert exchange["error"] in reply["message"]
    assert reply["colors"] == exchange.get("colors", reply["colors"])


def test_the_hook_that_is_tested_is_the_one_that_is_documented():
    (hook,) = (line.strip() for line in (FOLDER / "README.md").read_text().splitlines() if ".Handle(" in line)
    assert hook in (FOLDER / "tests" / "Harness.cs").read_text()


def test_the_client_sends_and_reads_the_same_exchanges():
    def replay(request):
        sent = (request["action"], json.loads(request.get("stringParams", ["null"])[0]))
        found = [item for item in EXCHANGES.values() if (item.get("action"), item.get("arguments")) == sent]
        return {"id": request["id"], "success": True, "message": json.dumps(found[0]["reply"])}

    with standin() as server:
        server.player.handle = replay
        extension = Extension.find(Client(server.url))
        assert extension.version == "1.0.0"
        assert extension.set_transform(13, (0.5, 1.5, -2), (0, 0, 0, 1), 2).low.tolist() == [0.25, 1.25, -2.125]
        extension.set_material(13, (1, 0, 0.5))
        assert extension.restore(13).center.tolist() == [0, 1.125, -2]
        assert extension.overlap((0, 1, -2), (0.5, 0.5, 0.5), 0, 13) == ["Table"]
        origins, directions = [[0, 3, -2], [0, 0.5, 0], [0, 3, 0]], [[0, -1, 0], [0, 0, -2], [0, 1, 0]]
        distances, normals = extension.cast(np.array(origins), np.array(directions), 13)
    assert distances.tolist() == [2, 1.5, np.inf]
    assert normals.tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 0]]


def test_an_extension_of_another_protocol_is_refused():
    with standin() as server:
        server.player.handle = lambda request: {"id": request["id"], "success": True, "message": '{"protocol": 2}'}
        with pytest.raises(OcdError, match="Rebuild the player"):
            Extension.find(Client(server.url))
