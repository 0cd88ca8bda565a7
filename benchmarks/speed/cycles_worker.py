"""Render exported scenes with Blender Cycles. Runs in bpy's own environment; see `against_cycles.py`."""

import json
import math
import sys
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

SAMPLES = 4


def new_scene(width: int, height: int, threads: int) -> Any:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.engine, scene.render.use_persistent_data = "CYCLES", True
    scene.render.resolution_x, scene.render.resolution_y = width, height
    scene.render.threads_mode, scene.render.threads = "FIXED", threads
    scene.render.image_settings.color_mode = "RGB"
    scene.view_settings.view_transform = "Standard"
    cycles = scene.cycles
    cycles.samples, cycles.use_adaptive_sampling = SAMPLES, False
    cycles.use_denoising, cycles.denoiser = True, "OPENIMAGEDENOISE"
    cycles.denoising_prefilter = cycles.denoising_quality = "FAST"
    scene.camera = add_object(bpy.data.cameras.new("camera"))
    return scene


def add_object(data: Any) -> Any:
    thing = bpy.data.objects.new(data.name, data)
    bpy.context.scene.collection.objects.link(thing)
    return thing


def make_material(folder: Path, look: dict[str, Any]) -> Any:
    material = bpy.data.materials.new("material")
    material.use_nodes = True
    # As in ocdgen, self-lit surfaces are seen but are not sampled as lights.
    material.cycles.emission_sampling = "NONE"
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    color = nodes.new("ShaderNodeVertexColor").outputs["Color"]
    if look["texture"]:
        texture, product = nodes.new("ShaderNodeTexImage"), nodes.new("ShaderNodeVectorMath")
        texture.image = bpy.data.images.load(str(folder / look["texture"]), check_existing=True)
        product.operation = "MULTIPLY"
        link(color, product.inputs[0])
        link(texture.outputs["Color"], product.inputs[1])
        color = product.outputs[0]
    inputs = nodes["Principled BSDF"].inputs
    link(color, inputs["Base Color"])
    link(color, inputs["Emission Color"])
    for name, key in (("Roughness", "roughness"), ("Metallic", "metallic"), ("Transmission Weight", "glass")):
        inputs[name].default_value = float(look[key])
    inputs["Emission Strength"].default_value = look["emission"]
    return material


def add_mesh(folder: Path, name: str, looks: list[dict[str, Any]]) -> Any:
    with np.load(folder / f"{name}.npz") as arrays:
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata(arrays["vertices"].tolist(), [], arrays["faces"].tolist(), shade_flat=False)
        mesh.polygons.foreach_set("material_index", arrays["materials"])
        mesh.uv_layers.new().data.foreach_set("uv", arrays["uv"].ravel())
        mesh.color_attributes.new("color", "FLOAT_COLOR", "POINT").data.foreach_set("color", arrays["colors"].ravel())
        mesh.color_attributes.render_color_index = 0
        mesh.normals_split_custom_set_from_vertices(arrays["normals"].tolist())
    for look in looks:
        mesh.materials.append(make_material(folder, look))
    return add_object(mesh)


def add_light(source: dict[str, Any]) -> None:
    kind = "POINT" if source["direction"] is None else "SPOT" if source["spot"] else "AREA"
    light = bpy.data.lights.new("light", kind)
    peak = max(source["intensity"])
    light.color = [channel / peak for channel in source["intensity"]]
    light.energy = peak * math.pi * (1 if kind == "AREA" else 4)
    if kind == "AREA":
        light.shape, (light.size, light.size_y) = "RECTANGLE", source["size"]
    else:
        light.shadow_soft_size = source["size"][0] / 2
    if kind == "SPOT":
        light.spot_size, light.spot_blend = math.radians(66), 1
    thing = add_object(light)
    thing.location, thing.visible_camera = source["center"], False
    thing.rotation_euler = facing(Vector(source["direction"] or (0, -1, 0))).to_euler()


def facing(forward: Any) -> Any:
    """The rotation that points an object's -z along `forward`, with its y up."""
    forward = forward.normalized()
    right = Vector((1, 0, 0)) if abs(forward.y) > 0.999 else forward.cross(Vector((0, 1, 0))).normalized()
    return Matrix((right, right.cross(forward), -forward)).transposed()


def save_radiance(scene: Any, path: Path) -> None:
    """The last picture before tone mapping, as a (height, width, 3) array."""
    settings, exr = scene.render.image_settings, str(path.with_suffix(".exr"))
    settings.file_format = "OPEN_EXR"
    bpy.data.images["Render Result"].save_render(exr, scene=scene)
    settings.file_format, settings.color_depth = "PNG", "8"
    image = bpy.data.images.load(exr)
    values = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(values)
    np.save(path, values.reshape(image.size[1], image.size[0], -1)[::-1, :, :3])


def render_room(folder: Path, threads: int) -> dict[str, tuple[float, float]]:
    """Seconds on the clock and of CPU by image, after one untimed render has built the room."""
    description = json.loads((folder / "scene.json").read_text())
    scene = new_scene(*description["resolution"], threads)
    add_mesh(folder, "room", description["room"])
    target = add_mesh(folder, "target", description["target"])
    for light in description["lights"]:
        add_light(light)
    seconds = {}
    for index, row in enumerate(description["rows"][:1] + description["rows"]):
        target.location, target.scale = row["target_center"], [row["scale"]] * 3
        target.rotation_euler = (0, math.radians(row["yaw_deg"]), 0)
        camera, pose = scene.camera, row["camera"]
        camera.location = pose["position"]
        camera.rotation_euler = facing(Vector(pose["look_at"]) - Vector(pose["position"])).to_euler()
        camera.data.sensor_fit = "VERTICAL"
        camera.data.angle_y = math.radians(pose["fov_y_deg"])
        scene.render.resolution_percentage = 100 if index else 10
        scene.render.filepath = str(folder / f"{row['id']}.png")
        clock, cpu = time.perf_counter(), time.process_time()
        bpy.ops.render.render(write_still=True)
        seconds[row["id"]] = time.perf_counter() - clock, time.process_time() - cpu
        save_radiance(scene, folder / f"{row['id']}.npy")
    return seconds


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        room_folder = Path(argument).resolve()
        (room_folder / "seconds.json").write_text(json.dumps(render_room(room_folder, int(sys.argv[1]))))
