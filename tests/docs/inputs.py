"""Tiny versions of the files that the manual takes for granted. Each maker gets the desk and a path to fill."""

import json
import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.io import savemat

import ocdgen
from ocd_benchmarks.similarity.simulation import simulate_trials
from tests.assets import makers
from tests.docs.manual import python_example, toml_example
from tests.recognition import tiny_networks
from tests.virtualhome.support import standin_program

WORDS = ("whale", "cow", "monkey", "sheep", "pigeon", "owl", "ant", "dog", "cat", "bear")


def noise(path, size=(400, 300)):
    path.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(list(path.name.encode()))
    Image.fromarray(rng.integers(256, size=(4, 4, 3), dtype=np.uint8)).resize(size).save(path)


def predictions(desk, path):
    rows = desk.dataset().dataframe().query("split == 'test'")
    rows.assign(prediction="mug")[["id", "prediction"]].to_csv(path, index=False)


def sentences(desk, path):
    questions = map(json.loads, Path("views/questions.jsonl").read_text().splitlines())
    path.write_text("\n".join(json.dumps({"id": asked["id"], "answer": "It is a mug."}) for asked in questions))


def verdicts(desk, path):
    questions = map(json.loads, Path("presence-views/questions.jsonl").read_text().splitlines())
    path.write_text("\n".join(json.dumps({"id": asked["id"], "answer": "Yes, there is."}) for asked in questions))


def detections(desk, path):
    annotations = json.loads((desk.dataset().folder / "test" / "annotations.json").read_text())["annotations"]
    path.write_text(json.dumps([found | {"category_id": 47, "score": 0.9} for found in annotations]))


def lab_config(desk, path):
    makers.box().export("stapler.glb")
    path.write_text(toml_example("[classes.stapler]"))


def rooms_config(desk, path):
    names = {"Table": "TableWood.003", "Seat, left": "Sofa.002"}
    nodes = {names.get(name, name): mesh for name, mesh in makers.lounge_nodes().items()}
    makers.room_file(path.parent / "my room.glb", nodes)
    path.write_text(toml_example("[own_rooms.lounge]"))


def player(desk, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    standin_program(path.parent.resolve()).rename(path)


def trials(path, names):
    simulate_trials(path, names, lambda query, references: np.zeros((8, 8)), trials=60, noise=1)


def dataset_trials(desk, path):
    dataset = ocdgen.open_dataset(path.parent / "dataset")
    classes = {f"{item.row.split}/{item.row.file_name}": item.row.class_name for item in dataset}
    lines = ["name,class", *(f"{name},{label}" for name, label in classes.items())]
    (path.parent / "simulated-classes.csv").write_text("\n".join(lines))
    trials(path, list(classes))


def rankings(desk, path):
    rng = np.random.default_rng(0)
    displays = (rng.permutation(WORDS)[:9].tolist() for _ in range(40))
    path.mkdir()
    ranked = {f"{query}:{'.'.join(others)}": [others] for query, *others in displays}
    (path / "S1_word_exp.json").write_text(json.dumps(ranked))


def coco(desk, path):
    for name in ("instances_train", "stuff_train", "instances_val"):
        coco_file(path / "annotations" / f"{name}2017.json")


def coco_file(path, things=("dog", "bicycle", "cup", "book")):
    split = path.stem.split("_")[1]
    names, first = (["pillow"], 100) if "stuff" in path.name else (things, 0)
    content = {"categories": [{"id": first + n, "name": name} for n, name in enumerate(names)]}
    content["images"] = [{"id": n, "file_name": f"{split}-{n}.png", "width": 400, "height": 300} for n in range(10)]
    content["annotations"] = [
        {"id": first + n, "image_id": n, "category_id": first + n % len(names), "bbox": [9, 9, 50, 40]}
        for n in range(10)
    ]
    for image in content["images"]:
        noise(path.parents[1] / split / image["file_name"])
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content))


def unrel(desk, path):
    entries = np.empty((2, 1), dtype=object)
    for index, name in enumerate(("bike", "dog")):
        noise(path / "images" / f"{index}.jpg")
        objects = np.array([[{"category": name, "box": np.array([[3, 1, 90, 80]], np.uint16)}]], dtype=object)
        entries[index, 0] = {"filename": f"{index}.jpg", "objects": objects}
    savemat(path / "annotations.mat", {"annotations": entries})


def authors_file(name):
    def copy(desk, path):
        path.parent.mkdir(exist_ok=True)
        shutil.copy(desk.request.getfixturevalue("shared_data") / "cut-and-paste" / name, path)

    return copy


MAKERS = {
    **dict.fromkeys(
        ("ocd-dataset", "ocd-demo", "ocd-paper", "data"),
        lambda desk, path: desk.run(f"ocdgen build-dataset --out {path}"),
    ),
    "runs/crop-only": lambda desk, path: desk.run("benchmarks run crop-only"),
    "runs/crtnet": lambda desk, path: desk.run("benchmarks run crtnet"),
    "runs/crtnet/model.safetensors": lambda desk, path: desk.run("benchmarks run crtnet"),
    "study": lambda desk, path: desk.run("benchmarks study create --data data --out study"),
    "mine.csv": predictions,
    "mine.py:predict": lambda desk, path: Path("mine.py").write_text(python_example("def predict")),
    "answers.jsonl": sentences,
    "presence-answers.jsonl": verdicts,
    "ocd-questions": lambda desk, path: desk.run(f"ocdgen build-dataset --preset questions --out {path}"),
    "detections.json": detections,
    # A folder with a model's name is taken in its place.
    "resnet50.a1_in1k": lambda desk, path: tiny_networks.save_timm(path),
    "facebook/detr-resnet-50": lambda desk, path: tiny_networks.save_detector(path),
    "HuggingFaceTB/SmolVLM-256M-Instruct": lambda desk, path: tiny_networks.save_vision_language(path),
    "lab.toml": lab_config,
    "rooms.toml": rooms_config,
    "photo.jpg": lambda desk, path: noise(path),
    **dict.fromkeys(("PLAYER", "linux_exec.v2.3.0.x86_64", "path/to/player"), player),
    "tiny.sh3f": lambda desk, path: makers.library(path),
    "images/": lambda desk, path: [noise(path / f"{word}.png") for word in WORDS],
    "trials.csv": lambda desk, path: trials(path, [f"{word}.png" for word in WORDS]),
    "ocd-similarity/simulated-trials.csv": dataset_trials,
    "RANKINGS": rankings,
    "ocd-animals/minilm.npz": lambda desk, path: desk.run_group_with("animal_words.py"),
    "unrel": unrel,
    **dict.fromkeys(("coco", "my-export", "ocd-sample"), coco),
    "photos": lambda desk, path: coco_file(path / "annotations" / "instances_train2017.json", ("mouse", "toothbrush")),
    **{f"ours_results/test_annotations_exp_{x}.json": authors_file(f"test_annotations_exp_{x}.json") for x in "IJ"},
    **{f"ours_results/test_exp_{x}_0_individual_scores.json": authors_file(f"crtnet_exp_{x}.json") for x in "IJ"},
    "cvpr_results/stats_expH_mturk.mat": authors_file("stats_expH_mturk.mat"),
}
