"""The objects that can be moved: the prefabs that a player spawns, and those that an apartment holds."""

import itertools
import zlib
from dataclasses import dataclass

import numpy as np

from .shapes import X, Y, Z, corners, cuboids, lathe, rotation_matrix

_ROUND, _BOTTLE, _BOWL = (0.4, 0.9, 1, 0.85, 0.3), (1, 1, 1, 0.4), (0.5, 0.85, 1)
_DRUM, _STEM, _BLOCK = (1, 1), (0.8, 0.15, 0.15, 1, 0.8), None
# Width, height and depth in metres, near to the real prefabs', and a profile.
MODELS = {
    "apple": (0.1, 0.11, 0.1, _ROUND),
    "barsoap": (0.13, 0.04, 0.08, _BLOCK),
    "book": (0.2, 0.04, 0.27, _BLOCK),
    "candle": (0.08, 0.14, 0.08, _DRUM),
    "cellphone": (0.06, 0.012, 0.12, _BLOCK),
    "cereal": (0.22, 0.29, 0.08, _BLOCK),
    "chinesefood": (0.12, 0.14, 0.12, _BOWL),
    "chocolatesyrup": (0.12, 0.2, 0.07, _BOTTLE),
    "coffeemaker": (0.31, 0.36, 0.21, _BLOCK),
    "condimentbottle": (0.06, 0.2, 0.06, _BOTTLE),
    "condimentshaker": (0.05, 0.1, 0.05, _BOTTLE),
    "cupcake": (0.1, 0.11, 0.1, _ROUND),
    "cutleryknife": (0.02, 0.01, 0.26, _BLOCK),
    "cutlets": (0.19, 0.06, 0.31, _BLOCK),
    "dishbowl": (0.2, 0.08, 0.2, _BOWL),
    "dishwashingliquid": (0.13, 0.3, 0.07, _BOTTLE),
    "keyboard": (0.2, 0.04, 0.64, _BLOCK),
    "lime": (0.07, 0.07, 0.08, _ROUND),
    "microwave": (0.54, 0.3, 0.4, _BLOCK),
    "milkshake": (0.09, 0.3, 0.09, _STEM),
    "mouse": (0.09, 0.04, 0.17, _BOTTLE),
    "mug": (0.12, 0.1, 0.09, _DRUM),
    "peach": (0.07, 0.08, 0.07, _ROUND),
    "pie": (0.29, 0.04, 0.29, _BOWL),
    "pillow": (0.5, 0.2, 0.5, _ROUND),
    "plate": (0.28, 0.02, 0.28, _BOWL),
    "plum": (0.06, 0.06, 0.07, _ROUND),
    "poundcake": (0.27, 0.1, 0.27, _DRUM),
    "pudding": (0.1, 0.07, 0.1, _BOTTLE),
    "remotecontrol": (0.07, 0.03, 0.22, _BLOCK),
    "slippers": (0.26, 0.07, 0.32, _BLOCK),
    "toothbrush": (0.02, 0.025, 0.24, _BLOCK),
    "toothpaste": (0.05, 0.03, 0.19, _BLOCK),
    "towel": (0.13, 0.09, 0.38, _BLOCK),
    "washingsponge": (0.12, 0.05, 0.18, _BLOCK),
    "wineglass": (0.09, 0.19, 0.09, _STEM),
}
FLAT = {"book", "cutleryknife", "pillow", "toothbrush", "towel", "washingsponge"}
"""Artists also hang these up, stand them on end and lean them on things."""
TRANSPARENT = {"coffeepot", "waterglass", "wineglass"}
OUTSIDE_THE_PACK = {
    "book": "Book_1",
    "cellphone": "Cellphone_1",
    "chinesefood": "mH_ChineseTakeoutBox",
    "microwave": "Microwave_1",
    "remotecontrol": "Remote_control_1",
    "towel": "Towel1",
}
"""The first prefabs that the released 2.3 can load. The rest are in the furniture pack."""
# Rows are the local directions of a standing model's x, y and z, for those that were not modelled y-up.
_LOCAL_AXES = {"Microwave_1": (-X, Z, Y), "Book_1": (-Y, X, Z)}
_LOCAL_SCALES = {"microwave": (0.02, 0.01, 0.04), "book": (2.5, 2.5, 2.5), "apple": (0.5, 0.5, 0.5)}
_LOOSE_COLLIDERS = {"apple": 0.02, "wineglass": 0.012}
_UNIT = np.array([-0.5, 0, -0.5]), np.array([0.5, 1, 0.5])


