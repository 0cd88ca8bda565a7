"""Each `load` is a fresh import of a small kernel's sources, as a new process would make."""

import importlib
import sys

import pytest

from ocdgen.backends.builtin.tracing.kernel_cache import COMPILING_NOTICE, KernelCache, describe_kernels, kernel_folder

KERNEL = """
from ocdgen.backends.builtin.tracing.native import kernel
from lookup import looked_up

@kernel
def entry(index):
    return looked_up(index)
"""
CALLED = """
from ocdgen.backends.builtin.tracing.native import inlined
from tables import TABLE

@inlined
def looked_up(index):
    return TABLE[index] {}
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("OCDGEN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def answer_and_whether_it_compiled(checkout="first", table="[1, 2]", then=""):
        folder = tmp_path / checkout
        folder.mkdir(exist_ok=True)
        sources = {
            "entry": KERNEL,
            "lookup": CALLED.format(then),
            "tables": f"import numpy\nTABLE = numpy.array({table})",
        }
        for name, source in sources.items():
            (folder / f"{name}.py").write_text(source)
        monkeypatch.syspath_prepend(folder)
        entry = importlib.import_module("entry").entry
        result = entry(1), bool(entry.stats.cache_misses)
        for name in sources:
            del sys.modules[name]
        return result

    return answer_and_whether_it_compiled


def test_copies_share_a_kernel_until_its_code_or_tables_change(load):
    assert "none compiled" in describe_kernels()
    assert load() == (2, True)
    assert load("second") == (2, False)
    assert load(table="[1, 5]") == (5, True)
    assert load(then="* 3") == (6, True)
    assert describe_kernels() == "3 compiled"


@pytest.mark.parametrize("damage", [lambda data: data[:-99], lambda data: data[:900] + bytes(900) + data[1800:]])
def test_a_damaged_kernel_is_named_and_compiled_again(load, damage):
    load()
    (path,) = kernel_folder().iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert "1 damaged" in describe_kernels()
    assert load() == (2, True)
    assert load() == (2, False)


def test_compiling_is_announced_once_and_only_when_it_happens(load, monkeypatch, capsys):
    monkeypatch.setattr(KernelCache, "announces", True)
    load(), load(then="* 3")
    assert capsys.readouterr().err == f"{COMPILING_NOTICE}\n"
    KernelCache.announces = True
    load()
    assert not capsys.readouterr().err


def test_nothing_goes_stale_where_the_cache_cannot_be_written(load, tmp_path):
    (tmp_path / "cache").write_text("A file, so that not even root can write in it.")
    assert load() == (2, True)
    assert load(table="[1, 5]") == (5, True)
    assert not list(tmp_path.rglob("__pycache__"))
