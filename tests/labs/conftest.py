"""The lab tests share the end-to-end tests' helpers."""
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import wait_until  # noqa: E402
from kubernetes_account import account, cluster  # noqa: E402, F401
from kubernetes_lab import kubernetes_lab  # noqa: E402, F401


@pytest.fixture
def lab(network):
    """The module's `network` of shaped links, healed after each test."""
    yield network
    network.control("heal")
    wait_until(lambda: not network.agents())
