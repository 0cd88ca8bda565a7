"""A glTF material as a look."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pygltflib

from ocdgen.own.mesh_files.gltf.document import Document, extension
from ocdgen.own.mesh_files.looks import Amount, Look, Paint, TextureMap, Wrap
from ocdgen.scene import Vector, vector
from ocdgen.srgb import from_linear

_ROUGHEST_METAL = 0.7
"""A file that says nothing about its finish is fully rough metal by the letter of the standard, but never means it."""
_DIMMEST_METAL = 0.25
"""Of specular reflectance, which is 0.04 for most non-metals and over 0.5 for metals."""
_GLASS_INDEX, _INDEX_TOLERANCE = 1.5, 0.1
_WRAPS: dict[int, Wrap] = {pygltflib.CLAMP_TO_EDGE: "clamp", pygltflib.MIRRORED_REPEAT: "mirror"}
_PREFIX = "KHR_materials_"
_READ = ("pbrSpecularGlossiness", "transmission", "emissive_strength", "volume", "unlit", "ior")
_WHITE = (1.0, 1.0, 1.0, 1.0)


def read_look(document: Document, index: int) -> Look:
    material = document.root.materials[index]
    document.source.caveats |= _caveats(material)
    if f"{_PREFIX}pbrSpecularGlossiness" in (material.extensions or {}):
        look = _specular_glossiness(document, extension(material, f"{_PREFIX}pbrSpecularGlossiness"))
    else:
        look = _metallic_roughness(document, material.pbrMetallicRoughness or pygltflib.PbrMetallicRoughness())
    if f"{_PREFIX}unlit" in (material.extensions or {}):
        look = Look(look.base, roughness=Amount(1.0), opacity=look.opacity)
    elif any(material.emissiveFactor or ()):
        glow = Paint(_srgb(material.emissiveFactor), _texture(document, material.emissiveTexture))
        strength = extension(material, f"{_PREFIX}emissive_strength").get("emissiveStrength", 1)
        look = replace(look, glow=glow, glow_strength=float(strength))
    clear = extension(material, f"{_PREFIX}transmission")
    cutoff = 0.5 if material.alphaCutoff is None else float(material.alphaCutoff)
    return replace(
        look,
        opacity=look.opacity if material.alphaMode in (pygltflib.MASK, pygltflib.BLEND) else None,
        cutoff=cutoff if material.alphaMode == pygltflib.MASK else None,
        transmission=Amount(
            float(clear.get("transmissionFactor", 0)), _texture(document, clear.get("transmissionTexture")), "red"
        ),
        thin=bool(clear) and not extension(material, f"{_PREFIX}volume").get("thicknessFactor"),
        one_sided=not material.doubleSided,
    )


def _caveats(material: Any) -> set[str]:
    names = [name for name in material.extensions or {} if name.startswith(_PREFIX)]
    index = extension(material, f"{_PREFIX}ior").get("ior", _GLASS_INDEX)
    volume = extension(material, f"{_PREFIX}volume")
    applies = {
        "its normal maps are not drawn": material.normalTexture,
        "its occlusion maps are not drawn": material.occlusionTexture,
        "its unlit materials are matte, and lit by the room": f"{_PREFIX}unlit" in names,
        f"every index of refraction is {_GLASS_INDEX}": abs(index - _GLASS_INDEX) > _INDEX_TOLERANCE,
        "its glass does not darken with depth": "attenuationDistance" in volume,
    }
    unread = {f"{name} is not read" for name in names if name.removeprefix(_PREFIX) not in _READ}
    return unread | {caveat for caveat, holds in applies.items() if holds}


def _metallic_roughness(document: Document, finish: Any) -> Look:
    factor, texture = finish.baseColorFactor or _WHITE, _texture(document, finish.baseColorTexture)
    mapped = _texture(document, finish.metallicRoughnessTexture)
    roughness, metal = float(finish.roughnessFactor), float(finish.metallicFactor)
    return Look(
        Paint(_srgb(factor), texture),
        Amount(roughness, mapped, "green"),
        Amount(metal if mapped or roughness < _ROUGHEST_METAL else 0.0, mapped, "blue"),
        opacity=Amount(float(factor[3]), texture, "alpha"),
    )


def _specular_glossiness(document: Document, finish: dict[str, Any]) -> Look:
    factor, texture = finish.get("diffuseFactor", _WHITE), _texture(document, finish.get("diffuseTexture"))
    specular, mapped = finish.get("specularFactor", _WHITE), _texture(document, finish.get("specularGlossinessTexture"))
    # Exporters often leave the specular factor at its default of white, beside a bright diffuse colour.
    may_be_metal = mapped or max(specular[:3]) > max(_DIMMEST_METAL, *factor[:3])
    return Look(
        Paint(_srgb(factor), texture),
        Amount(-float(finish.get("glossinessFactor", 1)), mapped, "alpha", offset=1.0),
        Amount(max(_srgb(specular)) if may_be_metal else 0.0, mapped),
        metal_paint=Paint(_srgb(specular), mapped),
        opacity=Amount(float(factor[3]), texture, "alpha"),
    )


def _srgb(linear: Any) -> Vector:
    return vector(from_linear(np.nan_to_num(linear[:3])))


def _texture(document: Document, reference: Any) -> TextureMap | None:
    if reference is None:
        return None
    if isinstance(reference, dict):  # Within an extension.
        reference = pygltflib.TextureInfo.from_dict(reference)
    texture, moved = document.root.textures[reference.index], extension(reference, "KHR_texture_transform")
    sampler = pygltflib.Sampler() if texture.sampler is None else document.root.samplers[texture.sampler]
    (across, down), (left, top) = moved.get("scale", (1, 1)), moved.get("offset", (0, 0))
    cos, sin = math.cos(moved.get("rotation", 0)), math.sin(moved.get("rotation", 0))
    return TextureMap(
        document.image(extension(texture, "EXT_texture_webp").get("source", texture.source)),
        int(moved.get("texCoord", reference.texCoord or 0)),
        # glTF's v runs downwards, so its transform is flipped before and after.
        ((across * cos, -down * sin, left + down * sin), (across * sin, down * cos, 1 - top - down * cos)),
        (_WRAPS.get(sampler.wrapS, "repeat"), _WRAPS.get(sampler.wrapT, "repeat")),
        blocky=sampler.magFilter == pygltflib.NEAREST,
    )
