"""Runs only where OCDGEN_TEST_PLAYER holds the path of a real player, or the http:// address of a running one."""

import os

import pytest

import ocdgen
from ocdgen.records import CONDITIONS

PLAYER = os.environ.get("OCDGEN_TEST_PLAYER", "")
pytestmark = [pytest.mark.real_player, pytest.mark.skipif(not PLAYER, reason="OCDGEN_TEST_PLAYER names no player")]


def test_the_doctor_passes_and_a_small_dataset_verifies(tmp_path, monkeypatch):
    monkeypatch.delenv("OCDGEN_SIMULATOR_TIMEOUT")
    simulator = {"simulator_url" if PLAYER.startswith("http://") else "simulator_exe": PLAYER}
    findings = {finding.subject: finding for finding in ocdgen.diagnose(tmp_path / "doctor", **simulator)}
    assert [str(finding) for finding in findings.values() if finding.status == "FAIL"] == []

    scales = (2, 3, 4) if findings["lift and rescale"].status == "ok" else ()
    settings = {"classes": "apple,mug,toothbrush", "sets": 1, "splits": "test", "scales": scales}
    dataset = ocdgen.build_dataset(tmp_path / "dataset", backend="virtualhome", **settings, **simulator)
    assert ocdgen.verify(dataset.folder) == []
    assert set(dataset.manifest.counts["test"]) == set(CONDITIONS) - (set() if scales else {"size"})
