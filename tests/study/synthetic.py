"""Quick stand-ins for generated datasets: real rows in the real format, with flat pictures."""

import json
from collections import Counter

import numpy as np
from PIL import Image, ImageDraw, PngImagePlugin
from pydantic_core import to_jsonable_python

from ocdgen.catalog import catalog
from ocdgen.dataset.format import Manifest
from ocdgen.records import CONDITIONS, Row, VisibleObject

WIDTH, HEIGHT = 160, 128
CLASSES = ("apple", "book", "cutleryknife", "mug", "pie", "plate")


def make_row(class_name, number, condition, apartment, room, scale=1):
    set_id = f"{class_name}-{number}"
    image_id = f"{set_id}-{condition}-{scale}"
    base_dva = 0.9 if number % 2 else 3.0
    side = round(base_dva * scale * 31.2 * WIDTH / 1280)
    return Row(
        id=image_id,
        set_id=set_id,
        split="test",
        file_name=f"images/{image_id}.png",
        mask_file_name=f"masks/{image_id}.png",
        condition=condition,
        class_name=class_name,
        instance=f"{class_name}-a",
        apartment=apartment,
        room=room,
        room_unusual="co-occurrence" in condition,
        support="desk",
        bbox=((WIDTH - side) // 2, (HEIGHT - side) // 2, side, side),
        width=WIDTH,
        height=HEIGHT,
        size_dva=base_dva * scale,
        base_size_dva=base_dva,
        luminance=0.5,
        contrast=0.5,
        lift_m=0.25 if "gravity" in condition else 0,
        scale=scale,
        visible_fraction=1,
        target_center=(0, 1, 0),
        yaw_deg=0,
        camera={"position": (0, 1, 2), "look_at": (0, 1, 0), "fov_y_deg": 60},
        methods={"resting": "none", "collision": "none", "visibility": "none"},
    )


def make_rows(classes=CLASSES, sets=1, apartments=None, conditions=CONDITIONS, factors=(2,), seed=0):
    """Rooms follow the catalog's priors. Without `apartments`, each set has one to itself."""
    rng = np.random.default_rng(seed)
    rows = []
    for class_index, name in enumerate(classes):
        known = catalog()[name]
        for number in range(sets):
            apartment = int(rng.integers(apartments)) if apartments else class_index * sets + number
            base = str(rng.choice(known.rooms))
            for condition in conditions:
                moved = "co-occurrence" in condition
                room = str(rng.choice(known.unusual_rooms or known.rooms)) if moved else base
                for scale in factors if condition == "size" else (1,):
                    rows.append(make_row(name, number, condition, apartment, room, scale))
    return rows


def off_centre(row):
    """The target in the upper left, listed as visible beside a table."""
    box = (20, 16, *row.bbox[2:])
    table = VisibleObject(id=2, name="table", bbox=(60, 50, 80, 60), pixels=4800)
    target = VisibleObject(id=1, name=row.class_name, bbox=box, pixels=box[2] * box[3])
    return row.model_copy(
        update={"bbox": box, "objects": (table,) if "no-target" in row.condition else (target, table)}
    )


def write_dataset(folder, rows, config=None):
    """Each picture has a colour of its own, and metadata that would give its class away."""
    (folder / "test/images").mkdir(parents=True)
    (folder / "test/masks").mkdir()
    for index, row in enumerate(rows):
        x, y, width, height = row.bbox
        mask = Image.new("L", (row.width, row.height))
        ImageDraw.Draw(mask).rectangle((x, y, x + width - 1, y + height - 1), fill=255)
        mask.save(folder / "test" / row.mask_file_name)
        image = Image.new("RGB", mask.size, (index % 256, index // 256, 200))
        if "no-target" not in row.condition:
            image.paste((250, 220, 0 if row.condition == "normal" else 90), mask=mask)
        label = PngImagePlugin.PngInfo()
        label.add_text("Title", row.id)
        image.save(folder / "test" / row.file_name, pnginfo=label)
    (folder / "test/metadata.jsonl").write_text(
        "".join(json.dumps(to_jsonable_python(dict(row))) + "\n" for row in rows)
    )
    manifest = Manifest(
        complete=True,
        config=config or {},
        backend={"name": "synthetic", "contact_tolerance_m": 0.001, "scale_tolerance": 0.01},
        names={row.class_name: list(catalog()[row.class_name].names) for row in rows},
        counts={"test": Counter(row.condition for row in rows)},
    )
    (folder / "dataset.json").write_text(json.dumps(manifest.model_dump(mode="json")))
    return folder
