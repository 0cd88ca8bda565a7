import json
import runpy

import pytest
import torch

from ocd_models import ModelError, load_checkpoint
from tests.models.authors_files import config, write_checkpoint


def test_the_authors_layout_gives_their_outputs(shared_data, tmp_path):
    folder = shared_data / "crtnet-checkpoint"
    recipe = runpy.run_path(str(folder / "synthesize.py"))
    path = tmp_path / "checkpoint_1.tar"
    torch.save(recipe["checkpoint"](), path)
    (tmp_path / "config.yaml").write_text(config(uncertainty_threshold=0.0))
    model, labels, _ = load_checkpoint(path)
    path.unlink()
    with torch.no_grad():
        output = model(*recipe["inputs"]())
    ours = {
        "target_logits": output.target_logits,
        "context_logits": output.context_logits,
        "uncertainty": 1 - output.confidence,
        "weighted_logits": output.logits,
        "last_layer_attention": output.attention[:, -1].flatten(1),
    }
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        torch.testing.assert_close(ours[name], torch.tensor(expected), atol=1e-4, rtol=0)
    assert labels is None
    assert sum(parameter.numel() for parameter in model.parameters()) == 133_926_687


def test_another_kind_of_gate_is_refused(tmp_path):
    path = tmp_path / "checkpoint_1.tar"
    torch.save({"model_state_dict": {"positional_encoding.positional_encoding": torch.zeros(49, 1, 8)}}, path)
    with pytest.raises(ModelError, match="learned gate"):
        load_checkpoint(path)


@pytest.mark.parametrize(
    ("fields", "branch"),
    [
        (None, "target_logits"),
        ({"batch_size": 16}, "target_logits"),
        ({"uncertainty_threshold": 0.6, "weighted_prediction": "true"}, "gate_logits"),
        ({"uncertainty_threshold": 0, "weighted_prediction": "false"}, "context_logits"),
        ({"uncertainty_threshold": 0.9, "weighted_prediction": "false"}, "target_logits"),
    ],
)
def test_their_config_decides_which_branch_answers(tmp_path, monkeypatch, fields, branch):
    path = write_checkpoint(tmp_path / "checkpoint_1.tar", 3, monkeypatch)
    if fields:
        (tmp_path / "config.yaml").write_text(config(**fields, num_decoder_heads=2))
    model = load_checkpoint(path).model
    output = model(*torch.randn(2, 2, 3, 32, 32), torch.rand(2, 4) / 2)
    assert (1 - output.confidence).tolist() == pytest.approx([0.7, 0.7], abs=0.05)
    assert torch.equal(output.logits, getattr(output, branch))
    assert model.decoder[0].attention.heads == (2 if fields else 8)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (config(num_classes=55), "does not fit its 3 classes"),
        (config(uncertainty_gate_type="entropy"), "learned gate"),
        (config(uncertainty_threshold="high"), "not a config"),
        (config(uncertainty_threshold="!!python/object/apply:os.mkdir [made]"), "not a single value"),
        ("- a list", "not a config"),
    ],
    ids=range(5),
)
def test_a_config_that_cannot_be_honoured_is_refused(tmp_path, monkeypatch, text, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(ModelError, match=message):
        load_checkpoint(write_checkpoint(tmp_path / "checkpoint_1.tar", 3, monkeypatch))
    assert not (tmp_path / "made").exists()
