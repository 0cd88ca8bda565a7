"""`benchmarks run timm`, `hf` and `clip`, on tiny untrained networks, against what their own libraries answer."""

import json
import string

import pytest
import timm
import torch
import transformers
from timm.data import create_transform, resolve_model_data_config

from ocd_benchmarks.adapters.load import load_adapter
from ocd_benchmarks.adapters.networks import Network
from ocd_benchmarks.adapters.vision_language import GREEDY
from ocd_benchmarks.recognition.sources.load import load_targets
from ocd_benchmarks.runs.format import read_run
from ocd_benchmarks.runs.showing import seen_as, show
from ocd_benchmarks.runs.views import View
from tests.recognition.tiny_networks import TOWER, VISION, save_detector, save_timm, save_vision_language

pytestmark = pytest.mark.usefixtures("no_report")
IMAGENET_OUTPUTS = {"mug": [504, 968], "pie": [964], "plate": [923]}


@pytest.fixture(scope="module")
def data(make_dataset, tmp_path_factory):
    conditions = (("normal", 0, 1), ("co-occurrence", 0, 1))
    return load_targets(make_dataset(tmp_path_factory.mktemp("networks"), sets=1, train=0, conditions=conditions))


@pytest.fixture
def folder(tmp_path):
    torch.manual_seed(0)
    return tmp_path / "tiny"


@pytest.fixture
def run(benchmarks, data, tmp_path):
    def call(*arguments, fails=None):
        benchmarks("run", *arguments, "--data", data.source, "--out", tmp_path / "out", fails=fails)
        return None if fails else read_run(tmp_path / "out")

    return call


def first_picture(data, *view, **doses):
    return show(seen_as(data, View(*view, **doses))[0])


def share_of_mug(logits):
    probabilities = logits.detach()[0].softmax(0)
    sums = {name: float(probabilities[outputs].sum()) for name, outputs in IMAGENET_OUTPUTS.items()}
    return sums["mug"] / sum(sums.values())


def test_a_timm_classifier_chooses_among_the_classes_that_imagenet_has(run, data, folder):
    net = save_timm(folder)
    result = run("timm", folder, "--margin", "3,1")
    transform = create_transform(**resolve_model_data_config(net) | {"crop_pct": 1})
    expected = share_of_mug(net(transform(first_picture(data, margin=3).image)[None]))
    assert result.trials.true_score[0] == pytest.approx(expected, abs=1e-3) and abs(expected - 0.5) > 0.01
    assert (result.name, result.info.unnamed_classes, result.info.choices) == ("tiny", ["poundcake"], 3)
    assert (len(result.trials), len(result.other_trials)) == (6, 18)


def test_saved_replies_serve_the_same_weights_and_no_others(run, folder, monkeypatch):
    save_timm(folder)
    first = run("timm", folder)
    with monkeypatch.context() as patch:
        patch.setattr(Network, "answer", None)
        assert run("timm", folder, "--as-rendered", "--overwrite").trials.equals(first.trials)
    save_timm(folder)
    run("timm", folder, "--as-rendered", fails="differs in its model")
    assert run("timm", folder, "--overwrite").trials.true_score[0] != first.trials.true_score[0]


def test_a_hub_classifier_has_imagenets_words_without_their_synsets(run, data, folder):
    info = timm.data.ImageNetInfo()
    labels = {index: info.index_to_description(index) for index in range(1000)}
    net = transformers.ViTForImageClassification(
        transformers.ViTConfig(**VISION, id2label=labels, initializer_range=0.5)
    )
    processor = transformers.ViTImageProcessor(size={"height": 32, "width": 32})
    net.save_pretrained(folder)
    processor.save_pretrained(folder)
    expected = share_of_mug(net.eval()(**processor(first_picture(data).image, return_tensors="pt")).logits)
    assert run("hf", folder).trials.true_score[0] == pytest.approx(expected, abs=5e-3)