@dataclass
class Model:
    """An object about its pivot, before its local scale."""

    triangles: np.ndarray
    collider: np.ndarray
    scale: np.ndarray
    up: np.ndarray
    is_obstacle: bool = False
    """Its box is its size turned as one vector, which is right only at quarter turns."""


def first_prefab(class_name):
    return OUTSIDE_THE_PACK.get(class_name, f"PRE_PRO_{class_name.capitalize()}_01")


def prefab_model(class_name, prefab):
    """A new instance, whose pivot is off its centre and whose collider may be loose all round."""
    size = np.multiply(MODELS[class_name][:3], 0.95 + zlib.crc32(prefab.encode()) % 11 / 100)
    axes = np.array(_LOCAL_AXES.get(prefab, (X, Y, Z)))
    local = (np.add(_shape(class_name), (0.1, -0.15, -0.2)) * size) @ axes
    loose = _LOOSE_COLLIDERS.get(class_name, 0)
    collider = corners(local.min(axis=(0, 1)) - loose, local.max(axis=(0, 1)) + loose)
    scale = np.array(_LOCAL_SCALES.get(class_name, (1.0, 1.0, 1.0)))
    return Model(local / scale, collider / scale, scale, axes[1], class_name == "coffeemaker")


def node_model(node):
    """The instance behind a node: of the size, in its own axes, that explains the node's box at its rotation."""
    name, transform, box = node["class_name"], node["obj_transform"], node["bounding_box"]
    turn = rotation_matrix(transform["rotation"])
    nearest_up = np.abs(turn[1]).argmax()
    orders = [order for order in itertools.permutations(range(3)) if name in FLAT or order[1] == nearest_up]
    axes, size = min((_fit(name, turn, box["size"], order) for order in orders), key=lambda fit: fit[0])[1:]
    center = (box["center"] - np.array(transform["position"])) @ turn
    local = ((_shape(name) - Y / 2) * size) @ axes + center
    half = size @ np.abs(axes) / 2
    scale = np.array(transform.get("scale") or _LOCAL_SCALES.get(name, (1.0, 1.0, 1.0)))
    return Model(local / scale, corners(center - half, center + half) / scale, scale, axes[1], name == "coffeemaker")


def pot_model(maker):
    """A coffee maker's pot, in the maker's own frame."""
    low, high = maker.collider[0], maker.collider[-1]
    triangles = (lathe((0.9, 1, 0.7)) * (0.6, 0.5, 0.8) + (0.68, 0.1, 0.5)) * (high - low) + low
    return Model(triangles, corners(triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))), maker.scale, maker.up)


def _shape(class_name):
    """Triangles that fill the unit cube, standing on y = 0."""
    if class_name == "coffeemaker":  # A base, a head and a column, round the pot.
        parts = [((-0.5, 0, -0.5), (0.5, 0.1, 0.5)), ((-0.5, 0.7, -0.5), (0.5, 1, 0.5)), (_UNIT[0], (-0.15, 1, 0.5))]
        return cuboids(np.array(parts))
    profile = MODELS[class_name][3]
    shape = lathe(profile) if profile else cuboids([_UNIT])
    if class_name == "mug":  # A handle, so that a mirrored or wrongly turned target has another silhouette.
        handle = cuboids([(np.array([0.2, 0.3, 0.1]), np.array([0.5, 0.8, 0.25]))])
        return np.concatenate([shape * (0.75, 1, 1) - X / 8, handle])
    return shape


def _fit(class_name, turn, box_size, order):
    """The misfit, local axes and size of a standing model whose x, y and z lie along the local axes `order`."""
    axes = np.eye(3)[list(order)]
    axes[1] *= 1 if turn[1, order[1]] > -1e-3 else -1
    spans, usual = np.abs(turn @ axes.T), np.array(MODELS[class_name][:3])
    if class_name == "coffeemaker":  # Its box says little, as an obstacle's.
        return order[0], axes, usual * box_size[1] / usual[1]
    usual *= (spans @ usual) @ box_size / np.sum((spans @ usual) ** 2)
    size = np.linalg.lstsq(np.vstack([spans, 0.03 * np.eye(3)]), np.append(box_size, 0.03 * usual))[0]
    size = size.clip(0.15 * usual)
    return np.linalg.norm(np.log(size / usual)), axes, size
