import os
import shutil

import pytest

from harness import needs_standin
from logs import Job
from mock_plugin import MOCKS, SCRIPTED, script
from nodes import roce_node

BUILT_IN = {"hccl": "npu", "nvls": "nvlink"} | dict.fromkeys(
    ["efa", "gib", "infiniband", "roce", "socket", "tcpxo"], "net")


def classes(outcome):
    return {plugin["name"]: plugin["class"] for plugin in outcome.json["plugins"]}


def test_the_built_in_plugins_are_shared_objects(fabricgate):
    listed = fabricgate("plugins", "list")
    assert (listed.code, classes(listed), listed.ids()) == (0, BUILT_IN, [])
    assert all(plugin["path"].endswith(plugin["name"] + ".so") for plugin in listed.json["plugins"])


@pytest.mark.parametrize("name, declared", [
    ("efa", ["vpc.amazonaws.com/efa", "FI_PROVIDER: efa", "aarch64", "x86_64"]),
    (" RoCE ", ["roce.networking.k8s.aws", "FI_*", "expected_banners", "forbidden_banners"]),
    ("nvls", ["ComputeDomain", "imex-channel", "NCCL_ALGO: NVLS"])])
def test_show_prints_what_a_plugin_declares(fabricgate, name, declared):
    shown = fabricgate("plugins", "show", name, text=True)
    assert shown.code == 0
    assert [text for text in declared if text not in shown.stdout] == []


@pytest.mark.parametrize("mock, reason", [
    ("no_entry", "does not export"), ("too_new", "needs plugin ABI 2"), ("twin", "the name roce is already used"),
    ("bad_json", "malformed JSON"), ("no_class", "`class`")])
def test_an_odd_plugin_is_named_and_the_others_load(fabricgate, mock, reason):
    listed = fabricgate("plugins", "list", "--plugin-dir", MOCKS / mock)
    message = listed.finding("plugin.skipped")["message"]
    assert (listed.code, classes(listed)) == (0, BUILT_IN)
    assert f"mock_{mock}.so" in message and reason in message


@pytest.mark.parametrize("content", [b"", b"not a library\n", None])
def test_a_file_that_is_no_library_is_named(fabricgate, tmp_path, content):
    half_copied = (MOCKS / "plain/mock_plain.so").read_bytes()[:5000]
    (tmp_path / "odd.so").write_bytes(half_copied if content is None else content)
    shutil.copy(MOCKS / "plain/mock_plain.so", tmp_path)
    listed = fabricgate("plugins", "list", env={"FABRICGATE_PLUGIN_PATH": f":{tmp_path}:"}, text=True)
    assert listed.code == 0 and "odd.so" in listed.stderr and "mock_plain.so" in listed.stdout


def test_a_shorter_table_is_read_no_further_than_its_size(fabricgate):
    found = fabricgate("detect", "--plugin-dir", MOCKS / "short_table", "--fabric", "mock")
    assert (found.code, found.json["selected"]["net"]) == (0, "mock")


def test_a_failing_plugin_stops_the_run_only_if_it_was_chosen(fabricgate):
    other = fabricgate("detect", "--plugin-dir", MOCKS / "detect_fails")
    assert other.code == 0 and "out of order" in other.finding("plugin.skipped")["message"]
    chosen = fabricgate("run", "--plugin-dir", MOCKS / "detect_fails", "--fabric", "mock")
    assert chosen.code == 4 and "out of order" in chosen.finding("plugin.failed")["message"]


SHORT = ("--engine", "host", "--max-bytes", "1K", "--iterations", 1)
OVER_TCP = {"provider": "tcp", "carriers": [{"network": "host", "provider": "tcp"}, {"network": "UCX"}],
            "expected_banners": []}
FOUND = {"found": True, "nics": [{"name": "lo", "interface": "lo", "address": "127.0.0.1"}]}
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


@pytest.fixture
def copy(tmp_path):
    (tmp_path / "plugins").mkdir(0o755)
    return tmp_path / "plugins" / os.path.basename(shutil.copy(MOCKS / "plain/mock_plain.so", tmp_path / "plugins"))


@pytest.mark.parametrize("path", [".", ":", "/nonexistent:", "../plugins"])
def test_nothing_is_loaded_from_the_working_directory(fabricgate, copy, monkeypatch, path):
    monkeypatch.chdir(copy.parent)
    listed = fabricgate("plugins", "list", env={"FABRICGATE_PLUGIN_PATH": path})
    assert classes(listed) == BUILT_IN and "working directory" in listed.finding("plugin.skipped")["message"]
    assert "mock" in classes(fabricgate("plugins", "list", "--plugin-dir", "."))


def open_to_group(path):
    os.chown(path, -1, 4242)
    path.chmod(0o775)


