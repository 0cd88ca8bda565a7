"""The instance pass: which node has which of its 512 colours, and what an image of it shows."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects

from ocdgen.backends.virtualhome.graph import Graph, Node
from ocdgen.measures import Pixels
from ocdgen.records import TARGET_ID, VisibleObject

Colors = NDArray[np.uint16]
"""Numbers of colours, with three bits for each channel."""
STEPS = 7
WALLS, FLOORS = 0, 511
"""Black and white, which the sky and whatever has no colour of its own also get."""
_LEVEL = np.rint(np.arange(256) / 255 * STEPS).astype(np.uint16)


def decode(pixels: Pixels) -> Colors:
    """To the nearest level, which is safe against rounding."""
    red, green, blue = (_LEVEL[pixels[..., channel]] for channel in range(3))
    return (red << 6 | green << 3 | blue).astype(np.uint16, copy=False)


class InstanceColors:
    """The colours of one load. They stay with the objects, even where the player renumbers its nodes."""

    def __init__(self, graph: Graph, colors: Mapping[int, Sequence[float]], target: Node) -> None:
        channels = np.array([colors.get(node.id, (1, 1, 1))[:3] for node in graph.nodes])
        self._wearers: dict[int, list[Node]] = {}
        for node, color in zip(graph.nodes, decode(np.rint(255 * channels).astype(np.uint8)).tolist(), strict=True):
            self._wearers.setdefault(color, []).append(node)
        self.target_color = next(color for color, nodes in self._wearers.items() if target in nodes)
        self.sharers = [node for node in self._wearers[self.target_color] if node is not target]
        """The other nodes that have the target's colour."""
        self._target_name = target.class_name

    def visible_objects(self, image: Colors) -> tuple[VisibleObject, ...]:
        """Each goes by its node's id; nodes of one colour count as the largest of them."""
        areas, objects = np.bincount(image.ravel()), []
        for color, extent in enumerate(find_objects(image), 1):
            if not extent or color == FLOORS or color not in self._wearers:
                continue
            node = max(self._wearers[color], key=lambda node: node.box.size.prod() if node.box else 0)
            key, name = (TARGET_ID, self._target_name) if color == self.target_color else (node.id, node.name)
            rows, columns = extent
            bbox = (columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
            if not node.is_shell:
                objects.append(VisibleObject(id=key, name=name, bbox=bbox, pixels=int(areas[color])))
        return tuple(sorted(objects, key=lambda item: item.id))