def test_a_zero_shot_model_gives_the_probabilities_of_its_own_pipeline(run, data, folder):
    """This CLIP reads letter by letter."""
    letters = [letter + end for letter in string.ascii_lowercase + "." for end in ("", "</w>")]
    vocabulary = {token: n for n, token in enumerate([*letters, "<|startoftext|>", "<|endoftext|>"])}
    text = {"vocab_size": len(vocabulary), "bos_token_id": len(letters), "eos_token_id": len(letters) + 1}
    net = transformers.CLIPModel(transformers.CLIPConfig(text_config=TOWER | text, vision_config=VISION)).eval()
    net.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    transformers.CLIPTokenizer.from_pretrained(folder).save_pretrained(folder)
    sizes = {"size": {"height": 32, "width": 32}, "crop_size": 32, "image_processor_type": "CLIPImageProcessor"}
    (folder / "preprocessor_config.json").write_text(json.dumps(sizes))

    trial = run("clip", "--weights", folder).trials.iloc[0]
    prompts = [f"a photo of a {name}." for name in ("mug", "pie", "plate", "pound cake")]
    processor = transformers.CLIPProcessor.from_pretrained(folder)
    given = processor(text=prompts, images=first_picture(data).image, padding=True, return_tensors="pt")
    expected = net(**given).logits_per_image.detach()[0].softmax(0)
    assert trial.prediction == data.classes[expected.argmax()]
    assert trial.probability == pytest.approx(float(expected.max()), abs=2e-3)


def test_a_detectors_boxes_and_scores_are_those_of_its_own_post_processing(run, data, folder):
    net, _ = save_detector(folder)
    processor, picture = transformers.AutoImageProcessor.from_pretrained(folder), first_picture(data, "whole")
    output = net(**processor(picture.image, return_tensors="pt"))
    [theirs] = processor.post_process_object_detection(output, 0, [picture.image.size[::-1]])
    best = theirs["scores"].argmax()
    left, top, right, bottom = theirs["boxes"][best].tolist()

    label, score, box = load_adapter("hf", folder, data).answer([picture], [""])[0].detections[0]
    assert (label, score) == (
        net.config.id2label[int(theirs["labels"][best])],
        pytest.approx(theirs["scores"][best].item(), abs=1e-4),
    )
    assert box == pytest.approx((left, top, right - left, bottom - top), abs=0.1)
    result = run("hf", folder)
    assert (result.info.view.kind, result.info.unnamed_classes) == ("whole", ["plate"])
    assert set(result.trials.outcome) == {"miss"}


def test_a_vision_language_model_is_asked_about_the_marked_image(run, data, folder, monkeypatch):
    monkeypatch.setitem(GREEDY, "max_new_tokens", 3)
    net, processor = save_vision_language(folder)
    result = run("hf", folder, "--as-rendered", "--processor", "do_image_splitting=false")

    question = {"type": "text", "text": "What is the object in the red box? Answer with its name."}
    prompt = processor.apply_chat_template(
        [{"role": "user", "content": [{"type": "image"}, question]}], add_generation_prompt=True
    )
    picture = first_picture(data, "marked").image
    given = processor(text=prompt, images=[picture], do_image_splitting=False, return_tensors="pt")
    said = processor.decode(net.generate(**given, max_new_tokens=3)[0, -3:], skip_special_tokens=True).strip()
    assert said and result.trials.text[0] == said and len(result.trials) == 8


@pytest.mark.parametrize(
    ("outputs", "flags", "message"),
    [(0, (), "has no classifier"), (7, (), "names none of its 7 outputs"), (7, ("--labels", "coco"), "80 labels")],
)
def test_a_classifier_without_usable_labels_is_refused(run, folder, outputs, flags, message):
    save_timm(folder, outputs)
    run("timm", folder, *flags, fails=message)


def test_what_is_no_model_for_pictures_is_refused(run, folder):
    folder.mkdir()
    for command in (("timm",), ("hf",), ("siglip", "--weights")):
        run(*command, folder, fails="Cannot get the pretrained weights")
    transformers.BertConfig().save_pretrained(folder)
    run("hf", folder, fails="benchmarks run python")
