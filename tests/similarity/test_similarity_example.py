import runpy
from pathlib import Path

import pandas as pd
from click.testing import CliRunner

import ocdgen
from ocd_benchmarks.similarity.embeddings import load_embeddings
from ocd_benchmarks.similarity.images import list_images
from ocd_benchmarks.similarity.settings import ARMS
from ocdgen.config import PRESETS

SCRIPT = Path(__file__).parents[2] / "examples" / "context_similarity" / "simulated.py"


def test_from_generated_images_to_a_report(tmp_path, monkeypatch):
    monkeypatch.setattr("ocdgen.build.dataset.worker_count", lambda asked, jobs: 1)
    monkeypatch.setitem(PRESETS, "small", PRESETS["small"] | {"apartments": (0,)})
    options = [
        "--classes",
        "apple,book,mug",
        "--backbone",
        "timm/resnet18.a1_in1k",
        "--trials",
        "200",
        "--epochs",
        "1",
    ]
    main = runpy.run_path(str(SCRIPT))["main"]
    result = CliRunner().invoke(main, [str(tmp_path), *options], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    dataset = ocdgen.open_dataset(tmp_path / "dataset")
    assert load_embeddings(tmp_path / "resnet18.a1_in1k.npz").vectors.shape == (len(dataset), 512)
    assert set(list_images(dataset.folder / "test").values()) == {item.path for item in dataset}
    assert tuple(pd.read_csv(tmp_path / "results" / "summary.csv").arm) == ARMS
    assert "These judgments are simulated" in (tmp_path / "results" / "report.html").read_text(encoding="utf-8")
    again = CliRunner().invoke(main, [str(tmp_path), *options, "--trials", "100"])
    assert again.exit_code == 1 and "holds other simulated trials" in again.output
