"""A test skips without a tool that it needs, unless DERIVE_REQUIRE_BROWSER is set, as `.ci/run` sets it."""

import os
import shutil
from importlib.util import find_spec

import pytest


def require(name):
    """A Python package, or a program."""
    if not (find_spec(name) or shutil.which(name)):
        stop = pytest.fail if os.environ.get("DERIVE_REQUIRE_BROWSER") else pytest.skip
        stop(f"{name} is not installed")
