"""What the stand-in draws. As in the real player, it is not what the graph's boxes say."""

import numpy as np

COUNTER_TOP_ABOVE_BOX, COUNTER_DEPTH = 0.03, 0.77
WALL = 0.06
X, Y, Z = np.eye(3)
_CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)])
_QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
_FACES = np.vstack([_QUADS[:, :3], _QUADS[:, [0, 2, 3]]])


def corners(low, high):
    return low + _CORNERS * np.subtract(high, low)


def cuboids(parts):
    """(n, 3, 3) triangles of (low, high) pairs."""
    return np.concatenate([corners(low, high)[_FACES] for low, high in parts])


def lathe(radii, sides=12):
    """A solid of revolution in the unit cube's frame, with these radii from its bottom to its top."""
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    profile = [(0, 0), *zip(radii, np.linspace(0, 1, len(radii)), strict=True), (0, 1)]
    rings = np.array([[(r * np.cos(a) / 2, y, r * np.sin(a) / 2) for a in angles] for r, y in profile])
    a, b, c, d = rings[:-1, :-1], rings[:-1, 1:], rings[1:, 1:], rings[1:, :-1]
    return np.concatenate([np.stack(face, axis=2).reshape(-1, 3, 3) for face in ((a, b, c), (a, c, d))])


def rotation_matrix(quaternion):
    x, y, z, w = np.divide(quaternion, np.linalg.norm(quaternion))
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
    )


def extent(node):
    center, size = (np.array(node["bounding_box"][key]) for key in ("center", "size"))
    return center - size / 2, center + size / 2


def side(low, high, direction, depth):
    """The slice of a box that lies along the face towards `direction`."""
    cut = np.abs(direction) * (high - low - depth)
    return (low + cut, high) if direction.sum() > 0 else (low, high - cut)


def layer(low, high, bottom, top):
    return np.array([low[0], bottom, low[2]]), np.array([high[0], top, high[2]])


def pierced(low, high, holes):
    """A wall's leaf, with an opening for the first hole that it meets."""
    along = 0 if high[0] - low[0] > high[2] - low[2] else 2
    for start, end in holes:
        middle = (start + end) / 2
        if np.all(np.abs(middle - (low + high) / 2) < (high - low) / 2 + 0.1):
            way = np.eye(3)[along]
            return [
                side(low, high, -way, start[along] - low[along]),
                side(low, high, way, high[along] - end[along]),
                layer(low, high, end[1], high[1]),
                layer(low, high, low[1] - 0.01, start[1]),
            ]
    return [(low, high)]


def counter_top(low, high, loads):
    """Where the things on a counter stand, which is seldom the top of its box."""
    column = layer(low, high, high[1] - 0.25, high[1] + 0.05)
    feet = [((start + end) / 2 * (1, 0, 1) + start * Y) for start, end in loads]
    heights = [foot[1] for foot in feet if np.all(column[0] < foot) and np.all(foot < column[1])]
    return np.median(heights) if len(heights) > 2 else high[1] + COUNTER_TOP_ABOVE_BOX


def scenery(node, room_center, holes, loads):
    """Triangles for a node of an apartment's own graph. `loads` are the extents of the small things in it."""
    name, (low, high) = node["class_name"], extent(node)
    size, center = high - low, (low + high) / 2
    outward = [way * (1 if (center - room_center) @ way > 0 else -1) for way in (X, Z)]
    back = outward[0 if size[0] < size[2] else 1]
    if name in ("floor", "ceiling"):
        return cuboids([(low - 0.02 * Y, high) if name == "floor" else (low, high + 0.02 * Y)])
    if name == "wall":
        turn = rotation_matrix(node["obj_transform"]["rotation"]).round()
        is_corner = min(size[0], size[2]) > 1
        leaves = [side(low, high, turn @ -way, WALL) for way in (X, Z)] if is_corner else [(low, high)]
        return cuboids([part for leaf in leaves for part in pierced(*leaf, holes)])
    if name in ("kitchencounter", "bathroomcounter"):
        body = layer(low, high, low[1], counter_top(low, high, loads))
        is_corner = min(size[0], size[2]) > 2 * COUNTER_DEPTH
        return cuboids([side(*body, way, COUNTER_DEPTH) for way in outward] if is_corner else [body])
    if name in ("kitchentable", "coffeetable", "desk", "bench"):
        legs = [side(*side(low, high, x, 0.05), z, 0.05) for x in (X, -X) for z in (Z, -Z)]
        return cuboids([side(low, high, Y, 0.04), *legs])
    if name == "bookshelf":
        tops = [*(low[1] + 0.02 + size[1] * step / 4 for step in range(4)), high[1]]
        ends = [side(low, high, way * (X + Z - np.abs(back)), 0.02) for way in (1, -1)]
        return cuboids([side(low, high, back, 0.02), *ends, *(layer(low, high, y - 0.02, y) for y in tops)])
    if name == "sofa":
        seat = layer(low, high, low[1], low[1] + 0.5 * size[1])
        arms = outward if min(size[0], size[2]) > 2.5 else [back]
        return cuboids([part for way in arms for part in (side(*seat, way, 1.0), side(low, high, way, 0.25))])
    if name == "bed":
        head = outward[1 if size[0] < size[2] else 0]
        return cuboids([layer(low, high, low[1], low[1] + 0.8 * size[1]), side(low, high, head, 0.08)])
    if name == "door":
        leaf = side(low, high, X, 0.04)
        return cuboids([layer(*leaf, low[1], low[1] + 2)])
    if name == "doorjamb":
        along = X if size[0] > size[2] else Z
        return cuboids([side(low, high, way, 0.05) for way in (along, -along, Y)])
    if name in ("stall", "bathtub", "sink", "closet"):
        return cuboids([side(low, high, way, 0.02) for way in (X, -X, Z, -Z, -Y)])
    if size.max() < 0.4:
        return lathe((0.7, 1, 0.6), sides=8) * size + (center[0], low[1], center[2])
    return cuboids([(low, high)])