@pytest.mark.parametrize("through_link", [False, True])
@pytest.mark.parametrize("steps_up", [0, 1, 2])
@pytest.mark.parametrize("spoil, reason, command", [
    (lambda path: path.chmod(0o777), "written by anyone", "chmod go-w"),
    pytest.param(open_to_group, "written by its group", "chmod g-w", marks=needs_root),
    pytest.param(lambda path: os.chown(path, 4242, -1), "another user", "chown 0", marks=needs_root)])
def test_what_others_can_write_is_skipped(fabricgate, copy, tmp_path_factory, through_link, steps_up, spoil, reason,
                                          command):
    folder = tmp_path_factory.mktemp("links") if through_link else copy.parent
    if through_link:
        (folder / copy.name).symlink_to(os.path.relpath(copy, folder))
    assert "mock" in classes(fabricgate("plugins", "list", "--plugin-dir", folder))
    spoilt = [copy, *copy.parents][steps_up]
    spoil(spoilt)
    listed = fabricgate("plugins", "list", "--plugin-dir", folder)
    warning = listed.finding("plugin.skipped")
    assert classes(listed) == BUILT_IN and copy.name in warning["message"] and reason in warning["message"]
    assert command in warning["remedy"] and warning["remedy"].endswith(spoilt.name)


@needs_root
def test_a_private_group_and_a_sticky_folder_are_safe(fabricgate, copy):
    os.chown(copy, 0, 0)
    copy.chmod(0o775)
    copy.parent.chmod(0o1777)
    assert "mock" in classes(fabricgate("plugins", "list", "--plugin-dir", copy.parent))


@pytest.mark.parametrize("named", [(), ("--fabric", "mock")])
@pytest.mark.parametrize("calls, reason", [
    ({}, None), ({"describe": "{"}, "malformed JSON"), ({"describe": {"class": "net"}}, "lacks `name`"),
    ({"detect": "refuse"}, "detect failed"), ({"detect": {"reason": "x"}}, "lacks `found`"),
    ({"detect": FOUND | {"findings": [{"message": "x"}]}}, "lacks its `id`"),
    ({"assess": "[]"}, "reply to assess"), ({"examine": {"findings": [{"id": "a.b"}]}}, "lacks its `message`")])
def test_a_selected_plugin_that_fails_ends_the_run(fabricgate, named, calls, reason):
    env = script(OVER_TCP, **({"detect": FOUND} | calls))
    run = fabricgate("run", *SHORT, "--plugin-dir", SCRIPTED, *named, env=env)
    if reason is None:
        assert (run.code, run.check["fabric"]) == (0, "mock")
        return
    message = run.json["findings"][0]["message"]
    assert run.code == 4 and "mock_scripted.so" in message and reason in message


@needs_standin
def test_a_failing_workload_ends_the_run(stage):
    env = script(workload="refuse") | {"AICR_NCCL_FABRIC": "mock"}
    run = stage.add(roce_node).run("--plugin-dir", SCRIPTED, env=env)
    assert run.code == 4 and "workload failed" in run.finding("plugin.failed")["message"]


@pytest.mark.parametrize("command", [("run", *SHORT), ("localize", "--engine", "host", "--stage", "n[1-2]")])
def test_sockets_are_no_answer_while_a_plugin_of_any_class_fails(fabricgate, command):
    run = fabricgate(*command, "--plugin-dir", SCRIPTED, env=script({"class": "npu"}, detect="refuse"))
    assert run.code == 4 and "--fabric socket" in run.finding("plugin.failed")["remedy"]


def test_an_exception_is_caught_and_sockets_can_still_be_named(fabricgate):
    run = fabricgate("run", *SHORT, "--plugin-dir", MOCKS / "throws")
    assert run.code == 4 and "detect threw: out of order" in run.finding("plugin.failed")["message"]
    assert fabricgate("run", *SHORT, "--plugin-dir", MOCKS / "throws", "--fabric", "socket").code == 0


@pytest.mark.parametrize("mock", ["twin", "no_entry"])
def test_a_file_that_hides_no_fabric_stops_nothing(fabricgate, mock):
    run = fabricgate("run", *SHORT, "--plugin-dir", MOCKS / mock)
    assert run.code == 0 and "plugin.skipped" in run.ids("warning")


@pytest.mark.parametrize("fabric, named, code, found", [
    ("ucx", (), 4, "plugin.failed"), ("roce", ("--fabric", "mock"), 4, "plugin.failed"),
    ("roce", (), 0, "plugin.skipped")])
def test_analyze_ends_if_the_plugin_of_the_log_fails(analyze, fabric, named, code, found):
    judged = analyze(Job(fabric).lines(), "--plugin-dir", SCRIPTED, *named, env=script(OVER_TCP, assess="refuse"))
    assert judged.code == code and "assess failed" in judged.finding(found)["message"]
