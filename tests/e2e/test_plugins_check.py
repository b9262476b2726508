import shutil
import subprocess

import pytest

from harness import BUILD, SOURCE
from logs import Job
from mock_plugin import MOCKS, SCRIPTED, script

INSTALLED = BUILD / "lib/fabricgate/plugins"
BENCHMARK = {"class": "npu", "benchmark": {"check": "mock-bw"}}
COMMAND = {"arguments": ["bench"], "ranks": 2}
DIAGNOSIS = {"id": "mock.down", "patterns": ["link down"], "symptom": "s", "cause": "c", "remedy": "r"}
TABLE = "\n".join(Job().heading() + Job().table()) + "\n"


def outcomes(report):
    return {test["name"]: test["outcome"] for test in report["tests"]}


def assert_fails_only(checked, test, kind, words):
    (report,) = checked.json["plugins"]
    failed = [name for name, outcome in outcomes(report).items() if outcome == "fail"]
    assert (checked.code, failed, checked.ids("error")) == (1, [test], [f"conformance.{kind}"])
    assert words in checked.finding(f"conformance.{kind}")["message"]


def test_every_built_in_plugin_passes_with_samples_of_its_own(fabricgate):
    checked = fabricgate("plugins", "check", INSTALLED)
    reports = {report["name"]: report for report in checked.json["plugins"]}
    assert (checked.code, checked.json["findings"]) == (0, [])
    assert set(reports) == {readme.parent.name for readme in SOURCE.glob("plugins/*/README.md")}
    # Neither an auditor nor a GPU plugin is a fabric.
    exempt = {"socket": ["no-devices"], "amd": ["no-devices", "empty-evidence", "other-transport"],
              "switch-audit": ["no-devices", "empty-evidence", "other-transport", "workload", "samples"]}
    for name, report in reports.items():
        others = {test: outcome for test, outcome in outcomes(report).items() if outcome != "pass"}
        assert others == dict.fromkeys(exempt.get(name, []), "skipped")


def test_text_names_each_test_and_each_exemption(fabricgate):
    checked = fabricgate("plugins", "check", " Socket", "roce", text=True)
    assert checked.code == 0 and "2 plugins checked, 0 failed" in checked.stdout
    assert "it is a fallback" in checked.stdout and "claims it: verbs on Ethernet\n" in checked.stdout


@pytest.mark.parametrize("env", [script(), script(CHATTY="1"), script(BENCHMARK, command=COMMAND, read_output={}),
                                 script({"diagnoses": [DIAGNOSIS]}, samples={"logs": [
                                     {"name": "table", "text": TABLE, "proof": "unproven"}]})])
def test_the_mock_passes_until_it_is_broken(fabricgate, env):
    checked = fabricgate("plugins", "check", "mock", "--plugin-dir", SCRIPTED, env=env)
    assert (checked.code, checked.ids(), checked.stderr) == (0, [], "")


@pytest.mark.parametrize("declares, words", [
    ({"name": None}, "lacks `name`"), ({"class": None}, "`class`"),
    ({"expected_banners": [""]}, "`expected_banners`"), ({"forbidden_banners": ["*"]}, "`forbidden_banners`"),
    ({"unset_env": ["**"]}, "`unset_env`"), ({"env": {"A B": "1"}}, '"A B"'), ({"carriers": [{}]}, "no `network`"),
    ({"resources": [{"name": "nic"}]}, "DOMAIN/NAME"), ({"probes": {"files": ["dev/x"]}}, "absolute"),
    ({"diagnoses": [DIAGNOSIS, DIAGNOSIS]}, "twice"), ({"diagnoses": [DIAGNOSIS | {"id": "Down"}]}, '"Down"'),
    ({"diagnoses": [DIAGNOSIS | {"patterns": ["a*b"]}]}, "four plain"),
    ({"parameters": [{"name": "link", "kind": "word"}]}, "`words`"),
    ({"parameters": [{"name": "a_b"}, {"name": "a-b"}]}, "twice")])
def test_a_wrong_description(fabricgate, declares, words):
    checked = fabricgate("plugins", "check", SCRIPTED, env=script(declares))
    assert_fails_only(checked, "description", "description", words)


