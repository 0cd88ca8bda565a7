"""On a CUDA GPU, results are those of the CPU, and a second run repeats the first. Skipped without one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

from ocd_benchmarks.devices import own_torch_state
from ocd_benchmarks.recognition import evaluate_checkpoint, recipes, run_model, training
from ocd_benchmarks.similarity.embed import embed_images
from ocd_benchmarks.similarity.run import run_context_similarity
from ocd_benchmarks.similarity.settings import Settings
from ocd_benchmarks.similarity.simulation import simulate_trials
from ocd_models.backbones import pool_to
from ocdgen.errors import OcdError

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU"),
    pytest.mark.usefixtures("no_report"),
]
SHORT = recipes.Training(weights="random", epochs=2, batch_size=8)
MODELS = [(model, preset) for preset in recipes.PRESETS for model in ("crtnet", "crop-only", "catnet", "faster-rcnn")]
REPEATABLE = [pair for pair in MODELS if pair != ("faster-rcnn", "paper")]
"""torchvision sums the gradient of RoIAlign in an order that varies."""


def on(dataset, **options):
    return recipes.Testing(dataset, sets=1, show_progress=False, **options)


def same_weights(first, second):
    first, second = (load_file(path) for path in (first, second))
    return all(torch.equal(tensor, second[name]) for name, tensor in first.items())


@pytest.mark.parametrize(("model", "preset"), MODELS)
def test_a_checkpoint_from_the_gpu_answers_alike_on_the_cpu(dataset, tmp_path, model, preset):
    gpu = run_model(model, tmp_path / "gpu", on(dataset), replace(SHORT, preset=preset))
    cpu = evaluate_checkpoint(tmp_path / "gpu", tmp_path / "cpu", on(dataset, device="cpu"))
    assert gpu.info.details["hardware"].startswith("1 × cuda")
    pd.testing.assert_series_equal(gpu.trials.true_score, cpu.trials.true_score, atol=1e-3)


@pytest.mark.parametrize(
    ("model", "preset", "precision"), [(*pair, "no") for pair in REPEATABLE] + [("crtnet", "paper", "fp16")]
)
def test_a_stopped_run_ends_as_an_unbroken_one(dataset, tmp_path, monkeypatch, model, preset, precision):
    arguments = on(dataset, mixed_precision=precision), replace(SHORT, preset=preset)
    run_model(model, tmp_path / "whole", *arguments)
    step = training.Trainer._step

    def stop_once(trainer, *rest):
        if trainer.history.steps == 5:
            trainer.next_save = 0
            trainer._save_if_due()
            monkeypatch.setattr(training.Trainer, "_step", step)
            raise KeyboardInterrupt
        step(trainer, *rest)

    monkeypatch.setattr(training.Trainer, "_step", stop_once)
    with pytest.raises(KeyboardInterrupt):
        run_model(model, tmp_path / "stopped", *arguments)
    run_model(model, tmp_path / "stopped", *arguments)
    assert same_weights(*(tmp_path / name / "model.safetensors" for name in ("whole", "stopped")))


@pytest.mark.parametrize("precision", ["no", "bf16", "fp16"])
def test_each_precision_learns_and_leaves_the_gpus_generator_alone(dataset, tmp_path, precision):
    before = torch.cuda.get_rng_state()
    run = run_model("crtnet", tmp_path, on(dataset, mixed_precision=precision), replace(SHORT, epochs=8))
    assert run.trials.query("condition == 'normal'").correct.all()
    assert torch.equal(torch.cuda.get_rng_state(), before)


def test_the_callers_precision_changes_no_product():
    matrix = torch.randn(256, 256, device="cuda", generator=torch.Generator("cuda").manual_seed(0))
    exact = matrix @ matrix
    torch.set_float32_matmul_precision("high")
    try:
        with torch.autocast("cuda"), own_torch_state(matrix.device):
            assert torch.equal(matrix @ matrix, exact)
        assert not torch.equal(matrix @ matrix, exact)
    finally:
        torch.set_float32_matmul_precision("highest")


@pytest.mark.parametrize(("sides", "grid"), [((16, 16), 7), ((12, 9), 28)])
def test_pooling_is_that_of_the_cpu(sides, grid):
    maps = torch.randn(2, 3, *sides)
    torch.testing.assert_close(pool_to(maps.cuda(), grid).cpu(), pool_to(maps, grid))


def test_a_full_gpu_gets_one_line(dataset, tmp_path):
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1.2e9 / torch.cuda.get_device_properties(0).total_memory)
    try:
        with pytest.raises(OcdError, match="Lower --batch-size"):
            run_model("crtnet", tmp_path, on(dataset), replace(SHORT, preset="paper"))
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def test_embeddings_are_those_of_the_cpu(dataset, tmp_path):
    import transformers

    transformers.Dinov2Model(transformers.Dinov2Config(num_hidden_layers=2)).save_pretrained(tmp_path / "model")
    transformers.BitImageProcessor().save_pretrained(tmp_path / "model")
    gpu, cpu = (
        embed_images(dataset / "val", tmp_path / "model", tmp_path / f"{device}.npz", device=device)
        for device in ("cuda", "cpu")
    )
    np.testing.assert_allclose(gpu.vectors, cpu.vectors, atol=1e-4)


def test_a_similarity_run_repeats_and_learns_what_the_cpu_does(tmp_path):
    vectors, names = np.random.default_rng(0).normal(size=(60, 12)), [f"s{number}" for number in range(60)]

    def rule(query, references):
        attended = vectors[references][:, [1, 2, 3] if vectors[query, 0] > 0 else [4, 5, 6]]
        return attended @ attended.T

    files = tmp_path / "trials.csv", tmp_path / "known.npz"
    simulate_trials(files[0], names, rule, trials=2000)
    np.savez(files[1], names=names, vectors=vectors)
    settings = Settings(ranks=[6], temperatures=[0.1], transform_penalties=[1e-4], context_penalties=[1e-4], epochs=8)
    found = {
        out: run_context_similarity(*files, tmp_path / out, settings=settings, device=device).summary()
        for out, device in (("gpu", "cuda"), ("again", "cuda"), ("cpu", "cpu"))
    }
    pd.testing.assert_frame_equal(pd.DataFrame(found["gpu"]), pd.DataFrame(found["cpu"]), atol=0.01)
    assert same_weights(*(tmp_path / out / "models/known/context-sensitive.safetensors" for out in ("gpu", "again")))
