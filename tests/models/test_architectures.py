import json
import os
import re
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
import torchvision
from safetensors.torch import save_file

from ocd_models import CATNet, CropClassifier, CRTNet, FasterRCNN, ModelError, load_checkpoint
from ocd_models.backbones import Backbone, _in_timm_layout
from ocd_models.checkpoints import checkpoint_bytes
from ocd_models.faster_rcnn import DETECTOR
from ocd_models.weights import load_all, read_tensors

SMALL = {
    "crtnet": partial(CRTNet, 3, "test_resnet", None, size=64, hidden=32),
    "crtnet on a ViT": partial(CRTNet, 3, "test_vit", None, size=64, hidden=32, trainable_blocks=1),
    "crop-only": partial(CropClassifier, 3, "test_efficientnet", None, size=64),
    "layers under two names": partial(CropClassifier, 3, "coat_lite_tiny", None, size=64),
    "catnet": partial(CATNet, 3, "test_resnet", None, size=64, grid=4),
    "faster-rcnn": partial(FasterRCNN, 3, "test_resnet", None, size=64),
}
PAPER = {
    "densenet": partial(CropClassifier, 3, weights=None, size=64),
    "catnet on VGG-16": partial(CATNet, 3, weights=None, size=64, grid=4),
    "the detector": partial(FasterRCNN, 3, weights=None, size=64),
}


def inputs(model, size=2):
    width, height = model.image_size or (1, 1)
    crop = model.crop_size or 1
    return (
        torch.randn(size, 3, height, width),
        torch.randn(size, 3, crop, crop),
        0.1 + torch.rand(size, 4) / 3,
    )


@pytest.mark.parametrize("name", [*SMALL, *PAPER])
def test_every_trainable_parameter_is_used(name):
    torch.manual_seed(0)
    model = (SMALL | PAPER)[name]()
    output = model(*inputs(model))
    sum(model.losses(output, torch.tensor([0, 2])).values()).backward()
    assert output.logits.shape == (2, 3)
    assert [key for key, p in model.named_parameters() if p.requires_grad and p.grad is None] == []


@pytest.mark.parametrize("name", SMALL)
@torch.no_grad()
def test_a_checkpoint_gives_the_same_answers_one_at_a_time(name, tmp_path):
    torch.manual_seed(0)
    model = SMALL[name]().eval()
    (tmp_path / "model").write_bytes(checkpoint_bytes(model, "abc", {"seed": 3}))
    again, labels, details = load_checkpoint(tmp_path / "model")
    given = inputs(model, 3)
    alone = torch.cat([again(*(part[[n]] for part in given)).logits for n in range(3)])
    torch.testing.assert_close(alone, model(*given).logits, atol=1e-4, rtol=0)
    assert (labels, details) == (("a", "b", "c"), {"seed": 3})


@pytest.mark.parametrize("name", ["test_resnet", "test_vit", "test_convnext", "test_mambaout"])
@torch.no_grad()
def test_any_backbone_gives_a_7_by_7_map_wherever_it_is_cut(name):
    images, maps = torch.randn(1, 3, 64, 64), []
    for blocks in (None, 0, 1):
        torch.manual_seed(0)
        backbone = Backbone(name, None, trainable_blocks=blocks, size=64).eval()
        maps.append(backbone(images))
    assert maps[0].shape == (1, backbone.width, 7, 7)
    assert torch.equal(maps[0], maps[1]) and torch.equal(maps[0], maps[2])


@pytest.mark.parametrize("name", ["test_vit", "test_vit3"])
@torch.no_grad()
def test_a_vit_cut_into_blocks_gives_timms_tokens(name):
    backbone = Backbone(name, None, trainable_blocks=2, size=64, grid=4).eval()
    images = torch.randn(1, 3, 64, 64)
    patches = backbone.net.forward_features(images)[:, -16:]
    torch.testing.assert_close(backbone(images).flatten(2).mT, patches)