@pytest.mark.parametrize("env, test, kind, words", [
    (script(describe="{"), "description", "description", "malformed JSON"),
    (script({"carriers": [{"network": "Mock", "provder": "x"}]}), "description", "unknown-field",
     "`carriers.provder`; did you mean provider?"),
    (script(detect={"found": False, "raeson": "x"}), "no-devices", "unknown-field", "did you mean reason?"),
    (script(assess={"prof": "proven"}), "empty-evidence", "unknown-field", "assess returns"),
    (script(workload={"envv": {}}), "workload", "unknown-field", "did you mean env?"),
    (script(detect={"found": False}, workload="refuse"), "workload", "call-failed", "workload failed"),
    *((script({"carriers": [carrier]}), "other-transport", "passes-other", "libfabric's sockets") for carrier in (
        {"network": "Libfabric", "provider": "tcp"}, {"network": "OFI", "provider": "sockets"}, {"network": "host"},
        {"network": "Mock", "provider": "tcp"})),
    (script(detect="count"), "repeatable", "unstable", "detect"),
    (script(detect={"found": True}), "no-devices", "matches-empty-node", "no devices"),
    (script(assess={"proof": "proven"}), "empty-evidence", "passes-empty", "empty evidence"),
    (script({"carriers": [{"network": "*"}]}), "other-transport", "passes-other", "an unknown network"),
    (script({"carriers": [{"network": "Socket"}]}), "other-transport", "passes-other", ": sockets"),
    (script({"carriers": [{"network": "Libfabric"}]}), "other-transport", "passes-other", "unknown libfabric provider"),
    (script({"carriers": [], "expected_banners": []}, assess={}, assess_IF='"Socket"', assess_THEN={"proof": "proven"}),
     "other-transport", "passes-other", ": sockets"),
    (script({"resources": [{"kind": "domain", "name": "d", "manifest": "{"}]}), "workload", "workload", "manifest"),
    (script({"class": "optical"}), "workload", "workload", "no check for a fabric of class optical"),
    (script(workload={"env": {"A=B": "1"}}), "workload", "workload", '"A=B"'),
    (script(examine="refuse"), "workload", "call-failed", "examine failed"),
    (script(BENCHMARK, command={"refusal": {"id": "a.b", "message": "never"}}, read_output={}),
     "workload", "workload", "never"),
    (script(BENCHMARK, command=COMMAND, read_output={}, read_output_IF="NCCL INFO", read_output_THEN={"tables": [{}]}),
     "workload", "claims-output", "a log of NCCL"),
    (script(detect={"found": False}, samples={"nodes": [{"name": "n1"}]}), "samples", "sample-node", "not found"),
    (script(samples={"nodes": [{"name": "n1", "nics": ["m0"]}]}), "samples", "sample-node", "not [m0]"),
    (script(samples={"logs": [{"name": "l", "text": TABLE, "proof": "proven"}]}), "samples", "sample-log", "unproven"),
    (script(samples={"logs": [{"name": "l", "text": TABLE, "verdict": "pass"}]}), "samples", "sample-log", "not pass"),
    (script(samples={"log": []}), "samples", "unknown-field", "did you mean logs?")])
def test_a_broken_plugin_fails_for_its_own_reason(fabricgate, env, test, kind, words):
    assert_fails_only(fabricgate("plugins", "check", SCRIPTED, env=env), test, kind, words)


@pytest.mark.parametrize("fault", ["crash", "exit"])
@pytest.mark.parametrize("call, words", [
    ("constructor", "its static constructors"), ("entry", "fabricgate_plugin_entry"),
    ("destructor", "its static destructors"),
    *[(call, call) for call in ("describe", "detect", "workload", "assess", "examine", "samples")]])
def test_a_crash_or_exit_is_reported_even_in_a_plugin_folder(fabricgate, fault, call, words):
    env = script(**{call: fault}) | {"FABRICGATE_PLUGIN_PATH": SCRIPTED}
    assert_fails_only(fabricgate("plugins", "check", "mock_scripted", env=env), "survives", fault, f" in {words}")


def test_a_hang_is_reported_and_the_next_plugin_is_checked(fabricgate):
    checked = fabricgate("plugins", "check", SCRIPTED, MOCKS / "twin", "--timeout", "3s", env=script(detect="hang"))
    assert (checked.code, checked.ids("error")) == (1, ["conformance.hang"])
    assert "still running in detect" in checked.json["findings"][0]["message"]
    assert [report["verdict"] for report in checked.json["plugins"]] == ["fail", "pass"]


@pytest.mark.parametrize("mock, test, kind, words", [
    ("leaky", "symbols", "symbols", "leaked_counter"), ("no_entry", "symbols", "symbols", "does not export"),
    ("too_new", "loads", "load", "needs plugin ABI")])
def test_a_wrong_file(fabricgate, mock, test, kind, words):
    assert_fails_only(fabricgate("plugins", "check", MOCKS / mock, env=script()), test, kind, words)


