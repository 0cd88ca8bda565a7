import pytest

from tests.programs import STRICT_VARIABLE, need


@pytest.mark.parametrize(("strict", "outcome"), [("", pytest.skip.Exception), ("1", pytest.fail.Exception)])
def test_a_missing_program_is_named_and_fails_in_ci(monkeypatch, tmp_path, strict, outcome):
    monkeypatch.setenv(STRICT_VARIABLE, strict)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="Xvfb is not installed") as raised:
        need("Xvfb", "xvfb")
    assert raised.type is outcome