@torch.no_grad()
def test_the_fingerprint_covers_every_frozen_tensor():
    backbone = Backbone("test_vit", None, trainable_blocks=1, size=32)
    for name, parameter in backbone.named_parameters():
        if "blocks." not in name or name.endswith("fc2.bias"):
            before = backbone.fingerprint()
            parameter.add_(1)
            assert (backbone.fingerprint() == before) == parameter.requires_grad, name


@torch.no_grad()
def test_token_backbones_give_a_map_or_are_refused():
    backbone = Backbone("coat_lite_tiny", None, size=64, grid=2).eval()
    images = torch.randn(1, 3, 64, 64)
    torch.testing.assert_close(backbone(images).flatten(2).mT, backbone.net.forward_features(images)[:, 1:])
    for name in ("coat_tiny", "pit_ti_distilled_224"):
        with pytest.raises(ModelError, match="does not give one feature map"):
            Backbone(name, None, size=64)


def test_densenet121_means_torchvisions_weights(monkeypatch):
    monkeypatch.setattr("timm.models._builder.load_pretrained", lambda *arguments, **options: None)
    assert Backbone("densenet121", "pretrained").source == "timm/densenet121.tv_in1k"


@pytest.mark.parametrize(("blocks", "learning"), [(0, 0), (1, 1), (None, 4)])
def test_faster_rcnn_trains_the_blocks_asked_for(blocks, learning):
    model = FasterRCNN(3, "test_resnet", None, size=64, trainable_blocks=blocks).train()
    states = [(next(block.parameters()).requires_grad, block.training) for block in model.encoder.blocks]
    assert states == [(False, False)] * (4 - learning) + [(True, True)] * learning
    assert model.front_is_frozen() == (blocks == 0)


@torch.no_grad()
def test_checkpoints_of_0_1_1_answer_as_they_did(tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "released" / "checkpoints.zip") as archive:
        archive.extractall(tmp_path)
    for name, logits in json.loads((tmp_path / "logits.json").read_text()).items():
        model, labels, _ = load_checkpoint(tmp_path / f"{name}.safetensors")
        rng, (width, height), crop = np.random.RandomState(1), model.image_size or (1, 1), model.crop_size or 1
        images, crops = (torch.tensor(rng.randn(2, 3, *size)).float() for size in ((height, width), (crop, crop)))
        output = model(images, crops, torch.tensor([[0.1, 0.2, 0.3, 0.4], [0.5, 0.4, 0.3, 0.2]]))
        torch.testing.assert_close(output.logits, torch.tensor(logits), atol=1e-4, rtol=0)
        assert labels == ("mug", "pie", "plate")
        assert model.options.get("norm_eps") == (1e-5 if name == "faster-rcnn" else None)


def test_a_checkpoint_with_a_zeroed_tail_is_refused_and_loading_draws_no_random_numbers(tmp_path):
    content = checkpoint_bytes(CropClassifier(np.int64(3), "test_resnet", None), "abc", {})
    (tmp_path / "model").write_bytes(content)
    before = torch.get_rng_state()
    load_checkpoint(tmp_path / "model")
    assert torch.equal(torch.get_rng_state(), before)
    (tmp_path / "model").write_bytes(content[:-4096] + bytes(4096))
    with pytest.raises(ModelError, match="is damaged"):
        load_checkpoint(tmp_path / "model")


def test_frozen_blocks_keep_their_statistics_in_training():
    backbone = Backbone("test_resnet", None, trainable_blocks=1).train()
    before = backbone.fingerprint(), backbone.net.layer4[0].bn1.running_mean.clone()
    backbone(torch.randn(2, 3, 64, 64))
    assert backbone.fingerprint() == before[0]
    assert not torch.equal(backbone.net.layer4[0].bn1.running_mean, before[1])