def test_symbols_are_counted_as_nm_counts_them(fabricgate):
    for library in [*MOCKS.glob("*/*.so"), INSTALLED / "socket.so"]:
        listed = subprocess.run(["nm", "-D", "--defined-only", library], capture_output=True, text=True, check=True)
        (report,) = fabricgate("plugins", "check", library, env=script()).json["plugins"]
        only_the_entry = [line.split()[-1] for line in listed.stdout.splitlines()] == ["fabricgate_plugin_entry"]
        assert (outcomes(report)["symbols"] == "pass") == only_the_entry, library


def test_a_plugin_with_a_built_in_name_is_itself_checked(fabricgate):
    checked = fabricgate("plugins", "check", SCRIPTED, env=script({"name": "roce"}, detect={"found": True}))
    assert_fails_only(checked, "no-devices", "matches-empty-node", "mock_scripted.so")


def test_a_name_that_is_taken_is_a_warning(fabricgate):
    checked = fabricgate("plugins", "check", SCRIPTED, env=script({"name": "roce"}))
    assert (checked.code, checked.ids("warning")) == (0, ["plugin.skipped"])
    assert "roce.so" in checked.finding("plugin.skipped")["message"]


def test_a_file_that_others_can_write_is_not_run(fabricgate, tmp_path):
    shutil.copy(SCRIPTED / "mock_scripted.so", tmp_path)
    (tmp_path / "mock_scripted.so").chmod(0o666)
    checked = fabricgate("plugins", "check", tmp_path, env=script(constructor="crash"))
    assert_fails_only(checked, "loads", "load", "written by anyone")


def test_nothing_to_check_is_bad_input(fabricgate, tmp_path):
    for operand, words in ((tmp_path, "holds no *.so"), (tmp_path / "x.so", "not a file"), ("rocee", "mean roce?")):
        checked = fabricgate("plugins", "check", operand)
        assert checked.code == 4 and words in checked.json["findings"][0]["message"]


def test_the_report_lists_the_calls_that_were_found(fabricgate):
    checked = fabricgate("plugins", "check", SCRIPTED, env=script(assess={}), text=True)
    assert "it implements describe, assess\n" in checked.stdout


def copy_with_findings(library, folder, name, *ids):
    shutil.copy(library, folder / f"{name}.so")
    (folder / f"{name}.so").chmod(0o755)
    entries = "".join(f"  {one}: {{means: It is so., remedy: Fix it.}}\n" for one in ids)
    (folder / f"{name}.findings.yaml").write_text("version: 1\nfindings:\n" + entries)
    return folder / f"{name}.so"


def findings(*ids):
    return {"findings": [{"id": one, "message": "m"} for one in ids]}


@pytest.mark.parametrize("env, test, words", [
    (script(examine=findings("mock.firmwre")), "workload", "`mock.firmwre`, which is not defined; did you mean "
     "mock.firmware?"),
    (script(detect={"found": False} | findings("port.dwon")), "no-devices", "did you mean port.down?"),
    (script(BENCHMARK, command=COMMAND | {"findings": [{"id": "zzzz.qqqq", "message": "m", "severity": "info"}]},
            read_output={}), "workload", "command returns the finding id `zzzz.qqqq`")])
def test_an_undefined_finding_id_fails_if_there_is_a_findings_file(fabricgate, tmp_path, env, test, words):
    plugin = copy_with_findings(SCRIPTED / "mock_scripted.so", tmp_path, "mock", "mock.firmware")
    checked = fabricgate("plugins", "check", plugin, env=env)
    assert_fails_only(checked, test, "unknown-id", words)
    assert "findings file" in checked.finding("conformance.unknown-id")["remedy"]
    (tmp_path / "mock.findings.yaml").unlink()
    checked = fabricgate("plugins", "check", plugin, env=env)
    assert (checked.code, checked.ids()) == (0, [])


def test_an_id_may_come_from_the_file_a_diagnosis_or_the_core(fabricgate, tmp_path):
    plugin = copy_with_findings(SCRIPTED / "mock_scripted.so", tmp_path, "mock", "mock.firmware")
    env = script({"diagnoses": [DIAGNOSIS]}, examine=findings("mock.firmware", "mock.down", "port.down"))
    checked = fabricgate("plugins", "check", plugin, env=env)
    assert (checked.code, checked.ids()) == (0, [])


def test_a_misspelt_id_that_no_sample_triggers_is_a_warning(fabricgate, tmp_path):
    plugin = copy_with_findings(INSTALLED / "nvls.so", tmp_path, "nvls", "nvlink.split-clqiue")
    checked = fabricgate("plugins", "check", plugin)
    assert checked.code == 0 and checked.finding("conformance.unknown-id")["message"].endswith(
        "`nvlink.split-clique`, which is not a defined finding id; did you mean nvlink.split-clqiue?")
