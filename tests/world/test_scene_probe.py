"""The scene probe sees nothing of the target, and finds a signal only where there is one."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

probe = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/stimuli/scene_probe.py"))


@pytest.mark.parametrize("box", [(300, 250, 9, 14), (100, 200, 400, 60), (2, 3, 80, 200)])
def test_the_square_hides_the_whole_box(box):
    left, top, width, height = box
    empty, holding = (Image.new("RGB", (640, 512), "blue") for _ in range(2))
    holding.paste("red", (left, top, left + width, top + height))
    assert probe.hidden(holding, box).tobytes() == probe.hidden(empty, box).tobytes()
    assert probe.hidden(holding, box).getpixel((191, 159)) == (0, 0, 255)


@pytest.mark.parametrize(("signal", "least", "most"), [(0, 0.2, 0.45), (1.5, 0.95, 1)])
def test_accuracy_is_at_chance_without_a_signal(signal, least, most):
    rng, kinds = np.random.default_rng(0), np.arange(150) % 3
    features = rng.normal(size=(150, 60)) + signal * rng.normal(size=(3, 60))[kinds]
    assert least <= probe.accuracy_across(np.arange(150) // 30, features, kinds.astype(str)) <= most
