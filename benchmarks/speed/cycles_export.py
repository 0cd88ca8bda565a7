"""Write a built-in scene as plain arrays and JSON, for `cycles_worker.py`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ocdgen.backends.builtin.kit import Model, Texture, join, rgb
from ocdgen.backends.builtin.renderer.world import MAX_REFLECTANCE
from ocdgen.backends.builtin.stage import PreparedRoom, PreparedTarget
from ocdgen.records import Row
from ocdgen.srgb import to_linear


def export(folder: Path, room: PreparedRoom, target: PreparedTarget, rows: Sequence[Row]) -> None:
    """One room and one target, with the poses and cameras of `rows`."""
    folder.mkdir(parents=True, exist_ok=True)
    pieces = room.furnished.pieces
    shown = join(piece.model for piece in pieces if target.target.class_name not in piece.classes)
    lights = [
        vars(light) | {"intensity": (to_linear(rgb(light.color)) * light.power * room.lit.gain).tolist()}
        for piece in pieces
        for light in piece.lights
    ]
    description = {
        "resolution": (rows[0].width, rows[0].height),
        "room": _export_model(folder, "room", shown),
        "target": _export_model(folder, "target", target.model),
        "lights": lights,
        "rows": [row.model_dump() for row in rows],
    }
    (folder / "scene.json").write_text(json.dumps(description, default=float))


def _export_model(folder: Path, name: str, model: Model) -> list[dict[str, Any]]:
    """Save the mesh and its textures, and return its materials. Colours travel on the vertices."""
    textures: dict[Texture, str] = {}
    looks: dict[tuple[Any, ...], int] = {}
    colors, materials = [], []
    for part in model.parts:
        material = part.material
        if material.texture and material.texture not in textures:
            textures[material.texture] = f"{name}-{len(textures)}.png"
            Image.fromarray(material.texture.pixels).save(folder / textures[material.texture], compress_level=1)
        texture = textures[material.texture] if material.texture else None
        look = (texture, material.roughness, material.metallic, material.glass, material.emission)
        materials.append(np.full(len(part.faces), looks.setdefault(look, len(looks)), np.int32))
        tint = np.ones((len(part.vertices), 3)) if part.colors is None else to_linear(part.colors)
        color = tint * to_linear(rgb(material.color)) * (1 if material.glass else MAX_REFLECTANCE)
        colors.append(np.insert(color, 3, 1, axis=1))
    np.savez(
        folder / f"{name}.npz",
        vertices=model.vertices,
        faces=model.faces,
        normals=np.concatenate([part.normals for part in model.parts]),
        uv=np.concatenate([part.uv for part in model.parts], dtype=np.float32),
        colors=np.concatenate(colors, dtype=np.float32),
        materials=np.concatenate(materials),
    )
    return [dict(zip(("texture", "roughness", "metallic", "glass", "emission"), look, strict=True)) for look in looks]