@torch.no_grad()
def test_torchvisions_densenet_file_gives_torchvisions_features(tmp_path):
    plain = torchvision.models.densenet121().eval()
    published = {
        name.replace("norm1", "norm.1").replace("conv2", "conv.2"): tensor
        for name, tensor in plain.state_dict().items()
        if "num_batches" not in name
    }
    torch.save(published, tmp_path / "densenet.pth")
    backbone = Backbone("densenet121", tmp_path / "densenet.pth", grid=2).eval()
    images = torch.randn(1, 3, 64, 64)
    torch.testing.assert_close(backbone(images), plain.features(images).relu(), atol=1e-4, rtol=1e-4)
    assert backbone.source.startswith("densenet.pth (sha256 ")


@torch.no_grad()
def test_torchvisions_detector_file_gives_its_region_features(tmp_path):
    plain = torchvision.models.detection.fasterrcnn_resnet50_fpn(weights=None, weights_backbone=None).eval()
    for layer in plain.backbone.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):  # As in the published weights, where tiny variances occur.
            layer.eps = 0.0
            layer.running_var.fill_(1e-4)
            layer.weight.mul_(5e-3)
    published = {re.sub(r"(_blocks\.\d)\.0\.", r"\1.", name): tensor for name, tensor in plain.state_dict().items()}
    save_file(published, tmp_path / "detector.safetensors")
    model = FasterRCNN(3, DETECTOR, tmp_path / "detector.safetensors").eval()
    images, boxes = torch.randn(1, 3, 128, 160), torch.tensor([[8.0, 8, 40, 48], [0, 0, 160, 128]])
    regions = plain.roi_heads.box_roi_pool(plain.backbone(images), [boxes], [(128, 160)])
    fractions = torch.cat([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]], 1) / torch.tensor([160, 128] * 2)
    logits = model(images, None, fractions, torch.tensor([0, 0])).logits
    torch.testing.assert_close(logits, model.classifier(plain.roi_heads.box_head(regions)), atol=1e-5, rtol=1e-3)
    assert not model.front_is_frozen()


@torch.no_grad()
def test_hugging_faces_dinov2_weights_give_its_tokens(tmp_path):
    from transformers import Dinov2Config, Dinov2Model

    plain = Dinov2Model(Dinov2Config(hidden_size=32, num_hidden_layers=2, num_attention_heads=2, image_size=56))
    for parameter in plain.parameters():
        parameter.add_(torch.randn_like(parameter) / 10)
    shape = {"embed_dim": 32, "depth": 2, "num_heads": 2, "img_size": 56, "num_classes": 0}
    net = timm.create_model("vit_small_patch14_dinov2", **shape).eval()
    plain.save_pretrained(tmp_path)
    load_all(net, _in_timm_layout(read_tensors(tmp_path / "model.safetensors"), net), "DINOv2")
    images = torch.randn(1, 3, 56, 56)
    torch.testing.assert_close(net.forward_features(images), plain.eval()(images).last_hidden_state)


def test_a_failed_download_is_an_error_not_random_weights(monkeypatch):
    def offline(*arguments, **options):
        raise OSError("no route")

    monkeypatch.setattr("timm.models._builder.load_pretrained", offline)
    monkeypatch.setattr("torchvision.models._api.load_state_dict_from_url", offline)
    for build in (partial(CRTNet, 3, "test_resnet"), partial(FasterRCNN, 3)):
        with pytest.raises(ModelError, match="--weights"):
            build()


def test_weights_of_another_network_are_refused(tmp_path):
    torch.save(timm.create_model("test_vit").state_dict(), tmp_path / "vit.pth")
    with pytest.raises(ModelError, match="does not fit"):
        Backbone("test_resnet", tmp_path / "vit.pth")


def test_code_in_a_checkpoint_is_not_run(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    torch.save({"model_state_dict": MakesFolder()}, tmp_path / "checkpoint.tar")
    with pytest.raises(ModelError, match="could run code"):
        load_checkpoint(tmp_path / "checkpoint.tar")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("content", [b"", b"hello", b"PK\x03\x04 cut short", b"\x40" + bytes(7) + b'{"a"'])
def test_a_damaged_checkpoint_gets_one_line(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(ModelError, match=r"^[^\n]+$"):
        load_checkpoint(tmp_path / "model")
