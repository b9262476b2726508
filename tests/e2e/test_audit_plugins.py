"""Which plugin `audit` uses, and that no other command takes an auditor for a fabric."""
import pytest

from harness import SOURCE
from mock_plugin import SCRIPTED, script

EXAMPLE = SOURCE / "configs/examples/small-fabric"
AUDITOR = {"class": "audit", "audits": ["roce"]}


@pytest.fixture
def with_mock(fabricgate):
    """Audits the example with a mock plugin loaded too, whose description has these fields."""
    def run(declares, *flags):
        env = script(declares, audit={"checked": ["by the mock"]})
        return fabricgate("audit", EXAMPLE, "--plugin-dir", SCRIPTED, *flags, env=env)
    return run


def checked(outcome):
    assert outcome.code == 0, outcome.stdout
    return outcome.json["audit"]["checked"]


def refusal(outcome):
    assert outcome.code == 4, outcome.stdout
    return outcome.json["findings"][0]["message"]


@pytest.mark.parametrize("flags", [[], ["--fabric", " RoCE"], ["--fabric", "auto"], ["--profile", f"{EXAMPLE}.yaml"]])
def test_roce_is_audited_by_the_built_in_auditor(fabricgate, flags):
    assert "PFC" in checked(fabricgate("audit", EXAMPLE, *flags))


def test_a_fabric_with_no_auditor_is_refused(fabricgate):
    assert refusal(fabricgate("audit", EXAMPLE, "--fabric", "efa")).endswith("can be audited: roce")


def test_a_fabric_may_audit_its_own_switches(with_mock):
    assert checked(with_mock({}, "--fabric", "mock")) == ["by the mock"]
    assert "PFC" in checked(with_mock({}, "--fabric", "roce"))
    assert "mock, switch-audit" in refusal(with_mock({}))


def test_an_auditor_may_serve_another_fabric(with_mock):
    declares = AUDITOR | {"audits": ["efa"]}
    assert checked(with_mock(declares, "--fabric", "efa")) == ["by the mock"]
    assert "the profile is for roce" in refusal(with_mock(declares, "--fabric", "mock", "--profile", "dcqcn"))


def test_one_of_two_auditors_must_be_named(with_mock):
    assert "mock, switch-audit" in refusal(with_mock(AUDITOR, "--fabric", "roce"))
    assert checked(with_mock(AUDITOR, "--fabric", "mock", "--profile", "dcqcn")) == ["by the mock"]
    assert "PFC" in checked(with_mock(AUDITOR, "--fabric", "switch-audit"))


def test_an_auditor_with_no_audit_call_is_skipped(fabricgate):
    listed = fabricgate("plugins", "list", "--plugin-dir", SCRIPTED, env=script(AUDITOR))
    assert "no audit call" in listed.finding("plugin.skipped")["message"]


@pytest.mark.parametrize("command", ["run", "detect", "doctor", "render"])
def test_an_auditor_is_refused_as_a_fabric(fabricgate, command):
    outcome = fabricgate(command, "--fabric", "switch-audit", text=True)
    assert outcome.code == 4 and "not a fabric" in outcome.stdout + outcome.stderr


def test_detect_lists_no_auditor(fabricgate):
    found = fabricgate("detect").json
    assert "switch-audit" not in [plugin["name"] for plugin in found["plugins"]] and "audit" not in found["selected"]


def test_auditors_are_listed_apart_from_fabrics(fabricgate):
    listed = fabricgate("plugins", "list").json
    assert [plugin["name"] for plugin in listed["auditors"]] == ["switch-audit"]
    assert "switch-audit" not in [plugin["name"] for plugin in listed["plugins"]]
    fabrics, _, auditors = fabricgate("plugins", "list", text=True).stdout.split("\n\n")
    assert "switch-audit" in auditors and "switch-audit" not in fabrics


def test_an_auditor_shows_the_fabrics_that_it_audits(fabricgate):
    assert fabricgate("plugins", "show", "switch-audit").json["plugin"]["audits"] == ["roce"]
