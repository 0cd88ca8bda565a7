"""Installed copies run outside the checkout. They borrow this environment's libraries, to stay quick."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core.caching import UserProvidedCacheLocator

import ocdgen
from ocdgen.files import cache_folder

CHECKOUT = Path(__file__).resolve().parents[1]
RENDERER = Path("ocdgen/backends/builtin/renderer")


def lend_kernels(site, cache):
    """Give the copy the checkout's compiled kernels, which Numba finds by their source's folder and date."""
    for source in (CHECKOUT / RENDERER).glob("*.py"):
        shutil.copystat(source, site / RENDERER / source.name)
    ours, theirs = (
        UserProvidedCacheLocator.get_suitable_cache_subpath(root / RENDERER / "passes.py") for root in (CHECKOUT, site)
    )
    for folder in cache_folder().glob(f"kernels/*/{ours}"):
        shutil.copytree(folder, cache / "kernels" / folder.parent.name / theirs)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_renders_in_a_folder_with_spaces(source, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT], check=True)
        requirement = next(tmp_path.glob("*.whl"))
    elif (CHECKOUT / ".git").exists():
        requirement = f"git+{CHECKOUT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    site, folder = tmp_path / "site packages", tmp_path / "my stimuli"
    subprocess.run([*pip, "install", "--no-deps", "--target", site, requirement], check=True)
    assert all((site / name / "py.typed").exists() for name in ("ocdgen", "ocd_models", "ocd_benchmarks"))

    folder.mkdir()
    cache = tmp_path / "cache"
    lend_kernels(site, cache)
    options = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(site), "OCDGEN_CACHE": str(cache)}, "text": True}
    where = subprocess.check_output([sys.executable, "-c", "import ocdgen; print(ocdgen.__file__)"], **options)
    assert where.startswith(str(site))
    subprocess.run(
        [site / "bin/ocdgen", "render", "--condition", "gravity", "--resolution", "160x128"], check=True, **options
    )
    assert [item.row.lift_m for item in ocdgen.open_dataset(folder / "ocd-render")] == [0.25]
    assert "run" in subprocess.check_output([site / "bin/benchmarks", "--help"], **options)
