"""Time whole ocdgen builds against Blender Cycles on the same scenes, and score both against `reference`.

    python benchmarks/speed/against_cycles.py --out ocd-speed

On a busy machine, pass --workers 1 and read the CPU figures. It makes an environment for bpy on first use, and needs
the `test` extra.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import venv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click
import loky
import numpy as np
import psutil
from cycles_export import export
from picture_quality import detail_error, ssim
from PIL import Image, ImageDraw, ImageFont
from references import backend, box_ssim, reference_and_limit

import ocdgen
from ocdgen.backends.builtin.renderer.frames import REFERENCE_SAMPLES
from ocdgen.backends.builtin.renderer.tone import to_display
from ocdgen.files import cache_folder
from ocdgen.records import Row

BPY = "bpy==4.5.*"

Figures = dict[str, Any]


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


def timed_build(folder: Path, **settings: Any) -> tuple[list[ocdgen.Item], Figures]:
    """The rendered images of one set of each class, and what each cost, with rooms, planning, checks and files."""
    with peak_memory() as peak:
        clock, cpu = time.perf_counter(), sum(os.times()[:4])
        dataset = ocdgen.build_dataset(folder, sets=1, splits="test", progress=True, **settings)
        clock, cpu = time.perf_counter() - clock, sum(os.times()[:4]) - cpu
    items = [item for item in dataset if item.row.condition != "no-context"]
    figures = {"images": len(items), "seconds": clock / len(items), "cpu_seconds": cpu / len(items)}
    return items, figures | {"peak_process_gb": peak[0] / 1e9}


def varied(items: Sequence[ocdgen.Item], count: int) -> list[ocdgen.Item]:
    """Items that repeat a kind of room as seldom as they can, and then a class, a condition or an apartment."""
    chosen: list[ocdgen.Item] = []

    def repeats(item: ocdgen.Item) -> list[int]:
        fields = ("id", "room", "class_name", "condition", "apartment")
        return [sum(getattr(item.row, field) == getattr(other.row, field) for other in chosen) for field in fields]

    while len(chosen) < min(count, len(items)):
        chosen.append(min(items, key=repeats))
    return chosen


def run_cycles(python: Path, row: Row, folder: Path, threads: int) -> tuple[np.ndarray, list[float]]:
    """Its picture, through our tone curve, and its seconds on the clock and of CPU."""
    room = backend().prepared_room(row.apartment, row.scene.room)
    export(folder, room, backend().prepared_target(row.class_name, row.instance), [row])
    worker = Path(__file__).with_name("cycles_worker.py")
    subprocess.run([python, "-I", worker, str(threads), folder], check=True, stdout=subprocess.DEVNULL)
    return to_display(np.load(folder / f"{row.id}.npy")), json.loads((folder / "seconds.json").read_text())[row.id]


def side_by_side(pictures: dict[str, np.ndarray], path: Path) -> None:
    height, width, _ = pictures["ocdgen"].shape
    sheet = Image.new("RGB", (width * len(pictures), height + 56), "white")
    for column, (title, picture) in enumerate(pictures.items()):
        sheet.paste(Image.fromarray(picture), (column * width, 56))
        ImageDraw.Draw(sheet).text((column * width + 12, 8), title, "black", ImageFont.load_default(36))
    sheet.save(path)


def scores(pictures: dict[str, np.ndarray], reference: np.ndarray, row: Row) -> Iterator[tuple[str, float]]:
    for name, picture in pictures.items():
        yield f"{name}_detail_error", detail_error(picture, reference)
        yield f"{name}_ssim", ssim(picture, reference)
        yield f"{name}_box_ssim", ssim(picture, reference, row.bbox)


def summary(builds: dict[str, Figures], scenes: dict[str, Figures]) -> Figures:
    """The means over the scenes, and how many times as fast as Cycles each build is."""
    names = dict.fromkeys(name for scene in scenes.values() for name in scene if name != "room")
    means = {name: float(np.mean([scene[name] for scene in scenes.values() if name in scene])) for name in names}
    return means | {
        f"{build}_speed_up_in_{unit}": means[f"Cycles_{unit}"] / figures[unit]
        for build, figures in builds.items()
        for unit in ("seconds", "cpu_seconds")
        if f"Cycles_{unit}" in means
    }


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--out", type=click.Path(path_type=Path), default="ocd-speed")
@click.option("--classes", help="Build one set of each.  [default: all]")
@click.option("--resolution", default="1280x1024")
@click.option("--workers", default=loky.cpu_count(), help="Ours, and Cycles' threads.")
@click.option("--cycles-images", default=6, help="From every kind of room. With 0, Blender is not needed.")
@click.option("--reference-images", default=6, help="Of the same scenes; each takes minutes.")
@click.option("--reference-paths", default=REFERENCE_SAMPLES, help="For each pixel of those. Fewer raise every error.")
@click.option("--python", type=click.Path(path_type=Path), help="An interpreter that already has bpy.")
def main(
    out: Path,
    workers: int,
    cycles_images: int,
    reference_images: int,
    reference_paths: int,
    python: Path | None,
    **settings: Any,
) -> None:
    python = (python or blender_python()) if cycles_images else None
    out.mkdir(parents=True, exist_ok=True)
    builds, scenes, boxes = {}, {}, {}

    def save() -> str:
        result = {"workers": workers, "builds": builds, "scenes": scenes, "normal_box_ssim": boxes}
        text = json.dumps(result | {"summary": summary(builds, scenes)}, indent=2)
        (out / "result.json").write_text(text)
        return text

    with tempfile.TemporaryDirectory(dir=out) as temporary:
        work = Path(temporary)
        ocdgen.build_dataset(work / "warm-up", classes="mug", sets=1, splits="test", resolution=(160, 128), workers=1)
        items, builds["one_apartment"] = timed_build(work / "one", workers=workers, apartments=[0], **settings)
        varied_items, builds["all_apartments"] = timed_build(work / "all", workers=workers, **settings)
        chosen = varied(varied_items, max(cycles_images, reference_images))
        pictures = {item.row.id: {"ocdgen": np.asarray(item.image())} for item in chosen}
        scenes |= {item.row.id: {"room": item.row.room} for item in chosen}
        for row in (item.row for item in chosen[:cycles_images]):
            click.echo(f"Cycles: {row.id}", err=True)
            pictures[row.id]["Cycles"], (clock, cpu) = run_cycles(python, row, work / row.id, workers)
            scenes[row.id] |= {"Cycles_seconds": clock, "Cycles_cpu_seconds": cpu}
            save()

        with loky.ProcessPoolExecutor(workers) as pool:
            rows = [item.row for item in chosen[:reference_images]]
            references = pool.map(reference_and_limit, rows, [reference_paths] * len(rows))
            for row, (reference, limit) in zip(rows, references, strict=True):
                click.echo(f"Reference: {row.id}", err=True)
                scenes[row.id] |= dict(scores(pictures[row.id], reference, row), rays_and_png_cpu_seconds=limit)
                side_by_side(pictures[row.id] | {"reference": reference}, out / f"{row.id}.png")
                save()
            click.echo("Every target's box", err=True)
            normals = [item for item in items if item.row.condition == "normal"]
            rows, images = [item.row for item in normals], [np.asarray(item.image()) for item in normals]
            boxes.update(zip([row.class_name for row in rows], pool.map(box_ssim, rows, images), strict=True))
    click.echo(save())


if __name__ == "__main__":
    main()
