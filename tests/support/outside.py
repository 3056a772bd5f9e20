"""A test that needs something from outside the checkout skips without it, but never in `.ci/`."""

import os

import pytest


def require(present, reason):
    if not present:
        (pytest.fail if os.environ.get("AIFACTORY_NO_SKIPS") else pytest.skip)(reason)
