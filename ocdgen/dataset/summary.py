"""The parts of the manifest that follow from the ledger."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ocdgen.dataset.ledger import Entry
from ocdgen.measures import size_bin


def summarise(entries: Sequence[Entry]) -> dict[str, Any]:
    """Manifest fields for entries in their stable order."""
    rows = [image.row for entry in entries for image in entry.images]
    rejections: Counter[str] = Counter()
    for entry in entries:
        rejections.update(entry.rejections)
    overlap = {}
    for field in ("apartment", "instance"):
        tested = {str(getattr(row, field)) for row in rows if row.split == "test"}
        if shared := tested & {str(getattr(row, field)) for row in rows if row.split != "test"}:
            overlap[f"{field}s"] = sorted(shared)
    return {
        "counts": _tally((row.split, row.condition) for row in rows),
        "size_bins": _tally((row.class_name, size_bin(row.size_dva)) for row in rows if row.condition == "normal"),
        "rejections": dict(sorted(rejections.items())),
        "gaps": _tally((entry.class_name, gap) for entry in entries for gap in entry.gaps),
        "unmet": dict(sorted(Counter(preference for entry in entries for preference in entry.unmet).items())),
        "rejected": {entry.id: entry.rejected for entry in entries if entry.rejected},
        "shortfall": {e.id: main_reasons(e.rejections) for e in entries if not e.images and not e.rejected},
        "split_overlap": overlap,
        "credits": sorted({credit for entry in entries for credit in entry.credits}),
    }


def main_reasons(rejections: Mapping[str, int]) -> str:
    """Why a search failed: the commonest rejections, led by those of the step that it could not get past."""
    by_step: dict[str, list[str]] = defaultdict(list)
    for reason, count in Counter(rejections).most_common():
        by_step[reason.split(":")[0]].append(f"{reason} ({count}×)")
    steps = sorted(by_step, key=lambda step: (step != "set", step == "normal"))
    return "; ".join([reason for step in steps for reason in by_step[step][:2]][:4])


def _tally(pairs: Iterable[tuple[str, str]]) -> dict[str, dict[str, int]]:
    table: dict[str, dict[str, int]] = {}
    for (outer, inner), count in Counter(pairs).items():
        table.setdefault(outer, {})[inner] = count
    return table
