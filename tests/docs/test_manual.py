"""Every command and Python example in the manual runs, at a tiny size."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
import transformers
from accelerate.state import AcceleratorState

from ocd_benchmarks.adapters import vision_language
from ocd_benchmarks.recognition import recipes
from ocd_benchmarks.study.format import open_study
from ocdgen import config
from ocdgen.backends.builtin import backend
from ocdgen.build import workers
from tests.assets.makers import png
from tests.docs.desk import Desk
from tests.docs.manual import ROOT, command_groups, printed_by, python_examples, shown_outputs
from tests.docs.outcomes import assert_shows
from tests.docs.services import ON_ONE_LOCAL_WORKER, pretend_slurm, run_caddy
from tests.study.participants import take_part

RUN_BY_CI_ITSELF = ("make test", "make lint", 'pip install -e ".[models]"', "pip install --no-deps virtualhome")
TINY = {"apartments": (0,), "sets": 1, "train_images": 4, "val_images": 1, "train_apartments": 1, "val_apartments": 1}
SHOWN = shown_outputs()
REMEMBERED = {}


def remember(monkeypatch, owner, name, key):
    """The pages build the same things again and again."""
    function = getattr(owner, name)

    def remembered(*arguments):
        if (name, key(*arguments)) not in REMEMBERED:
            REMEMBERED[name, key(*arguments)] = function(*arguments)
        return REMEMBERED[name, key(*arguments)]

    monkeypatch.setattr(owner, name, remembered)


@pytest.fixture(scope="module")
def tiny_siglip(tmp_path_factory):
    """The real tokenizer and processor, on an untrained network."""
    folder = tmp_path_factory.mktemp("siglip")
    processor = transformers.AutoProcessor.from_pretrained("google/siglip-base-patch16-224")
    processor.save_pretrained(folder)
    tower = {"hidden_size": 32, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    transformers.SiglipModel(transformers.SiglipConfig(text_config=tower, vision_config=tower)).save_pretrained(folder)
    yield folder
    REMEMBERED.clear()


@pytest.fixture
def scheduler():
    import distributed

    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(processes=False, protocol="tcp", **options) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def desk(request, tmp_path, monkeypatch, tiny_siglip):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DISPLAY", "none: the stand-in player needs no Xvfb")
    Path("tiny-siglip").symlink_to(tiny_siglip)
    monkeypatch.setattr("ocdgen.backends.builtin.assets.store.cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr("ocd_benchmarks.recognition.features.cache_folder", lambda: tmp_path / "cache")

    for name, preset in config.PRESETS.items():
        monkeypatch.setitem(config.PRESETS, name, preset | TINY)
    for name, models in recipes.PRESETS.items():
        small = {
            model: replace(recipe, backbone="test_resnet", epochs=1, options={**recipe.options, "size": 64})
            for model, recipe in models.items()
        }
        monkeypatch.setitem(recipes.PRESETS, name, small)
    monkeypatch.setitem(vision_language.GREEDY, "max_new_tokens", 1)
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, file, **options: file.write(png()))
    monkeypatch.setattr("ocdgen.doctor.NATIVE_MODULES", ("zlib",))
    monkeypatch.setattr("ocdgen.build.dataset.worker_count", lambda asked, jobs: 1)
    monkeypatch.setattr("ocd_benchmarks.recognition.folders.write_run_report", lambda runs, out: None)
    remember(monkeypatch, workers, "run_job", lambda _, settings, job: (settings.model_dump_json(), job))
    remember(monkeypatch, backend.BuiltinBackend, "_prepare_room", lambda own, *room: (own._config.assets, room))

    def people_take_part(server, sockets):
        name = "study" if Path("study").exists() else "naming"
        for number in range(6):
            take_part(open_study(name), f"{name}-{number}")

    monkeypatch.setattr("uvicorn.Server.run", people_take_part)
    AcceleratorState._reset_state(reset_partial_state=True)
    yield Desk(request)
    AcceleratorState._reset_state(reset_partial_state=True)


@pytest.mark.parametrize("group", command_groups(), ids=lambda group: group[0][:60])
def test_the_commands_run(group, desk):
    for line in group:
        if line == "make demo":
            desk.run(re.search(r"demo:.*\n\t\$\(BIN\)/(.*)", (ROOT / "Makefile").read_text())[1])
        elif line == "pip install ./examples/upside_down":
            desk.install(ROOT / "examples" / "upside_down")
        elif line.startswith("caddy "):
            run_caddy(line)
        elif line not in RUN_BY_CI_ITSELF:
            assert_shows(desk.run(line), SHOWN.get(line, ()))


@pytest.mark.parametrize("code", python_examples(), ids=lambda code: code.splitlines()[0][:60])
def test_the_python_examples_run(code, desk, monkeypatch, capsys):
    monkeypatch.setattr("ocdgen.backends.builtin.objects.registry.GENERATORS", {})
    for name in set(re.findall(r'"([\w./-]+)"', code)) - {"study", "ocd-paper"}:  # The examples make these.
        desk.provide(name)
    tiny = {'backbone="dinov2-small"': 'weights="random"', "8000": "0", "trials=12": "trials=3"}
    if "SLURMCluster" in code:
        pretend_slurm(Path.cwd(), monkeypatch)
        tiny |= ON_ONE_LOCAL_WORKER
    for real, small in tiny.items():
        code = code.replace(real, small)
    exec(code, {})
    assert_shows(capsys.readouterr().out, printed_by(code))
