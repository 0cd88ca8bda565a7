"""Write what is shown as files, for a model that runs elsewhere."""

import hashlib
import io
from collections.abc import Sequence
from pathlib import Path

from ocd_benchmarks.runs.showing import show
from ocd_benchmarks.runs.targets import TargetBox
from ocdgen.files import write_atomic
from ocdgen.terminal import progress

PICTURES = "images"


def write_pictures(targets: Sequence[TargetBox], out: Path, *, show_progress: bool = True) -> list[str]:
    """Each target's picture as a PNG, and its path within `out`.

    A file is named by a hash of its pixels and holds nothing else, so neither gives the class away.
    """
    names = []
    with progress("Writing pictures", len(targets), show=show_progress) as advance:
        for target in targets:
            image, content = show(target).image.copy(), io.BytesIO()
            image.info.clear()
            image.save(content, "PNG", compress_level=3)
            names.append(f"{PICTURES}/{hashlib.sha256(content.getvalue()).hexdigest()[:20]}.png")
            write_atomic(out / names[-1], content.getvalue())
            advance(1)
    return names
