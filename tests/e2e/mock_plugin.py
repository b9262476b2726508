"""Scripts for tests/mock_plugins/scripted.c."""
import json

from harness import BUILD

MOCKS = BUILD / "tests/mock_plugins"
SCRIPTED = MOCKS / "scripted"
SOUND = {"name": "mock", "class": "net", "expected_banners": ["Using network Mock"], "carriers": [{"network": "Mock"}]}


def script(declares=None, **calls):
    """The environment for a sound plugin, but for these fields of its description and these calls."""
    calls = {"describe": SOUND | (declares or {})} | calls
    return {f"MOCK_{call}": reply if isinstance(reply, str) else json.dumps(reply) for call, reply in calls.items()}
