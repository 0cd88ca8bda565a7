"""What the dataset commands print."""

import shutil
from collections import Counter
from pathlib import Path

from ocdgen.build.estimate import BuildEstimate
from ocdgen.dataset.format import GALLERY, MANIFEST
from ocdgen.dataset.reader import Dataset

MIN_BIN_SHARE = 0.3


def describe_dataset(dataset: Dataset) -> str:
    manifest = dataset.manifest
    lines = [f"Dataset in {dataset.folder} ({manifest.backend.name} backend)"]
    for split, counts in manifest.counts.items():
        matched_sets = f" in {counts['normal']:,} matched sets" if split == "test" else ""
        lines.append(f"  {split}: {sum(counts.values()):,} images{matched_sets}")

    bins = sum(map(Counter, manifest.size_bins.values()), Counter[str]())
    small = bins["small"] / max(bins.total(), 1)
    lines.append(f"  normal targets: {small:.0%} small (up to 2°), {1 - small:.0%} large")
    if min(small, 1 - small) < MIN_BIN_SHARE:
        lines[-1] += f"; a bin under {MIN_BIN_SHARE:.0%} needs more sets, other classes or a higher resolution"
    if gaps := sum(map(Counter, manifest.gaps.values()), Counter[str]()):
        lines.append("  did not fit: " + ", ".join(f"{gap} in {n:,} sets" for gap, n in sorted(gaps.items())))
    if manifest.config.get("design") == "swap" and "test" in manifest.counts:
        sets = Counter(matched.items[0].row.class_name for matched in dataset.sets())
        (most, top), (_, least) = sets.most_common()[0], sets.most_common()[-1]
        lines.append(f"  each scene is normal once and odd once; a class has {least} to {top} sets ({most} has most)")
    elif manifest.world_version > 1 and "test" in manifest.counts:
        lines.append("  normal and misplaced targets have different scenes; --preset swap balances that")
    for split, names in manifest.left_out.items():
        lines.append(f"  left out of {split}: {', '.join(names)}")
    for kind, shared in manifest.split_overlap.items():
        lines.append(f"  test shares {len(shared)} {kind} with train or val")
    if dataset.requests_per_image:
        lines.append(f"  {dataset.requests_per_image:.1f} simulator requests per image in this run")
    lines.append(f"  {sum(manifest.rejections.values()):,} proposals rejected; {MANIFEST} has the reasons")
    return "\n".join([*lines, f"Gallery: {(dataset.folder / GALLERY).resolve()}"])


def describe_estimate(estimate: BuildEstimate, out: Path) -> str:
    lines = [f"Classes: {estimate.classes}"]
    for split, count in estimate.images.items():
        amount = f"{estimate.sets:,} matched sets, up to {count:,}" if split == "test" else f"{count:,}"
        lines.append(f"{split.capitalize()}: {amount} images")
    existing = next(folder for folder in (out.resolve(), *out.resolve().parents) if folder.exists())
    return "\n".join(
        [
            *lines,
            f"Time: about {_duration(estimate.seconds)} (workers: {estimate.workers})",
            f"Disk: about {_amount(estimate.disk_bytes)} ({_amount(shutil.disk_usage(existing).free)} free)",
        ]
    )


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _amount(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"
