"""Tests that need something from outside the checkout skip without it, but never in CI."""

import os

import pytest


def require(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
