"""The labels of COCO and ImageNet, and which of them are the catalog's classes."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from ocdgen.catalog import catalog
from ocdgen.errors import OcdError, plain_name
from ocdgen.files import read_text

_COCO_BY_ID = (
    "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,,stop sign,"
    "parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,,backpack,umbrella,,,handbag,tie,"
    "suitcase,frisbee,skis,snowboard,sports ball,kite,baseball bat,baseball glove,skateboard,surfboard,"
    "tennis racket,bottle,,wine glass,cup,fork,knife,spoon,bowl,banana,apple,sandwich,orange,broccoli,carrot,"
    "hot dog,pizza,donut,cake,chair,couch,potted plant,bed,,dining table,,,toilet,,tv,laptop,mouse,remote,keyboard,"
    "cell phone,microwave,oven,toaster,sink,refrigerator,,book,clock,vase,scissors,teddy bear,hair drier,toothbrush"
)
COCO_THINGS = {number: name for number, name in enumerate(_COCO_BY_ID.split(","), 1) if name}
"""The 80 categories that COCO annotates (Lin et al., 2014), by id."""
COCO_UNUSED = (
    *("street sign", "hat", "shoe", "eye glasses", "plate", "mirror"),
    *("window", "desk", "door", "blender", "hair brush"),
)
"""Named in COCO's paper and in some detectors' lists, but never annotated, so never learnt."""
UNREL_TO_COCO = {
    "ball": "sports ball",
    "bike": "bicycle",
    "hydrant": "fire hydrant",
    "phone": "cell phone",
    "plane": "airplane",
    "sofa": "couch",
}
"""UnRel's spellings of COCO classes; model-labelled."""

IMAGENET_1K = {
    948: ("n07742313 Granny Smith", "apple"),
    921: ("n07248320 book jacket", "book"),
    470: ("n02948072 candle", "candle"),
    487: ("n02992529 cellular telephone", "cellphone"),
    550: ("n03297495 espresso maker", "coffeemaker"),
    773: ("n04131690 saltshaker", "condimentshaker"),
    659: ("n03775546 mixing bowl", "dishbowl"),
    809: ("n04263257 soup bowl", "dishbowl"),
    508: ("n03085013 computer keyboard", "keyboard"),
    651: ("n03761084 microwave", "microwave"),
    673: ("n03793489 mouse", "mouse"),
    504: ("n03063599 coffee mug", "mug"),
    968: ("n07930864 cup", "mug"),
    964: ("n07875152 potpie", "pie"),
    721: ("n03938244 pillow", "pillow"),
    923: ("n07579787 plate", "plate"),
    761: ("n04074963 remote control", "remotecontrol"),
    434: ("n02808304 bath towel", "towel"),
    572: ("n03443371 goblet", "wineglass"),
}
"""Each synset that has a class, by its output; model-labelled. `cup` and `plate` go by what their images show."""
IMAGENET_21K = {
    "n07739125 apple": "apple",
    "n07739506 eating apple": "apple",
    "n02998003 cereal box": "cereal",
    "n03063338 coffee maker": "coffeemaker",
    "n02985963 catsup bottle": "condimentbottle",
    "n03914438 pepper shaker": "condimentshaker",
    "n02928049 butter knife": "cutleryknife",
    "n03623556 knife": "cutleryknife",
    "n04380346 table knife": "cutleryknife",
    "n02880940 bowl": "dishbowl",
    "n02881193 bowl": "dishbowl",
    "n07749731 lime": "lime",
    "n03063073 coffee cup": "mug",
    "n03147509 cup": "mug",
    "n03797390 mug": "mug",
    "n07751004 peach": "peach",
    "n07751451 plum": "plum",
    "n07612632 pudding": "pudding",
    "n04241394 slipper": "slippers",
    "n04453156 toothbrush": "toothbrush",
    "n03490006 hand towel": "towel",
    "n04459362 towel": "towel",
    "n04592099 wineglass": "wineglass",
}
"""The same for the further synsets of the larger ImageNets."""
CLASS_OF_SYNSET = {label.partition(" ")[0]: name for label, name in (*IMAGENET_1K.values(), *IMAGENET_21K.items())}
IMAGENET_OUTPUTS = 1000
SAME_LABELS_SHARE = 0.8
"""A list of labels is COCO's or ImageNet's if it has so many of their names. Published lists respell a few."""
MAX_LABELS_MB = 5
Labels = str | Path | Iterable[str]


@cache
def _coco_names() -> dict[str, str]:
    return UNREL_TO_COCO | {entry.name: entry.coco_name for entry in catalog().values() if entry.coco_name}


def coco_name(name: str) -> str:
    """COCO-Stuff's name for a class, or the name itself where there is no other."""
    return _coco_names().get(plain_name(name), name)


def coco_stuff() -> dict[int, str]:
    """`COCO_THINGS`, and the categories of COCO-Stuff that are classes of the catalog."""
    return COCO_THINGS | {e.coco_id: e.coco_name for e in catalog().values() if e.coco_id and e.coco_name}


def is_coco(labels: Iterable[str]) -> bool:
    things = set(map(plain_name, COCO_THINGS.values()))
    return len(things.intersection(map(plain_name, labels))) >= SAME_LABELS_SHARE * len(things)


def is_imagenet(labels: Sequence[str]) -> bool:
    """Whether these are ImageNet's thousand in their usual order, with or without their synsets."""
    if len(labels) != IMAGENET_OUTPUTS:
        return False
    words = {output: label.partition(" ")[2] for output, (label, _) in IMAGENET_1K.items()}
    same = sum(plain_name(word) in plain_name(labels[output]) for output, word in words.items())
    return same >= SAME_LABELS_SHARE * len(words)


def read_labels(source: Labels) -> list[str]:
    """The labels that `coco`, `coco-stuff` or `imagenet` stands for, those of a file with one a line, or a list."""
    if not isinstance(source, str | Path):
        return [str(label) for label in source]
    imagenet = (IMAGENET_1K[n][0] if n in IMAGENET_1K else f"ImageNet class {n}" for n in range(IMAGENET_OUTPUTS))
    named = {"coco": COCO_THINGS.values(), "cocostuff": coco_stuff().values(), "imagenet": imagenet}
    if isinstance(source, str) and plain_name(source) in named:
        return list(named[plain_name(source)])
    if not Path(source).is_file():
        raise OcdError(f"--labels is '{source}'. Give coco, coco-stuff, imagenet, or a file with a label a line.")
    labels = [line.strip() for line in read_text(Path(source), limit_mb=MAX_LABELS_MB).splitlines() if line.strip()]
    if not labels:
        raise OcdError(f"{source} is empty. Write a label a line.")
    return labels
