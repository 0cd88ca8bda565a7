import os
import shutil

import pytest
from filelock import FileLock

import ocdgen

SETTINGS = {
    "classes": "apple,mug",
    "sets": 1,
    "apartments": 0,
    "train_images": 4,
    "train_apartments": 1,
    "splits": "test,train",
    "resolution": "160x128",
    "size_bin": "large",
    "lifts_m": [0.25, 0.1],
    "scales": [2, 0.75],
    "controls": ["no-target"],
    "maps": "depth,instance",
}


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Test processes share one: all but the first find it finished."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "the user's dataset"
    with FileLock(folder.with_suffix(".lock")):
        return ocdgen.open_dataset(folder) if folder.exists() else ocdgen.build_dataset(folder, workers=1, **SETTINGS)


@pytest.fixture
def copy(dataset, tmp_path):
    return shutil.copytree(dataset.folder, tmp_path / "copy")
