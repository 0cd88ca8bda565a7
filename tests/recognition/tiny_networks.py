"""Tiny untrained networks, saved in folders as their libraries publish them."""

import timm
import torch
import transformers
from timm.models import save_for_hf

from ocd_benchmarks.runs.label_sets import COCO_THINGS

TOWER = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION = TOWER | {"image_size": 32, "patch_size": 8}


def save_timm(folder, outputs=1000):
    net = timm.create_model("test_resnet", num_classes=outputs).eval()
    if outputs:
        torch.nn.init.normal_(net.get_classifier().weight, std=3)
    save_for_hf(net, folder, safe_serialization=True)
    return net


def save_detector(folder):
    labels = {index: COCO_THINGS.get(index, "N/A") for index in range(91)}
    sizes = VISION | {"image_size": [32, 48], "num_detection_tokens": 5, "initializer_range": 0.5}
    net = transformers.YolosForObjectDetection(transformers.YolosConfig(**sizes, id2label=labels))
    return _saved(folder, net, transformers.YolosImageProcessor(size={"shortest_edge": 32, "longest_edge": 64}))


def save_vision_language(folder):
    """With SmolVLM's own tokenizer and chat template."""
    small = {"size": {"longest_edge": 64}, "max_image_size": {"longest_edge": 32}, "image_seq_len": 4}
    processor = transformers.AutoProcessor.from_pretrained("HuggingFaceTB/SmolVLM-256M-Instruct", **small)
    text = TOWER | {"model_type": "llama", "vocab_size": len(processor.tokenizer), "initializer_range": 0.5}
    config = transformers.Idefics3Config(
        text_config=text, vision_config=VISION, image_token_id=processor.image_token_id, pad_token_id=2
    )
    return _saved(folder, transformers.Idefics3ForConditionalGeneration(config), processor)


def _saved(folder, net, processor):
    net.save_pretrained(folder)
    processor.save_pretrained(folder)
    return net.eval(), processor
