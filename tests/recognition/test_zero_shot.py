import json
import string

import pytest
import torch
from transformers import CLIPConfig, CLIPModel, CLIPProcessor, CLIPTokenizer

from ocd_benchmarks.recognition.sources.load import load_targets
from ocd_benchmarks.runs.format import read_run
from ocd_benchmarks.runs.showing import show


@pytest.fixture(scope="module")
def tiny_clip(tmp_path_factory):
    """A real CLIP, untrained and tiny, that reads letter by letter."""
    folder = tmp_path_factory.mktemp("clip")
    letters = [letter + end for letter in string.ascii_lowercase + "." for end in ("", "</w>")]
    vocabulary = {token: n for n, token in enumerate([*letters, "<|startoftext|>", "<|endoftext|>"])}
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    CLIPTokenizer.from_pretrained(folder).save_pretrained(folder)
    sizes = {
        "size": {"height": 32, "width": 32},
        "crop_size": 32,
        "image_processor_type": "CLIPImageProcessor",
    }
    (folder / "preprocessor_config.json").write_text(json.dumps(sizes))
    tower = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = {"vocab_size": len(vocabulary), "bos_token_id": len(letters), "eos_token_id": len(letters) + 1}
    torch.manual_seed(0)
    config = CLIPConfig(text_config=tower | text, vision_config=tower | {"image_size": 32, "patch_size": 8})
    CLIPModel(config).save_pretrained(folder)
    return folder


@torch.no_grad()
def test_the_crop_gets_the_probabilities_of_the_librarys_own_pipeline(
    tiny_clip, dataset, benchmarks, tmp_path, no_report
):
    benchmarks("run", "clip", "--weights", tiny_clip, "--data", dataset, "--out", tmp_path / "out")
    data, trial = load_targets([dataset]), read_run(tmp_path / "out").trials.iloc[0]
    prompts = [f"a photo of a {name}." for name in ("mug", "pie", "plate", "pound cake")]
    picture = show(data.targets[0]).image
    given = CLIPProcessor.from_pretrained(tiny_clip)(text=prompts, images=picture, padding=True, return_tensors="pt")
    expected = CLIPModel.from_pretrained(tiny_clip)(**given).logits_per_image[0].softmax(0)
    assert trial.prediction == data.classes[expected.argmax()]
    assert trial.probability == pytest.approx(float(expected.max()), abs=2e-3)


def test_a_folder_without_a_model_gets_a_clear_message(dataset, benchmarks, tmp_path):
    flags = ("--weights", tmp_path, "--data", dataset, "--out", tmp_path / "out")
    benchmarks("run", "siglip", *flags, fails="Cannot get the pretrained weights")
