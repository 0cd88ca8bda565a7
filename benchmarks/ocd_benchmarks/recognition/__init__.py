"""Object recognition in and out of context: data, training, scoring and reports."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Testing": ".recipes",
    "Training": ".recipes",
    "evaluate_checkpoint": ".evaluation",
    "methods": ".report.build",
    "predict": ".prediction",
    "read_run": "..runs.format",
    "report_runs": ".report.build",
    "run_ablations": ".experiment",
    "run_model": ".experiment",
    "run_outside_model": ".outside",
    "run_zero_shot": ".outside",
    "score_predictions": ".scoring",
    "write_views": ".elsewhere",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that scoring and `--help` need no torch."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
