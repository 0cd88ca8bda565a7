import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from ocd_models import CRTNet
from ocd_models.crtnet import ABLATIONS, midpoint_cell
from ocd_models.decoder import SingleQueryAttention


def tiny(**options):
    torch.manual_seed(0)
    return CRTNet(5, "test_resnet", None, size=64, hidden=32, **options)


def batch(size=4):
    generator = torch.Generator().manual_seed(1)
    images, crops = torch.randn(2, size, 3, 64, 64, generator=generator)
    return images, crops, torch.rand(size, 4, generator=generator) / 2


def reached_by(model, loss):
    model.zero_grad()
    model.losses(model(*batch()), torch.arange(4))[loss].backward()
    return {name.partition(".")[0] for name, p in model.named_parameters() if p.grad is not None}


def test_each_loss_reaches_its_own_parameters():
    model = tiny()
    assert reached_by(model, "gate") == {"gate"}
    assert reached_by(model, "target") == {"target_classifier"}
    context = {"context_encoder", "target_encoder", "positions", "decoder", "context_classifier"}
    assert reached_by(model, "context") == context


def test_without_detachment_both_target_losses_reach_the_target_encoder():
    model = tiny(**ABLATIONS["no-detachment"])
    assert reached_by(model, "gate") == {"gate", "target_encoder"}
    assert reached_by(model, "target") == {"target_classifier", "target_encoder"}


def test_a_shared_encoder_is_held_once():
    model = tiny(**ABLATIONS["shared-encoder"])
    assert model.encoder_of("context") is model.encoder_of("target")
    assert not any(name.startswith("context_encoder") for name in model.state_dict())


@torch.no_grad()
def test_streams_that_share_an_encoder_are_standardised_as_separate_ones_are():
    images, crops, boxes = batch(16)
    spreads = []
    for shared in (False, True):
        model = tiny(shared_encoder=shared).eval()
        model.standardize([{"images": images, "crops": crops, "boxes": boxes}])
        target = model.maps("target", {"target": model.target_encoder.front(crops)}).mean((2, 3))
        spreads.append(float(target.std(0, correction=0).median()))
    assert spreads[0] > 0.8 and spreads[1] == pytest.approx(spreads[0])


@torch.no_grad()
def test_the_paper_mixes_probabilities_and_the_ablations_read_one_branch():
    output = tiny().eval()(*batch())
    p = output.confidence[:, None]
    expected = p * output.target_logits.softmax(1) + (1 - p) * output.context_logits.softmax(1)
    torch.testing.assert_close(output.logits.softmax(1), expected)
    assert output.attention.shape == (4, 6, 7, 7)
    assert torch.equal(tiny(**ABLATIONS["target-only"]).eval()(*batch()).logits, output.target_logits)
    assert torch.equal(tiny(**ABLATIONS["unweighted"]).eval()(*batch()).logits, output.context_logits)
    mixed = tiny(mixing="logits").eval()(*batch()).logits
    torch.testing.assert_close(mixed, p * output.target_logits + (1 - p) * output.context_logits)


@torch.no_grad()
def test_the_gate_acts_on_each_sample_whatever_the_batch():
    images, crops, boxes = batch()
    crops *= torch.tensor([1, 3, 9, 27]).view(4, 1, 1, 1)
    uncertainty = 1 - tiny().eval()(images, crops, boxes).confidence
    model = tiny(threshold=float(uncertainty.quantile(0.5))).eval()
    together = model(images, crops, boxes)
    assert (together.logits == together.target_logits).all(1).sum() == 2
    alone = torch.cat([model(images[[n]], crops[[n]], boxes[[n]]).logits for n in range(4)])
    torch.testing.assert_close(alone, together.logits, atol=1e-4, rtol=0)


@torch.no_grad()
def test_several_boxes_share_one_context_pass():
    model, (images, crops, boxes) = tiny().eval(), batch()
    owners, passes = torch.tensor([0, 1, 1, 0]), []
    expected = model(images[owners], crops, boxes).logits
    model.context_encoder.net.conv1.register_forward_hook(lambda _, inputs, __: passes.append(len(inputs[0])))
    torch.testing.assert_close(model(images[:2], crops, boxes, owners).logits, expected, atol=1e-5, rtol=0)
    assert passes == [2]


@torch.no_grad()
def test_folded_attention_equals_torchs():
    torch.manual_seed(0)
    ours, plain = SingleQueryAttention(24, 8, 0.0), nn.MultiheadAttention(24, 8, batch_first=True)
    plain.in_proj_weight.copy_(torch.cat([ours.query.weight, ours.key.weight, ours.value.weight]))
    plain.in_proj_bias.copy_(torch.cat([ours.query.bias, torch.randn(24), ours.value.bias]))
    plain.out_proj.load_state_dict(ours.output.state_dict())
    query, tokens = torch.randn(3, 24), torch.randn(3, 49, 24)
    for result, expected in zip(ours(query, tokens), plain(query[:, None], tokens, tokens), strict=True):
        torch.testing.assert_close(result, expected[:, 0])


@given(st.integers(0, 6), st.integers(0, 6), st.floats(0.01, 0.99), st.floats(0, 0.002))
def test_the_midpoint_picks_its_cell(row, column, within, half):
    x, y = (column + within) / 7, (row + within) / 7
    assert midpoint_cell(torch.tensor([[x - half, y - half, 2 * half, 2 * half]])).item() == 7 * row + column


@pytest.mark.parametrize(("box", "cell"), [([0, 0, 0, 0], 0), ([1, 1, 0.01, 0.01], 48)])
def test_a_box_on_the_edge_stays_in_the_grid(box, cell):
    assert midpoint_cell(torch.tensor([box], dtype=torch.float)).item() == cell
