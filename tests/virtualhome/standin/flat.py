"""A three-room apartment of our own, in the shape of the player's graphs and with their faults.

Seen from above, with x to the right and z up; tiles are 2.5 m:

    bathroom | bedroom  | bedroom
    bathroom | bedroom  | bedroom
    kitchen  | kitchen  | kitchen
    kitchen  | kitchen
"""

import itertools

from scipy.spatial.transform import Rotation

TILE, HEIGHT = 2.5, 2.5
ORIGIN = (-4.0, 0.0, 1.0)
TILES = {
    "kitchen": [(0, 0), (1, 0), (0, 1), (1, 1), (2, 1)],
    "bathroom": [(0, 2), (0, 3)],
    "bedroom": [(1, 2), (2, 2), (1, 3), (2, 3)],
}
# Class, x and z of the centre, height of the bottom, size, and the class that holds it.
CONTENTS = {
    "kitchen": [
        ("kitchencounter", 0.45, 2.2, 0, (0.77, 1.04, 3.0), None),
        ("kitchencabinet", 0.27, 1.3, 1.65, (0.4, 0.7, 1.2), None),
        ("microwave", 0.35, 3.3, 1.07, (0.4, 0.3, 0.54), "kitchencounter"),
        ("coffeemaker", 0.45, 2.5, 1.07, (0.31, 0.36, 0.21), "kitchencounter"),
        ("coffeepot", 0.5, 2.5, 1.11, (0.19, 0.18, 0.17), "coffeemaker"),
        ("kitchentable", 3.1, 2.6, 0, (1.1, 0.95, 2.0), None),
        ("plate", 3.1, 3.2, 0.95, (0.28, 0.02, 0.28), "kitchentable"),
        ("cupcake", 3.1, 3.2, 0.97, (0.1, 0.11, 0.1), "plate"),
        ("cupcake", 3.4, 1.8, 0.95, (0.1, 0.11, 0.1), "kitchentable"),
        ("mug", 2.8, 1.8, 0.95, (0.09, 0.1, 0.12), "kitchentable"),
        ("wineglass", 2.7, 3.5, 0.95, (0.09, 0.19, 0.09), "kitchentable"),
        ("bench", 4.2, 2.6, 0, (0.35, 0.55, 1.58), None),
        ("bookshelf", 6.3, 4.77, 0, (2.1, 2.22, 0.32), None),
        ("book", 5.6, 4.77, 1.13, (0.05, 0.3, 0.2), "bookshelf"),
        ("ceilinglamp", 2.5, 2.5, 2.1, (0.5, 0.4, 0.5), None),
        ("window", 3.75, 0, 1.0, (2.1, 1.0, 0.11), None),
        ("doorjamb", 3.75, 5.0, 0, (0.93, 2.06, 0.12), None),
    ],
    "bathroom": [
        ("bathroomcounter", 0.39, 7.5, 0.57, (0.65, 0.39, 2.86), None),
        ("toothbrush", 0.4, 6.9, 0.99, (0.02, 0.24, 0.09), "bathroomcounter"),
        ("washingmachine", 2.05, 9.55, 0, (0.72, 1.0, 0.66), None),
        ("doorjamb", 1.25, 5.0, 0, (0.93, 2.06, 0.12), None),
        ("door", 1.25, 5.0, 0, (0.93, 1.0, 0.93), None),
    ],
    "bedroom": [
        ("bed", 6.2, 8.2, 0, (2.4, 0.65, 2.0), None),
        ("nightstand", 7.0, 6.7, 0, (0.75, 0.48, 0.75), None),
        ("desk", 3.1, 8.5, 0, (1.07, 0.95, 2.0), None),
        ("mug", 3.4, 9.2, 0.95, (0.1, 0.11, 0.135), "desk"),
        ("mousemat", 3.4, 8.2, 0.95, (0.41, 0.014, 0.41), "desk"),
        ("mouse", 3.45, 8.2, 0.964, (0.17, 0.04, 0.09), "mousemat"),
        ("rug", 5.0, 6.3, 0, (1.5, 0.02, 1.5), None),
        ("window", 6.25, 10.0, 1.0, (1.0, 1.1, 0.11), None),
    ],
}
# Degrees about x, then y: the microwave was modelled z-up and faces the room, and the toothbrush leans.
TURNS = {"microwave": (-90, 90), "toothbrush": (-74, 0)}
ROOM_BOX_OVERSHOOT = {"bathroom": 2.5}
# A corner piece's leaves are at its local -x and -z, so these yaws put them on these sides.
_CORNERS = {0: ((-1, 0), (0, -1)), 90: ((0, 1), (-1, 0)), 180: ((1, 0), (0, 1)), 270: ((0, -1), (1, 0))}


def flat_graph():
    nodes, edges, ids = [], [], itertools.count(11)

    def add(name, x, z, bottom, size, room=None, yaw=0, category="Props"):
        center = [x + ORIGIN[0], bottom + size[1] / 2, z + ORIGIN[2]]
        rotation = Rotation.from_euler("xy", TURNS.get(name, (0, yaw)), degrees=True).as_quat().tolist()
        node = {"id": next(ids), "category": category, "class_name": name, "prefab_name": f"Flat_{name}"}
        if name == "mug":
            node["prefab_name"] += f"_{sum(other['class_name'] == name for other in nodes) + 1}"
        node["obj_transform"] = {"position": [center[0], bottom, center[2]], "rotation": rotation}
        node["properties"] = ["GRABBABLE"] * (max(size) < 0.35)
        nodes.append(node | {"bounding_box": {"center": center, "size": list(size)}, "states": []})
        if room:
            edges.append({"from_id": node["id"], "to_id": room, "relation_type": "INSIDE"})
        return node["id"]

    for name, tiles in TILES.items():
        (left, right), (near, far) = ((min(part) * TILE, (max(part) + 1) * TILE) for part in zip(*tiles, strict=True))
        left -= ROOM_BOX_OVERSHOOT.get(name, 0)
        room = add(name, (left + right) / 2, (near + far) / 2, 0, (right - left, HEIGHT, far - near), category="Rooms")
        for column, row in tiles:
            x, z = (column + 0.5) * TILE, (row + 0.5) * TILE
            add("floor", x, z, 0, (TILE, 0, TILE), room)
            add("ceiling", x, z, HEIGHT, (TILE, 0, TILE), room)
            open_sides = {(dx, dz) for (dx, dz), _ in _CORNERS.values() if (column + dx, row + dz) not in tiles}
            for yaw, leaves in _CORNERS.items():
                if open_sides >= set(leaves):
                    open_sides -= set(leaves)
                    add("wall", x, z, 0, (TILE, HEIGHT, TILE), room, yaw)
            for dx, dz in sorted(open_sides):
                add("wall", x + 1.22 * dx, z + 1.22 * dz, 0, (0.06 if dx else TILE, HEIGHT, 0.06 if dz else TILE), room)
        placed = {}
        for item, x, z, bottom, size, holder in CONTENTS[name]:
            placed[item] = add(item, x, z, bottom, size, room)
            if holder:
                edges.append({"from_id": placed[item], "to_id": placed[holder], "relation_type": "ON"})
    return {"nodes": nodes, "edges": edges}
