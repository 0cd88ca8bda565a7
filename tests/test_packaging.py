"""Installed copies run outside the checkout. They borrow this environment's libraries, to stay quick."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import ocdgen

CHECKOUT = Path(__file__).resolve().parents[1]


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
    options = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
    where = subprocess.check_output([sys.executable, "-c", "import ocdgen; print(ocdgen.__file__)"], **options)
    assert where.startswith(str(site))
    subprocess.run(
        [site / "bin/ocdgen", "render", "--condition", "gravity", "--resolution", "160x128"], check=True, **options
    )
    assert [item.row.lift_m for item in ocdgen.open_dataset(folder / "ocd-render")] == [0.25]
    assert "run" in subprocess.check_output([site / "bin/benchmarks", "--help"], **options)
