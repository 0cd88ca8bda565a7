"""Time a whole ocdgen build against Blender Cycles on the same scenes, and score it against `reference`.

    python benchmarks/speed/against_cycles.py --out ocd-speed

Run it on an idle machine. It makes an environment for bpy on first use, and needs the `test` extra.
"""

import json
import subprocess
import sys
import tempfile
import threading
import time
import venv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle, groupby
from pathlib import Path

import click
import loky
import numpy as np
import psutil
from cycles_export import export
from PIL import Image, ImageDraw, ImageFont
from skimage.metrics import structural_similarity

import ocdgen
from ocdgen.backends.builtin.backend import BuiltinBackend
from ocdgen.backends.builtin.tracing.bodies import lay_out
from ocdgen.backends.builtin.tracing.queries import first_hits
from ocdgen.dataset.encoding import encode_png
from ocdgen.files import cache_folder
from ocdgen.records import Row
from ocdgen.scene import Camera, Placement

BPY = "bpy==4.5.*"


def blender_python() -> Path:
    folder = cache_folder() / "bpy"
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", BPY], check=True)
    return python


@contextmanager
def peak_memory() -> Iterator[list[int]]:
    """Yields a list whose one item is the most bytes that this process or any child has held."""
    peak, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            for process in (psutil.Process(), *psutil.Process().children()):
                with suppress(psutil.Error):
                    peak[0] = max(peak[0], process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


def time_cycles(python: Path, rows: Sequence[Row], out: Path) -> dict[str, float]:
    backend, folders = BuiltinBackend(ocdgen.load_config()), []
    for _, group in groupby(sorted(rows, key=lambda r: (r.set_id, r.room)), key=lambda r: (r.set_id, r.room)):
        shots = list(group)
        folders.append(out / f"{shots[0].set_id}-{shots[0].room}")
        room = backend.prepared_room(shots[0].apartment, shots[0].room)
        export(folders[-1], room, backend.prepared_target(shots[0].class_name, shots[0].instance), shots)
    worker = Path(__file__).with_name("cycles_worker.py")
    subprocess.run([python, "-I", worker, *folders], check=True, stdout=subprocess.DEVNULL)
    return {key: value for f in folders for key, value in json.loads((f / "seconds.json").read_text()).items()}


def reference_and_limit(row: Row) -> tuple[np.ndarray, float]:
    """The converged picture, and the seconds for its camera rays and PNG encoding alone."""
    backend = BuiltinBackend(ocdgen.load_config())
    room, target = backend.prepared_room(row.apartment, row.room), backend.prepared_target(row.class_name, row.instance)
    placement, camera = Placement(row.target_center, row.yaw_deg, row.scale), Camera(**row.camera.model_dump())
    resolution = row.width, row.height
    image = backend.stage(room.furnished.description, target.target).render(placement, camera, resolution, "reference")
    world = lay_out(room.body, frozenset([row.class_name]), target.body, placement)
    for _ in range(2):  # The first round compiles.
        started = time.perf_counter()
        first_hits(world, camera, resolution)
        encode_png(image.image)
    return image.image, time.perf_counter() - started


def ssim(ours: np.ndarray, reference: np.ndarray, row: Row) -> tuple[float, float]:
    """Over the frame and within the target's box."""
    mean, local = structural_similarity(ours, reference, channel_axis=2, full=True)
    x, y, width, height = row.bbox
    return float(mean), float(local[y : y + height, x : x + width].mean())


def side_by_side(pictures: dict[str, Image.Image], path: Path) -> None:
    width, height = pictures["ocdgen"].size
    sheet = Image.new("RGB", (width * len(pictures), height + 56), "white")
    for column, (title, picture) in enumerate(pictures.items()):
        sheet.paste(picture, (column * width, 56))
        ImageDraw.Draw(sheet).text((column * width + 12, 8), title, "black", ImageFont.load_default(36))
    sheet.save(path)


def spread(items: Sequence[ocdgen.Item], count: int) -> list[ocdgen.Item]:
    """Items from evenly spaced sets, taking the conditions in turn."""
    conditions = cycle(dict.fromkeys(item.row.condition for item in items))
    chosen = {}
    for index, condition in zip(range(count), conditions, strict=False):
        alike = [item for item in items if item.row.condition == condition]
        item = alike[(2 * index + 1) * len(alike) // (2 * count)]
        chosen[item.row.id] = item
    return list(chosen.values())


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--out", type=click.Path(path_type=Path), default="ocd-speed")
@click.option("--classes", help="Build one set of each.  [default: all]")
@click.option("--resolution", default="1280x1024")
@click.option("--cycles-images", default=8, help="Spread evenly over the build. With 0, Blender is not needed.")
@click.option("--reference-images", default=4, help="Of those; each takes minutes.")
@click.option("--python", type=click.Path(path_type=Path), help="An interpreter that already has bpy.")
def main(
    out: Path, classes: str | None, resolution: str, cycles_images: int, reference_images: int, python: Path | None
) -> None:
    python = (python or blender_python()) if cycles_images else None
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as temporary:
        work = Path(temporary)
        ocdgen.render("gravity", work / "warm-up", resolution=(160, 128))
        with peak_memory() as peak:
            started = time.perf_counter()
            dataset = ocdgen.build_dataset(
                work / "ours", classes=classes, sets=1, splits="test", resolution=resolution, progress=True
            )
            seconds = time.perf_counter() - started
        items = [item for item in dataset if item.row.condition != "no-context"]
        ours, chosen = seconds / len(items), spread(items, cycles_images)
        pictures = {item.row.id: {"ocdgen": item.image()} for item in chosen}
        result: dict[str, object] = {
            "cores": loky.cpu_count(),
            "rendered_images": len(items),
            "ocdgen_seconds_per_image": ours,
            "peak_process_memory_gb": peak[0] / 1e9,
        }
        if python:
            click.echo("Rendering with Cycles", err=True)
            cycles = time_cycles(python, [item.row for item in chosen], work / "cycles")
            theirs = float(np.mean(list(cycles.values())))
            result |= {"cycles_seconds": cycles, "speed_up": theirs / ours}
            click.echo(f"ocdgen {ours:.3f} s, Cycles {theirs:.2f} s an image: {theirs / ours:.1f} times", err=True)
            for name in cycles:
                pictures[name]["Cycles"] = Image.open(next(work.glob(f"cycles/*/{name}.png")))

        click.echo("Rendering references", err=True)
        judged, scores, limits = spread(chosen or items, reference_images), {}, []
        with loky.ProcessPoolExecutor(max(min(loky.cpu_count(), len(judged)), 1)) as pool:
            references = pool.map(reference_and_limit, [item.row for item in judged])
            for item, (reference, limit) in zip(judged, references, strict=True):
                scores[item.row.id] = ssim(np.asarray(item.image()), reference, item.row)
                limits.append(limit)
                pictures.setdefault(item.row.id, {"ocdgen": item.image()})["reference"] = Image.fromarray(reference)
        for name, versions in pictures.items():
            side_by_side(versions, out / f"{name}.png")

    result |= {"rays_and_png_seconds_on_one_core": limits, "ssim_frame_and_box": scores}
    (out / "result.json").write_text(json.dumps(result, indent=2))
    click.echo(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
