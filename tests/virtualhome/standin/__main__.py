"""The stand-in as a program, with the real player's flags: `python -m tests.virtualhome.standin -http-port=8123`."""

import argparse
import json
import os
from pathlib import Path

from .flat import flat_graph
from .house import Blueprint
from .player import DIALECTS, Faults, Player
from .server import Server

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("-batchmode", action="store_true")
parser.add_argument("-http-port", type=int, required=True)
parser.add_argument("-logFile", type=Path)
parser.add_argument("--dialect", choices=DIALECTS, default="2.3")
parser.add_argument("--rebuilt", action="store_true", help="a 2.3 that can spawn from the furniture pack")
parser.add_argument("--graphs", type=Path, nargs="*", default=[], help="saved environment graphs")
parser.add_argument("--faults", type=json.loads, default={}, help="the fields of Faults, as JSON")
parser.add_argument("--once", type=Path, help="a marker file: the faults happen only on the start that makes it")
arguments = parser.parse_args()

if arguments.once and arguments.once.exists():
    arguments.faults = {}
elif arguments.once:
    arguments.once.touch()
if arguments.logFile:
    arguments.logFile.write_text(f"Stand-in {os.getpid()} on display {os.environ.get('DISPLAY')}\n")
graphs = [json.loads(path.read_text()) for path in arguments.graphs] or [flat_graph()]
blueprints = [Blueprint(graph) for graph in graphs]
player = Player(blueprints, arguments.dialect, faults=Faults(**arguments.faults), rebuilt=arguments.rebuilt)
Server(player, arguments.http_port).serve_forever()
