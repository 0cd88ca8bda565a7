"""Programs that some tests need, and that pip cannot install with the project."""

import os
import shutil

import pytest

STRICT_VARIABLE = "OCDGEN_TEST_REQUIRE_PROGRAMS"
"""CI sets it, so that no test there is skipped for lack of a program."""


def missing(name, remedy):
    """Skip the test, or fail it where every program must be present."""
    __tracebackhide__ = True
    reason = f"{name} is not installed: {remedy}"
    if os.environ.get(STRICT_VARIABLE):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def need(program, package):
    """The path of a program that the Debian `package` holds."""
    __tracebackhide__ = True
    return shutil.which(program) or missing(program, f"apt-get install {package}")
