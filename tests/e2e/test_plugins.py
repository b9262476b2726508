import shutil

import pytest

from harness import BUILD

MOCKS = BUILD / "tests/mock_plugins"
BUILT_IN = {"efa": "net", "infiniband": "net", "nvls": "nvlink", "roce": "net", "socket": "net"}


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
    ("no_entry", "does not export"), ("too_new", "needs plugin ABI 2"), ("twin", "repeats the name roce"),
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
